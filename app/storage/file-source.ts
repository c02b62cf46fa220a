import type { Source } from '../formats/source';
import { StorageError } from './errors';
import type { OpenFile } from './open-file';

const HEAD_BYTES = 2 ** 16;
/** Enough for a zip's end records behind the longest comment. */
const TAIL_BYTES = 2 ** 16 + 2 ** 10;

/** On a local disk a read costs by the byte, not by the request. */
const NEAR_BYTES = 4096;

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
  private head?: Promise<Buffer>;
  private tail?: Promise<Buffer>;

  constructor(
    readonly size: number,
    private readonly file: Pick<OpenFile, 'readAt' | 'isNear'>,
    private readonly control: ReadControl,
  ) {}

  async read(offset: number, length: number): Promise<Buffer> {
    const end = Math.min(offset + length, this.size);
    if (end <= offset) return Buffer.alloc(0);
    const [headBytes, tailBytes] = this.file.isNear ? [NEAR_BYTES, NEAR_BYTES] : [HEAD_BYTES, TAIL_BYTES];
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
    const bytes = Buffer.allocUnsafe(end - start);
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
