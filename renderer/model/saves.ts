import { greatest } from '../../app/model/collections';
import { compareNames, compareText } from '../../app/model/files/paths';
import type { Item } from '../../app/model/report';

export const isSave = ({ kind, partOf }: Item): boolean => !partOf && ['checkpoint', 'backup', 'temp'].includes(kind);

const timeOf = ({ modified }: Item): string => modified ?? '~';

/** As the engine has sorted them. A saved report may not say, and then steps and times must do. */
export const compareSaves = (a: Item, b: Item): number =>
  (a.order ?? a.step ?? 0) - (b.order ?? b.step ?? 0) ||
  compareText(timeOf(a), timeOf(b)) ||
  compareNames(a.path, b.path);

/** The files worth holding an item against: its backup or temp files, its own file, and the save before. */
export function relativesOf(item: Item, items: Item[]): Item[] {
  const isFile = ({ format, size }: Item): boolean => format !== 'folder' && size !== undefined;
  const slot = item.leftoverOf ?? item.path;
  const sameName = items.filter((other) => other !== item && (other.leftoverOf ?? other.path) === slot);
  const owner = items.find(({ path }) => path === item.partOf) ?? item;
  const saves = items.filter((other) => isSave(other) && other.status === 'healthy' && !sameName.includes(other));
  const before = greatest(
    saves.filter((other) => compareSaves(other, owner) < 0),
    compareSaves,
  );
  const previous = before && items.find(({ path }) => path === before.path + item.path.slice(owner.path.length));
  return [...sameName, ...(previous ? [previous] : [])].filter(isFile);
}
