import type { Evidence, Guessed } from '../evidence';
import type { RunEvent } from '../report';

/** Why the file that marks a training as over is passed over. */
export const FINISHED = 'the training has finished';

export interface PassedOver {
  path: string;
  why: string;
}

export type LatestAnswer =
  | { found: 'one'; path: string; evidence: Evidence; passedOver: PassedOver[]; events: RunEvent[] }
  | { found: 'diverged'; lastSound: string | null; events: RunEvent[] }
  | { found: 'no-best'; choices: PassedOver[] }
  | { found: 'none-loadable'; passedOver: PassedOver[] }
  | { found: 'nothing' }
  | { found: 'several'; paths: string[] }
  | { found: 'several-series' | 'no-such-series'; series: { name: string; latest: string | null }[] }
  | { found: 'two-tries'; evidence: Guessed; events: RunEvent[] }
  | { found: 'interrupted'; paths: string[] }
  | { found: 'unreadable'; paths: string[] };
