import { allocateForReads } from '../../model/files/read-buffer';
import type { Digest, Piece } from '../../model/files/source';
import { crc32 } from './crc';
import { countSpecial } from './floats';

/** A chunk is small enough to stay in the core's own cache between the read and the digest. */
const CHUNK_BYTES = 2 ** 18;
const chunk = allocateForReads(CHUNK_BYTES);

export function digestInMemory(buffer: ArrayBufferLike, pieces: Piece[]): Digest[] {
  return pieces.map(({ start, length, type }) => {
    const bytes = Buffer.from(buffer, start, length);
    return type ? { crc: 0, ...countSpecial(bytes, type) } : { crc: crc32(bytes), nan: 0, infinite: 0 };
  });
}

/** `fill` reads synchronously, and says whether it could. Nothing if a read fails: the ordinary reads then say why. */
export function digestByReading(
  fill: (target: Buffer, offset: number) => boolean,
  pieces: Piece[],
): Digest[] | undefined {
  const digests: Digest[] = [];
  for (const { start, length, type } of pieces) {
    const digest = { crc: 0, nan: 0, infinite: 0 };
    for (let done = 0; done < length; done += CHUNK_BYTES) {
      const bytes = chunk.subarray(0, length - done);
      if (!fill(bytes, start + done)) return undefined;
      const counts = type && countSpecial(bytes, type);
      if (!counts) digest.crc = crc32(bytes, digest.crc);
      digest.nan += counts?.nan ?? 0;
      digest.infinite += counts?.infinite ?? 0;
    }
    digests.push(digest);
  }
  return digests;
}
