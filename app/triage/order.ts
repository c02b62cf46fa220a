import type { NamedProgress } from '../layout/steps';
import type { Contents } from '../model/finding';

/** Everything that can tell how new a checkpoint is. */
export interface Position {
  named: NamedProgress;
  contents: Contents;
  modified: number | undefined;
}

type Counts = Pick<Contents, 'step' | 'epoch'>;

export function countsOf({ named, contents }: Position): Counts {
  return { step: named.step ?? contents.step, epoch: named.epoch ?? contents.epoch };
}

export function hasProgress(position: Position): boolean {
  const { step, epoch } = countsOf(position);
  return step !== undefined || epoch !== undefined || position.named.counters.length > 0;
}

function difference(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || b === undefined ? undefined : a - b;
}

/** The epoch goes first, since some trainers count steps within it. */
function compareCounts(a: Counts, b: Counts): number | undefined {
  const epochs = difference(a.epoch, b.epoch);
  return epochs ? epochs : (difference(a.step, b.step) ?? epochs);
}

export function compareCounters(a: number[], b: number[]): number | undefined {
  if (a.length === 0 || a.length !== b.length) return undefined;
  for (let index = 0; index < a.length; index++) {
    const gap = (a[index] as number) - (b[index] as number);
    if (gap !== 0) return gap;
  }
  return 0;
}

/** An unlabelled number is held against whichever of the other's counts it is nearer to. */
function compareUnlabelled(a: Position, b: Position): number | undefined {
  if (a.named.step !== undefined || a.named.epoch !== undefined) return undefined;
  const { step, epoch } = countsOf(b);
  const gaps = [step, epoch].flatMap((count) => difference(a.named.counters.at(-1), count) ?? []);
  return gaps.sort((x, y) => Math.abs(x) - Math.abs(y))[0];
}

/** Whether the number in a name has no label and is not the file's own step or epoch, as when saves take turns. */
export function mayBeSlotNumber({ named, contents }: Position): boolean {
  const number = named.counters.at(-1);
  if (number === undefined || (named.step ?? named.epoch) !== undefined) return false;
  const own = [contents.step, contents.epoch].filter((count) => count !== undefined);
  return own.length > 0 && own.every((count) => Math.abs(count - number) > 1);
}

/** Positive if `a` is further on, and nothing if their steps cannot be compared. Like is compared with like. */
export function compareProgress(a: Position, b: Position): number | undefined {
  const byContents = compareCounts(a.contents, b.contents);
  const byCounters = compareCounters(a.named.counters, b.named.counters);
  if (a.named.series === b.named.series && byCounters !== undefined) {
    // A file's own step outranks a number that may be a slot's, unless the times side with the numbers.
    const isOutranked = mayBeSlotNumber(a) || mayBeSlotNumber(b);
    return (isOutranked && compareTimes(a, b) * byCounters <= 0 && byContents) || byCounters || (byContents ?? 0);
  }
  const byCounts = compareCounts(a.named, b.named) || (byContents ?? compareCounts(countsOf(a), countsOf(b)));
  if (byCounts !== undefined) return byCounts;
  const unlabelled = [a, b].every(({ named }) => named.step === undefined && named.epoch === undefined);
  if (unlabelled && byCounters !== undefined) return byCounters;
  const reversed = compareUnlabelled(b, a);
  return compareUnlabelled(a, b) ?? (reversed && -reversed);
}

export function compareTimes(a: Position, b: Position): number {
  return (a.modified ?? 0) - (b.modified ?? 0);
}
