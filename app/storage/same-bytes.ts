import type { Source } from '../model/files/source';
import { sameStamp, withoutInode } from '../model/files/stamp';
import type { Disk } from './disk';

const BLOCK_BYTES = 2 ** 22;

async function compare(a: Source, b: Source): Promise<boolean> {
  for (let offset = 0; offset < a.size; offset += BLOCK_BYTES) {
    const [first, second] = await Promise.all([a.read(offset, BLOCK_BYTES), b.read(offset, BLOCK_BYTES)]);
    if (!first.equals(second)) return false;
  }
  return a.size === b.size;
}

/**
 * Whether two names hold one file, as a move leaves them when it is stopped halfway, so that removing either loses
 * nothing. sshfs does not show that two names are linked, and a bucket renames by copying, so there the bytes decide.
 */
export async function areTwins(disk: Disk, a: string, b: string): Promise<boolean> {
  if (await disk.areOneFile(a, b)) return true;
  if (!disk.mountAt(a).network) return false;
  const [first, second] = await Promise.all([disk.freshStamp(a), disk.freshStamp(b)]);
  if (first?.kind !== 'file' || !sameStamp(withoutInode(first), second)) return false;
  return disk.withFile(a, {}, (one) => disk.withFile(b, {}, (other) => compare(one, other)));
}
