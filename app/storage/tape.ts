import type { Stats } from 'node:fs';
import { StorageError } from './errors';

export const ON_TAPE = 'EONTAPE';

const LARGE_BYTES = 2 ** 20;
const MOST_SHARE_ON_DISK = 1 / 64;
/** Lustre and ZFS count a new file's blocks late, and nothing goes to tape this soon. */
const JUST_WRITTEN_MS = 60_000;

/** Whether a file looks released to tape: large, with almost no blocks. Reading a byte of it would recall all of it. */
export function looksReleased({ size, blocks, mtimeMs }: Stats): boolean {
  return (
    size >= LARGE_BYTES && 512 * blocks < size * MOST_SHARE_ON_DISK && Math.abs(Date.now() - mtimeMs) > JUST_WRITTEN_MS
  );
}

export const onTapeError = (): StorageError =>
  new StorageError(ON_TAPE, 'it takes almost no room on disk, so it may be on tape, and reading it would recall it');
