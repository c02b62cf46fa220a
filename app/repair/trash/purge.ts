import { groupBy } from '../../model/collections';
import { isAbort, UntrustedMount } from '../../model/failure';
import { baseName, childPath } from '../../model/files/paths';
import type { PurgeResult, TrashItem } from '../../model/results/changes';
import { isMountDown, StorageError } from '../../storage/errors';
import { explainRefusal, explainStop, FOLDER_AWAY } from '../outcome';
import { listAllTrashBatches, type UndoContext } from '../undo';
import { destroyerFor, STILL_OPEN } from './destroy';
import { withLocks } from './lock';
import { dropSpentNote } from './notes';
import { isOwnFile, readTrashBatch, trashIn, whyKept, type TrashBatch } from './trash';
import { itemsIn, type Trashed } from './trash-contents';

export interface PurgeChoice {
  /** What the user was shown. A trash batch that holds anything else is left alone. */
  ids?: string[];
  /** Only these go, even if they hold a run's newest weights. */
  only?: string[];
}

/**
 * Destroys what the trash lists, and with it the means to undo. It can be stopped between two trash batches, and an error
 * in one trash does not stop the others.
 */
export async function purge(
  { changes, holdNewestWeights, holders, signal }: UndoContext,
  { ids, only }: PurgeChoice,
): Promise<PurgeResult> {
  const { disk } = changes;
  const all = await listAllTrashBatches(disk, holders);
  const listed = new Map(
    await Promise.all(all.map(async (one) => [one, await itemsIn(disk, one, holdNewestWeights)] as const)),
  );
  const isAsked = ({ item }: Trashed): boolean => only?.includes(item.id) ?? true;
  const goes = (one: Trashed): boolean => isAsked(one) && (!one.item.kept || (!!only && !!one.item.isSpared));
  const itemsOf = (trashBatch: TrashBatch): Trashed[] => listed.get(trashBatch)?.filter(goes) ?? [];
  const shown = ids && new Set(ids);
  const chosen = all.filter(
    (trashBatch) =>
      !whyKept(trashBatch) &&
      (!only || itemsOf(trashBatch).length > 0) &&
      itemsOf(trashBatch).every(({ item }) => shown?.has(item.id) ?? true),
  );
  const result: PurgeResult = { purged: [], left: [] };
  const [reasons, open] = [new Map<TrashBatch, string>(), new Set<TrashItem>()];

  const empty = async (trashBatch: TrashBatch): Promise<void> => {
    const now = await readTrashBatch(disk, trashBatch.holder, trashBatch.path);
    const reason = whyKept(now);
    if (reason) return void reasons.set(trashBatch, reason);
    if (now.names.length === 0 && trashBatch.names.length > 0) throw new StorageError('ENOENT');
    const present = itemsOf(trashBatch).filter((one) => now.names.includes(baseName(one.item.path)));
    // Folders go first. Another user's is what we may be unable to empty, and the fix can then still be undone.
    const isFolder = ({ move }: Trashed): number => Number(move?.stamp.kind === 'folder');
    const destroy = destroyerFor(changes, trashBatch.path);
    for (const { item } of present.sort((a, b) => isFolder(b) - isFolder(a))) {
      const isFreed = await destroy(item.path).catch((error: unknown) => {
        reasons.set(trashBatch, explainStop(error));
        throw error;
      });
      if (isFreed) result.purged.push(item);
      else open.add(item);
    }
    // The journal goes last, so that whatever could not be removed can still be put back.
    if (listed.get(trashBatch)?.some((one) => one.move && !goes(one))) return;
    await dropSpentNote(changes, trashBatch);
    for (const name of now.names.filter(isOwnFile)) await changes.removeTree(childPath(trashBatch.path, name));
    await changes.removeFolderIfEmpty(trashBatch.path);
  };

  let stop: string | undefined;
  for (const [holder, trashBatches] of groupBy(chosen, (trashBatch) => trashBatch.holder)) {
    let reason = stop;
    try {
      if (stop === undefined) {
        await withLocks(changes, [trashIn(holder)], signal, async () => {
          for (const trashBatch of trashBatches) {
            signal.throwIfAborted();
            await empty(trashBatch);
          }
        });
      }
    } catch (error) {
      reason = explainRefusal(error);
      if (isAbort(error)) stop = reason;
      if (isMountDown(error)) stop = 'Not begun, since the storage stopped answering.';
      else if (error instanceof StorageError && (await disk.isAway()))
        stop = reason = `Not begun, since ${FOLDER_AWAY}.`;
      if (error instanceof UntrustedMount) result.untrustedMount = true;
    }
    for (const trashBatch of trashBatches) if (reason && !reasons.has(trashBatch)) reasons.set(trashBatch, reason);
  }

  const purged = new Set(result.purged);
  for (const [trashBatch, items] of listed) {
    for (const { item } of items.filter((one) => isAsked(one) && !purged.has(one.item))) {
      const refusal = open.has(item)
        ? STILL_OPEN
        : item.kept && !(only && item.isSpared)
          ? undefined
          : reasons.get(trashBatch);
      if (refusal) result.left.push({ ...item, kept: refusal, isSpared: undefined });
      else if (item.kept) result.left.push(item);
    }
  }
  return result;
}
