import { Failure } from '../failure';
import { StorageError } from '../storage/errors';

/** Turns a failure of the storage into a sentence. */
export function explaining<T>(what: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw error instanceof StorageError ? new Failure(`Cannot ${what}: ${error.message}.`) : error;
  });
}
