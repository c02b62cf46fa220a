import { crc32 } from '../digest/crc';
import type { Whole } from '../finding';
import { LIMITS } from '../limits';
import type { Source } from '../source';
import type { StorageReader } from '../training/scalars';
import { ENTRY_BYTES, ENTRY_SIGNATURE, findEnd, STORED } from '../zip/directory';
import { LOCAL_HEADER_BYTES, readLocalHeader, type LocalHeader } from '../zip/local-header';
import { findPattern, LARGEST_PATTERN_BYTES, learnPattern } from './patterns';

const [DATA, SLASH] = [Buffer.from('data').readInt32BE(0), 0x2f];
const BOOKKEEPING = new Set([
  'version',
  'byteorder',
  '.format_version',
  '.storage_alignment',
  '.data/serialization_id',
]);
const MOST_DIGITS = 7;

interface Skimmed {
  pickle: { size: number; crc: number };
  checksums: boolean;
  /** By the storage's number: its size and one more, so that 0 is an absent one. */
  sizes: number[];
  headerOffsets: number[];
}

/** The number in a name that ends as `data/N`, or -1. */
function storageNumber(bytes: Buffer, view: DataView, name: number, end: number): number {
  let start = name + 'data/'.length;
  if (start > end || view.getInt32(name) !== DATA || bytes[start - 1] !== SLASH) return -1;
  if (end <= start || end - start > MOST_DIGITS || (bytes[start] === 0x30 && end - start > 1)) return -1;
  let number = 0;
  for (; start < end; start++) {
    const digit = (bytes[start] as number) - 0x30;
    if (digit < 0 || digit > 9) return -1;
    number = 10 * number + digit;
  }
  return number;
}

/** Walks a directory without making an object or a string for each tensor. The offsets are those of `parseEntries`. */
function skimDirectory(bytes: Buffer, count: number, limit: number, pickleName: string): Skimmed | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const folderBytes = pickleName.length - 'data.pkl'.length;
  const sizes = new Array<number>(count).fill(0);
  const headerOffsets = new Array<number>(count);
  let at = 0;
  let earliest = 0;
  let crcs = 0;
  let hasVersion = false;
  for (let index = 0; index < count; index++) {
    if (at + ENTRY_BYTES > bytes.length || view.getUint32(at, true) !== ENTRY_SIGNATURE) return undefined;
    const nameBytes = view.getUint16(at + 28, true);
    const size = view.getUint32(at + 24, true);
    const offset = view.getUint32(at + 42, true);
    const name = at + ENTRY_BYTES;
    const isPlain = view.getUint16(at + 10, true) === STORED && view.getUint32(at + 30, true) === 0;
    if (!isPlain || size !== view.getUint32(at + 20, true) || offset < earliest || name + nameBytes > bytes.length)
      return undefined;
    earliest = offset + LOCAL_HEADER_BYTES + nameBytes + size;
    crcs |= view.getInt32(at + 16, true);
    at = name + nameBytes;

    if (index === 0) {
      if (offset !== 0 || bytes.toString('latin1', name, at) !== pickleName) return undefined;
      continue;
    }
    if (nameBytes < folderBytes) return undefined;
    let place = 0;
    for (; place + 4 <= folderBytes; place += 4)
      if (view.getInt32(name + place) !== view.getInt32(ENTRY_BYTES + place)) return undefined;
    for (; place < folderBytes; place++) if (bytes[name + place] !== bytes[ENTRY_BYTES + place]) return undefined;
    const number = storageNumber(bytes, view, name + folderBytes, at);
    if (number >= 0 && number < count) {
      sizes[number] = size + 1;
      headerOffsets[number] = offset;
      continue;
    }
    const other = bytes.toString('latin1', name + folderBytes, at);
    if (!BOOKKEEPING.has(other)) return undefined;
    hasVersion ||= other === 'version';
  }
  if (!hasVersion || at !== bytes.length || earliest > limit) return undefined;
  const pickle = { crc: view.getUint32(16, true), size: view.getUint32(24, true) };
  return { pickle, checksums: crcs !== 0, sizes, headerOffsets };
}

/**
 * The quick check of an ordinary `torch.save` file, many times faster than the general one. It only ever says "whole":
 * at anything unusual it returns nothing, and the general check decides. A property test holds the two together.
 */
export async function skimFile(source: Source, first: LocalHeader | undefined): Promise<Whole | undefined> {
  if (!first || !/^[^/]*\/data\.pkl$/.test(first.name)) return undefined;
  const end = await findEnd(source);
  if (end?.archiveEnd !== source.size || end.count > LIMITS.zipRecords || end.length > LIMITS.zipDirectoryBytes)
    return undefined;
  const skimmed = skimDirectory(await source.read(end.offset, end.length), end.count, end.offset, first.name);
  if (!skimmed || first.method !== STORED) return undefined;
  const { pickle, checksums, sizes, headerOffsets } = skimmed;
  if (pickle.size > LARGEST_PATTERN_BYTES || first.dataOffset + pickle.size > end.offset) return undefined;

  const bytes = await source.read(first.dataOffset, pickle.size);
  if (checksums && crc32(bytes) !== pickle.crc) return undefined;
  const pattern = findPattern(bytes) ?? (await learnPattern(bytes));
  const needs = pattern?.needs;
  if (!needs) return undefined;
  for (let number = 0; number < needs.length; number++)
    if ((sizes[number] ?? 0) <= (needs[number] as number)) return undefined;

  const readStorage: StorageReader = async ({ key }) => {
    const header = await readLocalHeader(source, headerOffsets[Number(key)] ?? 0);
    const isRight = header?.name === first.name.replace(/\.pkl$/, `/${key}`) && header.method === STORED;
    return isRight ? source.read(header.dataOffset, Math.min(16, (sizes[Number(key)] ?? 1) - 1)) : undefined;
  };
  return {
    verdict: 'whole',
    format: 'torch',
    depth: 'quick',
    checksums,
    contents: await pattern.contentsOf(bytes, readStorage),
  };
}
