import { greatest } from '../../model/collections';
import { isUnknown, isWhole, type Entry } from '../../series/entries';
import { compareEntries, compareTimes } from '../../series/order';
import { mayBeNewer, type Version } from '../../series/resume';
import type { Loss } from '../../text/verdict/remarks';
import { unitOf } from './describe';

/** How much training lies between a save and a later one. */

/** Files less than a minute apart have more likely been copied than trained. */
const SHORTEST_LOSS_MS = 60_000;

/** The furthest of the saves that did not survive. */
export function findFurthestLost(entries: Entry[]): Entry | undefined {
  const lost = entries.filter((entry) => entry.status !== 'writing' && !isUnknown(entry.status) && !isWhole(entry));
  return greatest(lost, compareEntries);
}

export function countLost(furthest: Entry | undefined, from: Version, unit: Loss['unit']): number | undefined {
  if (!furthest) return 0;
  const { parsed, step, epoch } = from.counter;
  const number = parsed.numbers.at(-1) ?? 0;
  // The name may give the true step, and the counter inside something coarser.
  if (parsed.counts !== 'time' && number > Math.max(step ?? 0, epoch ?? 0)) return undefined;
  const gap = (furthest[unit] ?? NaN) - (from.counter[unit] ?? NaN);
  return Number.isNaN(gap) ? undefined : Math.max(0, gap);
}

export function measureLoss(furthest: Entry | undefined, from: Version): Loss {
  const units = [unitOf(from.counter), 'step', 'epoch'] as const;
  const unit = units.find((one) => countLost(furthest, from, one)) ?? 'step';
  const gap = furthest && mayBeNewer(furthest, from) ? compareTimes(furthest, from.counter) : 0;
  return { count: countLost(furthest, from, unit), unit, milliseconds: gap >= SHORTEST_LOSS_MS ? gap : undefined };
}
