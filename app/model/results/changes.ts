import type { Fix, FixKind } from '../report';
import type { RunPruning } from './prune';

/** What changes to a folder are asked for with, and what they give. */

/**
 * Fixes by their ids, or the recommended ones, perhaps only in some runs or of some kinds. With `backTo`, the one id is
 * that of the rollback to that save. With `ifRecommended`, a fix that has become a matter of choice is left out.
 */
export type FixSelection =
  { ids: string[]; backTo?: string; ifRecommended?: boolean } | { runs?: string[]; kinds?: FixKind[] };

export interface FixOutcome {
  fix: Fix;
  /** It went to the trash, though it was to be deleted for good, since it holds the run's newest whole weights. */
  isSpared?: boolean;
  /** Why it was not applied. */
  refusal?: string;
  /** There was no room for the trash or its journal. */
  diskFull?: boolean;
  /** The mount cannot prove it safe, so it takes `trustMount`. */
  untrustedMount?: boolean;
  /** The storage hung or went away. */
  mountDown?: boolean;
  /** It stopped partway, and `refusal` says how things stand. Any other refusal has changed nothing. */
  unfinished?: boolean;
  /** Its turn never came, since the command was stopped or the storage went away. */
  notBegun?: boolean;
}

export interface FixResult {
  /** What to undo, if anything went through the trash. */
  batch?: string;
  outcomes: FixOutcome[];
  /** Interrupted fixes that were taken back first. */
  recovered: string[];
}

export interface PruneResult extends FixResult {
  /** Each save's fate, as it stood after the deep check. */
  runs: RunPruning[];
  /** Why a `SHA256SUMS` still names what has gone. */
  warning?: string;
}

export interface UndoResult {
  /** The summaries of the fixes that were taken back. */
  undone: string[];
  /** The folders in which they were. */
  runs: string[];
  refusal?: string;
  untrustedMount?: boolean;
}

/** What one `fix` did to one run. */
export interface Change {
  id: string;
  /** The same for all the changes of one `fix`. */
  batch: string;
  /** The run, or other folder, that was changed. */
  run: string;
  /** ISO 8601. */
  time: string;
  by: string;
  summary: string;
  /** All that it did, if the summary tells only of the first few. */
  steps?: string[];
}

export interface CheckedChange extends Change {
  undoable: boolean;
  /** Why it is not. */
  obstacle?: string;
}

export interface TrashItem {
  id: string;
  /** Where it is now. */
  path: string;
  from?: string;
  bytes: number;
  /** The room that purging it frees. */
  diskBytes?: number;
  time?: string;
  by?: string;
  /** Why emptying the trash leaves it. */
  kept?: string;
  /** It is kept for holding its run's newest whole weights, and is deleted only if it is named. */
  isSpared?: boolean;
}

export interface PurgeResult {
  purged: TrashItem[];
  /** What was to go and is still there. Each says why. */
  left: TrashItem[];
  untrustedMount?: boolean;
}
