import { crc32 } from '../digest/crc';
import { END_BYTES, END_RECORDS_BYTES, ENTRY_BYTES, parseBareEnd, STORED } from './directory';
import { LOCAL_HEADER_BYTES, LOCAL_SIGNATURE } from './local-header';

const SIGNATURE = LOCAL_SIGNATURE.readInt32LE(0);
/** That a descriptor follows, and that names are UTF-8. */
const USUAL_FLAGS = 0x0808;

/**
 * The deep check of a small zip that is all in memory, and whose directory has passed the quick check: every header and
 * checksum, with no object made for a record. It is false at anything unusual too, and the general check then decides.
 */
export function recordsAreSound(bytes: Buffer, checksums: boolean): boolean {
  const end = parseBareEnd(bytes.subarray(-END_RECORDS_BYTES), bytes.length);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const closing = bytes.length - END_BYTES;
  // 4: this disk's number, and that of the directory's; 10: records in all; 12: directory length; 16: its offset
  const isPlainEnd =
    end &&
    view.getInt32(closing + 4, true) === 0 &&
    view.getUint16(closing + 10, true) === end.count &&
    view.getUint32(closing + 12, true) === end.length &&
    view.getUint32(closing + 16, true) === end.offset;
  // The zip64 end record, if there is one, has the disks' numbers at 16.
  const end64 = end ? end.offset + end.length : 0;
  if (!isPlainEnd || (end64 < closing && view.getInt32(end64 + 16, true) !== 0)) return false;

  for (let [index, entry] = [0, end.offset]; index < end.count; index++) {
    // 8: flags; 16: CRC; 24: size; 28: name length; 30: lengths of the extra fields and comment; 42: header offset
    const nameBytes = view.getUint16(entry + 28, true);
    const header = view.getUint32(entry + 42, true);
    const next = entry + ENTRY_BYTES + nameBytes;
    if (view.getInt32(entry + 30, true) !== 0 || (view.getUint16(entry + 8, true) & ~USUAL_FLAGS) !== 0) return false;
    // In the header, 8: method; 26: name length; 28: extra field length
    if (view.getInt32(header, true) !== SIGNATURE || view.getUint16(header + 8, true) !== STORED) return false;
    if (view.getUint16(header + 26, true) !== nameBytes) return false;
    for (let at = 0; at < nameBytes; at++)
      if (bytes[header + LOCAL_HEADER_BYTES + at] !== bytes[entry + ENTRY_BYTES + at]) return false;

    const start = header + LOCAL_HEADER_BYTES + nameBytes + view.getUint16(header + 28, true);
    const stop = start + view.getUint32(entry + 24, true);
    if (stop > (index + 1 < end.count ? view.getUint32(next + 42, true) : end.offset)) return false;
    if (checksums && crc32(bytes.subarray(start, stop)) !== view.getUint32(entry + 16, true)) return false;
    entry = next;
  }
  return true;
}
