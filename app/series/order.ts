import { compareNumbers, isLabelled, isNumbered } from '../names/name';
import type { Entry } from './entries';

/** How far on a file is. `sortSeries` asks this once, and all else goes by the ranks that it gives. */

type Counts = Partial<Pick<Entry, 'step' | 'epoch'>>;

const difference = (a: number | undefined, b: number | undefined): number | undefined =>
  a === undefined || b === undefined ? undefined : a - b;

/** The epoch goes first, since some trainers count steps within it. */
export function compareCounts(a: Counts, b: Counts): number | undefined {
  const epochs = difference(a.epoch, b.epoch);
  return epochs ? epochs : (difference(a.step, b.step) ?? epochs);
}

/** A count below this may be of epochs, and stand still from one save to the next. */
export const FEWEST_STEPS = 10;

export const optimizerStepOf = ({ facts, checkpoint }: Entry): number | undefined =>
  facts.optimizerStep ?? checkpoint?.sample?.optimizerStep;

export const compareOptimizers = (a: Entry, b: Entry): number | undefined =>
  difference(optimizerStepOf(a), optimizerStepOf(b));

/** By the counters inside alone. */
export const compareInside = (a: Entry, b: Entry): number | undefined =>
  compareCounts(a.facts, b.facts) ??
  compareOptimizers(a, b) ??
  difference(a.facts.schedulerStep, b.facts.schedulerStep);

/** By the counters inside, or else by the names. Nothing if the two have no measure in common. */
export function compareProgress(a: Entry, b: Entry): number | undefined {
  const areAlike = isLabelled(a.parsed) === isLabelled(b.parsed) && a.parsed.experiment === b.parsed.experiment;
  const byCounters = compareCounts(a.facts, b.facts);
  // Within one epoch, the optimizer's count tells apart the saves of one network.
  if (
    byCounters === 0 &&
    a.facts.signature === b.facts.signature &&
    difference(a.facts.step, b.facts.step) === undefined
  )
    return compareOptimizers(a, b) ?? 0;
  return (
    byCounters ??
    compareCounts(a, b) ??
    compareInside(a, b) ??
    (areAlike ? compareNumbers(a.parsed, b.parsed) : undefined)
  );
}

export const hasProgress = (entry: Entry): boolean =>
  (entry.step ?? entry.epoch ?? optimizerStepOf(entry)) !== undefined || isNumbered(entry.parsed);

export const compareTimes = (a: Entry, b: Entry): number => (a.modified ?? 0) - (b.modified ?? 0);

/** Positive if `a` is further on in the series that they share. Nothing if they share none, or only times tell. */
export const gapBetween = (a: Entry, b: Entry): number | undefined =>
  a.series && a.series === b.series && hasProgress(a) && hasProgress(b) ? a.rank - b.rank : undefined;

/** For a loader that takes the highest step of whatever it finds, in any series. */
export const compareEntries = (a: Entry, b: Entry): number =>
  gapBetween(a, b) ?? compareProgress(a, b) ?? compareTimes(a, b);
