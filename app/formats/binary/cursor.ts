import { readUint64, type Source } from '../../model/files/source';

/** The bytes are not what their format allows. The message is a clause, such as "a name is too long". */
export class Malformed extends Error {}

/** The bytes end before the structure that they began. */
export class EndsEarly extends Malformed {
  constructor() {
    super('a structure runs past its end');
  }
}

/** Reading on would pass one of `LIMITS`. The message is what there is too much of. */
export class TooMany extends Error {}

const LONGEST_VARINT_BYTES = 10;

/** Reads little-endian fields from a buffer, front to back. */
export class Cursor {
  constructor(
    private readonly buffer: Buffer,
    public position = 0,
  ) {}

  get left(): number {
    return this.buffer.length - this.position;
  }

  bytes(length: number): Buffer {
    if (!(length >= 0 && length <= this.left)) throw new EndsEarly();
    return this.buffer.subarray(this.position, (this.position += length));
  }

  /** An unsigned number of 1 to 6 bytes, or of 8. */
  unsigned(width: number): number {
    const bytes = this.bytes(width);
    return width === 8 ? readUint64(bytes, 0) : bytes.readUIntLE(0, width);
  }

  /** Seven bits to a byte, the lowest first. */
  varint(): number {
    let value = 0;
    for (let index = 0; index < LONGEST_VARINT_BYTES; index++) {
      const byte = this.unsigned(1);
      value += (byte & 0x7f) * 2 ** (7 * index);
      if (byte < 0x80) return value;
    }
    throw new Malformed('a number is too long');
  }

  varints(count: number): number[] {
    if (count > this.left) throw new EndsEarly();
    return Array.from({ length: Math.max(0, count) }, () => this.varint());
  }
}

const FIRST_WINDOW_BYTES = 4096;
const LARGEST_WINDOW_BYTES = 2 ** 20;

/** Reads a source front to back. Its reads grow while it is read without gaps, and what is skipped is never read. */
export class SourceCursor {
  position = 0;
  private window: Buffer = Buffer.alloc(0);
  private windowStart = 0;

  constructor(private readonly source: Source) {}

  skip(length: number): void {
    if (length > this.source.size - this.position) throw new EndsEarly();
    this.position += length;
  }

  async bytes(length: number): Promise<Buffer> {
    const start = this.position;
    this.skip(length);
    const windowEnd = this.windowStart + this.window.length;
    if (this.position > windowEnd) {
      const grown = start <= windowEnd ? Math.min(4 * this.window.length, LARGEST_WINDOW_BYTES) : 0;
      this.window = await this.source.read(start, Math.max(length, grown, FIRST_WINDOW_BYTES));
      this.windowStart = start;
    }
    return this.window.subarray(start - this.windowStart, this.position - this.windowStart);
  }
}
