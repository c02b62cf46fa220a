import { isPlainText } from '../formats/impostors';
import { LIMITS } from '../formats/limits';
import type { PointerText } from '../formats/pointer-text';
import type { Read, Reader } from '../formats/reader';
import { dataReader } from '../formats/tensorflow/data';
import { readIndex, type BundleIndex } from '../formats/tensorflow/index-file';
import type { Checklist } from '../layout/checklist';
import type { Dialect, Framework, LoaderMessage } from '../layout/framework';
import { badAt } from '../layout/messages';
import type { RestartRule } from '../model/artifact';
import { corrupt, torn, unreadable, type Finding } from '../model/finding';
import { MOST_RANKS } from './distributed-checkpoint';

const POINTER = 'checkpoint';
const INDEX = /^(.+)\.index$/;
const DATA = /^(.+)\.data-(\d{5})-of-(\d{5})$/;
/** Other programs have `.index` files too. */
const OWN_FILE = /\.data-\d{5}-of-\d{5}$|^variables\.index$|ckpt(-\d+)?\.index$/;
const TEMP_FILES = [/^(checkpoint)\.tmp[\da-f]{32}$/, /^(.+\.(?:index|data-\d+-of-\d+))\.tempstate\d+$/];
const SCRATCH_FOLDER = /^(.+)_temp(_[\da-f]{32})?$/;

const isBundleFile = (name: string): boolean => name.endsWith('.index') || name.includes('.data-');
const saveOf = (name: string): string | undefined => (INDEX.exec(name) ?? DATA.exec(name))?.[1];
const prefixOf = (name: string): string => saveOf(name) ?? name;

function dataNames(prefix: string, shards: number): string[] {
  const pad = (number: number): string => String(number).padStart(5, '0');
  return Array.from(
    { length: Math.min(shards, MOST_RANKS) },
    (_, shard) => `${prefix}.data-${pad(shard)}-of-${pad(shards)}`,
  );
}

const BY_PATH: RestartRule = {
  name: 'TensorFlow',
  picks: 'highest',
  guess: true,
  loadedAs: prefixOf,
  resumeWith: (path) => `checkpoint.restore(${JSON.stringify(prefixOf(path))})`,
};

/** `latest_checkpoint` gives nothing for a pointer or a save that it cannot use, and restoring nothing is no error. */
const BY_POINTER: RestartRule = {
  ...BY_PATH,
  picks: 'pointer',
  guess: false,
  // Each prefix is another manager's, and they all share the folder's one pointer.
  tiesSeries: false,
  pointerName: POINTER,
  startsOverWithoutTarget: true,
  startsOverWithBadPointer: true,
};

const stateReader: Reader<PointerText> = {
  key: 'checkpoint state',
  async read(source) {
    const bytes = await source.read(0, LIMITS.jsonBytes);
    const path = /^model_checkpoint_path: *"(.*)"\s*$/m.exec(bytes.toString())?.[1];
    const isCut = bytes.toString().split('"').length % 2 === 0;
    if (path !== undefined && !isCut) return { data: { text: path } };
    if (bytes.length === 0) return { finding: torn('Empty: 0 bytes were written, so it names no checkpoint.') };
    return { finding: (isCut || !isPlainText(bytes) ? torn : corrupt)('It has no whole model_checkpoint_path line.') };
  },
};

/** The saves that it leaves out of its list are kept for good: the manager deletes only those that it lists with a time. */
const checkpointState: Dialect = {
  reader: stateReader,
  read: (text) => `${text}.index`,
  canName: (name) => INDEX.test(name),
  spell: (name) =>
    ['model_checkpoint_path', 'all_model_checkpoint_paths']
      .map((key) => `${key}: ${JSON.stringify(prefixOf(name))}\n`)
      .join(''),
};

const indexReader: Reader<BundleIndex> = { key: 'bundle index', read: readIndex };

/** Leaves out the finding on a whole index, which has a check of its own. */
const variablesReader: Reader<BundleIndex> = {
  key: 'bundle variables',
  async read(source) {
    const { finding, data } = await readIndex(source);
    return finding.verdict === 'unreadable' ? { finding } : { data };
  },
};

const fixedReader = (finding: Finding): Reader => ({ key: finding.verdict, read: () => Promise.resolve({ finding }) });

function readerOfData(name: string, { finding, data }: Read<BundleIndex>): Reader {
  const index = `${prefixOf(name)}.index`;
  if (data) return dataReader(data.variables.filter(({ shard }) => shard === Number(DATA.exec(name)?.[2])));
  return fixedReader(
    finding?.verdict === 'unreadable'
      ? unreadable(`Not checked: its index, ${index}, could not be read.`)
      : torn(`It cannot be read without ${index}, which is absent or damaged.`),
  );
}

/** Checks the bundles in one folder of a larger save, such as a SavedModel's `variables`. */
export async function inspectBundles(checklist: Checklist, folder: string): Promise<void> {
  for (const prefix of new Set(checklist.matching(OWN_FILE, folder).map(prefixOf))) {
    const data = await checklist.need(`${prefix}.index`, indexReader, { why: 'it is written after its data.' });
    const expectation = { why: `${prefix}.index names it.`, isIndexed: true };
    const names = dataNames(prefix, data?.shards ?? 0);
    await Promise.all(names.map((name) => checklist.need(name, readerOfData(name, { data }), expectation)));
  }
}

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /Read less bytes than requested|Checksum does not match: stored \d+ vs\. calculated/,
    rank: 'file',
    meaning: "One of a TensorFlow checkpoint's data files is cut short or damaged.",
    fits: badAt(/\.data-\d+-of-\d+$/),
  },
  {
    pattern: /not an sstable \(bad magic number\)|file is too short to be an sstable/,
    rank: 'file',
    meaning: "A TensorFlow checkpoint's index is cut short, or the path is a file's and not the checkpoint's prefix.",
    fits: badAt(/\.index$/),
  },
  {
    pattern: /Unsuccessful TensorSliceReader constructor: Failed to find any matching files/,
    rank: 'framework',
    meaning: 'TensorFlow finds no index under the prefix that it was given.',
    fits: badAt(/\.index$|(^|\/)checkpoint$/),
  },
];

/** Writes into `PREFIX_temp/`, moves the data out, writes the index, and rewrites `checkpoint` through a temp file. */
export const tensorFlow: Framework = {
  leftover(name) {
    const of = TEMP_FILES.map((pattern) => pattern.exec(name)?.[1]).find(Boolean);
    return of === undefined ? undefined : { kind: 'temp', of };
  },
  pointer: (name, siblings) => (name === POINTER && siblings.some(isBundleFile) ? checkpointState : undefined),
  savesAmong: (names) => (names.some(isBundleFile) ? saveOf : undefined),
  readerBeside: (name, read) =>
    DATA.test(name)
      ? read(`${prefixOf(name)}.index`, variablesReader).then((index) => readerOfData(name, index))
      : undefined,
  absentFiles(names, formatOf) {
    if (!names.some(isBundleFile)) return [];
    const [, prefix, , shards] = names.map((name) => DATA.exec(name)).find(Boolean) ?? [];
    const index = names.find((name) => INDEX.test(name) && formatOf(name) === 'tensorflow-index');
    const all = prefix
      ? [`${prefix}.index`, ...dataNames(prefix, Number(shards))]
      : index
        ? dataNames(prefixOf(index), 1)
        : [];
    return all.filter((name) => !names.includes(name));
  },
  restartRuleOf: ({ names, hasFormat }) =>
    hasFormat('tensorflow-index') ? (names.includes(POINTER) ? BY_POINTER : BY_PATH) : undefined,
  nested: { recognises: ({ files }) => files.some((name) => OWN_FILE.test(name)), inspect: inspectBundles },
  folder: {
    ownNames: /ckpt(-\d+)?_temp$/,
    recognises: ({ name, files }) =>
      SCRATCH_FOLDER.test(name) && files.length > 0 && files.every((file) => /^part-\d{5}-of-\d{5}\./.test(file)),
    inspect(checklist) {
      checklist.leftover = { kind: 'temp', of: SCRATCH_FOLDER.exec(checklist.name)?.[1] ?? '', isNameless: true };
      checklist.holdsNothingElse = true;
      checklist.faults.push(torn('TensorFlow stopped before it had merged these parts into a checkpoint.'));
      return Promise.resolve();
    },
  },
  messages: MESSAGES,
};
