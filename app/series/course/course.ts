import { meantUpTo, type Note } from '../../model/notes';
import { GOING_BACK } from '../../model/report';
import { lastTimeOf, writtenOf } from '../entries';
import type { Sampler } from '../networks';
import type { Present } from '../present';
import { loadableVersion, type Version } from '../resume';
import type { Series } from '../series';
import { findDivergence, type Divergence } from './divergence';
import { findGoingBack, type WentBack } from './going-back';
import { findLostState, type StateLost } from './lost-state';
import { factOf, trailOf } from './trail';

export interface Finished {
  kind: 'finished';
  save: Version;
  unit: 'step' | 'epoch';
  /** Its framework says so. A script's own settings may count something else. */
  isKnown: boolean;
}

type Happening = Divergence | WentBack | StateLost | Finished;
export type CourseEvent = Happening & { series: Series };

export interface CourseContext {
  sampler: Sampler;
  notes: readonly Note[];
  /** Every series is followed, and not only those that a restart may go on with. */
  followsAll: boolean;
}

function findFinish(trail: Version[]): Finished | undefined {
  const [first, save] = [trail[0], trail.at(-1)] as [Version, Version];
  const { step } = save.counter;
  // An epoch 0 whose optimizer has state shows that the script counts from 0.
  const epoch = (save.counter.epoch ?? NaN) + Number(first.counter.epoch === 0 && !!factOf(first, 'optimizerKind'));
  if (factOf(save, 'isFinal')) return { kind: 'finished', save, unit: 'step', isKnown: true };
  if (step && step === factOf(save, 'lastStep')) return { kind: 'finished', save, unit: 'step', isKnown: false };
  const isLastEpoch = epoch && epoch === factOf(save, 'lastEpoch') && factOf(save, 'lastStep') === undefined;
  return isLastEpoch ? { kind: 'finished', save, unit: 'epoch', isKnown: false } : undefined;
}

/** Once an event has been called meant, the training is followed from the save that was then the newest. */
function followFrom(trail: Version[], time: number): Version[] {
  const at = trail.findIndex((version) => writtenOf(version) >= time);
  return at > 0 ? trail.slice(at) : trail;
}

function followSeries(series: Series, all: Series[], { sampler, notes }: CourseContext): Happening[] {
  if (series.resume) sampler.askFor(series.resume);
  if (series.resume && sampler.wanted.has(series.resume.lead)) return [];
  const wentBack = findGoingBack(series, all, sampler);
  const isMeant = wentBack && lastTimeOf(wentBack.earlier) < meantUpTo(notes, ...GOING_BACK);
  const trail = trailOf(series);
  const divergedUpTo = meantUpTo(notes, 'diverged');
  const watched = followFrom(trail, divergedUpTo);
  const divergence = findDivergence(watched, sampler);
  const wasMeant = divergence && writtenOf(divergence.since[0] as Version) <= divergedUpTo;
  // While it is not known which training the furthest saves are of, their counts and their end say nothing.
  const rest = series.doubt ? [] : followFrom(trail, meantUpTo(notes, 'state-lost'));
  const finish = rest.length > 0 && !divergence && findFinish(rest);
  return [!wasMeant && divergence, !isMeant && wentBack, ...findLostState(rest, sampler), finish].filter(
    (one) => !!one,
  );
}

/** What happened along a run, the gravest first. It asks the sampler for what it needs, and is run again with that. */
export function findCourse(all: Series[], { own, rivals }: Present, context: CourseContext): CourseEvent[] {
  // A folder may hold hundreds of lone models, each a series.
  const others = (context.followsAll ? all : rivals.filter(({ saves }) => saves.length > 1)).filter(
    (one) => one !== own,
  );
  return [own, ...others].flatMap((series) =>
    followSeries(series, all, context).map((event) => ({ ...event, series })),
  );
}

export const divergenceOf = (course: CourseEvent[], series: Series): Divergence | undefined =>
  course.find((event): event is Divergence & CourseEvent => event.kind === 'diverged' && event.series === series);

/** The save that undoes an event. */
export function findWayBack(event: CourseEvent): Version | undefined {
  if (event.kind === 'diverged') return event.lastSound;
  if (event.kind === 'state-lost') return event.before;
  return event.kind === 'started-over' || event.kind === 'rolled-back' ? loadableVersion(event.reached) : undefined;
}
