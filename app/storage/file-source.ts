import { sumOf } from '../collections';
import type { Source } from '../formats/source';
import { StorageError } from './errors';
import type { OpenFile } from './open-file';

const PAGE_BYTES = 4096;
const MOST_BYTES = 2 ** 18;
const FORGETTING = 0.9;

/** How much of a file's head and tail to fetch at once. */
export interface Reach {
  head: number;
  tail: number;
}

/** On a local disk a read costs by the byte, not by the request. */
export const NEAR_REACH: Reach = { head: PAGE_BYTES, tail: PAGE_BYTES };

/** On a mount both cost, so it fetches about what the files before have needed. */
export class LearnedReach implements Reach {
  head = 2 ** 15;
  tail = 2 ** 15;

  learn({ head, tail }: Reach): void {
    const next = (now: number, needed: number): number =>
      Math.min(MOST_BYTES, Math.max(PAGE_BYTES, Math.ceil(1.03 * needed), Math.floor(FORGETTING * now)));
    [this.head, this.tail] = [next(this.head, head), next(this.tail, tail)];
  }
}

export interface ReadControl {
  signal?: AbortSignal;
  /** Only a few small reads will be made. */
  brief?: boolean;
  /** Told of the bytes that pass through `fill`. */
  onBytes?: (bytes: number) => void;
}

export const SHRANK = 'ESHRANK';

/** A file whose head and tail are each read once: for most checkpoints that is the whole quick check. */
export class FileSource implements Source {
  /** The longest reads that began in its first page, and that ended in its last. */
  readonly needed = { head: 0, tail: 0 };
  readonly digest: Source['digest'];
  private readonly reach: Reach;
  private head?: Promise<Buffer>;
  private tail?: Promise<Buffer>;

  constructor(
    readonly size: number,
    private readonly file: Pick<OpenFile, 'readAt' | 'digest'> & { allocate?: (length: number) => Buffer },
    private readonly control: ReadControl,
    reach: Reach,
  ) {
    this.reach = { head: reach.head, tail: reach.tail };
    const { digest } = file;
    this.digest =
      digest &&
      (async (pieces) => {
        control.signal?.throwIfAborted();
        const digests = await digest(pieces);
        if (digests) control.onBytes?.(sumOf(pieces, ({ length }) => length));
        return digests;
      });
  }

  async read(offset: number, length: number): Promise<Buffer> {
    const end = Math.min(offset + length, this.size);
    if (end <= offset) return Buffer.alloc(0);
    if (offset < PAGE_BYTES) this.needed.head = Math.max(this.needed.head, end);
    if (end > this.size - PAGE_BYTES) this.needed.tail = Math.max(this.needed.tail, this.size - offset);
    const { head: headBytes, tail: tailBytes } = this.reach;
    const headEnd = this.size <= headBytes + tailBytes ? this.size : headBytes;
    if (end <= headEnd) return (await (this.head ??= this.load(0, headEnd))).subarray(offset, end);
    const tailStart = this.size - tailBytes;
    if (offset < tailStart) return this.load(offset, end);
    return (await (this.tail ??= this.load(tailStart, this.size))).subarray(offset - tailStart, end - tailStart);
  }

  async fill(target: Buffer, offset: number): Promise<void> {
    await this.readExactly(target, offset);
    this.control.onBytes?.(target.length);
  }

  private async load(start: number, end: number): Promise<Buffer> {
    const bytes = this.file.allocate?.(end - start) ?? Buffer.allocUnsafe(end - start);
    await this.readExactly(bytes, start);
    return bytes;
  }

  private async readExactly(target: Buffer, offset: number): Promise<void> {
    for (let done = 0; done < target.length;) {
      this.control.signal?.throwIfAborted();
      const count = await this.file.readAt(target.subarray(done), offset + done);
      if (count === 0) throw new StorageError(SHRANK, 'it shrank while it was being read');
      done += count;
    }
  }
}
