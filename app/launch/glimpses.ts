import { allOf } from '../model/collections';
import type { Glimpse } from '../model/launch';
import type { Scanner } from '../scan/scanner';

const MOST_WATCHED = 500;

/** What changes when a job saves: its folders, and the files that it may write in place, the newest first. */
export function listGlimpses({ folders, disk }: Scanner): Glimpse[] {
  const own = [...folders.values()].map(({ path, stamp }) => [path, stamp] as const);
  const files = allOf(folders.values(), ({ scanned }) =>
    allOf(scanned.values(), ({ seen, artifacts }) => (artifacts.length > 0 ? seen : [])),
  );
  return [...own, ...files]
    .flatMap(([path, stamp]): Glimpse[] =>
      stamp && stamp.kind !== 'link' ? [[disk.absolute(path), stamp.size, stamp.modified]] : [],
    )
    .sort((a, b) => Number(b[0] === disk.root) - Number(a[0] === disk.root) || b[2] - a[2])
    .slice(0, MOST_WATCHED);
}
