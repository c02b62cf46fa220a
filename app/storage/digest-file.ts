import fs from 'node:fs';
import { crc32 } from '../formats/digest/crc';
import { countSpecial } from '../formats/digest/floats';
import type { Digest, Piece } from '../formats/digest/pieces';
import { allocateForReads } from '../formats/read-buffer';

/** Small enough to stay in the core's own cache between the read and the digest. */
const chunk = allocateForReads(2 ** 18);

/** Pieces of an open file on a local disk. */
export interface FileBatch {
  descriptor: number;
  pieces: Piece[];
}

/** Nothing if a read fails or comes short. The ordinary reads then say why. */
export function digestFile({ descriptor, pieces }: FileBatch): Digest[] | undefined {
  try {
    return pieces.map(({ start, length, type }) => {
      const digest = { crc: 0, nan: 0, infinite: 0 };
      for (let done = 0; done < length; done += chunk.length) {
        const bytes = chunk.subarray(0, length - done);
        if (fs.readSync(descriptor, bytes, 0, bytes.length, start + done) !== bytes.length)
          throw new Error('A short read.');
        const counts = type && countSpecial(bytes, type);
        if (!counts) digest.crc = crc32(bytes, digest.crc);
        digest.nan += counts?.nan ?? 0;
        digest.infinite += counts?.infinite ?? 0;
      }
      return digest;
    });
  } catch {
    return undefined;
  }
}
