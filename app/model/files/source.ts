/** A range of a file or a buffer. It is checksummed, or searched for NaN if it has a floating-point type. */
export interface Piece {
  start: number;
  length: number;
  type?: FloatType;
}

export type FloatType =
  | ('float64' | 'float32' | 'float16' | 'bfloat16')
  | ('float8_e5m2' | 'float8_e4m3fn' | 'float8_e4m3fnuz' | 'float8_e5m2fnuz' | 'float8_e8m0fnu');

export interface Digest {
  crc: number;
  nan: number;
  infinite: number;
}

/** A SHA-256 that is being computed on another core. */
export interface WorkerHash {
  /** Resolves once the bytes may be reused: to false if the worker has failed. */
  update(bytes: Uint8Array): Promise<boolean>;
  /** In hexadecimal. It must be called, so that the worker forgets the hash. */
  finish(): Promise<string | undefined>;
}

/** Digests pieces on other cores. Each call gives nothing if that could not be done, and the caller then does it. */
export interface Digester {
  /** Reads an open file of a local disk itself, which spares a copy. */
  digestFile(descriptor: number, pieces: Piece[]): Promise<Digest[] | undefined>;
  digestMemory(buffer: ArrayBufferLike, pieces: Piece[]): Promise<Digest[] | undefined>;
  startHash(): WorkerHash | undefined;
}

/** Bytes at random offsets. Formats read through this and never see a file. */
export interface Source {
  readonly size: number;
  /** The range, cut to fit the source. The caller must not change the result. */
  read(offset: number, length: number): Promise<Buffer>;
  /** Like `read`, but only if the range is already in memory. */
  peek?(offset: number, length: number): Buffer | undefined;
  /** Fills `target`, for readers of every byte that reuse their buffers. The range must fit. */
  fill(target: Buffer, offset: number): Promise<void>;
  /** `Digester.digestFile` for this source. */
  digest?: (pieces: Piece[]) => Promise<Digest[] | undefined>;
  digester?: Digester;
}

export function bufferSource(bytes: Buffer): Source {
  return {
    size: bytes.length,
    read: (offset, length) => Promise.resolve(bytes.subarray(offset, offset + length)),
    fill: (target, offset) => Promise.resolve(void bytes.copy(target, 0, offset, offset + target.length)),
  };
}

export function sliceSource(source: Source, start: number, length: number): Source {
  const { digest, digester } = source;
  const size = Math.max(0, Math.min(length, source.size - start));
  return {
    size,
    read: (offset, wanted) => source.read(start + offset, Math.max(0, Math.min(wanted, size - offset))),
    fill: (target, offset) => source.fill(target, start + offset),
    digester,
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
