import type { Digest, Piece } from './digest/pieces';

/** Bytes at random offsets. Formats read through this and never see a file. */
export interface Source {
  readonly size: number;
  /** The range, cut to fit the source. The caller must not change the result. */
  read(offset: number, length: number): Promise<Buffer>;
  /** The same, if it is in memory already. */
  peek?(offset: number, length: number): Buffer | undefined;
  /** Fills `target`, for readers of every byte that reuse their buffers. The range must fit. */
  fill(target: Buffer, offset: number): Promise<void>;
  /** Has a worker read pieces of it and digest them, which spares a copy. Nothing if that could not be done. */
  digest?: (pieces: Piece[]) => Promise<Digest[] | undefined>;
}

export function bufferSource(bytes: Buffer): Source {
  return {
    size: bytes.length,
    read: (offset, length) => Promise.resolve(bytes.subarray(offset, offset + length)),
    fill: (target, offset) => Promise.resolve(void bytes.copy(target, 0, offset, offset + target.length)),
  };
}

export function sliceSource(source: Source, start: number, length: number): Source {
  const { digest } = source;
  const size = Math.max(0, Math.min(length, source.size - start));
  return {
    size,
    read: (offset, wanted) => source.read(start + offset, Math.max(0, Math.min(wanted, size - offset))),
    fill: (target, offset) => source.fill(target, start + offset),
    digest: digest && ((pieces) => digest(pieces.map((piece) => ({ ...piece, start: start + piece.start })))),
  };
}

export function readTail(source: Source, length: number): Promise<Buffer> {
  return source.read(Math.max(0, source.size - length), length);
}

/** Inexact above 2^53, which is far past the end of any file and so fails every range check. */
export function readUint64(bytes: Buffer, offset: number): number {
  return bytes.readUInt32LE(offset) + bytes.readUInt32LE(offset + 4) * 2 ** 32;
}
