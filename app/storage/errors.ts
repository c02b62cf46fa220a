import os from 'node:os';
import { Failure, Outage, SystemFault } from '../model/failure';

/** Codes of our own, beside the system's. */
export const MAYBE_FULL = 'EMAYBEFULL';
export const NO_RENAME = 'ENORENAME';
export const HELD_OPEN = 'EHELDOPEN';

/** libuv's number for a Windows error that it cannot translate, as it cannot most of those of a share that has gone. */
const UV_UNKNOWN = -4094;
const DISCONNECTED = ['ENOTCONN', 'ECONNABORTED', 'ECONNRESET', 'EHOSTDOWN', 'EHOSTUNREACH', 'ENETUNREACH'];

const CAUSES: Record<string, string> = {
  EACCES: 'permission denied',
  EPERM: 'the operation is not permitted',
  ENOENT: 'it does not exist',
  ENOTDIR: 'a part of its path is not a folder',
  EEXIST: 'something else already has that name',
  ELOOP: 'its links form a loop',
  EIO: 'the storage reported an I/O error',
  ESTALE: 'the mount reported a stale file handle',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  [MAYBE_FULL]: 'the mount refused a write and gave no cause, which is how it reports a used-up quota',
  EROFS: 'the mount is read-only',
  EXDEV: 'it lies on another file system',
  EMFILE: 'too many files are open',
  ENAMETOOLONG: 'its name is too long',
  EBUSY: 'it is in use',
  [HELD_OPEN]: 'a process still has a file in it open',
  UNKNOWN: 'Windows gave no known cause, as happens when a share is disconnected',
  ...Object.fromEntries(DISCONNECTED.map((code) => [code, 'the mount is disconnected'])),
};

/** The storage failed, as opposed to our code. The message is a clause, such as "permission denied". */
export class StorageError extends SystemFault {
  constructor(
    readonly code: string,
    cause = CAUSES[code] ?? `the storage reported ${code}`,
  ) {
    super(cause);
  }
}

export function asStorageError(error: unknown): Error {
  const { code, errno = 0, syscall } = error as NodeJS.ErrnoException;
  if (!code || !syscall) return error as Error;
  if (errno === UV_UNKNOWN) return new StorageError('UNKNOWN');
  // Node has no name for some errors of network mounts, ESTALE and EDQUOT among them.
  const named = /^E[A-Z\d]+$/.test(code)
    ? code
    : Object.entries(os.constants.errno).find(([, number]) => number === -errno)?.[0];
  return new StorageError(named ?? (code === 'UNKNOWN' ? `error ${-errno}` : code));
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof StorageError && codes.includes(error.code);
}

export const isOutOfRoom = (error: unknown): boolean => hasCode(error, 'ENOSPC', 'EDQUOT', MAYBE_FULL);

export const isForbidden = (error: unknown): boolean => hasCode(error, 'EACCES', 'EPERM');

/** The mount has hung or gone, so further operations would only fail one after another. */
export const isMountDown = (error: unknown): boolean => hasCode(error, 'ETIMEDOUT', 'UNKNOWN', ...DISCONNECTED);

/** For `catch`: nothing, if the path is not there. */
export function unlessAbsent(error: unknown): undefined {
  if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
  throw error;
}

/** For `catch`: nothing, whatever the storage said. Bugs still surface. */
export function unlessStorageError(error: unknown): undefined {
  if (error instanceof StorageError) return undefined;
  throw error;
}

/** A failure of the storage, as a sentence that starts with "Cannot". Any other error stays as it is. */
export function asFailure(what: string, error: unknown): unknown {
  if (!(error instanceof StorageError)) return error;
  return new (isMountDown(error) || hasCode(error, 'EIO', 'ESTALE') ? Outage : Failure)(
    `Cannot ${what}: ${error.message}.`,
  );
}

export function withStorageFailure<T>(what: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw asFailure(what, error);
  });
}
