import { compareText } from '../../model/files/paths';
import type { Change, CheckedChange } from '../../model/results/changes';
import type { Disk } from '../../storage/disk';
import { StorageError } from '../../storage/errors';
import { countOf, sentences } from '../../text/wording';
import { findObstacle } from '../undo';
import { changeIdOf, fromHolder, type TrashBatch } from './trash';

const MOST_FIXES_TOLD = 4;

/** Nothing for a trash batch whose journal cannot be used. The trash still lists its files. */
function toChange(disk: Disk, trashBatch: TrashBatch): Change | undefined {
  const { journal, holder, pending } = trashBatch;
  if (typeof journal !== 'object') return undefined;
  const summaries = journal.groups.flatMap(({ fixes }) => fixes.map(({ summary }) => summary));
  const untold = summaries.length - MOST_FIXES_TOLD;
  const summary = sentences(
    pending && 'Not finished:',
    ...summaries.slice(0, MOST_FIXES_TOLD),
    untold > 0 && `And ${countOf(untold, 'more fix', 'more fixes')}.`,
  );
  const { batch, time, by } = journal;
  return { id: changeIdOf(trashBatch), batch, run: fromHolder(disk, holder, journal.folder), time, by, summary };
}

const newestFirst = (a: Change, b: Change): number => compareText(b.time, a.time) || compareText(a.run, b.run);

/** The changes that the journals record. */
export function listChanges(disk: Disk, trashBatches: TrashBatch[]): Change[] {
  return trashBatches.flatMap((trashBatch) => toChange(disk, trashBatch) ?? []).sort(newestFirst);
}

/** The same, each held against its files to see whether it can still be undone. */
export async function checkChanges(disk: Disk, trashBatches: TrashBatch[]): Promise<CheckedChange[]> {
  const check = async (trashBatch: TrashBatch): Promise<CheckedChange[]> => {
    const change = toChange(disk, trashBatch);
    if (!change) return [];
    const obstacle = await findObstacle(disk, trashBatch).catch((error: unknown) => {
      if (!(error instanceof StorageError)) throw error;
      return `Its files could not be read: ${error.message}.`;
    });
    return [{ ...change, undoable: obstacle === undefined, obstacle }];
  };
  return (await Promise.all(trashBatches.map(check))).flat().sort(newestFirst);
}
