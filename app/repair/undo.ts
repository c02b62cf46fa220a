import { greatest, groupBy } from '../model/collections';
import { Failure, isAbort, UntrustedMount } from '../model/failure';
import { baseName, childPath } from '../model/files/paths';
import type { UndoResult } from '../model/results/changes';
import { SUMS_FILE } from '../model/results/sums';
import type { Changes } from '../storage/changes';
import type { Disk } from '../storage/disk';
import { isForbidden, unlessStorageError } from '../storage/errors';
import { listOf } from '../text/wording';
import { Mover, type MoveListener } from './mover';
import { explainRefusal, explainStop, NOTHING_LOST } from './outcome';
import { explainOwedSums, restoreSumLines } from './pruned-sums';
import { planRevert, revert } from './revert';
import type { Group, Journal, Move } from './trash/journal';
import { JOURNAL, PENDING_JOURNAL } from './trash/journal-names';
import { findLockHolders, withLocks } from './trash/lock';
import { noteOf } from './trash/notes';
import {
  changeIdOf,
  discardIfSpent,
  fromHolder,
  KEPT,
  listTrashBatches,
  readTrashBatch,
  trashIn,
  type TrashBatch,
  type WeightsCheck,
} from './trash/trash';

export interface UndoContext {
  changes: Changes;
  holdNewestWeights: WeightsCheck;
  /** The folders that may hold a trash. */
  holders: string[];
  onMove: MoveListener;
  /** Stops the work between two folders. */
  signal: AbortSignal;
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

export async function listAllTrashBatches(disk: Disk, holders: string[]): Promise<TrashBatch[]> {
  return (await Promise.all(holders.map((holder) => listTrashBatches(disk, holder)))).flat();
}

const batchOf = ({ path, journal }: TrashBatch): string =>
  typeof journal === 'object' ? journal.batch : baseName(path).replace(/-[\da-f]{4}$/, '');

/** One change of the history, or every change of a batch. With neither, the last batch. */
export interface UndoChoice {
  change?: string;
  batch?: string;
  /** A copy of a run has the same changes, so the runs that are meant can be named. */
  runs?: string[];
}

function choose(disk: Disk, all: TrashBatch[], { change, batch, runs }: UndoChoice): TrashBatch[] | undefined {
  const runOf = ({ holder, journal }: TrashBatch): string =>
    typeof journal === 'object' ? fromHolder(disk, holder, journal.folder) : holder;
  const isMeant = (one: TrashBatch): boolean => !runs || typeof one.journal === 'string' || runs.includes(runOf(one));
  const journalled = all.filter((one) => one.journal !== undefined && isMeant(one));
  if (change !== undefined) {
    const own = journalled.filter((trashBatch) => changeIdOf(trashBatch) === change);
    if (own.length > 1)
      throw new Failure(
        `${listOf(own.map(runOf))} each have that change, as copies of a run do. Give the folder of one.`,
      );
    return own.length === 1 ? own : undefined;
  }
  const batches = groupBy(journalled, batchOf);
  const interrupted = [...batches].find(([, trashBatches]) => trashBatches.some(({ pending }) => pending))?.[0];
  return batches.get(batch ?? interrupted ?? greatest(batches.keys(), (a, b) => (a < b ? -1 : 1)) ?? '');
}

/** Takes back what was chosen. Unless it is stopped, that is done whole or not at all. */
export async function undoChanges(context: UndoContext, choice: UndoChoice): Promise<UndoResult> {
  const { changes, signal } = context;
  const { disk } = changes;
  const all = await listAllTrashBatches(disk, context.holders);
  const found = choose(disk, all, choice);
  const result: UndoResult = { undone: [], runs: [] };
  let isBegun = false;
  try {
    // A trash that is closed to this user holds no fix of theirs. One that fails otherwise may hold part of this one.
    const mayHoldPart = ({ error }: TrashBatch): boolean => !!error && !isForbidden(error);
    const isOneFound = found && choice.change !== undefined;
    const unread = (isOneFound ? undefined : all.find(mayHoldPart)) ?? found?.find(({ error }) => error);
    if (unread) throw new Failure(`Nothing was undone: ${unread.path} could not be read: ${unread.error?.message}.`);
    if (!found && choice.change !== undefined) return result;
    if (!found) return await recover(context, result.undone).then(() => result);
    const trashes = found.map(({ holder }) => trashIn(holder));
    await withLocks(changes, trashes, signal, async () => {
      const trashBatches = await Promise.all(found.map(({ holder, path }) => readTrashBatch(disk, holder, path)));
      for (const trashBatch of trashBatches) {
        signal.throwIfAborted();
        const obstacle = await findObstacle(disk, trashBatch);
        if (obstacle) throw new Failure(`Nothing was undone: ${obstacle}`);
      }
      for (const trashBatch of trashBatches) {
        signal.throwIfAborted();
        isBegun = true;
        const refusal = await takeBack(context, trashBatch, result.undone);
        result.refusal ??= refusal;
        result.runs.push(fromHolder(disk, trashBatch.holder, (trashBatch.journal as Journal).folder));
      }
    });
    return result;
  } catch (error) {
    if (isAbort(error) && isBegun) return { ...result, refusal: 'It was stopped. The next undo takes back the rest.' };
    const refusal = isBegun ? `${explainStop(error)} ${NOTHING_LOST}` : explainRefusal(error);
    return { ...result, refusal, ...(error instanceof UntrustedMount && { untrustedMount: true }) };
  }
}

/** Why a trash batch cannot be taken back whole, as a sentence. An interrupted one is taken back as far as it can be. */
export async function findObstacle(
  disk: Disk,
  { holder, path, pending, journal = 'it has just been undone' }: TrashBatch,
): Promise<string | undefined> {
  if (typeof journal === 'string') return `${path} cannot be undone: ${journal}.`;
  for (const group of pending ? [] : journal.groups) {
    const reversals = await planRevert(disk, movesUnderRoot(disk, holder, group), true);
    if (typeof reversals === 'string') return reversals;
  }
  return undefined;
}

/**
 * Reverts as much as can be without displacing anything, and adds each fix's summary to `undone`. What cannot be
 * reverted stays in the trash under its journal, and the reason is returned.
 */
async function takeBack(
  { changes, onMove }: UndoContext,
  { holder, path, journal, pending }: TrashBatch,
  undone: string[],
): Promise<string | undefined> {
  const { disk } = changes;
  const { folder, groups } = journal as Journal;
  const [settled, unsettled] = [childPath(path, JOURNAL), childPath(path, PENDING_JOURNAL)];
  const rename = async (from: string, to: string): Promise<void> => {
    await changes.rename(from, to, await disk.stampOfTarget(from));
    await changes.syncFolder(path);
  };
  if (!pending) await rename(settled, unsettled);

  const mover = new Mover(changes, fromHolder(disk, holder, folder), onMove);
  const place = undone.length;
  let refusal: string | undefined;
  for (const group of groups.toReversed()) {
    const moves = movesUnderRoot(disk, holder, group);
    const reversals = await planRevert(disk, moves, false);
    if (typeof reversals === 'string') refusal = `Part of it was left as it is: ${reversals}`;
    else {
      await revert(mover, reversals);
      if (pending) await restoreTimes(mover, moves);
      await mover.tidySiblings(moves.map(({ to }) => to));
      if (reversals.length > 0 || moves.length === 0)
        undone.splice(place, 0, ...group.fixes.map(({ summary }) => summary));
    }
  }
  await mover.sync();
  if (refusal === undefined) await changes.remove(noteOf(path));
  const sums = await restoreSumLines(changes, { holder, path }, { folder, groups }).catch(explainOwedSums);
  if (sums === true && undone.length === place) undone.push(`The removal of lines from ${SUMS_FILE}.`);
  const owed = typeof sums === 'string' ? sums : undefined;
  if (owed !== undefined || !(await discardIfSpent(changes, path))) await rename(unsettled, settled);
  return refusal ?? owed;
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

/**
 * Takes back every repair that was interrupted, clears what it had staged, and adds each fix's summary to `undone`.
 * A trash that cannot be changed is passed over: any later change there is refused for the same reason, and says so.
 */
export async function recover(context: UndoContext, undone: string[]): Promise<void> {
  for (const holder of context.holders) {
    context.signal.throwIfAborted();
    await recoverIn(context, holder, undone).catch((error: unknown) => void explainRefusal(error));
  }
}

async function recoverIn(context: UndoContext, holder: string, undone: string[]): Promise<void> {
  const { changes, signal } = context;
  const { disk } = changes;
  const trash = trashIn(holder);
  const trashBatches = await listTrashBatches(disk, holder);
  const broken = trashBatches.filter(
    ({ path, pending, journal }) => pending || (journal === undefined && !path.endsWith(KEPT)),
  );
  const isLeft = trashBatches.length === 0 && !holder.startsWith('..') && (await disk.stamp(trash))?.kind === 'folder';
  if (broken.length === 0 && !isLeft) return;
  if ((await findLockHolders(disk, trash)).some(({ alive }) => alive)) return;
  await withLocks(changes, [trash], signal, async () => {
    for (const { path } of broken) {
      const trashBatch = await readTrashBatch(disk, holder, path);
      if (trashBatch.pending && typeof trashBatch.journal === 'object') await takeBack(context, trashBatch, undone);
      else if (trashBatch.journal === undefined) await discardIfSpent(changes, path).catch(unlessStorageError);
    }
  });
}
