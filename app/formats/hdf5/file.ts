import type { Source } from '../../model/files/source';
import { Cursor, EndsEarly, Malformed, TooMany } from '../binary/cursor';
import { LIMITS } from '../limits';

export const SIGNATURE = '\x89HDF\r\n\x1a\n';
const LONGEST_SUPERBLOCK_BYTES = 100;
const PAGE_BYTES = 2 ** 14;
const MOST_PAGES = 256;
const WIDTHS = [2, 4, 8];

const SMALLEST_USER_BLOCK_BYTES = 512;

/** A file may begin with a block of the user's own, whose length is a power of two. */
export async function findSuperblock(source: Source): Promise<number | undefined> {
  for (let at = 0; at + SIGNATURE.length <= source.size; at = Math.max(SMALLEST_USER_BLOCK_BYTES, 2 * at))
    if ((await source.read(at, SIGNATURE.length)).toString('latin1') === SIGNATURE) return at;
  return undefined;
}

/** An HDF5 file's superblock, and the reading of its addresses. */
export class Hdf5File {
  /** The file's length when its writer last flushed it. */
  readonly end: number;
  /** The address of the root group's header. */
  readonly root: number;
  /** Its writer has not closed it. Only the newest superblocks say so. */
  readonly isOpen: boolean;
  readonly addressBytes: number;
  readonly lengthBytes: number;
  private readonly pages = new Map<number, Promise<Buffer>>();
  private reads = 0;
  private bytesRead = 0;

  private constructor(
    private readonly source: Source,
    head: Buffer,
  ) {
    const cursor = new Cursor(head, SIGNATURE.length);
    const version = cursor.unsigned(1);
    if (version > 3) throw new Malformed(`there is no superblock version ${version}`);
    const isOld = version < 2;
    // Versions 0 and 1: four more version bytes, the two widths, and B-tree sizes. Later ones: the widths and flags.
    cursor.bytes(isOld ? 4 : 0);
    [this.addressBytes, this.lengthBytes] = [cursor.unsigned(1), cursor.unsigned(1)];
    if (![this.addressBytes, this.lengthBytes].every((width) => WIDTHS.includes(width)))
      throw new Malformed('its addresses have no width');
    const [flags = 0] = cursor.bytes(isOld ? 9 + 4 * version : 1);
    this.isOpen = version === 3 && (flags & 1) === 1;
    // The base address, and that of the free space or of an extension, come before the end.
    const base = cursor.unsigned(this.addressBytes);
    cursor.bytes(this.addressBytes);
    this.end = cursor.unsigned(this.addressBytes) - base;
    // In old versions, a driver's address and the root's name come before the root.
    cursor.bytes(isOld ? 2 * this.addressBytes : 0);
    this.root = cursor.unsigned(this.addressBytes);
  }

  static async open(source: Source): Promise<Hdf5File> {
    return new Hdf5File(source, await source.read(0, LONGEST_SUPERBLOCK_BYTES));
  }

  /** Nothing for the address of all ones, which stands for "not allocated". */
  address(cursor: Cursor): number | undefined {
    const bytes = cursor.bytes(this.addressBytes);
    return bytes.every((byte) => byte === 0xff) ? undefined : new Cursor(bytes).unsigned(bytes.length);
  }

  /** The structure at an address, after its signature if it has one. Small structures lie together, so pages are kept. */
  async at(address: number | undefined, length: number, signature = ''): Promise<Cursor> {
    if (address === undefined || address + length > this.end) throw new Malformed('an address lies past its end');
    if (address + length > this.source.size) throw new EndsEarly();
    // The count also ends a walk that a damaged address has sent in a circle.
    this.bytesRead += length;
    if (++this.reads > LIMITS.listedValues || this.bytesRead > LIMITS.metadataBytes) throw new TooMany('structures');
    const start = address - (address % PAGE_BYTES);
    const bytes =
      address + length > start + PAGE_BYTES
        ? await this.source.read(address, length)
        : (await this.page(start)).subarray(address - start, address - start + length);
    if (bytes.toString('latin1', 0, signature.length) !== signature)
      throw new Malformed(`there is no ${signature} structure at byte ${address}`);
    return new Cursor(bytes, signature.length);
  }

  private page(start: number): Promise<Buffer> {
    if (this.pages.size >= MOST_PAGES) this.pages.clear();
    const page = this.pages.get(start) ?? this.source.read(start, PAGE_BYTES);
    this.pages.set(start, page);
    return page;
  }
}
