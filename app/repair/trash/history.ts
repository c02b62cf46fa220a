import { baseName, compareText } from '../../model/files/paths';
import type { Change, CheckedChange } from '../../model/results/changes';
import type { Disk } from '../../storage/disk';
import { StorageError } from '../../storage/errors';
import { countOf, listOf, sentences } from '../../text/wording';
import { findObstacle } from '../undo';
import type { Group } from './journal';
import { changeIdOf, fromHolder, TRASHED, type TrashBatch } from './trash';

const MOST_FIXES_TOLD = 4;

/** What a group of fixes has done, as far as that still stands: a file may have been put back or purged since. */
function tellGroup({ fixes, moves }: Group, { names, pending }: TrashBatch): string[] {
  const summaries = fixes.map(({ summary }) => summary);
  const left = pending ? [] : moves.filter(({ to }) => to.endsWith(TRASHED) && !names.includes(baseName(to)));
  if (left.length === 0) return summaries;
  const files = listOf(left.map(({ from }) => baseName(from)));
  const since = `${files} ${left.length === 1 ? 'is' : 'are'} no longer in the trash.`;
  return left.length === moves.length ? [since] : [...summaries, since];
}

/** Nothing for a trash batch whose journal cannot be used. The trash still lists its files. */
function toChange(disk: Disk, trashBatch: TrashBatch): Change | undefined {
  const { journal, holder, pending } = trashBatch;
  if (typeof journal !== 'object') return undefined;
  const summaries = journal.groups.flatMap((group) => tellGroup(group, trashBatch));
  const untold = summaries.length - MOST_FIXES_TOLD;
  const summary = sentences(
    pending && 'Not finished:',
    ...summaries.slice(0, MOST_FIXES_TOLD),
    untold > 0 && `And ${countOf(untold, 'more step')}.`,
  );
  const { batch, time, by } = journal;
  const run = fromHolder(disk, holder, journal.folder);
  return { id: changeIdOf(trashBatch), batch, run, time, by, summary, steps: untold > 0 ? summaries : undefined };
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
