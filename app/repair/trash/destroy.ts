import { isHeldOpen } from '../../layout/file-kinds';
import { parentPath } from '../../model/files/paths';
import type { Changes } from '../../storage/changes';
import { hasCode, HELD_OPEN } from '../../storage/errors';

export const STILL_OPEN =
  'It is deleted, but a process still has a file of it open. That takes space until it is closed; "purge" then clears the rest.';

/** Deletes an item of a trash batch for good. Returns whether its space is free, which on NFS it is not while it is open. */
export async function destroyTrashed(changes: Changes, path: string): Promise<boolean> {
  const { disk } = changes;
  const countOpen = async (): Promise<number> =>
    disk.mountAt(path).network ? [...(await disk.list(parentPath(path))).entries.keys()].filter(isHeldOpen).length : 0;
  const before = await countOpen();
  try {
    await changes.removeTree(path);
  } catch (error) {
    if (hasCode(error, HELD_OPEN)) return false;
    throw error;
  }
  return (await countOpen()) <= before;
}
