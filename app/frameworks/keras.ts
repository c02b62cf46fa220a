import { readJsonFile } from '../formats/json-file';
import type { Reader } from '../formats/reader';
import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt } from '../layout/messages';
import type { RestartRule } from '../model/artifact';
import { isDefined } from '../model/collections';
import { parentPath } from '../model/files/paths';
import { parseName } from '../names/name';

const SAVE = /\.(keras|weights\.h5)$/;
const SHARD = /^(.+)_\d{5}\.weights\.h5$/;
const SHARD_INDEX = /^(.+)\.weights\.json$/;
const BACKUP = 'latest.weights.h5';
const BACKUP_COPY = `${BACKUP}.bkp`;
const BACKUP_EPOCH = 'training_metadata.json';

const BY_SCRIPT: RestartRule = {
  name: 'Keras',
  picks: 'highest',
  guess: true,
  resumeWith: (path) =>
    `${path.endsWith('.keras') ? 'keras.saving.load_model' : 'model.load_weights'}(${JSON.stringify(path)})`,
};

const BY_BACKUP: RestartRule = {
  name: 'Keras BackupAndRestore',
  picks: 'highest',
  sees: /^latest\.weights\.h5$/,
  fallsBackOn: BACKUP_COPY,
  resumeWith: (path) => `keras.callbacks.BackupAndRestore(${JSON.stringify(parentPath(path))})`,
};

const indexOf = (name: string): string => name.replace(SHARD, '$1.weights.json');
const IN_SHARDS: RestartRule = {
  ...BY_SCRIPT,
  loadedAs: indexOf,
  resumeWith: (path) => `model.load_weights(${JSON.stringify(indexOf(path))})`,
};

/** Only an index, of this save or of another in its series, tells a shard's number from a step. */
function shardedSaves(names: readonly string[]): ((name: string) => string | undefined) | undefined {
  const prefixes = names.map((name) => SHARD_INDEX.exec(name)?.[1]).filter(isDefined);
  const series = new Set(prefixes.map((prefix) => parseName(prefix).pattern));
  if (series.size === 0) return undefined;
  return (name) => {
    const prefix = (SHARD.exec(name) ?? SHARD_INDEX.exec(name))?.[1];
    return prefix !== undefined && series.has(parseName(prefix).pattern) ? prefix : undefined;
  };
}

const isBackup = (names: readonly string[]): boolean =>
  names.includes(BACKUP_COPY) || (names.includes(BACKUP) && names.includes(BACKUP_EPOCH));

const companionReader: Reader = {
  key: 'keras companion',
  async read(source) {
    const { finding } = await readJsonFile(source, () => ({}));
    return { finding: finding?.verdict === 'whole' ? { ...finding, facts: { parts: [], tensors: 0 } } : finding };
  },
};

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /Please ensure the file is an accessible `\.keras` zip file/,
    rank: 'file',
    meaning: 'A .keras file is cut short or absent. Keras says "File not found" of both.',
    fits: badAt(/\.keras$/),
  },
  {
    pattern:
      /Unable to (synchronously )?open (file|object) \((truncated file|file signature not found|bad object header|.*addr overflow)/,
    rank: 'file',
    meaning: 'An HDF5 file is cut short, or its writer never closed it.',
    fits: badAt(/\.(h5|hdf5|keras)$/),
  },
];

/** `ModelCheckpoint` and `BackupAndRestore` write each file in place. */
export const keras: Framework = {
  // With `double_checkpoint`, it copies each file to this name before it writes that again.
  leftover: (name) => (name.endsWith('.bkp') ? { kind: 'backup', of: name.slice(0, -'.bkp'.length) } : undefined),
  restartRuleOf({ names }) {
    if (isBackup(names)) return BY_BACKUP;
    return shardedSaves(names) ? IN_SHARDS : names.some((name) => SAVE.test(name)) ? BY_SCRIPT : undefined;
  },
  savesAmong: (names) =>
    isBackup(names) ? (name) => (name === BACKUP || name === BACKUP_EPOCH ? BACKUP : undefined) : shardedSaves(names),
  companionReader(name, siblings) {
    if (name === BACKUP_EPOCH) return siblings.includes(BACKUP) ? companionReader : undefined;
    return SHARD_INDEX.test(name) && siblings.some((other) => SHARD.test(other) && indexOf(other) === name)
      ? companionReader
      : undefined;
  },
  watches: /\.weights\.json$|^training_metadata\.json$/,
  messages: MESSAGES,
};
