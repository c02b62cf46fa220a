import fs, { constants } from 'node:fs';
import type { Digest, Digester, Piece, Source } from '../../model/files/source';
import { asStorageError, StorageError } from '../errors';
import type { Operation } from './io-watchdog';

/** Without O_NONBLOCK, a FIFO that has taken the file's place would block for ever. */
const FLAGS = constants.O_RDONLY | constants.O_NONBLOCK;
/** Windows has no such flag. */
const NO_FOLLOW = (constants.O_NOFOLLOW as number | undefined) ?? 0;

/** On a local disk, a read of this size ends sooner than a thread would wake for it. */
const SMALL_READ_BYTES = 2 ** 14;

export interface OpenFile {
  stats: fs.Stats;
  /** It is on a local disk. */
  isOnLocalDisk?: boolean;
  readAt: (target: Buffer, offset: number) => Promise<number> | number;
  digest?: Source['digest'];
  close(): void;
}

/** Makes one file operation, with whatever timeouts and retries it is due. `bytes` is given for a read of data. */
export type Attempt = <T>(operation: Operation<T>, bytes?: number) => Promise<T>;

export async function openWithTimeouts(
  absolute: string,
  attempt: Attempt,
  localDevice?: number,
  digester?: Digester,
): Promise<OpenFile> {
  const descriptor = await attempt<number>((done) => fs.open(absolute, FLAGS, done));
  // A read that is still under way must not find that its descriptor has come to mean another file.
  let users = 1;
  const release = (): void => void (--users === 0 && fs.close(descriptor, () => undefined));
  const hold = (): void => {
    if (users === 0) throw new StorageError('EBADF');
    users++;
  };
  const using = <T>(operation: Operation<T>, bytes?: number): Promise<T> =>
    attempt<T>((done) => {
      hold();
      operation((error, value) => (release(), done(error, value)));
    }, bytes);
  try {
    const stats = await using<fs.Stats>((done) => fs.fstat(descriptor, done));
    const readWithTimeout = (target: Buffer, offset: number): Promise<number> =>
      using((done) => fs.read(descriptor, target, 0, target.length, offset, done), target.length);
    const digest = async (pieces: Piece[]): Promise<Digest[] | undefined> => {
      hold();
      return Promise.resolve(digester?.digestFile(descriptor, pieces)).finally(release);
    };
    return {
      stats,
      readAt(target, offset) {
        if (stats.dev !== localDevice || target.length > SMALL_READ_BYTES || users === 0)
          return readWithTimeout(target, offset);
        try {
          return fs.readSync(descriptor, target, 0, target.length, offset);
        } catch {
          return readWithTimeout(target, offset);
        }
      },
      // A worker reads with no timeout.
      digest: digester && stats.dev === localDevice ? digest : undefined,
      close: release,
    };
  } catch (error) {
    release();
    throw error;
  }
}

/** For small reads of a local disk, where a trip through the thread pool costs more than the read. Nothing if it fails. */
export function openDirectly(absolute: string, noFollow = NO_FOLLOW): OpenFile | undefined {
  // A link may lead to a mount that can hang.
  if (!noFollow && !statDirectly(absolute)) return undefined;
  let descriptor = -1;
  try {
    descriptor = fs.openSync(absolute, FLAGS | noFollow);
    return {
      stats: fs.fstatSync(descriptor),
      isOnLocalDisk: true,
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

/** A synchronous `lstat` for a local disk. Nothing for a link, which may lead to a mount, or if it fails. */
export function statDirectly(absolute: string): fs.Stats | undefined {
  try {
    const stats = fs.lstatSync(absolute);
    return stats.isSymbolicLink() ? undefined : stats;
  } catch {
    return undefined;
  }
}

/** A synchronous listing for a local disk. Nothing for a link or a folder on another device, or if it fails. */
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

/** Fills `target` from a file that is open on a local disk. Returns false if the read fails or comes short. */
export function readDirectly(descriptor: number, target: Buffer, offset: number): boolean {
  try {
    return fs.readSync(descriptor, target, 0, target.length, offset) === target.length;
  } catch {
    return false;
  }
}
