import { createHash } from 'node:crypto';
import { leadsDownwards } from '../../model/files/paths';
import type { Source } from '../../model/files/source';
import { corrupt, crashing, torn, type Damaged } from '../../model/finding';
import { excerpt } from '../../text/wording';
import { factsOfTensors } from '../facts/parts';
import { explainBrokenPickle } from '../pickle/damage';
import { readPickle, type BrokenPickle } from '../pickle/read';
import { entriesOf, fieldOf, itemsOf, typeName, type Value } from '../pickle/values';
import type { Read, Reader } from '../reader';
import { skimMetadata } from './skim';
import { NO_SPANS, SpanCollector, type Spans } from './spans';

const FORMAT = 'dcp-metadata';
export const NO_METADATA = 'AssertionError: metadata is None';

/** A smaller file is read by the general reader in no time. */
const WORTH_SKIMMING_BYTES = 2 ** 16;

export interface DcpMetadata {
  /** Each shard file with its values in order. PyTorch 1.12 gives each value a whole file, and so has no spans. */
  files: Map<string, Spans>;
  /** The first names in its keys, such as `train_state`. They show whose save it is. */
  holders: string[];
}

export const dcpMetadataReader: Reader<DcpMetadata> = {
  key: FORMAT,
  read: async (source) =>
    (source.size >= WORTH_SKIMMING_BYTES ? await readBySkimming(source) : undefined) ?? readInFull(source),
};

const refused = (damage: Damaged): Read => ({ finding: crashing(damage, NO_METADATA) });

async function explainBroken(source: Source, reading: BrokenPickle): Promise<Read> {
  const finding = await explainBrokenPickle(source, reading, FORMAT);
  return finding.verdict === 'unreadable' ? { finding } : refused(finding);
}

export async function readBySkimming(source: Source): Promise<Read<DcpMetadata> | undefined> {
  const skimmed = await skimMetadata(source);
  if (!skimmed || 'outcome' in skimmed) return skimmed && explainBroken(source, skimmed);
  const { entries, spans, texts } = skimmed;
  return describe(
    entries,
    spans.finish(texts, (key) => entries.get(key) === true),
  );
}

export async function readInFull(source: Source): Promise<Read<DcpMetadata>> {
  if (source.size === 0) return refused(torn('Empty: 0 bytes were written.', FORMAT));
  const reading = await readPickle(source);
  if (reading.outcome !== 'whole') return explainBroken(source, reading);
  const values = fieldOf(reading.value, 'state_dict_metadata');
  if (values === undefined) return refused(corrupt("Its pickle is not a distributed checkpoint's metadata.", FORMAT));

  const entries = new Map(entriesOf(values).filter((entry): entry is [string, Value] => typeof entry[0] === 'string'));
  const storage = fieldOf(reading.value, 'storage_data');
  const files = storage === undefined ? filesByKey(entries) : filesBySpan(storage, entries);
  if (!files) return { finding: corrupt('One of its entries has no file, offset or length.', FORMAT) };
  return describe(new Map([...entries].map(([key, entry]) => [key, isTensorEntry(entry)])), files);
}

/** `entries` says for each key of the state whether it is a tensor's. */
function describe(entries: Map<string, boolean>, files: Map<string, Spans>): Read<DcpMetadata> {
  const outside = [...files.keys()].find((path) => !leadsDownwards(path));
  if (outside !== undefined) {
    return { finding: corrupt(`It names "${excerpt(outside)}", which lies outside the checkpoint.`, FORMAT) };
  }
  // An optimizer that has no state yet shows only in its settings.
  const hasSettings = [...entries.keys()].some((key) => key.includes('param_groups'));
  const tensors = [...entries].filter(([, isTensor]) => isTensor).map(([name]) => ({ name }));
  const facts = factsOfTensors(tensors, hasSettings ? ['optimizer'] : []);
  const holders = [...new Set([...entries.keys()].map((key) => key.split(/[./]/, 1)[0] ?? ''))];
  return {
    finding: { verdict: 'whole', format: FORMAT, depth: 'deep', checksums: false, facts },
    data: { files, holders },
  };
}

function isTensorEntry(entry: Value | undefined): boolean {
  return typeName(entry).endsWith('TensorStorageMetadata');
}

/** PyTorch 1.12 names each file by the SHA-256 of its storage key. */
function filesByKey(entries: Map<string, Value>): Map<string, Spans> | undefined {
  const keys = [...entries.values()].flatMap((entry) => {
    const shards = fieldOf(entry, 'storage_metadata');
    return (shards === undefined ? [entry] : itemsOf(shards)).map((one) => fieldOf(one, 'storage_key'));
  });
  if (!keys.every((key) => typeof key === 'string')) return undefined;
  const fileOf = (key: string): string =>
    /^[\da-f]{64}$/.test(key) ? key : createHash('sha256').update(key).digest('hex');
  return new Map(keys.map((key) => [fileOf(key), NO_SPANS]));
}

function filesBySpan(storage: Value, entries: Map<string, Value>): Map<string, Spans> | undefined {
  const isCount = (value: Value | undefined): value is number => Number.isSafeInteger(value) && Number(value) >= 0;
  const [spans, numbers] = [new SpanCollector(), new Map<string, number>()];
  const numberOf = (text: string): number => numbers.get(text) ?? numbers.set(text, numbers.size).size - 1;
  for (const [index, info] of entriesOf(storage)) {
    const key = fieldOf(index, 'fqn');
    const [path, offset, length] = ['relative_path', 'offset', 'length'].map((field) => fieldOf(info, field));
    if (typeof key !== 'string' || typeof path !== 'string' || !isCount(offset) || !isCount(length)) return undefined;
    spans.add(
      numberOf(key),
      numberOf(path),
      offset,
      length,
      itemsOf(fieldOf(info, 'transform_descriptors')).length > 0,
    );
  }
  return spans.finish([...numbers.keys()], (key) => isTensorEntry(entries.get(key)));
}
