import os from 'node:os';
import pLimit from 'p-limit';
import { hashOf } from '../formats/digest/hash';
import { sameStamp, type Stamp } from '../model/files/stamp';
import type { Disk } from '../storage/disk';
import { StorageError } from '../storage/errors';
import type { ReadControl } from '../storage/io/file-source';

/** Two for each worker, so that one is hashed while the other's next block is handed over. */
const FILES_IN_FLIGHT = 2 * Math.min(os.availableParallelism(), 8);

export interface FileHash {
  hex: string;
  /** Of the file that was read. */
  stamp: Stamp;
}

async function hashFile(disk: Disk, path: string, { signal, onBytes }: ReadControl): Promise<FileHash | StorageError> {
  signal?.throwIfAborted();
  try {
    const hash = await disk.withFile(path, { signal, onBytes }, async (source, stamp) => ({
      hex: await hashOf(source),
      stamp,
    }));
    if (sameStamp(hash.stamp, await disk.stampOfTarget(path))) return hash;
    return new StorageError('EBUSY', 'it changed while it was being read');
  } catch (error) {
    if (error instanceof StorageError) return error;
    throw error;
  }
}

/** The SHA-256 of each file, or why it could not be had. The largest go first, so that none is left to run alone. */
export async function hashFiles(
  disk: Disk,
  sizes: ReadonlyMap<string, number>,
  control: ReadControl,
): Promise<Map<string, FileHash | StorageError>> {
  const limit = pLimit(Math.min(FILES_IN_FLIGHT, disk.inFlight.concurrency));
  const paths = [...sizes].sort(([, a], [, b]) => b - a).map(([path]) => path);
  return new Map(await limit.map(paths, async (path) => [path, await hashFile(disk, path, control)] as const));
}
