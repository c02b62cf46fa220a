import type { FrameworkRegistry } from '../layout/registry';
import { progressInName } from '../layout/steps';
import type { Unread } from '../model/artifact';
import { groupBy } from '../model/collections';
import type { Stamp } from '../model/stamp';
import { compareCounters } from '../triage/order';
import type { ScannedEntry } from './scanned-entry';

/** Of these checkpoints' names, those that a higher number in the same series has overtaken. */
export function findOlder(names: string[], frameworks: FrameworkRegistry): Set<string> {
  const numbered = names.flatMap((name) => {
    const { counters, series } = progressInName(name);
    return counters.length > 0 && !frameworks.leftoverOf(name) ? { name, counters, series } : [];
  });
  const older = new Set<string>();
  for (const members of groupBy(numbered, ({ series }) => series).values()) {
    const isBehind = (a: number[], b: number[]): boolean => (compareCounters(a, b) ?? 0) < 0;
    const highest = members.map(({ counters }) => counters).reduce((a, b) => (isBehind(a, b) ? b : a));
    for (const { name, counters } of members) if (isBehind(counters, highest)) older.add(name);
  }
  return older;
}

/** Stands in for a save until it has been read. It holds up any verdict that it could change. */
export function notYetRead(name: string, isFolder: boolean, stamp?: Stamp): ScannedEntry {
  const folder = isFolder ? { parts: [], warnings: [], pinned: false } : undefined;
  return { artifacts: [{ kind: 'checkpoint', name, finding: NOT_YET_READ, folder, stamp }], seen: [] };
}

const NOT_YET_READ: Unread = { verdict: 'unread' };
