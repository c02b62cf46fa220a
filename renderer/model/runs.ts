import { compareNames, ROOT } from '../../app/model/paths';
import { isProblem, RUN_STATES, type FolderReport, type RunState } from '../../app/model/report';
import { printable } from '../../app/text/printable';

export function titleOf(folder: string, root: string): string {
  return printable(folder === ROOT ? (root.split(/[\\/]/).findLast(Boolean) ?? root) : folder);
}

/** For a narrow list: the name that tells a run from its neighbours first, and then where it lies. */
export function shortTitleOf(folder: string, root: string): string {
  const names = titleOf(folder, root).split('/');
  if (names.length > 1 && /^(checkpoints?|ckpts?|weights)$/.test(names.at(-1) ?? '')) names.pop();
  return [names.pop(), names.join('/')].filter(Boolean).join(' · ');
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

/** A folder that is no run is judged by its problems alone. */
export function stateOf(folder: FolderReport): RunState {
  if (folder.run) return folder.run.state;
  if (folder.pending) return 'undecided';
  return countProblems(folder) > 0 ? 'attention' : 'ready';
}

/** Those that cannot resume come first. */
export function sortedFolders(folders: ReadonlyMap<string, FolderReport>): FolderReport[] {
  const ranked = [...folders.values()].map((folder) => ({
    folder,
    urgency: 2 * RUN_STATES.indexOf(stateOf(folder)) - Number(countProblems(folder) > 0),
  }));
  return ranked
    .sort((a, b) => a.urgency - b.urgency || compareNames(a.folder.path, b.folder.path))
    .map(({ folder }) => folder);
}
