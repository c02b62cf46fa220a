import { Failure } from '../model/failure';
import type { Changes } from '../storage/changes';
import { hasCode } from '../storage/errors';
import { readSums, textOf, type SumsFile, type SumsLine } from '../sums/sums-file';
import { holdsLock, PATIENT_ATTEMPTS, withLock } from './trash/lock';
import { makeTrash, trashIn } from './trash/trash';

/** The only writer of a `SHA256SUMS`. Runs that share one have locks of their own, so it takes the lock of the sums' folder. */

export interface SumsEdit {
  lines: SumsLine[];
  /** The file's time tells which files were written after the sealing, so it is never left to the moment of writing. */
  modified: number;
}

const MOST_TRASHES_LOST = 20;

async function withSumsLock<T>(changes: Changes, folder: string, work: () => Promise<T>): Promise<T> {
  const trash = trashIn(folder);
  if (holdsLock(changes, trash)) return work();
  for (let lost = 0; ; lost++) {
    try {
      return await withLock(changes, await makeTrash(changes, folder), false, work, PATIENT_ATTEMPTS);
    } catch (error) {
      // The last holder removes an empty trash, perhaps just after we have found it there.
      if (!hasCode(error, 'ENOENT', 'ESTALE') || lost === MOST_TRASHES_LOST) throw error;
    } finally {
      await changes.tidy(changes.removeFolderIfEmpty(trash));
    }
  }
}

/** Reads the sums under the lock, and writes what `edit` makes of them, if anything. Returns whether it wrote. */
export function editSums(
  changes: Changes,
  { folder, path, draft }: { folder: string; path: string; draft?: string },
  edit: (sums: SumsFile | undefined) => SumsEdit | undefined | Promise<SumsEdit | undefined>,
): Promise<boolean> {
  return withSumsLock(changes, folder, async () => {
    const sums = await readSums(changes.disk, folder);
    const edited = await edit(sums);
    if (!edited) return false;
    if (sums && !sums.isRewritable) throw new Failure(`${path} is not UTF-8 text, so it was left as it is.`);
    await changes.rewrite(path, textOf(edited.lines), draft, edited.modified);
    return true;
  });
}
