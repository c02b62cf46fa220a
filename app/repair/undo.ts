import type { UndoResult } from '../api';
import { greatest, groupBy } from '../collections';
import { Failure } from '../failure';
import type { Changes } from '../storage/changes';
import type { Disk } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';
import { baseName, childPath } from '../text/paths';
import type { Group, Journal, Move } from './journal';
import { JOURNAL, PENDING_JOURNAL } from './journal-names';
import { findHolders, withLock } from './lock';
import { Mover, type MoveListener } from './mover';
import { explainRefusal } from './outcome';
import { planRevert, revert } from './revert';
import { discardIfSpent, fromHolder, listDrawers, readDrawer, trashIn, type Drawer } from './trash';

export interface Undoer {
  changes: Changes;
  /** The folders that may hold a trash. */
  holders: string[];
  onMove: MoveListener;
}

export function movesUnderRoot(disk: Disk, holder: string, { moves }: Group): Move[] {
  const rebase = (path: string): string => fromHolder(disk, holder, path);
  return moves.map(({ from, to, original, ...rest }) => ({
    ...rest,
    from: rebase(from),
    to: rebase(to),
    original: original && { ...original, path: rebase(original.path) },
  }));
}

export async function listAllDrawers(disk: Disk, holders: string[]): Promise<Drawer[]> {
  const listOne = (holder: string): Promise<Drawer[] | undefined> =>
    listDrawers(disk, holder).catch(unlessStorageError);
  return (await Promise.all(holders.map(listOne))).flatMap((drawers) => drawers ?? []);
}

/** Holds the lock of every trash that the drawers lie in, and removes those that end up empty. */
export async function withLocks<T>(changes: Changes, drawers: Drawer[], work: () => Promise<T>): Promise<T> {
  const trashes = [...new Set(drawers.map(({ holder }) => trashIn(holder)))].sort();
  try {
    return await trashes.reduceRight((inner, trash) => () => withLock(changes, trash, true, inner), work)();
  } finally {
    for (const trash of trashes) await changes.removeFolderIfEmpty(trash).catch(unlessStorageError);
  }
}

const batchOf = ({ path, journal }: Drawer): string =>
  typeof journal === 'object' ? journal.batch : baseName(path).replace(/-[\da-f]{4}$/, '');

/** Takes back the last `fix`, or the given one, whole or not at all. */
export async function undoBatch(undoer: Undoer, wanted?: string): Promise<UndoResult> {
  const { changes } = undoer;
  const { disk } = changes;
  const all = await listAllDrawers(disk, undoer.holders);
  const batches = groupBy(
    all.filter(({ journal }) => journal !== undefined),
    batchOf,
  );
  const interrupted = [...batches].find(([, drawers]) => drawers.some(({ pending }) => pending))?.[0];
  const found = batches.get(wanted ?? interrupted ?? greatest(batches.keys(), (a, b) => (a < b ? -1 : 1)) ?? '');
  try {
    if (!found) return { undone: await recover(undoer) };
    return await withLocks(changes, found, async () => {
      const drawers = await Promise.all(found.map(({ holder, path }) => readDrawer(disk, holder, path)));
      for (const drawer of drawers.filter(({ pending }) => !pending)) await checkUndoable(disk, drawer);
      const results = [];
      for (const drawer of drawers) results.push(await takeBack(undoer, drawer));
      return {
        undone: results.flatMap(({ undone }) => undone),
        refusal: results.find(({ refusal }) => refusal)?.refusal,
      };
    });
  } catch (error) {
    return { undone: [], refusal: explainRefusal(error) };
  }
}

async function checkUndoable(disk: Disk, { holder, path, journal = 'it has just been undone' }: Drawer): Promise<void> {
  if (typeof journal === 'string') throw new Failure(`${path} cannot be undone: ${journal}.`);
  for (const group of journal.groups) {
    const reversals = await planRevert(disk, movesUnderRoot(disk, holder, group), true);
    if (typeof reversals === 'string') throw new Failure(`Nothing was undone: ${reversals}`);
  }
}

/** Reverts as much as can be without displacing anything. What cannot stays in the trash, under its journal. */
async function takeBack({ changes, onMove }: Undoer, { holder, path, journal, pending }: Drawer): Promise<UndoResult> {
  const { disk } = changes;
  const { folder, groups } = journal as Journal;
  const [settled, unsettled] = [childPath(path, JOURNAL), childPath(path, PENDING_JOURNAL)];
  const rename = async (from: string, to: string): Promise<void> => {
    await changes.rename(from, to, await disk.stampOfTarget(from));
    await changes.syncFolder(path);
  };
  if (!pending) await rename(settled, unsettled);

  const mover = new Mover(changes, fromHolder(disk, holder, folder), onMove);
  const result: UndoResult = { undone: [] };
  for (const group of groups.toReversed()) {
    const moves = movesUnderRoot(disk, holder, group);
    const reversals = await planRevert(disk, moves, false);
    if (typeof reversals === 'string') result.refusal = `Part of it was left as it is: ${reversals}`;
    else {
      await revert(mover, reversals);
      if (pending) await restoreTimes(mover, moves);
      if (reversals.length > 0) result.undone.unshift(...group.fixes.map(({ summary }) => summary));
    }
  }
  await mover.sync();
  if (!(await discardIfSpent(changes, path))) await rename(unsettled, settled);
  return result;
}

/** A kill between a move and the resetting of its folder's time would leave the folder looking like a live job's. */
async function restoreTimes(mover: Mover, moves: Move[]): Promise<void> {
  for (const move of moves) {
    const inner = mover.innerFolderOf(move);
    if (inner === undefined || move.folderModified === undefined) continue;
    await mover.confine(childPath(inner, 'any'));
    await mover.changes.setModified(inner, move.folderModified);
  }
}

/** Takes back every repair that was interrupted, and clears what it had staged. Returns what was taken back. */
export async function recover(undoer: Undoer): Promise<string[]> {
  const { changes } = undoer;
  const { disk } = changes;
  const undone: string[] = [];
  for (const holder of undoer.holders) {
    const drawers = await listAllDrawers(disk, [holder]);
    const broken = drawers.filter(({ pending, journal }) => pending || journal === undefined);
    const isLeft =
      drawers.length === 0 && !holder.startsWith('..') && (await disk.stamp(trashIn(holder)))?.kind === 'folder';
    if (broken.length === 0 && !isLeft) continue;
    if ((await findHolders(disk, trashIn(holder))).some(({ alive }) => alive)) continue;
    await withLock(changes, trashIn(holder), true, async () => {
      for (const { path } of broken) {
        const drawer = await readDrawer(disk, holder, path);
        if (drawer.pending && typeof drawer.journal === 'object')
          undone.push(...(await takeBack(undoer, drawer)).undone);
        else if (drawer.journal === undefined) await discardIfSpent(changes, path).catch(unlessStorageError);
      }
    });
    await changes.removeFolderIfEmpty(trashIn(holder));
  }
  return undone;
}
