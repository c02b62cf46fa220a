import { sumOf } from '../model/collections';
import type { Sample } from '../model/facts';

/** What samples of weights show. The gaps between the thresholds are wide, and what falls in them shows nothing. */

/** Neighbouring saves of one training correlate by 0.89 or more, and those of two seeds by about 0.05. */
const [CLOSE, UNRELATED] = [0.8, 0.3];
/** The cosine between two moves is 0 or more along a training, and -0.5 between separate departures from one base. */
const [ON_PATH, OFF_PATH] = [-0.15, -0.33];

export type Likeness = 'close' | 'unclear' | 'unrelated';

const minus = (a: Float32Array, b: Float32Array): number[] => Array.from(a, (value, at) => value - (b[at] as number));

function cosine(a: number[], b: number[]): number {
  const dot = (x: number[], y: number[]): number => x.reduce((sum, value, at) => sum + value * (y[at] as number), 0);
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
}

function centred(values: Float32Array): number[] {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  return Array.from(values, (value) => value - mean);
}

/** The values of each matrix that all of the samples have. */
function inCommon(samples: (Sample | undefined)[]): Float32Array[][] {
  return [...(samples[0]?.matrices.keys() ?? [])]
    .map((key) => samples.flatMap((sample) => sample?.matrices.get(key) ?? []))
    .filter((matrices) => matrices.length === samples.length);
}

/** Larger matrices count for more. One that gives no number, such as a mask or one that starts at zero, is left out. */
function meanOf(matrices: Float32Array[][], measure: (...values: Float32Array[]) => number): number {
  const measured = matrices
    .map((values) => ({ result: measure(...values), count: values[0]?.length ?? 0 }))
    .filter(({ result }) => Number.isFinite(result));
  return sumOf(measured, ({ result, count }) => result * count) / sumOf(measured, ({ count }) => count);
}

/** Nothing if they cannot be compared. A frozen layer says nothing, unless nothing has moved at all. */
export function compareWeights(a: Sample | undefined, b: Sample | undefined): Likeness | undefined {
  const common = inCommon([a, b]);
  const moved = common.filter(([x, y]) => x?.some((value, at) => value !== y?.[at]));
  if (moved.length === 0) return common.length > 0 ? 'close' : undefined;
  const correlation = meanOf(moved, (x, y) => cosine(centred(x), centred(y)));
  if (Number.isNaN(correlation)) return undefined;
  return correlation >= CLOSE ? 'close' : correlation < UNRELATED ? 'unrelated' : 'unclear';
}

/** Training moves nearly every value. Making a model sparse moves only those that become zero. */
const isTrained = (move: number[]): boolean => move.filter((value) => value !== 0).length > move.length / 2;

/** Whether the weights go on through the join between the middle two of four saves. The outer two may be absent. */
export function liesOnPath(samples: (Sample | undefined)[]): boolean | undefined {
  const turns = [samples.slice(0, 3), samples.slice(1)].map((three) =>
    meanOf(inCommon(three), (x, y, z) => (isTrained(minus(z, y)) ? cosine(minus(y, x), minus(z, y)) : NaN)),
  );
  if (turns.some((turn) => turn < OFF_PATH)) return false;
  return turns.some((turn) => turn > ON_PATH) || undefined;
}

/** Whether they move much further at that join than on either side. A training that has settled wanders, but evenly. */
export function leaps(samples: (Sample | undefined)[]): boolean {
  const [before, across, after] = [0, 1, 2].map((at) =>
    meanOf(inCommon(samples.slice(at, at + 2)), (x, y) => Math.hypot(...minus(y, x))),
  ) as [number, number, number];
  return across > 2 * Math.max(before || 0, after || 0);
}

/** A value this large that never changes is a mask's, such as the -inf that hides later tokens. */
const SMALLEST_MASK_VALUE = 1000;

/** The root mean square of all the sampled values. With the first and the newest save's, it leaves out those of a mask. */
export function sizeOfWeights({ matrices }: Sample, first?: Sample, newest?: Sample): number {
  let [sum, count] = [0, 0];
  for (const [key, values] of matrices) {
    const [from, to] = [first?.matrices.get(key), newest?.matrices.get(key)];
    for (let at = 0; at < values.length; at++) {
      const value = values[at] as number;
      if (Math.abs(value) >= SMALLEST_MASK_VALUE && value === from?.[at] && value === to?.[at]) continue;
      sum += value * value;
      count++;
    }
  }
  return Math.sqrt(sum / (count || 1));
}

export const holdsNaN = (sample: Sample | undefined): boolean => !!sample && Number.isNaN(sizeOfWeights(sample));
