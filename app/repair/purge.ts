import type { PurgeResult } from '../api';
import { groupBy } from '../collections';
import { isAbort, UntrustedMount } from '../failure';
import { isMountDown } from '../storage/errors';
import { baseName, childPath } from '../text/paths';
import { withLocks } from './lock';
import { explainRefusal, explainStop } from './outcome';
import { isOwnFile, readDrawer, trashIn, whyKept, type Drawer } from './trash';
import { itemsIn, type Trashed } from './trash-contents';
import { listAllDrawers, type Undoer } from './undo';

/**
 * Destroys what the trash lists, and with it the means to undo. With `ids`, a drawer that holds anything else is left
 * alone. It can be stopped between two drawers, and an error in one trash does not stop the others.
 */
export async function purge({ changes, holders, signal }: Undoer, ids?: string[]): Promise<PurgeResult> {
  const { disk } = changes;
  const all = await listAllDrawers(disk, holders);
  const listed = new Map(await Promise.all(all.map(async (one) => [one, await itemsIn(disk, one)] as const)));
  const itemsOf = (drawer: Drawer): Trashed[] => listed.get(drawer)?.filter(({ item }) => !item.kept) ?? [];
  const shown = ids && new Set(ids);
  const chosen = all.filter(
    (drawer) => !whyKept(drawer) && itemsOf(drawer).every(({ item }) => shown?.has(item.id) ?? true),
  );
  const result: PurgeResult = { purged: [], left: [] };
  const reasons = new Map<Drawer, string>();

  const empty = async (drawer: Drawer): Promise<void> => {
    const now = await readDrawer(disk, drawer.holder, drawer.path);
    const reason = whyKept(now);
    if (reason) return void reasons.set(drawer, reason);
    // The journal goes first: without it, a half-emptied drawer cannot be half undone.
    for (const name of now.names.filter(isOwnFile)) await changes.remove(childPath(drawer.path, name));
    for (const { item } of itemsOf(drawer).filter((one) => now.names.includes(baseName(one.item.path)))) {
      await changes.removeTree(item.path).catch((error: unknown) => {
        reasons.set(drawer, explainStop(error));
        throw error;
      });
      result.purged.push(item);
    }
    await changes.removeFolderIfEmpty(drawer.path);
  };

  let stop: string | undefined;
  for (const [holder, drawers] of groupBy(chosen, (drawer) => drawer.holder)) {
    let reason = stop;
    try {
      if (stop === undefined) {
        await withLocks(changes, [trashIn(holder)], signal, async () => {
          for (const drawer of drawers) {
            signal.throwIfAborted();
            await empty(drawer);
          }
        });
      }
    } catch (error) {
      reason = explainRefusal(error);
      if (isAbort(error)) stop = reason;
      if (isMountDown(error)) stop = 'Not begun, since the storage stopped answering.';
      if (error instanceof UntrustedMount) result.untrustedMount = true;
    }
    for (const drawer of drawers) if (reason && !reasons.has(drawer)) reasons.set(drawer, reason);
  }

  const purged = new Set(result.purged);
  for (const [drawer, items] of listed) {
    for (const { item } of items.filter((one) => !purged.has(one.item))) {
      const kept = item.kept ?? reasons.get(drawer);
      if (kept) result.left.push({ ...item, kept });
    }
  }
  return result;
}
