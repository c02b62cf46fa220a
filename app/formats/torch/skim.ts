/**
 * The quick check of an ordinary `torch.save` file, many times faster than the general one. It only ever says "whole":
 * at anything unusual it returns nothing, and the general check decides. A property test holds the two together.
 */
import type { Facts } from '../../model/facts';
import type { Source } from '../../model/files/source';
import type { Whole } from '../../model/finding';
import type { Depth } from '../../model/report';
import { crc32 } from '../digest/crc';
import type { StorageReader } from '../facts/scalars';
import { LIMITS } from '../limits';
import { END_RECORDS_BYTES, findEnd, parseBareEnd, parseEntry, STORED, type EndRecord } from '../zip/directory';
import { parseLocalHeader, readLocalHeader, type LocalHeader } from '../zip/local-header';
import { recordsAreSound } from '../zip/skim-records';
import { PICKLE_RECORD } from './open';
import { findPattern, LARGEST_PATTERN_BYTES, learnPattern } from './patterns';
import { StorageTable } from './skim-directory';

const sharedTable = new StorageTable();

function startsWithPickle(first: LocalHeader | undefined): first is LocalHeader {
  return first?.method === STORED && PICKLE_RECORD.test(first.name);
}

function isOrdinary(end: EndRecord | undefined, size: number): end is EndRecord {
  return end?.archiveEnd === size && end.count <= LIMITS.zipRecords && end.length <= LIMITS.zipDirectoryBytes;
}

/** Fills the table, and returns what the directory says of `data.pkl`. */
function skimDirectory(
  table: StorageTable,
  bytes: Buffer,
  first: LocalHeader,
  end: EndRecord,
): { size: number; crc: number } | undefined {
  const pickle = table.fill(bytes, end.count, end.offset, first.name) ? parseEntry(bytes, 0)?.record : undefined;
  const fits = pickle && pickle.size <= LARGEST_PATTERN_BYTES && first.dataOffset + pickle.size <= end.offset;
  return fits ? pickle : undefined;
}

function skimmedFinding(checksums: boolean, facts: Facts): Whole {
  return { verdict: 'whole', format: 'torch', depth: 'quick', checksums, facts };
}

/** `first` is the file's first record. */
export function skimTorchFile(
  source: Source,
  first: LocalHeader | undefined,
): Promise<Whole | undefined> | Whole | undefined {
  return startsWithPickle(first) ? (skimLoaded(source, first) ?? skimByReading(source, first)) : undefined;
}

/** For a file like an earlier one, whose two ends are in memory. Awaiting each read would cost more than all of this. */
function skimLoaded(source: Pick<Source, 'size' | 'peek'>, first: LocalHeader): Whole | undefined {
  const tail = source.peek?.(Math.max(0, source.size - END_RECORDS_BYTES), END_RECORDS_BYTES);
  const end = tail && parseBareEnd(tail, source.size);
  if (!isOrdinary(end, source.size)) return undefined;
  const directory = source.peek?.(end.offset, end.length);
  const record = directory && skimDirectory(sharedTable, directory, first, end);
  const bytes = record && source.peek?.(first.dataOffset, record.size);
  if (!bytes || (sharedTable.checksums && crc32(bytes) !== record.crc)) return undefined;
  const pattern = findPattern(bytes);
  const facts = pattern?.needs && sharedTable.holds(pattern.needs) && pattern.plainFacts();
  return facts ? skimmedFinding(sharedTable.checksums, facts) : undefined;
}

/** The quick or the deep check of a file that is all in memory, if it is like an earlier one. */
export function skimWholeFile(bytes: Buffer, depth: Depth): Whole | undefined {
  const first = parseLocalHeader(bytes, 0);
  const peek = (offset: number, length: number): Buffer => bytes.subarray(offset, offset + length);
  const finding = startsWithPickle(first) ? skimLoaded({ size: bytes.length, peek }, first) : undefined;
  if (!finding || depth === 'quick') return finding;
  return recordsAreSound(bytes, finding.checksums) ? { ...finding, depth } : undefined;
}

/** Skims any ordinary file: it reads the bytes that are not in memory, and learns a pickle that is new. */
async function skimByReading(source: Source, first: LocalHeader): Promise<Whole | undefined> {
  const end = await findEnd(source);
  if (!isOrdinary(end, source.size)) return undefined;
  const table = new StorageTable();
  const record = skimDirectory(table, await source.read(end.offset, end.length), first, end);
  const bytes = record && (await source.read(first.dataOffset, record.size));
  if (!bytes || (table.checksums && crc32(bytes) !== record.crc)) return undefined;
  if (!findPattern(bytes)) await learnPattern(bytes);
  const pattern = findPattern(bytes);
  if (!pattern?.needs || !table.holds(pattern.needs)) return undefined;

  const readStorage: StorageReader = async ({ key }) => {
    const header = await readLocalHeader(source, table.headerOffsets[Number(key)] ?? 0);
    const isRight = header?.name === first.name.replace(/\.pkl$/, `/${key}`) && header.method === STORED;
    return isRight ? source.read(header.dataOffset, Math.min(16, table.sizes[Number(key)] ?? 0)) : undefined;
  };
  return skimmedFinding(table.checksums, await pattern.factsReader()(readStorage));
}
