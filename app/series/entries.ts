import { contentStampOf, type Checkpoint } from '../model/artifact';
import { greatest } from '../model/collections';
import type { Evidence, Guessed, Known } from '../model/evidence';
import { holdsWeights, type Facts, type Holding } from '../model/facts';
import type { Finding, Whole } from '../model/finding';
import { isBad, type Status } from '../model/report';
import type { Name } from '../names/name';

export interface Clock {
  now: number;
  /** How long a file must go unmodified before its job is taken as dead. */
  quietMs: number;
  /** The times of files whose job the user has declared dead. Any later write has another. */
  still?: ReadonlySet<number>;
  /** The job that wrote up to this time is known to be dead. */
  deadUpTo?: number;
}

/** One file of a save, or the gap where it should be. */
export interface Entry {
  name: string;
  /** Absent if the file is missing. */
  checkpoint?: Checkpoint;
  status: Status | 'unread';
  /** For a missing file: why it should be there. */
  evidence?: Evidence;
  /** The name that a job loads it by. */
  parsed: Name;
  facts: Facts;
  /** For a file that is too torn to tell, what its like hold. */
  holding: Holding | undefined;
  modified: number | undefined;
  /** As they are shown: from its name, where that is known to give them, or else from its facts. */
  step: number | undefined;
  epoch: number | undefined;
  save: Save | undefined;
  /** Its `Series`, and its place there. Files of one step have the same rank. */
  series: object | undefined;
  rank: number;
}

/** A name that a job loads, with the file that has it and the backups and temp files that could take it. */
export interface Slot {
  name: string;
  /** Absent where a temp file is all there has ever been. */
  main?: Entry;
  leftovers: readonly Entry[];
  /** The glob of the user's `series` that it matches. */
  declared?: string;
}

/** The files that a job writes, and loads, together. */
export interface Save {
  slots: Slot[];
  /** The model's file, which stands for it. */
  lead: Entry;
  /** The same for the saves that are named alike, and so are proposed as one training's. */
  line: string;
  declared?: string;
  /** Why its files are one save, if there are several. */
  grouping?: Known;
  /** The whole save before it in its line, and why this one continues that. */
  link?: { before: Save; evidence: Evidence };
  /** Why it may not be of the series that it has been put with. */
  misfit?: Guessed;
  /** It has a name of its own, which the job did not give it. */
  isStranger?: boolean;
  /** The job writes its name again at every save. */
  isRewritten?: boolean;
  /** Why it may lack a part. */
  doubt?: Guessed;
  /** Its files are whole, but hold different steps. */
  isMixed?: boolean;
  /** When a write that may still be going on last touched it. */
  activeAt?: number;
}

export function isRecent(modified: number | undefined, clock: Clock): boolean {
  if (modified === undefined || modified <= (clock.deadUpTo ?? -Infinity)) return false;
  return clock.now - modified < clock.quietMs && !clock.still?.has(modified);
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
  return finding?.verdict === 'whole' && !finding.zeroed && !isHollow(entry as Entry);
}

/** A lone file whose weights are empty. Among the files of several ranks, each may have some that are. */
export const isHollow = ({ facts, parsed }: Entry): boolean =>
  facts.ungathered === 'empty' && parsed.ranks.length === 0;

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

export function mainsOf(save: Pick<Save, 'slots'>): Entry[] {
  const mains: Entry[] = [];
  for (const { main } of save.slots) if (main) mains.push(main);
  return mains;
}

export const sizeOf = ({ checkpoint }: Entry): number => (checkpoint && contentStampOf(checkpoint)?.size) ?? 0;

export const slotNameOf = (entry: Entry): string => entry.checkpoint?.leftover?.of ?? entry.name;

/** The file that shows what a slot holds: its own, or else a backup or temp file. */
export const existingOf = ({ main, leftovers }: Slot): Entry =>
  (main?.checkpoint ? main : (leftovers.find(isWhole) ?? leftovers[0] ?? main)) as Entry;

/** The model's file stands for a save: not its optimizer, its average, a discriminator or a small network beside it. */
export function findLead(entries: Entry[]): Entry | undefined {
  const standing = ({ holding, parsed }: Entry): number =>
    4 * Number(holdsWeights(holding)) + 2 * Number(holding === undefined) - Number(parsed.isHelper);
  const compareSizes = (a: Entry, b: Entry): number =>
    a.parsed.experiment === b.parsed.experiment ? 0 : (a.facts.tensors ?? NaN) - (b.facts.tensors ?? NaN);
  return greatest(
    entries,
    (a, b) =>
      standing(a) - standing(b) || compareSizes(a, b) || Number(!a.parsed.experiment) - Number(!b.parsed.experiment),
  );
}

export const isWholeSave = ({ slots }: Save): boolean => slots.every(({ main }) => isWhole(main));

/** The file that says how far on a save is. */
export function counterOf({ lead, slots }: Save): Entry {
  const hasCounter = ({ facts, checkpoint }: Entry): boolean =>
    (facts.step ?? facts.epoch ?? facts.optimizerStep ?? checkpoint?.sample?.optimizerStep) !== undefined;
  return slots.length === 1 || hasCounter(lead) ? lead : (slots.map(existingOf).find(hasCounter) ?? lead);
}

/** When its weights were written. A result that was added to its folder later does not count. */
export const writtenOf = ({ lead }: Pick<Save, 'lead'>): number =>
  lead.checkpoint?.folder?.written ?? lead.modified ?? 0;

export const firstTimeOf = (saves: Save[]): number =>
  saves.reduce((time, save) => Math.min(time, writtenOf(save)), Infinity);
export const lastTimeOf = (saves: Save[]): number => saves.reduce((time, save) => Math.max(time, writtenOf(save)), 0);
