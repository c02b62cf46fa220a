import type { Launch } from './launch';
import type { EventKind } from './report';

export const NOTE_VERSION = 1;

/** The user has said that an event of this kind was meant, when the newest save was the one written at `upTo`. */
export interface Meant {
  kind: EventKind;
  upTo: number;
}

/** What a change leaves on record of a run, since its files will no longer show it. Times are those of files. */
export interface Note {
  meant?: Meant[];
  /** How the job stood before saves were removed. */
  job?: { lastSave: number; saveSeconds?: number; diedSaving?: boolean; isPruned?: boolean };
  /** The last start of its job by `run`. It is stored in a file of its own. */
  launch?: Launch;
}

export const lastLaunchIn = (notes: readonly Note[]): Launch | undefined => notes.at(-1)?.launch;

export const NO_NOTES: readonly Note[] = [];

/** The time up to which events of these kinds were meant. */
export const meantUpTo = (notes: readonly Note[], ...kinds: EventKind[]): number =>
  Math.max(...notes.flatMap(({ meant = [] }) => meant.flatMap(({ kind, upTo }) => (kinds.includes(kind) ? upTo : []))));
