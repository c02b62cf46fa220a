import { allocateForReads } from '../../model/files/read-buffer';
import type { Source } from '../../model/files/source';

export const BLOCK_BYTES = 2 ** 21;
const BLOCKS_IN_FLIGHT = 3;

interface BufferedBlock {
  index: number;
  buffer: Buffer;
  filled: Promise<Buffer>;
}

/** Reads a source front to back through a few reused buffers, with the next reads already under way. */
export class BlockReader {
  private readonly blocks: BufferedBlock[] = [];

  constructor(
    private readonly source: Source,
    private readonly allocate = allocateForReads,
  ) {}

  /** Each chunk is valid only until the next one is asked for. */
  async *chunks(start: number, end: number): AsyncGenerator<Buffer> {
    for (let offset = start; offset < Math.min(end, this.source.size);) {
      const index = Math.floor(offset / BLOCK_BYTES);
      const current = this.request(index);
      for (let next = index + 1; next < index + BLOCKS_IN_FLIGHT; next++) {
        if (next * BLOCK_BYTES < this.source.size) this.request(next);
      }
      const blockStart = index * BLOCK_BYTES;
      const chunk = (await current.filled).subarray(offset - blockStart, end - blockStart);
      offset += chunk.length;
      yield chunk;
    }
  }

  /** A copy of a short range, cut to fit the source. */
  async read(offset: number, length: number): Promise<Buffer> {
    const copies: Buffer[] = [];
    for await (const chunk of this.chunks(offset, offset + length)) copies.push(Buffer.from(chunk));
    return Buffer.concat(copies);
  }

  private request(index: number): BufferedBlock {
    const earlier = this.blocks[index % BLOCKS_IN_FLIGHT];
    if (earlier?.index === index) return earlier;
    const buffer = earlier?.buffer ?? this.allocate(Math.min(BLOCK_BYTES, this.source.size));
    const block = buffer.subarray(0, this.source.size - index * BLOCK_BYTES);
    // The buffer's last read must have finished before it is filled again.
    const filled = Promise.resolve(earlier?.filled)
      .then(() => this.source.fill(block, index * BLOCK_BYTES))
      .then(() => block);
    // A read-ahead that fails matters only if its block is asked for.
    filled.catch(() => undefined);
    return (this.blocks[index % BLOCKS_IN_FLIGHT] = { index, buffer, filled });
  }
}
