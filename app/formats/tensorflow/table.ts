import { Cursor, EndsEarly, Malformed, TooMany } from '../binary/cursor';
import { crc32c } from '../digest/crc';
import { LIMITS } from '../limits';

const FOOTER_BYTES = 48;
const MAGIC = Buffer.from('57fb808b247547db', 'hex');
const MASK_DELTA = 0xa282ead8;

/** TensorFlow stores a CRC rotated and offset, so that the CRC of bytes which hold one is not trivial. */
export const maskedCrc = (crc: number): number => (((crc >>> 15) | (crc << 17)) + MASK_DELTA) >>> 0;

/** The table's format allows compressed blocks, though TensorFlow does not write them. */
export class CompressedBlock extends Error {}

/** A block is its entries, a list of restart points, one byte for its compression, and a CRC. */
function readBlock(table: Buffer, handle: Cursor): [key: Buffer, value: Buffer][] {
  const [offset, size] = [handle.varint(), handle.varint()];
  if (size < 4 || offset + size + 5 > table.length) throw new Malformed('a block lies outside it');
  if (maskedCrc(crc32c(table.subarray(offset, offset + size + 1))) !== table.readUInt32LE(offset + size + 1))
    throw new Malformed(`the checksum of the block at byte ${offset} is wrong`);
  if (table[offset + size] !== 0) throw new CompressedBlock();

  const restarts = table.readUInt32LE(offset + size - 4);
  const cursor = new Cursor(table.subarray(offset, Math.max(offset, offset + size - 4 * (restarts + 1))));
  const entries: [Buffer, Buffer][] = [];
  for (let [key, keyBytes] = [Buffer.alloc(0), 0]; cursor.left > 0;) {
    const [shared, own, valueBytes] = [cursor.varint(), cursor.varint(), cursor.varint()];
    key = Buffer.concat([key.subarray(0, shared), cursor.bytes(own)]);
    if ((keyBytes += key.length) > LIMITS.metadataBytes) throw new TooMany('entries');
    entries.push([key, cursor.bytes(valueBytes)]);
  }
  return entries;
}

/** The entries of a sorted table as LevelDB lays it out. Its footer leads to a block that lists the others. */
export function readTable(table: Buffer): [key: Buffer, value: Buffer][] {
  if (table.length < FOOTER_BYTES || !table.subarray(-MAGIC.length).equals(MAGIC)) throw new EndsEarly();
  const footer = new Cursor(table.subarray(-FOOTER_BYTES));
  readBlock(table, footer);
  let count = 0;
  return readBlock(table, footer).flatMap(([, handle]) => {
    const entries = readBlock(table, new Cursor(handle));
    if ((count += entries.length + 1) > LIMITS.listedValues) throw new TooMany('entries');
    return entries;
  });
}
