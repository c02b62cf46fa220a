import type { FrameworkRegistry } from '../../layout/registry';
import type { Unread } from '../../model/artifact';
import { greatest, groupBy } from '../../model/collections';
import type { Stamp } from '../../model/files/stamp';
import { compareNumbers, isNumbered, parseName } from '../../names/name';
import type { ScannedEntry } from './scanned-entry';

/** Of these checkpoints' names, those that a higher number in the same series has overtaken. */
export function findOlder(names: string[], frameworks: FrameworkRegistry): Set<string> {
  const numbered = names.filter((name) => isNumbered(parseName(name)) && !frameworks.leftoverOf(name));
  const compare = (a: string, b: string): number => compareNumbers(parseName(a), parseName(b)) ?? 0;
  const older = new Set<string>();
  for (const members of groupBy(numbered, (name) => parseName(name).pattern).values()) {
    const highest = greatest(members, compare) as string;
    for (const name of members) if (compare(name, highest) < 0) older.add(name);
  }
  return older;
}

/** Stands in for a save until it has been read. It holds up any verdict that it could change. */
export function notYetRead(name: string, isFolder: boolean, stamp?: Stamp): ScannedEntry {
  const folder = isFolder ? { parts: [], warnings: [], pinned: false } : undefined;
  return { artifacts: [{ kind: 'checkpoint', name, finding: NOT_YET_READ, folder, stamp }], seen: [] };
}

const NOT_YET_READ: Unread = { verdict: 'unread' };
