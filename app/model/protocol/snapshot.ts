import { groupBy } from '../collections';
import { folderOf, type FolderReport, type Report } from '../report';
import { spellAddress } from './address';
import type { FolderChange, OpenState, Overview, Update } from './api';
import { DEFAULT_PREFERENCES } from './preferences';

/** What the page shows. The host keeps a copy, so that a page that connects late is told everything. */
export interface Snapshot extends Overview {
  folders: ReadonlyMap<string, FolderReport>;
}

const PORTION_ITEMS = 4000;

export const NO_FOLDER = {
  activity: null,
  waiting: 0,
  watching: null,
  space: null,
  trash: [],
  history: [],
  stocktakes: 0,
  emptyBecause: null,
  trouble: null,
} satisfies Update;

export const EMPTY_SNAPSHOT: Snapshot = {
  ...NO_FOLDER,
  place: { phase: 'none' },
  recent: [],
  results: [],
  prompt: null,
  connecting: null,
  preferences: DEFAULT_PREFERENCES,
  folders: new Map(),
};

/** What is open, as it would be typed to open it again. Nothing for a saved report. */
export function spellPlace(place: OpenState): string | undefined {
  if (place.phase !== 'open' || place.saved) return undefined;
  const { host, path, file } = place;
  return spellAddress({ host, path: file === undefined ? path : `${path}/${file}` });
}

export function applyUpdate(snapshot: Snapshot, { reset, changes, ...overview }: Update): Snapshot {
  if (!reset && !changes) return { ...snapshot, ...overview };
  const folders = new Map(reset ? [] : snapshot.folders);
  for (const { gone, ...change } of changes ?? []) {
    const items = new Map(folders.get(change.path)?.items.map((item) => [item.path, item]));
    for (const path of gone) items.delete(path);
    for (const item of change.items) items.set(item.path, item);
    if (items.size === 0) folders.delete(change.path);
    else folders.set(change.path, { ...change, items: [...items.values()] });
  }
  return { ...snapshot, ...overview, folders };
}

/** Splits changes so that no one message holds the page up. */
export function inPortions(changes: FolderChange[]): FolderChange[][] {
  const portions: FolderChange[][] = [];
  let room = 0;
  for (const change of changes) {
    for (let at = 0; at === 0 || at < change.items.length; at += PORTION_ITEMS) {
      const items = change.items.slice(at, at + PORTION_ITEMS);
      const isLast = at + PORTION_ITEMS >= change.items.length;
      if ((room -= items.length + 1) < 0) [portions[portions.length], room] = [[], PORTION_ITEMS - items.length];
      portions.at(-1)?.push(isLast ? { ...change, items } : { ...change, items, gone: [], fixes: [] });
    }
  }
  return portions;
}

/** Everything, for a page that has just connected. */
export function asUpdates({ folders, ...overview }: Snapshot): Update[] {
  const portions = inPortions([...folders.values()].map((report) => ({ ...report, gone: [] })));
  const [first, ...rest] = portions.map((changes): Update => ({ changes, watching: null }));
  return [{ ...overview, ...first, reset: true }, ...rest, { watching: overview.watching }];
}

/** What must be sent to turn one report of a folder into the next. Nothing if they are the same. */
export function differenceOf(before: FolderReport | undefined, after: FolderReport): FolderChange | undefined {
  const old = new Map(before?.items.map((item) => [item.path, item]));
  const items = after.items.filter((item) => {
    const earlier = old.get(item.path);
    old.delete(item.path);
    return !earlier || JSON.stringify(earlier) !== JSON.stringify(item);
  });
  const rest = (report?: FolderReport): string => JSON.stringify([report?.run, report?.pending, report?.fixes ?? []]);
  const isSame = items.length === 0 && old.size === 0 && (after.items.length === 0 || rest(before) === rest(after));
  return isSame ? undefined : { ...after, items, gone: [...old.keys()] };
}

/** A whole report, as the shares of its folders. */
export function changesOf({ runs, items, fixes }: Report): FolderChange[] {
  const [runAt, fixesIn] = [new Map(runs.map((run) => [run.path, run])), groupBy(fixes, ({ folder }) => folder)];
  const folders = groupBy(items, folderOf);
  return [...folders].map(([path, own]) => ({
    path,
    run: runAt.get(path),
    items: own,
    fixes: fixesIn.get(path) ?? [],
    gone: [],
  }));
}
