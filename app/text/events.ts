import type { EventKind, Run, RunEvent } from '../model/report';
import { sentences } from './wording';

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

/** Whether its verdict tells of an event or a failed load, and so comes before what a restart would do. */
export const leadsWithEvent = ({ events, verdict, loadFailure }: Run): boolean =>
  verdict === loadFailure?.meaning || events?.some(({ summary }) => summary === verdict) === true;

export const tellRun = (run: Run): string =>
  leadsWithEvent(run)
    ? sentences(run.verdict, run.detail, run.restart.summary)
    : sentences(run.restart.summary, run.verdict, run.detail);

/** Of the series that it goes on with: another's divergence leaves it a save to load. */
export const hasDiverged = ({ events, latest }: Run): boolean =>
  latest === null && events?.some(({ kind }) => kind === 'diverged') === true;
