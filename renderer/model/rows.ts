import { groupBy } from '../../app/model/collections';
import { compareNames, compareText } from '../../app/model/files/paths';
import { STATUSES, type Item, type Status } from '../../app/model/report';

export interface Sort {
  by: 'name' | 'status' | 'size' | 'modified';
  descending: boolean;
}

const ORDERS: Record<Sort['by'], (a: Item, b: Item) => number> = {
  name: (a, b) => compareNames(a.path, b.path),
  status: (a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status),
  size: (a, b) => (a.size ?? 0) - (b.size ?? 0),
  // What is missing has no time, and is what the user has come for.
  modified: (a, b) => compareText(a.modified ?? '~', b.modified ?? '~') || (a.step ?? 0) - (b.step ?? 0),
};

export function comparerFor({ by, descending }: Sort): (a: Item, b: Item) => number {
  const compare = ORDERS[by];
  return descending ? (a, b) => compare(b, a) : compare;
}

export interface Narrowing {
  filter?: Status;
  search: string;
  expanded: ReadonlyMap<string, boolean>;
}

export interface Rows {
  items: Item[];
  /** For each folder checkpoint, whether all its parts are listed. */
  folders: Map<string, boolean>;
}

const MOST_PARTS_UNASKED = 5;

/** A folder checkpoint is one row. Until it is opened or closed, only its first few bad parts show below it. */
export function narrow(sorted: Item[], { filter, search, expanded }: Narrowing): Rows {
  const text = search.trim().toLowerCase();
  const isNarrowed = filter !== undefined || text !== '';
  const matches = ({ status, path }: Item): boolean =>
    (!filter || status === filter) && (text === '' || path.toLowerCase().includes(text));
  const parts = groupBy(
    sorted.filter(({ partOf }) => partOf !== undefined),
    ({ partOf }) => partOf,
  );
  const rows: Rows = { items: [], folders: new Map() };
  for (const item of sorted) {
    if (item.partOf !== undefined) continue;
    const own = parts.get(item.path);
    if (!own) {
      if (matches(item)) rows.items.push(item);
      continue;
    }
    const open = expanded.get(item.path);
    const isNotable = (part: Item): boolean =>
      isNarrowed && !matches(item) ? matches(part) : part.status !== 'healthy';
    const notable = own.filter(isNotable).filter(({ status }) => filter !== 'healthy' || status !== 'healthy');
    if (!matches(item) && notable.length === 0) continue;
    rows.folders.set(item.path, open === true);
    rows.items.push(item);
    const unasked =
      open === false || filter === 'healthy' ? [] : notable.slice(0, isNarrowed ? undefined : MOST_PARTS_UNASKED);
    for (const part of open ? own : unasked) rows.items.push(part);
  }
  return rows;
}
