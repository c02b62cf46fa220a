import fs, { constants } from 'node:fs';
import { promisify } from 'node:util';
import type { Digest } from '../formats/digest/pieces';
import type { Source } from '../formats/source';
import { inWorker } from '../workers';
import { asStorageError, StorageError } from './errors';

/** Without O_NONBLOCK, a FIFO that has taken the file's place would block for ever. */
const FLAGS = constants.O_RDONLY | constants.O_NONBLOCK;

const [open, fstat, read, close] = [promisify(fs.open), promisify(fs.fstat), promisify(fs.read), promisify(fs.close)];
/** Of a local disk, this much is read sooner than a thread would wake. */
const SMALL_READ_BYTES = 2 ** 14;

export interface OpenFile {
  stats: fs.Stats;
  /** It is on a local disk. */
  isNear?: boolean;
  readAt: (target: Buffer, offset: number) => Promise<number> | number;
  digest?: Source['digest'];
  close(): void;
}

/** Makes one file operation, with whatever timeouts and retries it is due. `isLook` is false for a read of data. */
export type Attempt = <T>(operation: () => Promise<T>, isLook: boolean) => Promise<T>;

export async function openPatiently(absolute: string, attempt: Attempt, localDevice?: number): Promise<OpenFile> {
  const descriptor = await attempt(() => open(absolute, FLAGS), true);
  // A read that is still under way must not find that its descriptor has come to mean another file.
  let users = 1;
  const release = (): void => void (--users === 0 && close(descriptor).catch(() => undefined));
  const using = <T>(operation: () => Promise<T>): Promise<T> => {
    if (users === 0) return Promise.reject(new StorageError('EBADF'));
    users++;
    return operation().finally(release);
  };
  try {
    const stats = await attempt(() => using(() => fstat(descriptor)), true);
    const readPatiently = async (target: Buffer, offset: number): Promise<number> =>
      (await attempt(() => using(() => read(descriptor, target, 0, target.length, offset)), false)).bytesRead;
    return {
      stats,
      readAt(target, offset) {
        if (stats.dev !== localDevice || target.length > SMALL_READ_BYTES || users === 0)
          return readPatiently(target, offset);
        try {
          return fs.readSync(descriptor, target, 0, target.length, offset);
        } catch {
          return readPatiently(target, offset);
        }
      },
      digest: (pieces) => using(() => inWorker<Digest[]>({ descriptor, pieces }, 'all')),
      close: release,
    };
  } catch (error) {
    release();
    throw error;
  }
}

/** For small reads of a local disk, where a trip through the thread pool costs more than the read. Nothing if it fails. */
export function openDirectly(absolute: string): OpenFile | undefined {
  let descriptor = -1;
  try {
    // A link may lead to a mount that can hang.
    descriptor = fs.openSync(absolute, FLAGS | constants.O_NOFOLLOW);
    return {
      stats: fs.fstatSync(descriptor),
      isNear: true,
      readAt(target, offset) {
        try {
          return fs.readSync(descriptor, target, 0, target.length, offset);
        } catch (error) {
          throw asStorageError(error);
        }
      },
      close: () => fs.closeSync(descriptor),
    };
  } catch {
    if (descriptor >= 0) fs.closeSync(descriptor);
    return undefined;
  }
}

/** The same for a look at anything but a link. */
export function statDirectly(absolute: string): fs.Stats | undefined {
  try {
    const stats = fs.lstatSync(absolute);
    return stats.isSymbolicLink() ? undefined : stats;
  } catch {
    return undefined;
  }
}

/** The same for a folder, unless it is a link or lies on another device. */
export function listDirectly(
  absolute: string,
  device: number | undefined,
): { stats: fs.Stats; entries: fs.Dirent[] } | undefined {
  try {
    const stats = fs.lstatSync(absolute);
    return stats.isDirectory() && stats.dev === device
      ? { stats, entries: fs.readdirSync(absolute, { withFileTypes: true }) }
      : undefined;
  } catch {
    return undefined;
  }
}
