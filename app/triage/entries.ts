import { groupBy } from '../collections';
import type { Contents, Finding } from '../formats/finding';
import { modifiedOf, type Artifact, type Checkpoint } from '../layouts/artifact';
import { groupIntoSaves } from '../layouts/paired-files';
import { progressInName } from '../layouts/steps';
import { isBad, type Status } from '../report';
import { findAbsentPartners, findAbsentShards } from './absent-partners';
import type { Position } from './order';

export interface Clock {
  now: number;
  /** How long a file must go unmodified before its writer is taken as dead. */
  quietMs: number;
  /** The times of files whose job the user has declared dead. Any later write has another. */
  still?: ReadonlySet<number>;
}

/** One file of a save, or the gap where it should be. */
export interface Entry {
  name: string;
  /** Absent if the file is missing. */
  checkpoint?: Checkpoint;
  status: Status;
  position: Position;
}

/** A name that a job loads, with everything that could take that name. */
export interface Slot {
  name: string;
  /** Absent where a temp file is all there has ever been. */
  main?: Entry;
  leftovers: readonly Entry[];
}

/** The files that a job writes, and loads, together. */
export interface Save {
  slots: Slot[];
  /** When a write that may still be going on last touched it. */
  activeAt?: number;
}

const NO_ENTRIES: readonly Entry[] = [];

export function isRecent(modified: number | undefined, clock: Clock): boolean {
  return modified !== undefined && clock.now - modified < clock.quietMs && !clock.still?.has(modified);
}

export function findingOf(entry: Entry | undefined): Finding | undefined {
  return entry?.checkpoint?.finding;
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

function contentsOf(finding: Finding): Contents {
  return finding.verdict === 'unreadable' ? {} : finding.contents;
}

function toEntry(checkpoint: Checkpoint): Entry {
  const { name, leftover, finding } = checkpoint;
  const named = progressInName(leftover?.of ?? name);
  const contents = contentsOf(checkpoint.folder?.commit?.result.finding ?? finding);
  const position = { named, contents, modified: modifiedOf(checkpoint) };
  const own = finding.verdict === 'whole' ? 'healthy' : finding.verdict;
  return { name, checkpoint, position, status: leftover && own !== 'unreadable' ? 'orphaned' : own };
}

function missingEntry(name: string): Entry {
  const position = { named: progressInName(name), contents: {}, modified: undefined };
  return { name, checkpoint: undefined, position, status: 'missing' };
}

/** Sorts a folder's checkpoints into saves, and gives each its status. */
export function collectSaves(artifacts: Artifact[], clock: Clock): Save[] {
  const entries = artifacts.filter((artifact) => artifact.kind === 'checkpoint').map(toEntry);
  const bySlot = groupBy(entries, ({ name, checkpoint }) => checkpoint?.leftover?.of ?? name);
  const otherNames = new Set(artifacts.filter(({ kind }) => kind !== 'checkpoint').map(({ name }) => name));
  const [files, folders]: [string[], string[]] = [[], []];
  bySlot.forEach((members, name) =>
    (members.some(({ checkpoint }) => checkpoint?.folder) ? folders : files).push(name),
  );
  // A folder is a whole save, whatever else carries its step.
  const groups = groupIntoSaves(files).concat(folders.map((name) => [name]));

  const toSlot = (name: string, _: number, names: string[]): Slot => {
    const members = bySlot.get(name) ?? [];
    if (members.length === 1 && members[0]?.name === name) return { name, leftovers: NO_ENTRIES, main: members[0] };
    const leftovers = members.filter((entry) => entry.name !== name);
    // A lone temp file does not show that its name ever existed. A backup does, and a partner needs it.
    const expected = names.length > 1 || leftovers.some((entry) => entry.checkpoint?.leftover?.kind === 'backup');
    const main = members.find((entry) => entry.name === name);
    return { name, leftovers, main: main ?? (expected && !otherNames.has(name) ? missingEntry(name) : undefined) };
  };
  const saves = groups.map((names): Save => ({ slots: names.map(toSlot), activeAt: undefined }));
  for (const find of [findAbsentShards, findAbsentPartners]) {
    for (const [save, name] of find(saves)) save.slots.push({ name, leftovers: NO_ENTRIES, main: missingEntry(name) });
  }
  if (entries.some((entry) => isTouched(entry, clock))) for (const save of saves) markWriting(save, clock);
  return saves;
}

function isChanging({ checkpoint }: Entry): boolean {
  return checkpoint !== undefined && 'changing' in checkpoint.finding && checkpoint.finding.changing === true;
}

const isTouched = (entry: Entry, clock: Clock): boolean =>
  isChanging(entry) || isRecent(entry.position.modified, clock);

function markWriting(save: Save, clock: Clock): void {
  const entries = entriesOfSave(save);
  const touched = (entry: Entry): number | undefined => (isChanging(entry) ? clock.now : entry.position.modified);
  const recent = entries.filter((entry) => isTouched(entry, clock));
  if (recent.length === 0) return;
  save.activeAt = Math.max(...recent.map((entry) => touched(entry) ?? 0));

  // A finished save is not the one that left an old temp file, or a live job would shield those for ever.
  const finished = recent.every(({ status }) => status === 'healthy') && save.slots.every(({ main }) => isWhole(main));
  for (const entry of entries) {
    if (finished && entry.checkpoint?.leftover?.kind === 'temp') continue;
    if (entry.status === 'torn' || entry.status === 'orphaned' || entry.status === 'missing') entry.status = 'writing';
  }
}
