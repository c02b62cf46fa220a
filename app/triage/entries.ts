import type { Checkpoint } from '../model/artifact';
import type { Evidence, Guessed, Known } from '../model/evidence';
import type { Finding, Whole } from '../model/finding';
import { isBad, type Status } from '../model/report';
import { compareProgress, compareTimes, type Position } from './order';

export interface Clock {
  now: number;
  /** How long a file must go unmodified before its job is taken as dead. */
  quietMs: number;
  /** The times of files whose job the user has declared dead. Any later write has another. */
  still?: ReadonlySet<number>;
}

/** One file of a save, or the gap where it should be. */
export interface Entry {
  name: string;
  /** Absent if the file is missing. */
  checkpoint?: Checkpoint;
  status: Status | 'unread';
  /** For a missing file: why it should be there. */
  evidence?: Evidence;
  position: Position;
}

/** A name that a job loads, with the file that has it and the backups and temp files that could take it. */
export interface Slot {
  name: string;
  /** Absent where a temp file is all there has ever been. */
  main?: Entry;
  leftovers: readonly Entry[];
}

/** The files that a job writes, and loads, together. */
export interface Save {
  slots: Slot[];
  /** What tells its series from others in the folder, such as `seed0`. */
  line: string;
  /** Why its files are one save, if there are several. */
  grouping?: Known;
  /** What its files' names all start with, where their framework says so. The rest of each name tells its part. */
  prefix?: string;
  /** Why it may lack a part. */
  doubt?: Guessed;
  /** Its files are whole, but hold different steps. */
  isMixed?: boolean;
  /** When a write that may still be going on last touched it. */
  activeAt?: number;
}

export function isRecent(modified: number | undefined, clock: Clock): boolean {
  return modified !== undefined && clock.now - modified < clock.quietMs && !clock.still?.has(modified);
}

export function findingOf(entry: Entry | undefined): Finding | undefined {
  const finding = entry?.checkpoint?.finding;
  return finding?.verdict === 'unread' ? undefined : finding;
}

/** Nothing is known of what it holds: it could not be read, or has not been yet. */
export function isUnknown(status: Entry['status']): status is 'unreadable' | 'unread' {
  return status === 'unreadable' || status === 'unread';
}

export function wholeFindingOf(entry: Entry | undefined): Whole | undefined {
  const finding = findingOf(entry);
  return finding?.verdict === 'whole' ? finding : undefined;
}

export function isWhole(entry: Entry | undefined): boolean {
  return findingOf(entry)?.verdict === 'whole';
}

/** Whole, and not a file whose zeros may stand for data that was never written. */
export function isTrusted(entry: Entry | undefined): entry is Entry {
  const finding = findingOf(entry);
  return finding?.verdict === 'whole' && !finding.zeroed;
}

/** A folder that lacks nothing but the rename that commits it. */
export function awaitsCommit(entry: Entry | undefined): boolean {
  return entry?.checkpoint?.folder?.commit !== undefined && isBad(entry.status);
}

export function entriesOfSlot({ main, leftovers }: Slot): readonly Entry[] {
  if (!main) return leftovers;
  return leftovers.length === 0 ? [main] : [main, ...leftovers];
}

export function entriesOfSave(save: Save): readonly Entry[] {
  const only = save.slots[0];
  return only && save.slots.length === 1 ? entriesOfSlot(only) : save.slots.flatMap(entriesOfSlot);
}

export function mainsOf(save: Save): Entry[] {
  const mains: Entry[] = [];
  for (const { main } of save.slots) if (main) mains.push(main);
  return mains;
}

/** By step, and by time where the steps cannot be compared. */
export const compareEntries = (a: Entry, b: Entry): number =>
  compareProgress(a.position, b.position) ?? compareTimes(a.position, b.position);
