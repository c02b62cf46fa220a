import { type EventKind, type Fix, type Run, type RunEvent } from '../model/report';

export const EVENT_LABELS: Record<EventKind, string> = {
  diverged: 'diverged',
  'started-over': 'started over',
  'rolled-back': 'rolled back',
  'counter-reset': 'counter reset',
  'state-lost': 'state lost',
  finished: 'finished',
};

/** A question mark shows a guess. */
export const labelOfEvent = ({ kind, evidence }: RunEvent): string =>
  EVENT_LABELS[kind] + (evidence.basis === 'guessed' ? '?' : '');

/** The events that need the user's decision. */
export const alarmsOf = ({ events = [] }: Run): RunEvent[] => events.filter(({ kind }) => kind !== 'finished');

/** For a table's cell. */
export const eventLabelOf = ({ events = [] }: Run): string => [...new Set(events.map(labelOfEvent))].join(', ');

/** Of the series that it goes on with: another's divergence leaves it a save to load. */
export const hasDiverged = ({ events, latest }: Run): boolean =>
  latest === null && events?.some(({ kind }) => kind === 'diverged') === true;

/** Whether the way back from an event is withheld, since its job may still be at work. */
export const awaitsStop = (run: Run, fixes: Fix[]): boolean =>
  run.job?.savedLately === true &&
  run.events?.some(({ kind }) => !['finished', 'counter-reset'].includes(kind)) === true &&
  fixes.some(({ kind }) => kind === 'accept') &&
  !fixes.some(({ kind }) => kind === 'roll-back');
