import { median } from '../../model/collections';
import { lossOf, type Sample } from '../../model/facts';
import type { Values } from '../../model/finding';
import { wholeFindingOf, type Entry } from '../entries';
import type { Sampler } from '../networks';
import type { Version } from '../resume';
import { sizeOfWeights } from '../weights';
import { factOf } from './trail';

/** Finds whether a training has blown up, and where that began. */

/** Weights begin at about this size. What is smaller, such as an adapter that starts at zero, may grow freely up to it. */
const USUAL_SIZE = 0.02;
/** Growth by this factor is divergence. So is growth by its root, if the loss grew as much. */
const BLOW_UP = 100;
/** From one save to the next, sound weights grow by less than this. */
const GROWING = 1.5;
/** Weights above this size are never called sound on their own word. */
const LARGEST_SOUND = 100;

export interface Divergence {
  kind: 'diverged';
  /** What the newest save's weights show. */
  sign: 'NaN' | 'infinities' | 'growth';
  /** By what factor they have grown since the last sound save. */
  growth: number;
  /** The saves from the first that shows it to the newest. */
  since: Version[];
  /** Absent if there is none, or only a search for NaN can tell which it is. */
  lastSound: Version | undefined;
}

const valuesOf = (entry: Entry): Values | undefined => wholeFindingOf(entry)?.values;

export const isSearched = ({ entries }: Version): boolean => entries.some(valuesOf);

/** By a search of every value. */
export const isFoundNaN = ({ entries }: Pick<Version, 'entries'>): boolean =>
  entries.some((entry) => valuesOf(entry)?.nanTensors);

/** Whether a save's weights are odd enough for the saves before it to be worth sampling. */
export const looksAmiss = (sample: Sample | undefined): boolean =>
  !!sample?.matrices.size && !(sizeOfWeights(sample) < BLOW_UP * USUAL_SIZE);

/** The first index up to `last` for which `test` holds, given that it holds there, and from the first on. */
function bisect(last: number, test: (index: number) => boolean): number {
  let [low, high] = [0, last];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Thrown where the search needs a sample that has not been read yet. It is run again once that has been. */
class SampleWanted extends Error {}

class Search {
  private readonly losses: number[];

  constructor(
    private readonly trail: Version[],
    private readonly sampler: Sampler,
  ) {
    this.losses = trail.map((version) => {
      const { loss, nonFiniteLoss } = lossOf({ metrics: factOf(version, 'metrics') });
      return nonFiniteLoss ? Infinity : (loss ?? NaN);
    });
  }

  find(): Divergence | undefined {
    const { trail } = this;
    const newest = trail.length - 1;
    const isSampleFinite = (index: number): boolean => (this.sizeAt(index) ?? 0) < Infinity;
    const showsInSample = !isSampleFinite(newest);
    const isFound = isFoundNaN(trail[newest] as Version);
    // NaN spreads and stays. What a sample misses, only the saves that have been searched can place.
    let finite = showsInSample ? bisect(newest, (index) => !isSampleFinite(index)) - 1 : newest;
    const isFoundAt = (version: Version | undefined): boolean => !!version && isFoundNaN(version);
    if (showsInSample ? isFoundAt(trail[finite]) : isFound) {
      finite = trail.findLastIndex((one, index) => index <= finite && isSearched(one) && !isFoundNaN(one));
      if (!isFoundAt(trail[finite + 1])) {
        const since = trail.slice(trail.findIndex((one, index) => index > finite && isFoundNaN(one)));
        return { kind: 'diverged', sign: 'NaN', growth: NaN, since, lastSound: undefined };
      }
    }

    const sound = finite < 0 ? -1 : this.findBeforeGrowth(finite);
    const growth = this.growth(sound, newest);
    const hasLossGrown = this.hasLossLeapt(newest, sound + 1);
    if (finite === newest && !(growth >= (hasLossGrown ? Math.sqrt(BLOW_UP) : BLOW_UP))) return undefined;
    const isCredible = sound >= 0 && (this.sizeAt(sound) ?? 0) <= LARGEST_SOUND && this.losses[sound] !== Infinity;
    return {
      kind: 'diverged',
      sign: finite === newest ? 'growth' : this.sizeAt(newest) === Infinity && !isFound ? 'infinities' : 'NaN',
      growth,
      since: trail.slice(isCredible || finite === newest ? sound + 1 : 0),
      lastSound: isCredible ? trail[sound] : undefined,
    };
  }

  /** The save before a leap in size, which may have levelled off by `end`; or `end` itself, if there was none. */
  private findBeforeGrowth(end: number): number {
    const total = this.growth(0, end);
    const halfway = total >= Math.sqrt(BLOW_UP) ? bisect(end, (at) => !(this.growth(0, at) < Math.sqrt(total))) : end;
    let at = this.growth(halfway - 1, halfway) > GROWING ? halfway : end;
    while (at > 0 && (this.growth(at - 1, at) > GROWING || this.hasLossLeapt(at, at))) at--;
    return at;
  }

  /** Whether a save's loss is far above those of the saves before `end`. */
  private hasLossLeapt(index: number, end: number): boolean {
    const usual = median(this.losses.slice(0, end).filter(Number.isFinite)) ?? NaN;
    return usual > 0 && (this.losses[index] as number) >= Math.sqrt(BLOW_UP) * usual;
  }

  private growth(from: number, to: number): number {
    return from < 0 ? NaN : (this.sizeAt(to) ?? NaN) / Math.max(this.sizeAt(from) ?? NaN, USUAL_SIZE);
  }

  /** Nothing for a save whose weights cannot be sampled. */
  private sizeAt(index: number): number | undefined {
    const { trail, sampler } = this;
    const versions = [trail[index], trail[0], trail.at(-1)] as Version[];
    const [own, first, newest] = versions.map((version) => sampler.askFor(version));
    if (versions.some(({ lead }) => sampler.wanted.has(lead))) throw new SampleWanted();
    return own?.matrices.size ? sizeOfWeights(own, first, newest) : undefined;
  }
}

/** Only the newest save is sampled, unless something is amiss with it. */
export function findDivergence(trail: Version[], sampler: Sampler): Divergence | undefined {
  const newest = trail.at(-1);
  if (!newest || !(looksAmiss(sampler.askFor(newest)) || isFoundNaN(newest))) return undefined;
  try {
    return new Search(trail, sampler).find();
  } catch (error) {
    if (error instanceof SampleWanted) return undefined;
    throw error;
  }
}
