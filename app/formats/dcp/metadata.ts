import { createHash } from 'node:crypto';
import { corrupt, crashing, torn, type Contents, type Damaged } from '../../model/finding';
import { leadsDownwards } from '../../model/paths';
import { excerpt } from '../../text/wording';
import { explainBrokenPickle } from '../pickle/damage';
import { readPickle } from '../pickle/read';
import { entriesOf, fieldOf, itemsOf, typeName, type Value } from '../pickle/values';
import type { Read, Reader } from '../reader';
import { stateOfNames } from '../training/vocabulary';

const FORMAT = 'dcp-metadata';
export const NO_METADATA = 'AssertionError: metadata is None';

/** One saved value inside a `.distcp` file. */
export interface Span {
  key: string;
  offset: number;
  length: number;
  /** A plain tensor, which is always a `torch.save` zip. Other values may be anything. */
  zip: boolean;
}

export interface DcpMetadata {
  /** Each shard file with its values in order. PyTorch 1.12 gives each value a whole file, and so has no spans. */
  files: Map<string, Span[]>;
}

export const dcpMetadataReader: Reader<DcpMetadata> = {
  key: FORMAT,
  async read(source) {
    const refused = (damage: Damaged): Read => ({ finding: crashing(damage, NO_METADATA) });
    if (source.size === 0) return refused(torn('Empty: 0 bytes were written.', FORMAT));
    const reading = await readPickle(source);
    if (reading.outcome !== 'whole') {
      const finding = await explainBrokenPickle(source, reading, FORMAT);
      return finding.verdict === 'unreadable' ? { finding } : refused(finding);
    }
    const values = fieldOf(reading.value, 'state_dict_metadata');
    if (values === undefined) return refused(corrupt("Its pickle is not a distributed checkpoint's metadata.", FORMAT));

    const entries = new Map(
      entriesOf(values).filter((entry): entry is [string, Value] => typeof entry[0] === 'string'),
    );
    const storage = fieldOf(reading.value, 'storage_data');
    const files = storage === undefined ? filesByKey(entries) : filesBySpan(storage, entries);
    if (!files) return { finding: corrupt('One of its entries has no file, offset or length.', FORMAT) };
    const outside = [...files.keys()].find((path) => !leadsDownwards(path));
    if (outside !== undefined) {
      return { finding: corrupt(`It names "${excerpt(outside)}", which lies outside the checkpoint.`, FORMAT) };
    }
    const tensors = [...entries.values()].filter(isTensorEntry).length;
    const contents: Contents = { state: stateOfNames([...entries.keys()]), tensors };
    return {
      finding: { verdict: 'whole', format: FORMAT, depth: 'deep', checksums: false, contents },
      data: { files },
    };
  },
};

function isTensorEntry(entry: Value | undefined): boolean {
  return typeName(entry).endsWith('TensorStorageMetadata');
}

/** PyTorch 1.12 names each file by the SHA-256 of its storage key. */
function filesByKey(entries: Map<string, Value>): Map<string, Span[]> | undefined {
  const keys = [...entries.values()].flatMap((entry) => {
    const shards = fieldOf(entry, 'storage_metadata');
    return (shards === undefined ? [entry] : itemsOf(shards)).map((one) => fieldOf(one, 'storage_key'));
  });
  if (!keys.every((key) => typeof key === 'string')) return undefined;
  const fileOf = (key: string): string =>
    /^[\da-f]{64}$/.test(key) ? key : createHash('sha256').update(key).digest('hex');
  return new Map(keys.map((key) => [fileOf(key), []]));
}

function filesBySpan(storage: Value, entries: Map<string, Value>): Map<string, Span[]> | undefined {
  const isCount = (value: Value | undefined): value is number => Number.isSafeInteger(value) && Number(value) >= 0;
  const files = new Map<string, Span[]>();
  for (const [index, info] of entriesOf(storage)) {
    const key = fieldOf(index, 'fqn');
    const [path, offset, length] = ['relative_path', 'offset', 'length'].map((field) => fieldOf(info, field));
    if (typeof key !== 'string' || typeof path !== 'string' || !isCount(offset) || !isCount(length)) return undefined;
    const transformed = itemsOf(fieldOf(info, 'transform_descriptors')).length > 0;
    const spans = files.get(path) ?? [];
    spans.push({ key, offset, length, zip: isTensorEntry(entries.get(key)) && !transformed });
    files.set(path, spans);
  }
  for (const spans of files.values()) spans.sort((a, b) => a.offset - b.offset);
  return files;
}
