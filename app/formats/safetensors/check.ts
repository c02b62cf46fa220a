import type { Facts } from '../../model/facts';
import { readUint64, type Source } from '../../model/files/source';
import { corrupt, crashing, overLimit, torn, type Finding } from '../../model/finding';
import type { Depth } from '../../model/report';
import { countOf, excerpt, formatBytes, formatNumber } from '../../text/wording';
import { tornByZeros, trailingZeros, zerosReach } from '../binary/zeros';
import { findFigures } from '../facts/figures';
import { factsOfTensors } from '../facts/parts';
import { findJsonOverLimit, isJsonObject, parseJson, type JsonObject } from '../json';
import { LIMITS } from '../limits';
import { PARTIAL_LABEL, partialSalvage } from '../partial';
import { torchNameOf } from './types';

const FORMAT = 'safetensors';
export const HEADER_LENGTH_BYTES = 8;
const OPENING_BRACE = 0x7b;
const LONGEST_FAMILIAR_HEADER = 2 ** 18;
const MOST_FAMILIAR = 64;
const LONGEST_PLAUSIBLE_HEADER = 2 ** 32;

interface HeaderEntry {
  name: string;
  dtype: string;
  shape: number[];
  begin: number;
  end: number;
}

/** A plausible length, and then JSON. With `strict`, the JSON must also use the format's own keys. */
export function looksLikeSafetensors(head: Buffer, strict: boolean): boolean {
  if (head.length <= HEADER_LENGTH_BYTES || head[HEADER_LENGTH_BYTES] !== OPENING_BRACE) return false;
  if (readUint64(head, 0) > LONGEST_PLAUSIBLE_HEADER) return false;
  return !strict || head.includes('"data_offsets"') || head.includes('"__metadata__"');
}

interface Header {
  /** In file order. */
  tensors: HeaderEntry[];
  metadata: JsonObject;
  dataOffset: number;
}

export async function readSafetensorsHeader(source: Source): Promise<Header | Finding> {
  const size = formatBytes(source.size);
  const headerBytes = readUint64(await source.read(0, HEADER_LENGTH_BYTES), 0);
  const dataOffset = HEADER_LENGTH_BYTES + headerBytes;
  // The library refuses longer headers, at the same size as our own limit.
  if (headerBytes > LIMITS.jsonBytes) {
    if (dataOffset <= source.size) return overLimit('its header', formatBytes(LIMITS.jsonBytes));
    return crashing(
      corrupt(`It claims a header of ${formatBytes(headerBytes)}, in a file of ${size}.`, FORMAT),
      'header too large',
    );
  }
  if (dataOffset > source.size) {
    return torn(`Ends at ${size}, inside its header of ${formatBytes(headerBytes)}, before any tensor.`, FORMAT);
  }
  const bytes = await source.read(HEADER_LENGTH_BYTES, headerBytes);
  const tooMuch = findJsonOverLimit(bytes, 'its header');
  if (tooMuch) return tooMuch;
  const header = parseJson(bytes);
  if (!isJsonObject(header)) {
    const zeros = await trailingZeros(source);
    if (zerosReach(source, zeros, dataOffset - 1)) return tornByZeros(source, zeros, FORMAT);
    return corrupt(`Its header of ${formatBytes(headerBytes)} is not valid JSON.`, FORMAT);
  }

  const { __metadata__: metadata } = header;
  const tensors: HeaderEntry[] = [];
  for (const name of Object.keys(header).filter((key) => key !== '__metadata__')) {
    const tensor = asTensor(name, header[name]);
    if (!tensor)
      return corrupt(`Its header gives tensor ${excerpt(name)} a range that does not fit its shape.`, FORMAT);
    tensors.push(tensor);
  }
  tensors.sort((a, b) => a.begin - b.begin || a.end - b.end);
  return { tensors, metadata: isJsonObject(metadata) ? metadata : {}, dataOffset };
}

/** Whole files, the most recent first. The saves of one run mostly have one header, and parsing it is most of the work. */
const familiar: { header: Buffer; size: number; facts: Facts }[] = [];

export async function checkSafetensors(source: Source, depth: Depth): Promise<Finding> {
  const length = HEADER_LENGTH_BYTES + readUint64(await source.read(0, HEADER_LENGTH_BYTES), 0);
  if (length > Math.min(source.size, LONGEST_FAMILIAR_HEADER)) return checkHeader(source, depth);
  const { size } = source;
  const header = await source.read(0, length);
  const twin = familiar.find((other) => other.size === size && other.header.equals(header));
  if (twin) return whole(depth, { ...twin.facts });

  // The verdict must be of these very bytes, and a second read would cost a request too.
  const read: Source['read'] = async (offset, wanted) =>
    offset + wanted <= length ? header.subarray(offset, offset + wanted) : source.read(offset, wanted);
  const finding = await checkHeader({ size, read, fill: (target, offset) => source.fill(target, offset) }, depth);
  if (finding.verdict !== 'whole') return finding;
  familiar.unshift({ header: Buffer.from(header), size, facts: { ...finding.facts } });
  familiar.splice(MOST_FAMILIAR);
  return finding;
}

function whole(depth: Depth, facts: Facts): Finding {
  return { verdict: 'whole', format: FORMAT, depth, checksums: false, facts };
}

/** The header gives every tensor's range. The ranges must tile the data and meet the end of the file exactly. */
async function checkHeader(source: Source, depth: Depth): Promise<Finding> {
  const header = await readSafetensorsHeader(source);
  if ('verdict' in header) return header;
  const { tensors, metadata, dataOffset } = header;
  const size = formatBytes(source.size);
  const facts = await describe(tensors, metadata);

  const stray = tensors.find((tensor, index) => tensor.begin !== (tensors[index - 1]?.end ?? 0));
  if (stray)
    return corrupt(`Its header leaves a gap or an overlap before tensor ${excerpt(stray.name)}.`, FORMAT, facts);
  const expected = dataOffset + (tensors.at(-1)?.end ?? 0);
  const index = tensors.findIndex((tensor) => dataOffset + tensor.end > source.size);
  const cut = tensors[index];
  if (cut) {
    const place = `tensor ${formatNumber(index + 1)} of ${formatNumber(tensors.length)} (${excerpt(cut.name)})`;
    return torn(`Ends at ${size} of ${formatBytes(expected)}, inside ${place}.`, FORMAT, facts);
  }
  if (expected < source.size) {
    const surplus = countOf(source.size - expected, 'byte');
    return corrupt(`Has ${surplus} after its last tensor, so the loader refuses it.`, FORMAT, facts);
  }
  if (PARTIAL_LABEL in metadata) return partialSalvage(FORMAT, facts);
  return whole(depth, facts);
}

function isCounts(value: unknown): value is number[] {
  return Array.isArray(value) && value.every((item) => Number.isSafeInteger(item) && item >= 0);
}

function asTensor(name: string, entry: unknown): HeaderEntry | undefined {
  if (!isJsonObject(entry)) return undefined;
  const { dtype, shape, data_offsets: offsets } = entry;
  if (typeof dtype !== 'string' || !isCounts(shape) || !isCounts(offsets)) return undefined;
  const [begin, end] = offsets;
  if (begin === undefined || end === undefined || end < begin) return undefined;
  // Every type but BOOL states its bits: F32, BF16, F8_E4M3.
  const bits = dtype === 'BOOL' ? 8 : Number(/^[A-Z]+(\d+)/.exec(dtype)?.[1]);
  const bytes = shape.reduce((product, length) => product * length, bits) / 8;
  return bytes === end - begin ? { name, dtype, shape, begin, end } : undefined;
}

async function describe(tensors: HeaderEntry[], metadata: JsonObject): Promise<Facts> {
  const texts = Object.entries(metadata).filter(([, value]) => typeof value === 'string' && value !== '');
  const named = tensors.map(({ name, dtype, shape }) => ({ name, dtype: torchNameOf(dtype), shape }));
  return {
    ...factsOfTensors(named),
    ...(await findFigures(new Map(texts.map(([key, value]) => [key, Number(value)])))),
  };
}
