import { formatMetric } from '../../model/metrics';
import { formatNumber, formatTime, listOf, sentences } from '../wording';

/** The sentences about what happened to a training. A "place" is such as "step 1,200". */

export interface Diverged {
  /** The place of the last sound save. */
  after?: string;
  newest: string;
  /** What shows it, or how many times the weights have grown. */
  sign: string | number;
  lastSound?: string;
}

export function diverged({ after, newest, sign, lastSound }: Diverged): string {
  const shows = typeof sign === 'number' ? `weights ${formatMetric(Number(sign.toPrecision(2)))} times as large` : sign;
  return sentences(
    `Training diverged${after ? ` after ${after}` : ''}: ${newest} holds ${shows}.`,
    lastSound ? `The last sound save is ${lastSound}.` : 'No save is known to be sound.',
  );
}

export const weightsShow = (save: string): string => `The weights of ${save} show it.`;

/** What the job will do to a save of the earlier training. */
export const THREATS = {
  overwritesNext: (save: string): string => `Its next save overwrites ${save}.`,
  deletesNext: (save: string): string => `Its next save deletes ${save}.`,
  overwritesLater: (save: string): string => `It overwrites ${save} when it gets that far.`,
  mayOverwrite: (save: string): string => `It may overwrite ${save} at any save.`,
};

export const counterReset = (after: string, newest: string, reached: string): string =>
  `This job counted from the start again after ${after}, but went on training: ${newest} is further on than ${reached}.`;

export interface WentBack {
  isFreshStart: boolean;
  isGuess: boolean;
  /** The places that it went back to, is at, and had reached. */
  to?: string;
  now: string;
  then: string;
  /** In ISO 8601: when it began, or else its first save. */
  time?: string;
  isTimeOfStart: boolean;
}

export function wentBack({ isFreshStart, isGuess, to, now, then, time, isTimeOfStart }: WentBack): string {
  const did = isFreshStart ? 'started over' : `${isGuess ? 'gone' : 'went'} back to ${to ?? 'an earlier save'}`;
  const when = time ? ` ${isTimeOfStart ? 'around' : 'before'} ${formatTime(time)}` : '';
  return `This job ${isGuess ? 'may have ' : ''}${did}${when}. It is at ${now}, and had reached ${then}.`;
}

export interface LostState {
  isKnown: boolean;
  after: string;
  /** The parts whose own count began again. */
  restarted: { part: string; from: number; to: number }[];
  /** The learning rate before and after, if it rose. */
  rise?: [number, number];
  /** The parts that are no longer saved. */
  dropped: string[];
}

export function lostState({ isKnown, after, restarted, rise, dropped }: LostState): string {
  const signs = restarted.map(({ part, from, to }) => {
    const counts =
      to < from
        ? `${formatNumber(from)}, then ${formatNumber(to)}`
        : `${formatNumber(to)}, and not ${formatNumber(from + to)}`;
    return `the ${part}'s count began again (${counts})`;
  });
  if (rise) signs.push(`the learning rate rose from ${formatMetric(rise[0])} to ${formatMetric(rise[1])}`);
  const job = `This job ${isKnown ? '' : 'may have '}`;
  return sentences(
    signs.length > 0 && `${job}lost its ${listOf(restarted.map(({ part }) => part))} after ${after}: ${listOf(signs)}.`,
    dropped.length > 0 &&
      `${job}stopped saving its ${listOf(dropped, 5)} after ${after}, so a resume from a later save lacks that state.`,
  );
}

export const comparedSaves = (save: string, before: string, isKnown: boolean): string =>
  sentences(`${save} was compared with ${before}.`, !isKnown && "Two saves are too few to show the run's habits.");

export const finished = (save: string, unit: string, planned: number, isKnown: boolean): string =>
  `The training ${isKnown ? 'has' : 'seems to have'} finished: ${save} is at ${unit} ${formatNumber(planned)} of ${formatNumber(planned)}, so a resume has nothing left to do.`;

export const plannedEnd = (isKnown: boolean): string =>
  isKnown
    ? 'Its framework records how many steps were planned.'
    : 'That is what the settings in the save seem to plan.';

export const STOPPED_BY_RUN =
  'The last job started over, and was stopped. Check that it loads the save that it is given before you start it again.';
export const firstSaveShows = (why = 'it does not continue it'): string =>
  `"run" compared the job's first save with the one that it was given: ${why}.`;

/** The save from before an event. `loads` says that a restart picks it, and whether that is a guess. */
export function wayBack(save: string, isOfEarlierTraining: boolean, loads?: { isGuess: boolean }): string {
  const which = isOfEarlierTraining
    ? `The earlier training's ${save} is intact`
    : `${save} is the last save from before`;
  return `${which}${loads ? `, and a restart will ${loads.isGuess ? 'probably ' : ''}load it` : ''}.`;
}
