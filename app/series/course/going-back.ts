import { allOf, gapsOf, greatest, median } from '../../model/collections';
import { known, type Evidence } from '../../model/evidence';
import { isNumbered } from '../../names/name';
import { counterOf, isWholeSave, lastTimeOf, writtenOf, type Save } from '../entries';
import { APART_MS } from '../habits';
import { haveSameNetwork, optimizerGoesOn, type Sampler } from '../networks';
import { compareCounts, compareProgress, hasProgress } from '../order';
import type { Series } from '../series';
import { progressOf } from '../tries';
import { compareWeights } from '../weights';

/** Tells what happened where a job wrote low steps after high ones. */

export interface WentBack {
  kind: 'started-over' | 'rolled-back' | 'counter-reset';
  /** The saves that it left behind, and the furthest of them. */
  earlier: Save[];
  reached: Save;
  /** The saves that it has written since, the oldest first. There is at least one. */
  since: Save[];
  /** The older save that it went on from, if that is still there. */
  base?: Save;
  /** About when it began. */
  began?: number;
  evidence: Evidence;
}

const isCounted = (save: Save): boolean => isWholeSave(save) && !save.isStranger && hasProgress(counterOf(save));
const compareSaves = (a: Save, b: Save): number => compareProgress(counterOf(a), counterOf(b)) ?? 0;
const byTime = (saves: Save[]): Save[] => saves.toSorted((a, b) => writtenOf(a) - writtenOf(b) || compareSaves(a, b));
/** Of the names for one step, the numbered one says most. */
const furthestOf = (saves: Save[]): Save | undefined =>
  greatest(
    saves,
    (a, b) => compareSaves(a, b) || Number(isNumbered(a.lead.parsed)) - Number(isNumbered(b.lead.parsed)),
  );

/** The saves of another series that lie in the job's way: they are named as its own are, and it has not got as far. */
function findCollision(own: Series, all: Series[]): Pick<WentBack, 'earlier' | 'evidence'> | undefined {
  const saves = own.saves.filter(isCounted);
  const [newest, began] = [furthestOf(saves), byTime(saves)[0]];
  if (!newest || !began) return undefined;
  const lines = new Set(
    saves.flatMap(({ line, lead }) => (isNumbered(lead.parsed) && (lead.step ?? lead.epoch) !== undefined ? line : [])),
  );
  const isInTheWay = (save: Save): boolean =>
    lines.has(save.line) && compareSaves(save, newest) > 0 && haveSameNetwork(save, newest, 'outline') === false;
  const others = all.filter(
    (one) =>
      one !== own &&
      lastTimeOf(one.saves) < writtenOf(began) - APART_MS &&
      one.saves.filter(isCounted).some(isInTheWay),
  );
  const evidence = known('Saves of another network, under the same names, are further on but older.');
  return others.length > 0 ? { earlier: allOf(others, (one) => one.saves), evidence } : undefined;
}

/** The time that a step takes, from saves that follow one another. */
function findPace(...stretches: Save[][]): number | undefined {
  const paces = allOf(stretches, (saves) => {
    const steps = gapsOf(saves.map(progressOf));
    return gapsOf(saves.map(writtenOf)).map((time, index) => time / (steps[index] as number));
  });
  return median(paces.filter((pace) => pace > 0 && pace < Infinity));
}

/** Where the series has been put in order by its optimizer's count, the save after which its own counter falls. */
function findCounterReset({ saves: all }: Series, sampler: Sampler): WentBack | undefined {
  const saves = all.filter((save) => isCounted(save) && isNumbered(save.lead.parsed));
  const at = saves.findLastIndex((save, index) => {
    const before = saves[index - 1];
    const falls =
      before?.line === save.line &&
      (compareCounts(counterOf(save).facts, counterOf(before).facts) ??
        compareCounts(counterOf(save), counterOf(before)) ??
        0) < 0;
    return falls && optimizerGoesOn(before, save, sampler);
  });
  if (at < 0) return undefined;
  const evidence = known("The counter fell, while the optimizer's count and the weights went on.");
  return {
    kind: 'counter-reset',
    earlier: saves.slice(0, at),
    reached: saves[at - 1] as Save,
    since: saves.slice(at),
    evidence,
  };
}

export function findGoingBack(own: Series, all: Series[], sampler: Sampler): WentBack | undefined {
  const overtaken = all.find((one) => one.overtaken?.by === own);
  const found =
    (overtaken?.overtaken && { earlier: overtaken.saves, evidence: overtaken.overtaken.evidence }) ??
    (own.doubt && { earlier: own.doubted ?? [], evidence: own.doubt }) ??
    findCollision(own, all);
  const reached = found && furthestOf(found.earlier.filter(isCounted));
  if (!found || !reached) return findCounterReset(own, sampler);

  const { earlier, evidence } = found;
  const ended = lastTimeOf(earlier.filter(isCounted));
  const present = byTime(
    own.saves.filter((save) => !earlier.includes(save) && hasProgress(counterOf(save)) && !save.isStranger),
  );
  const later = present.filter((save) => writtenOf(save) > ended);
  const since = later.length > 0 ? later : present.slice(-1);
  const [first] = since;
  if (!first) return undefined;
  const event = { earlier, reached, since, evidence };
  if (optimizerGoesOn(reached, since.findLast(isWholeSave) ?? first, sampler))
    return { kind: 'counter-reset', ...event };

  const older = furthestOf(
    present.filter((save) => !since.includes(save) && isWholeSave(save) && compareSaves(save, first) < 0),
  );
  const base = older && compareWeights(sampler.ask(older), sampler.ask(first)) !== 'unrelated' ? older : undefined;
  const pace = findPace(since, byTime(earlier)) ?? NaN;
  const took = pace * (progressOf(first) - (base ? progressOf(base) : 0));
  // The save that it went on from may have been rotated away. It still cannot have come all the way from 0 so soon.
  const isTooSoon =
    !older &&
    took > 2 * (writtenOf(first) - ended) + APART_MS &&
    haveSameNetwork(first, reached, 'signature') !== false;
  const isRelated = isTooSoon && compareWeights(sampler.ask(first), sampler.ask(reached)) !== 'unrelated';
  const began = Number.isNaN(took) ? undefined : Math.max(ended, writtenOf(first) - took);
  return { kind: base || isRelated ? 'rolled-back' : 'started-over', ...event, base, began };
}
