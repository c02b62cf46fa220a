export const SUMS_FILE = 'SHA256SUMS';

/** A file, or a line of a `SHA256SUMS`, that is not as it should be. */
export interface SumProblem {
  path: string;
  status: 'differs' | 'absent' | 'unreadable';
  reason: string;
  /** For an absent file: the save that has gone whole with it, from a run that has a later one. */
  olderSave?: string;
}

export interface Verification {
  /** The `SHA256SUMS` files that were used. */
  sums: string[];
  matched: number;
  /** Of the files that match. */
  bytes: number;
  /** Those that differ come first, and the absent last. */
  problems: SumProblem[];
}

/** What sealing did to one `SHA256SUMS`. */
export interface Sealed {
  path: string;
  /** Counts of files. */
  added: number;
  unchanged: number;
  /** Files that no longer have the sum that it gives. */
  changed: string[];
  /** Files that it names, and that are not there. */
  absent: string[];
  /** Saves that were left out. */
  skipped: { path: string; reason: string }[];
  /** Why it could not be written. */
  refusal?: string;
}
