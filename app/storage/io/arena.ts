import { allocateForReads } from '../../model/files/read-buffer';

const CACHE_LINE_BYTES = 64;
const [FIRST_BYTES, MOST_BYTES] = [2 ** 16, 2 ** 19];

/**
 * Memory that is reused for one file's quick check after another. Fresh buffers would keep the garbage collector busy.
 */
export class Arena {
  private memory = allocateForReads(FIRST_BYTES);
  private used = 0;

  allocate(length: number): Buffer {
    const start = this.used;
    this.used += Math.ceil(length / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
    return this.used <= this.memory.length ? this.memory.subarray(start, start + length) : Buffer.allocUnsafe(length);
  }

  /** Frees all of its memory. None of it may be in use, or be the target of a read that has timed out. */
  clear(): this {
    if (this.used > this.memory.length && this.used <= MOST_BYTES)
      this.memory = allocateForReads(2 ** Math.ceil(Math.log2(this.used)));
    this.used = 0;
    return this;
  }
}
