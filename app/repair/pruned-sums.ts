import { posix } from 'node:path';
import { groupBy } from '../model/collections';
import { Failure, messageOf } from '../model/failure';
import { childPath, parentPath, ROOT } from '../model/files/paths';
import { SUMS_FILE } from '../model/results/sums';
import type { Changes } from '../storage/changes';
import type { Disk } from '../storage/disk';
import { isMountDown, unlessStorageError } from '../storage/errors';
import { foldersFrom, parseLine, pathOfSum, readSums, type SumsFile, type SumsLine } from '../sums/sums-file';
import { editSums, type SumsEdit } from './sums-writer';
import type { Group, RemovedSum } from './trash/journal';
import { fromHolder, STAGED } from './trash/trash';

/** Takes a pruned save's lines out of each `SHA256SUMS` that names it, and puts them back when it returns. */

/** The one of `tops` that is this path, or holds it. */
function topOf(path: string, tops: ReadonlySet<string>): string | undefined {
  for (let above = path; above !== ROOT; above = parentPath(above)) if (tops.has(above)) return above;
  return undefined;
}

async function readSumsFrom(disk: Disk, folder: string): Promise<SumsFile[]> {
  const read = (one: string): Promise<SumsFile | undefined> =>
    readSums(disk, one).catch((error: unknown) => {
      if (isMountDown(error)) throw error;
      return unlessStorageError(error);
    });
  return (await Promise.all(foldersFrom(disk, folder).map(read))).flatMap((sums) => sums ?? []);
}

/** The lines that name what lies at or below each of `paths`, as a journal keeps them. */
export async function findSumLines(disk: Disk, folder: string, paths: string[]): Promise<Map<string, RemovedSum[]>> {
  const [tops, folders] = [new Set(paths), foldersFrom(disk, folder)];
  const found = new Map(paths.map((path) => [path, [] as RemovedSum[]]));
  for (const sums of paths.length > 0 ? await readSumsFrom(disk, folder) : []) {
    sums.lines.forEach(({ text, sum }, at) => {
      const top = sum && topOf(pathOfSum(disk, sums.folder, sum), tops);
      if (top !== undefined) found.get(top)?.push({ up: folders.indexOf(sums.folder), at, text });
    });
  }
  return found;
}

/** Changes the lines of sums that are there. `change` is asked twice, so that sums which it leaves alone need no lock. */
async function rewrite(
  changes: Changes,
  seen: SumsFile,
  change: (lines: SumsLine[]) => SumsLine[],
  trashBatch?: string,
): Promise<boolean> {
  const edit = (sums: SumsFile | undefined): SumsEdit | undefined => {
    const lines = change(sums?.lines ?? []);
    return sums && lines.length !== sums.lines.length ? { lines, modified: sums.modified } : undefined;
  };
  // A draft in the trash batch is cleared away with it if we are killed.
  const draft = trashBatch && childPath(trashBatch, `sums${STAGED}`);
  return edit(seen) !== undefined && editSums(changes, { ...seen, draft }, edit);
}

export async function dropSumLines(
  changes: Changes,
  folder: string,
  paths: string[],
  trashBatch?: string,
): Promise<void> {
  const [{ disk }, tops] = [changes, new Set(paths)];
  for (const sums of paths.length > 0 ? await readSumsFrom(disk, folder) : []) {
    const stays = ({ sum }: SumsLine): boolean => !sum || topOf(pathOfSum(disk, sums.folder, sum), tops) === undefined;
    await rewrite(changes, sums, (lines) => lines.filter(stays), trashBatch);
  }
}

/** Puts back, each in its old place, the lines of those files that are there again. Returns whether there were any. */
export async function restoreSumLines(
  changes: Changes,
  { holder, path: trashBatch }: { holder: string; path: string },
  journal: { folder: string; groups: Group[] },
): Promise<boolean> {
  const { disk } = changes;
  const folders = foldersFrom(disk, fromHolder(disk, holder, journal.folder));
  const removed: (RemovedSum & { top: string })[] = [];
  for (const { from, sums = [] } of journal.groups.flatMap(({ moves }) => moves)) {
    const top = fromHolder(disk, holder, from);
    if (sums.length > 0 && (await disk.stamp(top))) for (const one of sums) removed.push({ ...one, top });
  }
  let isChanged = false;
  for (const [up, own] of groupBy(removed, (one) => one.up)) {
    const sums = folders[up] === undefined ? undefined : await readSums(disk, folders[up]);
    if (!sums) continue;
    const withOwn = (present: SumsLine[]): SumsLine[] => {
      const lines = [...present];
      const named = new Set(lines.map(({ sum }) => sum && pathOfSum(disk, sums.folder, sum)));
      for (const { at, text, top } of own.sort((a, b) => a.at - b.at)) {
        const line = parseLine(text);
        const path = line.sum && pathOfSum(disk, sums.folder, line.sum);
        // Anyone who can write the run can write a journal, so a line must name what was moved.
        const isOwn = path !== undefined && !posix.relative(top, path).startsWith('..') && !text.includes('\n');
        if (isOwn && !named.has(path)) lines.splice(at, 0, line);
      }
      return lines;
    };
    if (await rewrite(changes, sums, withOwn, trashBatch)) isChanged = true;
  }
  return isChanged;
}

/** Sums that cannot be rewritten, as on a full disk, must not stop files from being moved or put back. */
export function unlessSumsFail(error: unknown): void {
  if (isMountDown(error)) throw error;
  if (!(error instanceof Failure)) unlessStorageError(error);
}

/** For `catch`: what to tell the user when files are back and their sums are not. Their journal must then be kept. */
export function explainOwedSums(error: unknown): string {
  unlessSumsFail(error);
  return `The files are back, but their lines in ${SUMS_FILE} are not. ${messageOf(error)} The next undo puts them back.`;
}
