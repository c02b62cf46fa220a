import { allOf, isDefined } from '../../model/collections';
import type { Part } from '../../model/facts';
import type { Sampler } from '../networks';
import { compareCounts, FEWEST_STEPS, optimizerStepOf } from '../order';
import type { Version } from '../resume';
import { factOf } from './trail';

/** Finds where a training went on without a part of its state. */

export interface StateLost {
  kind: 'state-lost';
  before: Version;
  save: Version;
  /** The parts whose counts began again, each with its count in the two saves. */
  restarted: { part: Part; from: number; to: number }[];
  /** The parts that are no longer saved. */
  dropped: Part[];
  isKnown: boolean;
}

type CountOf = (version: Version | undefined) => number;

const isNear = (value: number, expected: number, share: number, slack = 1): boolean =>
  Math.abs(value - expected) <= share * expected + slack;

/** The steps, or else the epochs, if they rise all the way. */
function findProgress(trail: Version[]): number[] | undefined {
  return (['step', 'epoch'] as const)
    .map((unit) => trail.map(({ counter }) => counter.facts[unit] ?? counter[unit] ?? NaN))
    .find((all) => all.every((value, index) => value > (all[index - 1] ?? -1)));
}

/**
 * The index of the newest save at which a count began again, and the count's pace. The pace of two neighbours says
 * when their count was last zero, so the search halves the way to there, and no ratio to the step is assumed.
 */
function findRestart(
  trail: Version[],
  progress: number[],
  countOf: CountOf,
): { at: number; pace: number; isKnown: boolean } | undefined {
  const stepAt = (index: number): number => progress[index] as number;
  let later = NaN;
  for (let at = trail.length - 1; at > 0;) {
    const [from, to] = [countOf(trail[at - 1]), countOf(trail[at])];
    const gap = stepAt(at) - stepAt(at - 1);
    const pace = later || from / stepAt(at - 1);
    if (to < from) return { at, pace, isKnown: true };
    // It may have begun again and have caught up since: then it holds just the steps between the two saves.
    const isAfresh = from >= FEWEST_STEPS && from >= to / 4 && isNear(to, pace * gap, 0.05);
    if (isAfresh && isNear(from, pace * stepAt(at - 1), 0.25, pace)) return { at, pace, isKnown: later > 0 };
    later = (to - from) / gap;
    const began = stepAt(at) - to / later;
    if (!(began > stepAt(0) - (stepAt(1) - stepAt(0)) / 2)) return undefined;
    at = Math.min(at - 1, Math.ceil((progress.findIndex((step) => step > began) + at) / 2));
  }
  return undefined;
}

/** A new stage of training starts an optimizer or a schedule afresh on purpose, and sets it up differently. */
function isNewStage(trail: Version[], at: number, part: Part): boolean {
  const [earlier, before, save] = [trail[at - 2], trail[at - 1] as Version, trail[at] as Version];
  const differs = (field: 'optimizerKind' | 'schedulerKind' | 'initialRate'): boolean => {
    const [a, b] = [factOf(before, field), factOf(save, field)];
    return a !== undefined && b !== undefined && a !== b;
  };
  if (differs('optimizerKind') || differs('initialRate') || (part === 'scheduler' && differs('schedulerKind')))
    return true;
  const rateOf = (version: Version): number => factOf(version, 'learningRate') ?? NaN;
  const wasConstant = factOf(before, 'initialRate') === undefined && rateOf(earlier ?? before) === rateOf(before);
  return wasConstant && rateOf(save) < rateOf(before);
}

function findRestarts(trail: Version[], sampler: Sampler): StateLost[] {
  const progress = findProgress(trail);
  const newest = trail.at(-1);
  if (!progress || !newest) return [];
  const ofScheduler: CountOf = (version) => (version && factOf(version, 'schedulerStep')) ?? NaN;
  const ofOptimizer: CountOf = (version) => {
    if (version && factOf(version, 'optimizerStep') === undefined) sampler.askFor(version);
    return version?.entries.map(optimizerStepOf).find(isDefined) ?? NaN;
  };
  // A count that has kept up with the step cannot have begun again, so no older save need be sampled.
  const lag = (newest.counter.step ?? NaN) - ofOptimizer(newest);
  const mayHaveLost = !Number.isNaN(ofOptimizer(newest)) && !(lag >= -1 && lag < (progress.find(Boolean) ?? 0) / 2);
  const counts = [['scheduler', ofScheduler] as const, ...(mayHaveLost ? [['optimizer', ofOptimizer] as const] : [])];
  return counts.reverse().flatMap(([part, countOf]): StateLost[] => {
    const found = findRestart(trail, progress, countOf);
    if (!found || isNewStage(trail, found.at, part)) return [];
    const { at, pace, isKnown } = found;
    const [before, save] = [trail[at - 1] as Version, trail[at] as Version];
    const [from, to] = [countOf(before), countOf(save)];
    // A schedule that has run its length is followed by another, as in a warm restart.
    const reached = from + pace * ((progress[at] as number) - (progress[at - 1] as number)) - to;
    if (part === 'scheduler' && isNear(reached, factOf(before, 'scheduleLength') ?? NaN, 0.02)) return [];
    return [{ kind: 'state-lost', before, save, restarted: [{ part, from, to }], dropped: [], isKnown }];
  });
}

const partsOf = ({ entries }: Version): Part[] => allOf(entries, ({ facts }) => facts.parts ?? []);

/** A part that comes and goes is saved only now and then. Whether a folder lacks a file is its layout's business. */
function findDropped(trail: Version[]): StateLost[] {
  const newest = trail.at(-1) as Version;
  if (newest.lead.checkpoint?.folder || !partsOf(newest).includes('optimizer')) return [];
  const alike = trail.filter(({ save }) => save.line === newest.save.line || save === newest.save);
  const parts = alike.map(partsOf);
  return [...new Set(parts.flat())].flatMap((part): StateLost[] => {
    const [first, last] = [
      parts.findIndex((own) => own.includes(part)),
      parts.findLastIndex((own) => own.includes(part)),
    ];
    const [before, save] = [alike[last] as Version, alike[last + 1]];
    const isHabit = parts.slice(first, last).every((own) => own.includes(part)) && (last > first || first === 0);
    const wasRenamed =
      part !== 'averaged weights' && part !== 'scaler' && part !== 'random state' && keysAreKept(before, newest);
    if (!save || !isHabit || wasRenamed || factOf(before, 'signature') !== factOf(save, 'signature')) return [];
    return [{ kind: 'state-lost', before, save, restarted: [], dropped: [part], isKnown: last > first }];
  });
}

/** If a save has all the keys of an earlier one, a part that we do not find may only have a structure that we do not know. */
function keysAreKept(before: Version, save: Version): boolean {
  const [had, has] = [before, save].map((version) => factOf(version, 'keys')?.split(' '));
  return save.entries.length === 1 && had?.every((key) => has?.includes(key)) === true;
}

/** One for each save at which something was lost. */
export function findLostState(all: Version[], sampler: Sampler): StateLost[] {
  const counted = all.filter(({ save, weightsOnly }) => !save.isStranger && !weightsOnly);
  const trail = counted.filter(
    ({ counter }, index) => index === 0 || compareCounts(counter, (counted[index - 1] as Version).counter) !== 0,
  );
  if (trail.length < 2) return [];
  const events = new Map<Version, StateLost>();
  for (const one of [...findRestarts(trail, sampler), ...findDropped(trail)]) {
    const same = events.get(one.save);
    events.set(
      one.save,
      same
        ? {
            ...same,
            restarted: [...same.restarted, ...one.restarted],
            dropped: [...same.dropped, ...one.dropped],
            isKnown: same.isKnown || one.isKnown,
          }
        : one,
    );
  }
  return [...events.values()];
}
