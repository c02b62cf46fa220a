import { memoized } from '../collections';

/** Paths inside the opened folder are relative to it and use `/` on every system. The folder itself is `.`. */
export const ROOT = '.';

export function childPath(folder: string, name: string): string {
  return folder === ROOT ? name : `${folder}/${name}`;
}

export function parentPath(path: string): string {
  const slash = path.lastIndexOf('/');
  return slash < 0 ? ROOT : path.slice(0, slash);
}

export const depthOf = (path: string): number => (path === ROOT ? 0 : path.split('/').length);

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** The last name in a path that was read from a file, and so may be another system's. */
export const lastNameIn = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;

/** What leads from a folder to a path in it. */
export const pathInside = (folder: string, path: string): string =>
  folder === ROOT ? path : path.slice(folder.length + 1);

export function isWithin(path: string, folder: string): boolean {
  return folder === ROOT || path === folder || path.startsWith(`${folder}/`);
}

/** Whether a path read from a file can only lead downwards. */
export function leadsDownwards(path: string): boolean {
  return !/^[a-z]:[\\/]|\0/i.test(path) && path.split(/[\\/]/).every((part) => !['', '.', '..'].includes(part));
}

/** A sort key that puts each number's length before it, so that plain comparison orders numbers. */
const sortKeyOf = memoized((name) =>
  name.toLowerCase().replace(/0*(\d+)/g, (_, digits: string) => `0${String.fromCharCode(digits.length)}${digits}`),
);

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

/** Orders `step_90` before `step_100`. */
export function compareNames(a: string, b: string): number {
  return compareText(sortKeyOf(a), sortKeyOf(b)) || compareText(a, b);
}

/** In the order of `compareNames`. Runs share their files' names, so the keys of those are usually known. */
export function sortedByPath<T extends { path: string }>(items: readonly T[], folder: string): T[] {
  const start = folder === ROOT ? 0 : folder.length + 1;
  return items
    .map((item) => ({ item, key: sortKeyOf(item.path.slice(start)) }))
    .sort((a, b) => compareText(a.key, b.key) || compareText(a.item.path, b.item.path))
    .map(({ item }) => item);
}

export const isOutside = (path: string): boolean => path === '..' || path.startsWith('../');

const SIBLING = /\.earlier-\d{8}-\d{6}$/;

/** The path, from a run's folder, of the folder beside it for a training that ended at this time. */
export const siblingFor = (runName: string, time: number): string =>
  `../${runName}.earlier-${new Date(time).toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}`;

/** The folder of that kind in which a path lies. */
export function siblingHolding(path: string): string | undefined {
  let folder = parentPath(path);
  while (folder !== ROOT && !SIBLING.test(folder)) folder = parentPath(folder);
  return folder === ROOT ? undefined : folder;
}

/** The nearest first, and the root last. */
export function* foldersAbove(path: string): Generator<string> {
  for (let folder = path; folder !== ROOT;) yield (folder = isOutside(path) ? ROOT : parentPath(folder));
}

/** Where the window and `explain` put what is exported. In the run's own folder it would pass for another series of saves. */
export const EXPORTS_FOLDER = 'ckpt-triage-exports';
