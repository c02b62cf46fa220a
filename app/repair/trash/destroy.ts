import { isHeldOpen } from '../../layout/file-kinds';
import type { Changes } from '../../storage/changes';
import { hasCode, HELD_OPEN } from '../../storage/errors';

export const STILL_OPEN =
  'It is deleted, but a process still has a file of it open. That takes space until it is closed; "purge" then clears the rest.';

/**
 * Returns the way to delete a trash batch's items for good, one after another. That tells whether an item's space is
 * free, which on NFS it is not while it is open: the batch then has one more hidden name.
 */
export function destroyerFor(changes: Changes, trashBatch: string): (item: string) => Promise<boolean> {
  const { disk } = changes;
  const countOpen = async (): Promise<number> =>
    disk.mountAt(trashBatch).network ? [...(await disk.list(trashBatch)).entries.keys()].filter(isHeldOpen).length : 0;
  let open: number | undefined;
  return async (item) => {
    const before = (open ??= await countOpen());
    try {
      await changes.removeTree(item);
    } catch (error) {
      if (hasCode(error, HELD_OPEN)) return false;
      throw error;
    }
    open = await countOpen();
    return open <= before;
  };
}
