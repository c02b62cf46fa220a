import { compareNames, compareText } from '../../app/model/files/paths';
import type { Item, Run } from '../../app/model/report';

export const isSave = ({ kind, partOf }: Item): boolean => !partOf && ['checkpoint', 'backup', 'temp'].includes(kind);

const timeOf = ({ modified }: Item): string => modified ?? '~';

/** As the engine has sorted them. A saved report may not say, and then steps and times must do. */
export const compareSaves = (a: Item, b: Item): number =>
  (a.order ?? a.step ?? 0) - (b.order ?? b.step ?? 0) ||
  compareText(timeOf(a), timeOf(b)) ||
  compareNames(a.path, b.path);

/** The first save whose weights have diverged. */
export function findOnset(run: Run | undefined, items: Item[]): Item | undefined {
  const first = run?.events?.find(({ kind }) => kind === 'diverged')?.save;
  return first === undefined ? undefined : items.find(({ path }) => path === first);
}

export const isDiverged = ({ status, training, order = -1 }: Item, onset: Item | undefined): boolean =>
  status === 'healthy' && training === onset?.training && order >= (onset?.order ?? Infinity);

/** A list of choices stalls the page at some thousands. */
const MOST_RELATIVES = 500;

/** What an item can be held against: its backup and temp files, then the saves before it, the nearest first, and those after. */
export function relativesOf(item: Item, items: Item[]): Item[] {
  const byPath = new Map(items.map((one) => [one.path, one]));
  const slot = item.leftoverOf ?? item.path;
  const sameName = items.filter((other) => other !== item && (other.leftoverOf ?? other.path) === slot);
  const owner = byPath.get(item.partOf ?? item.path) ?? item;
  const saves = items
    .filter((other) => isSave(other) && other.status === 'healthy' && other !== owner)
    .sort(compareSaves);
  const [before, after] = [
    saves.filter((other) => compareSaves(other, owner) < 0),
    saves.filter((other) => compareSaves(other, owner) > 0),
  ];
  const alike = [...before.reverse(), ...after].flatMap(
    ({ path }) => byPath.get(path + item.path.slice(owner.path.length)) ?? [],
  );
  return [...new Set([...sameName, ...alike])].filter(({ can }) => can?.includes('inspect')).slice(0, MOST_RELATIVES);
}
