import { readTail, readUint64, type Source } from '../../model/files/source';
import { overLimit, type Unreadable } from '../../model/finding';
import { excerpt, formatBytes, formatNumber } from '../../text/wording';
import { LIMITS } from '../limits';
import { LOCAL_HEADER_BYTES } from './local-header';

const END_SIGNATURE = Buffer.from('PK\x05\x06', 'latin1');
export const END_BYTES = 22;
const LOCATOR_SIGNATURE = 0x07064b50;
const LOCATOR_BYTES = 20;
const END64_SIGNATURE = 0x06064b50;
const END64_BYTES = 56;
/** The zip64 end record, its locator and the plain end record, all of which PyTorch writes. */
export const END_RECORDS_BYTES = END64_BYTES + LOCATOR_BYTES + END_BYTES;
export const ENTRY_SIGNATURE = 0x02014b50;
export const ENTRY_BYTES = 46;
const ZIP64_FIELD = 0x0001;
export const SEE_ZIP64 = 0xffffffff;
const LONGEST_COMMENT = 0xffff;

export const STORED = 0;
export const DEFLATED = 8;

export interface ZipRecord {
  /** One character per byte, so that names compare exactly whatever their encoding. */
  name: string;
  method: number;
  crc: number;
  compressedSize: number;
  size: number;
  headerOffset: number;
}

export interface ZipDirectory {
  outcome: 'found';
  records: ZipRecord[];
  /** Where the directory starts, and so where the records end. */
  offset: number;
  /** Where the archive ends. Loaders ignore a little after it. */
  end: number;
  /** With CRCs switched off, every one is stored as 0. */
  checksums: boolean;
}

export type DirectoryReading =
  | ZipDirectory
  | { outcome: 'absent' }
  | { outcome: 'invalid'; reason: string }
  | { outcome: 'over-limit'; finding: Unreadable };

export interface EndRecord {
  count: number;
  offset: number;
  length: number;
  archiveEnd: number;
}

/** Finds and walks the central directory from one buffered read; yauzl would make two reads per record. */
export async function readDirectory(source: Source): Promise<DirectoryReading> {
  const end = await findEnd(source);
  if (!end) return { outcome: 'absent' };
  if (end.count > LIMITS.zipRecords) {
    return { outcome: 'over-limit', finding: overLimit('its zip', `${formatNumber(LIMITS.zipRecords)} records`) };
  }
  if (end.length > LIMITS.zipDirectoryBytes) {
    return { outcome: 'over-limit', finding: overLimit('its zip directory', formatBytes(LIMITS.zipDirectoryBytes)) };
  }
  const records = parseEntries(await source.read(end.offset, end.length), end.count);
  if (records.length !== end.count) {
    const place = `entry ${formatNumber(records.length + 1)} of ${formatNumber(end.count)}`;
    return { outcome: 'invalid', reason: `Its zip directory is damaged at ${place}.` };
  }
  const misfit = findMisfit(records, end.offset);
  if (misfit) {
    const place = `${formatNumber(misfit.compressedSize)} bytes at byte ${formatNumber(misfit.headerOffset)}`;
    return {
      outcome: 'invalid',
      reason: `Its zip directory does not fit the file: ${labelOf(misfit)} claims ${place}.`,
    };
  }
  const checksums = records.some((record) => record.crc !== 0);
  return { outcome: 'found', records, offset: end.offset, end: end.archiveEnd, checksums };
}

/** A record's name for a sentence, without the one folder that holds all of torch's records. */
export function labelOf(record: Pick<ZipRecord, 'name'>): string {
  return excerpt(Buffer.from(record.name.slice(record.name.indexOf('/') + 1), 'latin1').toString());
}

export async function findEnd(source: Source): Promise<EndRecord | undefined> {
  const tail = await readTail(source, END_RECORDS_BYTES);
  return parseEnd(closesBare(tail) ? tail : await readTail(source, END_RECORDS_BYTES + LONGEST_COMMENT), source.size);
}

/** Whether the zip's end record is the last thing in the file, with no comment after it. */
function closesBare(tail: Buffer): boolean {
  return tail.length >= END_BYTES && tail.readUInt32LE(tail.length - END_BYTES) === END_SIGNATURE.readUInt32LE(0);
}

/** From a file's last `END_RECORDS_BYTES`. Nothing if the zip has a comment, or anything after it. */
export function parseBareEnd(tail: Buffer, size: number): EndRecord | undefined {
  return closesBare(tail) ? parseEnd(tail, size) : undefined;
}

/**
 * An end record near the tail proves nothing: it may close a zip that a tensor holds. It counts only if the
 * directory it describes, with offsets from byte 0 of the file, ends exactly where it begins.
 */
function parseEnd(tail: Buffer, size: number): EndRecord | undefined {
  if (tail.length < END_BYTES) return undefined;
  const tailOffset = size - tail.length;
  const last = tail.length - END_BYTES;
  const at = closesBare(tail) ? last : tail.lastIndexOf(END_SIGNATURE, last);
  if (at < 0) return undefined;

  // 10: records in all; 12: directory length; 16: directory offset; 20: comment length
  const count = tail.readUInt16LE(at + 10);
  const length = tail.readUInt32LE(at + 12);
  const offset = tail.readUInt32LE(at + 16);
  const archiveEnd = tailOffset + at + END_BYTES + tail.readUInt16LE(at + 20);
  if (archiveEnd > size) return undefined;

  const at64 = at - LOCATOR_BYTES - END64_BYTES;
  if (at64 < 0 || tail.readUInt32LE(at - LOCATOR_BYTES) !== LOCATOR_SIGNATURE) {
    return offset + length === tailOffset + at ? { count, length, offset, archiveEnd } : undefined;
  }
  // Locator, 8: offset of the zip64 end record. There, 32: records in all; 40: directory length; 48: its offset
  const end = {
    count: readUint64(tail, at64 + 32),
    length: readUint64(tail, at64 + 40),
    offset: readUint64(tail, at64 + 48),
    archiveEnd,
  };
  const fits =
    tail.readUInt32LE(at64) === END64_SIGNATURE &&
    readUint64(tail, at - LOCATOR_BYTES + 8) === tailOffset + at64 &&
    end.offset + end.length === tailOffset + at64 &&
    (offset === end.offset || offset === SEE_ZIP64);
  return fits ? end : undefined;
}

/** Stops at the first entry that is damaged. */
function parseEntries(bytes: Buffer, count: number): ZipRecord[] {
  const records: ZipRecord[] = [];
  for (let at = 0; records.length < count;) {
    const entry = parseEntry(bytes, at);
    // The last entry must close the directory, or the count is wrong.
    if (!entry || (records.length === count - 1 && entry.next !== bytes.length)) break;
    records.push(entry.record);
    at = entry.next;
  }
  return records;
}

/** One entry of a directory, and where the next starts. Nothing if it is damaged. */
export function parseEntry(bytes: Buffer, at: number): { record: ZipRecord; next: number } | undefined {
  if (at + ENTRY_BYTES > bytes.length || bytes.readUInt32LE(at) !== ENTRY_SIGNATURE) return undefined;
  // 28, 30, 32: lengths of the name, the extra fields and the comment
  const nameEnd = at + ENTRY_BYTES + bytes.readUInt16LE(at + 28);
  const extraEnd = nameEnd + bytes.readUInt16LE(at + 30);
  const next = extraEnd + bytes.readUInt16LE(at + 32);
  if (next > bytes.length) return undefined;
  const record: ZipRecord = {
    name: bytes.toString('latin1', at + ENTRY_BYTES, nameEnd),
    method: bytes.readUInt16LE(at + 10),
    crc: bytes.readUInt32LE(at + 16),
    compressedSize: bytes.readUInt32LE(at + 20),
    size: bytes.readUInt32LE(at + 24),
    headerOffset: bytes.readUInt32LE(at + 42),
  };
  return extraEnd === nameEnd || applyZip64(record, bytes.subarray(nameEnd, extraEnd)) ? { record, next } : undefined;
}

/** The zip64 field holds, in a fixed order, just those values that did not fit in 32 bits. */
function applyZip64(record: ZipRecord, extra: Buffer): boolean {
  for (let at = 0; at + 4 <= extra.length;) {
    const end = at + 4 + extra.readUInt16LE(at + 2);
    if (end > extra.length) return false;
    if (extra.readUInt16LE(at) === ZIP64_FIELD) {
      let next = at + 4;
      for (const field of ['size', 'compressedSize', 'headerOffset'] as const) {
        if (record[field] !== SEE_ZIP64) continue;
        if (next + 8 > end) return false;
        record[field] = readUint64(extra, next);
        next += 8;
      }
    }
    at = end;
  }
  return true;
}

export function inFileOrder(records: ZipRecord[]): ZipRecord[] {
  return records.toSorted((a, b) => a.headerOffset - b.headerOffset);
}

/** A record that runs into the next one or into the directory. This also rules out zip bombs that overlap. */
function findMisfit(records: ZipRecord[], directoryOffset: number): ZipRecord | undefined {
  return inFileOrder(records).find((record, index, ordered) => {
    const leastEnd = record.headerOffset + LOCAL_HEADER_BYTES + record.name.length + record.compressedSize;
    if (record.method === STORED && record.size !== record.compressedSize) return true;
    return leastEnd > (ordered[index + 1]?.headerOffset ?? directoryOffset);
  });
}
