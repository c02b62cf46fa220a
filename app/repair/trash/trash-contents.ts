import { createHash } from 'node:crypto';
import { isHeldOpen } from '../../layout/file-kinds';
import { Failure } from '../../model/failure';
import { baseName, childPath, compareText, ROOT } from '../../model/files/paths';
import { freedBy } from '../../model/files/stamp';
import type { TrashItem } from '../../model/results/changes';
import type { Disk } from '../../storage/disk';
import { unlessStorageError } from '../../storage/errors';
import { stampOfContents } from '../../storage/tree';
import { KEPT_BY_RUN, MAY_BE_FINAL } from '../../text/space';
import { Mover } from '../mover';
import { explainOwedSums, restoreSumLines } from '../pruned-sums';
import { listAllTrashBatches, movesUnderRoot, type UndoContext } from '../undo';
import type { Move } from './journal';
import { withLocks } from './lock';
import { dropSpentNote } from './notes';
import {
  discardIfSpent,
  fromHolder,
  isOwnFile,
  KEPT,
  TRASHED,
  trashIn,
  whyKept,
  type TrashBatch,
  type WeightsCheck,
} from './trash';

export interface Trashed {
  item: TrashItem;
  trashBatch: TrashBatch;
  /** Absent if no journal says where it came from. */
  move?: Move;
}

/** Everything in a trash batch but our own files. A trash batch that cannot be listed is one item. */
export async function itemsIn(
  disk: Disk,
  trashBatch: TrashBatch,
  holdNewestWeights?: WeightsCheck,
): Promise<Trashed[]> {
  const journal = typeof trashBatch.journal === 'object' ? trashBatch.journal : undefined;
  const moves = new Map(
    journal?.groups.flatMap((group) => movesUnderRoot(disk, trashBatch.holder, group)).map((move) => [move.to, move]),
  );
  const paths =
    trashBatch.error && trashBatch.names.length === 0
      ? [trashBatch.path]
      : trashBatch.names
          .filter((name) => !isOwnFile(name) && !isHeldOpen(name))
          .map((name) => childPath(trashBatch.path, name));
  const spared = new Set<string>();
  for (const group of journal?.groups.filter(({ fixes }) => fixes.some(({ kind }) => kind === 'set-aside')) ?? []) {
    const going = movesUnderRoot(disk, trashBatch.holder, group)
      .filter(({ to }) => to.endsWith(TRASHED))
      .map(({ from, to }) => ({ from, path: to }));
    if (await holdNewestWeights?.(going)) for (const { path } of going) spared.add(path);
  }
  const describe = async (path: string): Promise<Trashed> => {
    const move = moves.get(fromHolder(disk, ROOT, path));
    const stamp = move?.stamp ?? (await stampOfContents(disk, path).catch(unlessStorageError));
    const id = createHash('sha256').update(path).digest('hex').slice(0, 16);
    const kept = whyKept(trashBatch) ?? (baseName(path).endsWith(TRASHED) ? undefined : 'No fix put it here.');
    const isCopy = trashBatch.path.endsWith(KEPT);
    const isSpared = !kept && (isCopy || (move !== undefined && spared.has(move.to)));
    const diskBytes = move ? move.frees : stamp && freedBy(stamp);
    const item = {
      id,
      path,
      from: move?.from,
      bytes: stamp?.size ?? 0,
      diskBytes,
      time: journal?.time,
      by: journal?.by,
      ...(isSpared ? { kept: isCopy ? KEPT_BY_RUN : `${MAY_BE_FINAL}.`, isSpared } : { kept }),
    };
    return { trashBatch, move, item };
  };
  return Promise.all(paths.map(describe));
}

/** The newest first. */
async function listTrashed(disk: Disk, trashBatches: TrashBatch[], check?: WeightsCheck): Promise<Trashed[]> {
  const found = await Promise.all(trashBatches.map((trashBatch) => itemsIn(disk, trashBatch, check)));
  return found.flat().sort((a, b) => compareText(b.trashBatch.path, a.trashBatch.path));
}

export async function listTrash(disk: Disk, trashBatches: TrashBatch[], check: WeightsCheck): Promise<TrashItem[]> {
  return (await listTrashed(disk, trashBatches, check)).map(({ item }) => item);
}

/** Returns one item to where it came from, unless something has taken its name. */
export async function putBack({ changes, holders, onMove, signal }: UndoContext, id: string): Promise<string> {
  const { disk } = changes;
  const found = (await listTrashed(disk, await listAllTrashBatches(disk, holders))).find(({ item }) => item.id === id);
  if (!found) throw new Failure('That is no longer on record: it has been undone, or its trash has been emptied.');
  const { trashBatch, move, item } = found;
  const { journal, holder, path } = trashBatch;
  if (!move || typeof journal !== 'object')
    throw new Failure(`Nothing says where ${item.path} came from. Move it back by hand.`);
  return withLocks(changes, [trashIn(holder)], signal, async () => {
    if (await disk.freshStamp(move.from))
      throw new Failure(`${move.from} is taken by another file. Move that away first, or undo the fix.`);
    const mover = new Mover(changes, fromHolder(disk, holder, journal.folder), onMove);
    await mover.move(item.path, move.from, move.stamp);
    await mover.sync();
    const sums = await restoreSumLines(changes, trashBatch, journal).catch(explainOwedSums);
    if (typeof sums === 'string') throw new Failure(sums);
    // A journal that also records a rename is still needed to undo that.
    const onlyTrashed = journal.groups.every(({ moves }) => moves.every(({ to }) => to.endsWith(TRASHED)));
    if (onlyTrashed && (await discardIfSpent(changes, path))) await dropSpentNote(changes, trashBatch);
    return move.from;
  });
}
