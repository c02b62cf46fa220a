import { posix } from 'node:path';
import { groupBy } from '../model/collections';
import { Failure } from '../model/failure';
import { childPath, parentPath, ROOT } from '../model/files/paths';
import type { Changes } from '../storage/changes';
import type { Disk } from '../storage/disk';
import { isMountDown, unlessStorageError } from '../storage/errors';
import { foldersFrom, parseLine, pathOfSum, readSums, textOf, type SumsFile, type SumsLine } from '../sums/sums-file';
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

/** Its time is kept, since that tells which files were written after the sealing. */
async function rewrite(changes: Changes, sums: SumsFile, lines: SumsLine[], trashBatch?: string): Promise<void> {
  if (lines.length === sums.lines.length) return;
  if (!sums.isRewritable) throw new Failure(`${sums.path} is not UTF-8 text.`);
  // A draft in the trash batch is cleared away with it if we are killed.
  await changes.rewrite(sums.path, textOf(lines), trashBatch && childPath(trashBatch, `sums${STAGED}`));
  await changes.setModified(sums.path, sums.modified);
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
    await rewrite(changes, sums, sums.lines.filter(stays), trashBatch);
  }
}

/** Puts back, each in its old place, the lines of those files that are there again. */
export async function restoreSumLines(
  changes: Changes,
  { holder, path: trashBatch }: { holder: string; path: string },
  journal: { folder: string; groups: Group[] },
): Promise<void> {
  const { disk } = changes;
  const folders = foldersFrom(disk, fromHolder(disk, holder, journal.folder));
  const removed: (RemovedSum & { top: string })[] = [];
  for (const { from, sums = [] } of journal.groups.flatMap(({ moves }) => moves)) {
    const top = fromHolder(disk, holder, from);
    if (sums.length > 0 && (await disk.stamp(top))) for (const one of sums) removed.push({ ...one, top });
  }
  for (const [up, own] of groupBy(removed, (one) => one.up)) {
    const sums = folders[up] === undefined ? undefined : await readSums(disk, folders[up]);
    if (!sums) continue;
    const lines = [...sums.lines];
    const named = new Set(lines.map(({ sum }) => sum && pathOfSum(disk, sums.folder, sum)));
    for (const { at, text, top } of own.sort((a, b) => a.at - b.at)) {
      const line = parseLine(text);
      const path = line.sum && pathOfSum(disk, sums.folder, line.sum);
      // Anyone who can write the run can write a journal, so a line must name what was moved.
      const isOwn = path !== undefined && !posix.relative(top, path).startsWith('..') && !text.includes('\n');
      if (isOwn && !named.has(path)) lines.splice(at, 0, line);
    }
    await rewrite(changes, sums, lines, trashBatch);
  }
}

/** Sums that cannot be rewritten, as on a full disk, must not stop files from being moved or put back. */
export function unlessSumsFail(error: unknown): void {
  if (isMountDown(error)) throw error;
  if (!(error instanceof Failure)) unlessStorageError(error);
}
