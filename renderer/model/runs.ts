import { compareNames, ROOT } from '../../app/model/files/paths';
import { isProblem, RUN_STATES, type FolderReport, type RunState } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { nameRuns } from '../../app/text/run-names';

type Folders = ReadonlyMap<string, FolderReport>;

export function titleOf(folder: string, root: string): string {
  return printable(folder === ROOT ? (root.split(/[\\/]/).findLast(Boolean) ?? root) : folder);
}

const named = new WeakMap<Folders, Map<string, string>>();

/** What people call a run, such as `train3` for `train3/weights`. A folder that is no run goes by its path. */
export function nameOf(folder: string, folders: Folders, root: string): string {
  const names =
    named.get(folders) ??
    nameRuns(
      [...folders.values()].flatMap(({ run }) => run?.path ?? []),
      root,
    );
  named.set(folders, names);
  return titleOf(names.get(folder) ?? folder, root);
}

const counted = new WeakMap<FolderReport, number>();

/** A bad part is not counted again beside its folder. */
export function countProblems(folder: FolderReport): number {
  const count =
    counted.get(folder) ??
    folder.items.filter(({ status, partOf }) => isProblem(status) && (!partOf || status === 'orphaned')).length;
  counted.set(folder, count);
  return count;
}

const written = new WeakMap<FolderReport, boolean>();

export function isBeingWritten(folder: FolderReport): boolean {
  const is = written.get(folder) ?? folder.items.some(({ status }) => status === 'writing');
  written.set(folder, is);
  return is;
}

/** A folder that is no run is judged by its problems alone. */
export function stateOf(folder: FolderReport): RunState {
  if (folder.run) return folder.run.state;
  if (folder.pending) return 'undecided';
  return countProblems(folder) > 0 ? 'attention' : 'ready';
}

export const needsSomething = (folder: FolderReport): boolean =>
  stateOf(folder) !== 'ready' && !folder.run?.resumesAsItIs;

/** A dataset or a cache is shown only if something in it is wrong, or if there is no run to show. */
export function listedFolders(folders: Folders): FolderReport[] {
  const all = [...folders.values()];
  const isQuietData = (folder: FolderReport): boolean =>
    !folder.run && countProblems(folder) === 0 && folder.items.every(({ kind }) => kind === 'data' || kind === 'cache');
  return all.some(({ run }) => run) ? all.filter((folder) => !isQuietData(folder)) : all;
}

/** Those that cannot resume come first. */
export function sortedFolders(folders: Folders): FolderReport[] {
  const ranked = listedFolders(folders).map((folder) => ({
    folder,
    urgency: 2 * RUN_STATES.indexOf(stateOf(folder)) - Number(countProblems(folder) > 0),
  }));
  return ranked
    .sort((a, b) => a.urgency - b.urgency || compareNames(a.folder.path, b.folder.path))
    .map(({ folder }) => folder);
}
