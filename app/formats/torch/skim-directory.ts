import { ENTRY_BYTES, ENTRY_SIGNATURE, parseEntry, STORED } from '../zip/directory';
import { LOCAL_HEADER_BYTES } from '../zip/local-header';

const DATA = Buffer.from('data').readInt32LE(0);
const [SLASH, ZERO] = [0x2f, 0x30];
const MOST_DIGITS = 7;
const BOOKKEEPING = new Set([
  'version',
  'byteorder',
  '.format_version',
  '.storage_alignment',
  '.data/serialization_id',
]);

/** Where an ordinary `torch.save` directory puts each storage, by its number. It can be filled again and again. */
export class StorageTable {
  /** -1 for one that is absent. */
  sizes = new Float64Array(0);
  headerOffsets = new Float64Array(0);
  checksums = false;

  /**
   * Walks the directory without making an object or a string for each tensor. False unless `data.pkl` comes first, and
   * all else is storages and bookkeeping, stored in order and in its folder. The offsets are those of `parseEntry`.
   */
  fill(bytes: Buffer, count: number, limit: number, pickleName: string): boolean {
    if (count * ENTRY_BYTES > bytes.length) return false;
    if (this.sizes.length < count)
      [this.sizes, this.headerOffsets] = [new Float64Array(count), new Float64Array(count)];
    const { headerOffsets } = this;
    const sizes = this.sizes.fill(-1);
    const { length } = bytes;
    const view = new DataView(bytes.buffer, bytes.byteOffset, length);
    const folderBytes = pickleName.length - 'data.pkl'.length;
    let at = 0;
    let earliest = 0;
    let crcs = 0;
    let hasVersion = false;
    for (let index = 0; index < count; index++) {
      const name = at + ENTRY_BYTES;
      if (name > length || view.getInt32(at, true) !== ENTRY_SIGNATURE) return false;
      const nameEnd = name + view.getUint16(at + 28, true);
      let size = view.getUint32(at + 24, true);
      let offset = view.getUint32(at + 42, true);
      let next = nameEnd;
      if (view.getInt32(at + 30, true) !== 0) {
        // Beyond 4 GiB, an extra field holds the size or the offset.
        const entry = parseEntry(bytes, at);
        if (!entry || entry.record.size !== entry.record.compressedSize) return false;
        [size, offset, next] = [entry.record.size, entry.record.headerOffset, entry.next];
      } else if (size !== view.getUint32(at + 20, true)) return false;
      if (view.getUint16(at + 10, true) !== STORED || offset < earliest || next > length) return false;
      earliest = offset + LOCAL_HEADER_BYTES + nameEnd - name + size;
      crcs |= view.getInt32(at + 16, true);
      at = next;

      if (index === 0) {
        if (offset !== 0 || bytes.toString('latin1', name, nameEnd) !== pickleName) return false;
        continue;
      }
      const label = name + folderBytes;
      if (label + 'data/0'.length > nameEnd) return false;
      let place = 0;
      for (; place + 4 <= folderBytes; place += 4)
        if (view.getInt32(name + place, true) !== view.getInt32(ENTRY_BYTES + place, true)) return false;
      for (; place < folderBytes; place++)
        if (view.getUint8(name + place) !== view.getUint8(ENTRY_BYTES + place)) return false;

      if (view.getInt32(label, true) !== DATA || view.getUint8(label + 4) !== SLASH) {
        const other = bytes.toString('latin1', label, nameEnd);
        if (!BOOKKEEPING.has(other)) return false;
        hasVersion ||= other === 'version';
        continue;
      }
      const digits = label + 'data/'.length;
      if (nameEnd - digits > MOST_DIGITS || (view.getUint8(digits) === ZERO && nameEnd - digits > 1)) return false;
      let number = 0;
      for (place = digits; place < nameEnd; place++) {
        const digit = view.getUint8(place) - ZERO;
        if (digit < 0 || digit > 9) return false;
        number = 10 * number + digit;
      }
      if (number >= count) return false;
      sizes[number] = size;
      headerOffsets[number] = offset;
    }
    this.checksums = crcs !== 0;
    return hasVersion && at === length && earliest <= limit;
  }

  /** Whether each storage is there, with at least the bytes that it needs. */
  holds(needs: Float64Array): boolean {
    const { sizes } = this;
    if (needs.length > sizes.length) return false;
    for (let number = 0; number < needs.length; number++)
      if (!((sizes[number] as number) >= Math.max(0, needs[number] as number))) return false;
    return true;
  }
}
