import { crc32 } from './crc';
import { countSpecial, type Counts, type FloatType } from './floats';

/** A part of a buffer, to be checksummed, or searched if it has a type. */
export interface Piece {
  start: number;
  length: number;
  type?: FloatType;
}

export interface Digest extends Counts {
  crc: number;
}

export interface Batch {
  buffer: ArrayBufferLike;
  pieces: Piece[];
}

export function digestBatch({ buffer, pieces }: Batch): Digest[] {
  return pieces.map(({ start, length, type }) => {
    const bytes = Buffer.from(buffer, start, length);
    return type ? { crc: 0, ...countSpecial(bytes, type) } : { crc: crc32(bytes), nan: 0, infinite: 0 };
  });
}
