import { Readable } from 'node:stream';
import yauzl from 'yauzl';
import { readTail, type Source } from '../../model/files/source';
import type { ZipDirectory, ZipRecord } from './directory';

const STREAM_CHUNK = 2 ** 18;
const YAUZL_TAIL = 0xffff + 42;

/** The archive is malformed, as opposed to the storage having failed. */
export class ZipFault extends Error {}

export function unlessZipFault(error: unknown): undefined {
  if (error instanceof ZipFault) return undefined;
  throw error;
}

/** Gives yauzl our reads, and keeps their errors apart from its own, which are only messages. */
class SourceReader extends yauzl.RandomAccessReader {
  storageError: unknown;

  constructor(
    private readonly source: Source,
    private readonly buffered: { offset: number; bytes: Buffer },
  ) {
    super();
  }

  override read(
    target: Buffer,
    targetOffset: number,
    length: number,
    position: number,
    done: (error: Error | null, bytesRead?: number) => void,
  ): void {
    this.range(position, length).then((bytes) => done(null, bytes.copy(target, targetOffset)), done);
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(this.chunks(start, end), { objectMode: false });
  }

  private async *chunks(start: number, end: number): AsyncGenerator<Buffer> {
    for (let at = start; at < end; at += STREAM_CHUNK) yield await this.range(at, Math.min(STREAM_CHUNK, end - at));
  }

  private async range(position: number, length: number): Promise<Buffer> {
    const { offset, bytes } = this.buffered;
    if (position >= offset) return bytes.subarray(position - offset, position - offset + length);
    try {
      return await this.source.read(position, length);
    } catch (error) {
      this.storageError = error;
      throw error;
    }
  }
}

/** A zip as yauzl reads it. Every method throws `ZipFault` where yauzl refuses the bytes. */
export class Archive {
  private constructor(
    private readonly zip: yauzl.ZipFile,
    private readonly reader: SourceReader,
  ) {}

  static async open(source: Source, directory: Pick<ZipDirectory, 'offset' | 'end'>): Promise<Archive> {
    const bytes = await readTail(source, source.size - Math.min(directory.offset, directory.end - YAUZL_TAIL));
    const reader = new SourceReader(source, { offset: source.size - bytes.length, bytes });
    const options = { autoClose: false, decodeStrings: false };
    const zip = await translate(reader, yauzl.fromRandomAccessReaderPromise(reader, directory.end, options));
    return new Archive(zip, reader);
  }

  records(): Promise<ZipRecord[]> {
    const list = async (): Promise<ZipRecord[]> => {
      const records: ZipRecord[] = [];
      for await (const entry of this.zip.eachEntry()) {
        records.push({
          name: entry.fileNameRaw.toString('latin1'),
          method: entry.compressionMethod,
          crc: entry.crc32,
          compressedSize: entry.compressedSize,
          size: entry.uncompressedSize,
          headerOffset: entry.relativeOffsetOfLocalHeader,
        });
      }
      return records;
    };
    return translate(this.reader, list());
  }

  /** Hands over a deflated record chunk by chunk, until `take` returns false. */
  inflate(record: ZipRecord, dataOffset: number, take: (chunk: Buffer) => boolean): Promise<void> {
    const { compressedSize, size } = record;
    const pump = async (): Promise<void> => {
      // yauzl 3.4's own promise form of this call passes its arguments to the wrong function.
      const stream = await new Promise<Readable>((resolve, reject) =>
        this.zip.openReadStreamLowLevel(dataOffset, compressedSize, 0, compressedSize, true, size, (error, opened) =>
          error ? reject(error) : resolve(opened),
        ),
      );
      await new Promise<void>((resolve, reject) => {
        stream.on('error', reject).on('end', resolve);
        stream.on('data', (chunk: Buffer) => {
          if (take(chunk)) return;
          stream.destroy();
          resolve();
        });
      });
    };
    return translate(this.reader, pump());
  }
}

async function translate<T>(reader: SourceReader, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (reader.storageError instanceof Error) throw reader.storageError;
    // A mistake in our own code must not condemn the file.
    if (error instanceof TypeError) throw error;
    throw new ZipFault(error instanceof Error ? error.message : String(error));
  }
}
