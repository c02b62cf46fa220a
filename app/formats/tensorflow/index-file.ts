import type { Source } from '../../model/files/source';
import { overLimit, unreadable, type Finding } from '../../model/finding';
import { formatBytes } from '../../text/wording';
import { Cursor, Malformed } from '../binary/cursor';
import { explainFault } from '../binary/damage';
import { factsOfTensors } from '../facts/parts';
import type { Format } from '../format';
import { LIMITS } from '../limits';
import type { Read } from '../reader';
import { flatMap } from '../tensors/flat-map';
import { CompressedBlock, readTable } from './table';

const FORMAT = 'tensorflow-index';
const ATTRIBUTE = '/.ATTRIBUTES/VARIABLE_VALUE';
/** The first entry has an empty key, and a value that starts with the number of shards and then a version. */
const FIRST_ENTRY = /^0000[01][\da-f]08([89a-f][\da-f])*[0-7][\da-f](1001)?1a/;

// prettier-ignore
const TYPES: Record<number, string> = {
  1: 'float32', 2: 'float64', 3: 'int32', 4: 'uint8', 5: 'int16', 6: 'int8', 7: 'string', 8: 'complex64', 9: 'int64',
  10: 'bool', 14: 'bfloat16', 17: 'uint16', 18: 'complex128', 19: 'float16', 21: 'variant', 22: 'uint32', 23: 'uint64',
};

/** Where one variable lies in the data files. */
export interface Variable {
  name: string;
  dtype: string;
  shape: number[];
  shard: number;
  offset: number;
  bytes: number;
  /** Masked. */
  crc: number;
}

export interface BundleIndex {
  shards: number;
  variables: Variable[];
}

/** A protocol buffer's fields, each with its number. */
function fieldsOf(message: Buffer | number | undefined): [number, number | Buffer][] {
  const cursor = new Cursor(Buffer.isBuffer(message) ? message : Buffer.alloc(0));
  const fields: [number, number | Buffer][] = [];
  while (cursor.left > 0) {
    const tag = cursor.varint();
    const [field, wireType] = [Math.floor(tag / 8), tag % 8];
    if (wireType === 0) fields.push([field, cursor.varint()]);
    else if (wireType === 2) fields.push([field, cursor.bytes(cursor.varint())]);
    else if (wireType === 1 || wireType === 5) fields.push([field, cursor.unsigned(wireType === 1 ? 8 : 4)]);
    else throw new Malformed('an entry is no protocol buffer');
  }
  return fields;
}

/** A field that is absent is 0. */
const numberAt = (fields: ReturnType<typeof fieldsOf>, wanted: number): number =>
  Number(fields.find(([field, value]) => field === wanted && typeof value === 'number')?.[1] ?? 0);

/** A `BundleEntryProto`. 1: type; 2: shape; 3: shard; 4: offset; 5: size; 6: CRC. */
function toVariable([key, value]: [Buffer, Buffer]): Variable {
  const fields = fieldsOf(value);
  const dimensions = fieldsOf(fields.find(([field]) => field === 2)?.[1]).filter(([field]) => field === 2);
  return {
    name: key.toString().replace(ATTRIBUTE, ''),
    dtype: TYPES[numberAt(fields, 1)] ?? 'other',
    shape: dimensions.map(([, dimension]) => numberAt(fieldsOf(dimension), 1)),
    shard: numberAt(fields, 3),
    offset: numberAt(fields, 4),
    bytes: numberAt(fields, 5),
    crc: numberAt(fields, 6),
  };
}

/** Reads all of an index and verifies its checksums, since it is small. */
export async function readIndex(source: Source): Promise<Read<BundleIndex> & { finding: Finding }> {
  if (source.size > LIMITS.metadataBytes) return { finding: overLimit('its index', formatBytes(LIMITS.metadataBytes)) };
  try {
    const [header, ...entries] = readTable(await source.read(0, source.size));
    const data = { shards: numberAt(fieldsOf(header?.[1]), 1), variables: entries.map(toVariable) };
    const variables = data.variables.filter(({ name }) => !/^(_CHECKPOINTABLE|save_counter)/.test(name));
    // A plain SGD has no variables, so nothing shows that there was no optimizer.
    const facts = { ...factsOfTensors(variables), mayHoldMore: true };
    return { finding: { verdict: 'whole', format: FORMAT, depth: 'deep', checksums: true, facts }, data };
  } catch (error) {
    if (error instanceof CompressedBlock) return { finding: unreadable('Not checked: its index is compressed.') };
    return { finding: await explainFault(error, source, FORMAT, 'its table') };
  }
}

/** `PREFIX.index`, which says where each variable lies in the files `PREFIX.data-*`. */
export const tensorFlowIndex: Format = {
  name: FORMAT,
  // FAISS and others have this extension too.
  names: [{ pattern: /\.index$/, claim: { key: FORMAT, format: FORMAT, sharedWith: 'anything' } }],
  sniff: ({ bytes }) => bytes[0] === 0 && bytes[3] === 8 && FIRST_ENTRY.test(bytes.toString('hex', 0, 12)),
  shortestBytes: 6,
  check: async (source) => (await readIndex(source)).finding,
  async contents(source) {
    const { data } = await readIndex(source);
    return (
      data &&
      flatMap(
        source,
        data.variables.map((variable) => ({ ...variable, offset: undefined })),
      )
    );
  },
};
