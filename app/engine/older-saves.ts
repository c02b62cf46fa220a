import { groupBy } from '../collections';
import { unreadable } from '../formats/finding';
import { leftoverOf } from '../layouts';
import { progressInName } from '../layouts/steps';
import { compareCounters } from '../triage/order';
import type { Unit } from './unit';

/** Of these checkpoints' names, those that a higher number in the same series has overtaken. */
export function findOlder(names: string[]): Set<string> {
  const numbered = names.flatMap((name) => {
    const { counters, series } = progressInName(name);
    return counters.length > 0 && !leftoverOf(name) ? { name, counters, series } : [];
  });
  const older = new Set<string>();
  for (const members of groupBy(numbered, ({ series }) => series).values()) {
    const isBehind = (a: number[], b: number[]): boolean => (compareCounters(a, b) ?? 0) < 0;
    const highest = members.map(({ counters }) => counters).reduce((a, b) => (isBehind(a, b) ? b : a));
    for (const { name, counters } of members) if (isBehind(counters, highest)) older.add(name);
  }
  return older;
}

/** Stands in for a save until it has been read. Like anything unreadable, it holds up a verdict that it could change. */
export function notYetRead(name: string, isFolder: boolean): Unit {
  const folder = isFolder ? { parts: [], warnings: [], pinned: false } : undefined;
  return { artifacts: [{ kind: 'checkpoint', name, finding: NOT_YET_READ, folder }], seen: [] };
}

const NOT_YET_READ = unreadable('Not checked yet.');
