import { readJsonFile } from '../formats/json-file';
import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt } from '../layout/messages';
import { verdictOf, type RestartRule } from '../model/artifact';

const SAVE = /\.(keras|weights\.h5)$/;
const SHARD = /^(.+)_\d{5}\.weights\.h5$/;
const SHARD_INDEX = /\.weights\.json$/;
const BACKUP = 'latest.weights.h5';

const BY_SCRIPT: RestartRule = {
  name: 'Keras',
  picks: 'highest',
  guess: true,
  resumeWith: (path) =>
    `${path.endsWith('.keras') ? 'keras.saving.load_model' : 'model.load_weights'}(${JSON.stringify(path)})`,
};

/** With `double_checkpoint`, it falls back on its own copy, which is no leftover. */
const BY_BACKUP: RestartRule = { ...BY_SCRIPT, name: 'Keras BackupAndRestore', tiesSeries: true };

const indexOf = (name: string): string => name.replace(SHARD, '$1.weights.json');
const IN_SHARDS: RestartRule = {
  ...BY_SCRIPT,
  loadedAs: indexOf,
  resumeWith: (path) => `model.load_weights(${JSON.stringify(indexOf(path))})`,
};

/** Only an index tells a shard's number from a step. */
const hasShards = (names: readonly string[]): boolean => names.some((name) => SHARD_INDEX.test(name));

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
  restartRuleOf({ names }) {
    if (names.includes(BACKUP)) return BY_BACKUP;
    return hasShards(names) ? IN_SHARDS : names.some((name) => SAVE.test(name)) ? BY_SCRIPT : undefined;
  },
  savesAmong: (names) => (hasShards(names) ? (name) => SHARD.exec(name)?.[1] : undefined),
  auxiliary: {
    path: SHARD_INDEX,
    async inspect(source) {
      const { finding } = await readJsonFile(source, () => ({}));
      return finding && verdictOf(finding, 'part', 'Whole index.');
    },
  },
  messages: MESSAGES,
};
