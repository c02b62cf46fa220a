import { createHash } from 'node:crypto';
import type { Facts } from '../../model/facts';
import type { Source } from '../../model/files/source';
import { causedBy, corrupt, crashing, torn, type Finding } from '../../model/finding';
import type { Depth } from '../../model/report';
import { excerpt, formatBytes } from '../../text/wording';
import { BlockReader } from '../binary/block-reader';
import { Cursor, Malformed } from '../binary/cursor';
import { findCut, unlessMalformed } from '../binary/damage';
import { tornByZeros, trailingZeros } from '../binary/zeros';
import { crc32c } from '../digest/crc';
import { findFigures } from '../facts/figures';
import { decodeScalar } from '../facts/scalars';
import type { Format } from '../format';
import type { Reader } from '../reader';
import { countElements, flatMap } from '../tensors/flat-map';
import { searchValues } from '../tensors/values';
import type { Variable } from './index-file';
import { maskedCrc } from './table';

const FORMAT = 'tensorflow-data';
const NUMPY_CODES: Record<string, string> = { int32: 'i4', int64: 'i8', float32: 'f4' };
const LONGEST_VARINT_BYTES = 10;
const MOST_STRINGS = 100_000;
/** The quick check verifies the last variable if it is no larger than this. */
const TAIL_BYTES = 2 ** 20;

/** A data file has no structure of its own, so it is read only through its index. */
export const tensorFlowData: Format = { name: FORMAT, values: true };

/** A tensor of strings starts with their lengths as varints, which the CRC takes as numbers of four bytes. */
async function startOfStrings(source: Source, { offset, bytes, shape }: Variable): Promise<[at: number, crc: number]> {
  const count = countElements(shape);
  const cursor = new Cursor(await source.read(offset, Math.min(bytes, count * LONGEST_VARINT_BYTES)));
  const lengths = cursor.varints(count);
  if (lengths.some((length) => length > bytes)) throw new Malformed('a string is longer than its tensor');
  return [offset + cursor.position, crc32c(Buffer.from(Uint32Array.from(lengths).buffer))];
}

/** A variant's CRC covers fields that only its own type can tell apart. */
const canVerify = ({ dtype, shape, bytes }: Variable): boolean =>
  bytes > 0 && dtype !== 'variant' && (dtype !== 'string' || countElements(shape) <= MOST_STRINGS);

async function matchesCrc(source: Source, variable: Variable, blocks?: BlockReader): Promise<boolean> {
  const start =
    variable.dtype === 'string' ? await startOfStrings(source, variable).catch(unlessMalformed) : [variable.offset, 0];
  if (!start) return false;
  const [at = 0, first] = start;
  const end = variable.offset + variable.bytes;
  let crc = first ?? 0;
  for await (const chunk of blocks?.chunks(at, end) ?? [await source.read(at, end - at)]) crc = crc32c(chunk, crc);
  return maskedCrc(crc) === variable.crc;
}

function progressOf(source: Source, variables: Variable[]): Promise<Facts> {
  const scalars = new Map(variables.filter(({ bytes }) => bytes <= 8).map((one) => [one.name, one]));
  return findFigures(scalars, async ({ dtype, offset, bytes }) =>
    decodeScalar(NUMPY_CODES[dtype], await source.read(offset, bytes)),
  );
}

async function checkData(source: Source, variables: Variable[], depth: Depth): Promise<Finding> {
  const cut = findCut(flatMap(source, variables), source.size);
  if (cut) return crashing(torn(cut, FORMAT), 'Read less bytes than requested');
  const verifiable = variables.filter(canVerify);
  const blocks = depth === 'deep' ? new BlockReader(source) : undefined;
  for (const variable of blocks ? verifiable : verifiable.slice(-1).filter(({ bytes }) => bytes <= TAIL_BYTES)) {
    if (await matchesCrc(source, variable, blocks)) continue;
    const zeros = await trailingZeros(source);
    const isZeroed =
      zeros > 8 && source.size - zeros < variable.offset + variable.bytes && variable === verifiable.at(-1);
    const reason = `The checksum of ${excerpt(variable.name)} is wrong: its ${formatBytes(variable.bytes)} are not what was saved.`;
    const damage = isZeroed ? tornByZeros(source, zeros, FORMAT) : causedBy('checksum', corrupt(reason, FORMAT));
    return crashing(damage, 'DataLossError: Checksum does not match');
  }
  const checksums = variables.every((variable) => variable.bytes === 0 || canVerify(variable));
  return { verdict: 'whole', format: FORMAT, depth, checksums, facts: await progressOf(source, variables) };
}

/** Reads one of the files `PREFIX.data-*`, given the variables that its index places in it. */
export function dataReader(unordered: Variable[]): Reader {
  const variables = unordered.toSorted((a, b) => a.offset - b.offset);
  return {
    key: createHash('sha256').update(JSON.stringify(variables)).digest('hex'),
    read: async (source, depth) => ({ finding: await checkData(source, variables, depth) }),
    searchValues: (source) =>
      searchValues(source, { ...tensorFlowData, contents: () => Promise.resolve(flatMap(source, variables)) }),
  };
}
