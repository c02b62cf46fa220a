import { greatest } from '../../app/model/collections';
import { compareNames, compareText } from '../../app/model/files/paths';
import type { Item } from '../../app/model/report';

export const isSave = ({ kind, partOf }: Item): boolean => !partOf && ['checkpoint', 'backup', 'temp'].includes(kind);

const timeOf = ({ modified }: Item): string => modified ?? '~';

/** Oldest first: by step where every save has one, and otherwise by time. */
export function orderOfSaves(saves: Item[]): (a: Item, b: Item) => number {
  const byStep = saves.every(({ step }) => step !== undefined);
  return (a, b) =>
    (byStep ? (a.step ?? 0) - (b.step ?? 0) : 0) || compareText(timeOf(a), timeOf(b)) || compareNames(a.path, b.path);
}

/** The files worth holding an item against: its backup or temp files, its own file, and the save before. */
export function relativesOf(item: Item, items: Item[]): Item[] {
  const isFile = ({ format, size }: Item): boolean => format !== 'folder' && size !== undefined;
  const slot = item.leftoverOf ?? item.path;
  const sameName = items.filter((other) => other !== item && (other.leftoverOf ?? other.path) === slot);
  const owner = items.find(({ path }) => path === item.partOf) ?? item;
  const saves = items.filter((other) => isSave(other) && other.status === 'healthy' && !sameName.includes(other));
  const order = orderOfSaves([owner, ...saves]);
  const before = greatest(
    saves.filter((other) => order(other, owner) < 0),
    order,
  );
  const previous = before && items.find(({ path }) => path === before.path + item.path.slice(owner.path.length));
  return [...sameName, ...(previous ? [previous] : [])].filter(isFile);
}
