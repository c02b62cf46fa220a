import { allOf, greatest, isDefined } from '../model/collections';
import { holdsWeights } from '../model/facts';
import { isNumbered } from '../names/name';
import {
  awaitsCommit,
  entriesOfSave,
  entriesOfSlot,
  findLead,
  isTrusted,
  isUnknown,
  isWhole,
  type Entry,
  type Save,
  type Slot,
} from './entries';
import { compareProgress, compareTimes, gapBetween, hasProgress } from './order';

/** One intact file for each slot of a save: something that training could go on from. */
export interface Version {
  save: Save;
  entries: Entry[];
  /** The file that stands for the save. */
  lead: Entry;
  /** The file that says how far on it is. */
  counter: Entry;
  weightsOnly: boolean;
}

export interface ResumePoints {
  resume: Version | undefined;
  /** The newest version among the names that a job can load as they stand. */
  latest: Version | undefined;
  /** Whether the run holds, or once held, more than weights. */
  hasFullState: boolean;
}

export const isLeftover = (entry: Entry): boolean => entry.checkpoint?.leftover !== undefined;

/** Which of two files for one name is newer. A backup's time says nothing that its name does not. */
export function compareInSlot(a: Entry, b: Entry): number {
  const byProgress = compareProgress(a, b);
  const rank = (entry: Entry): number => {
    const kind = entry.checkpoint?.leftover?.kind;
    return kind === 'backup' ? -1 : kind === undefined && byProgress === 0 ? 1 : 0;
  };
  return byProgress || rank(a) - rank(b) || compareTimes(a, b) || Number(isLeftover(b)) - Number(isLeftover(a));
}

function isCandidate(entry: Entry): boolean {
  if (awaitsCommit(entry)) return true;
  // A whole temp file of a live save is about to be renamed. A backup stays put until that save is done.
  return isTrusted(entry) && (entry.status !== 'writing' || entry.checkpoint?.leftover?.kind === 'backup');
}

/** Whether files that are not all under their own names belong to one step. */
export function belongTogether(entries: Entry[], save: Save): boolean {
  return entries.filter(isLeftover).every((leftover) => {
    const displaced = save.slots.find((slot) => slot.leftovers.includes(leftover))?.main;
    return entries.every((partner) => {
      if (partner === leftover) return true;
      const gap = compareProgress(leftover, partner);
      if (gap !== undefined) return gap === 0;
      if (isLeftover(partner)) return partner.checkpoint?.leftover?.kind === leftover.checkpoint?.leftover?.kind;
      // With no steps to go by, the partner must have been written nearer to this file than to the one it displaces.
      const distance = (entry: Entry): number => Math.abs(compareTimes(entry, partner));
      return displaced?.modified !== undefined && distance(leftover) < distance(displaced);
    });
  });
}

export const holdsNoTensor = ({ facts }: Entry): boolean => facts.tensors === 0;

const holdsMoreThanWeights = ({ holding }: Entry): boolean =>
  holding === 'full' || holding === 'optimizer' || holding === 'unclear';

export const areWeightsOnly = (entries: readonly Entry[]): boolean =>
  entries.some(({ holding }) => holding === 'weights') && !entries.some(holdsMoreThanWeights);

function toVersion(save: Save, choose: (slot: Slot) => Entry | undefined): Version | undefined {
  const entries = save.slots.map(choose).filter(isDefined);
  if (entries.length < save.slots.length || (entries.length > 1 && !belongTogether(entries, save))) return undefined;
  if (save.isMixed && !entries.some(isLeftover)) return undefined;
  const models = entries.filter(({ holding }) => holding !== 'optimizer' && holding !== 'bookkeeping');
  const lead = models.find((entry) => isLeftover(entry) && holdsWeights(entry.holding)) ?? findLead(models);
  if (!lead) return undefined;
  const counter = hasProgress(lead) ? lead : (entries.find(hasProgress) ?? lead);
  return { save, entries, lead, counter, weightsOnly: areWeightsOnly(entries) };
}

/** A file too torn to tell is taken as full, if it is named like a save. */
const mayBeFull = (entry: Entry): boolean =>
  holdsMoreThanWeights(entry) ||
  (!entry.holding &&
    !!entry.checkpoint &&
    !isWhole(entry) &&
    (entry.parsed.soundsLikeSave || isNumbered(entry.parsed)));

const trustedMain = ({ main }: Slot): Entry | undefined => (isTrusted(main) ? main : undefined);

export function loadableVersion(save: Save): Version | undefined {
  return toVersion(save, trustedMain);
}

const convenience = ({ entries, lead, save }: Version): number =>
  -4 * Number(entries.some(isLeftover)) -
  2 * Number(save.isStranger === true) -
  Number(lead.parsed.standing === 'best' || lead.checkpoint?.folder?.isConversion === true);

/** Of one series. */
export const compareVersions = (a: Version, b: Version): number =>
  a.counter.rank - b.counter.rank || convenience(a) - convenience(b) || compareTimes(a.counter, b.counter);

export function findResumePoints(saves: Save[]): ResumePoints {
  const hasFullState = allOf(saves, entriesOfSave).some(mayBeFull);
  const newest = (versionOf: (save: Save) => Version | undefined): Version | undefined => {
    let best: Version | undefined;
    for (const save of saves.toReversed()) {
      if (best && entriesOfSave(save).every(({ rank }) => rank < (best as Version).counter.rank)) continue;
      const version = versionOf(save);
      if (version && !(version.weightsOnly && hasFullState) && (!best || compareVersions(version, best) >= 0))
        best = version;
    }
    return best;
  };
  const latest = newest(loadableVersion);
  if (!saves.some(hasOtherNames)) return { resume: latest, latest, hasFullState };
  const newestInSlot = (slot: Slot): Entry | undefined =>
    greatest(entriesOfSlot(slot).filter(isCandidate), compareInSlot);
  const resume = newest(
    (save) => (hasOtherNames(save) ? toVersion(save, newestInSlot) : undefined) ?? loadableVersion(save),
  );
  return {
    resume: resume?.entries.every((one, at) => one === latest?.entries[at]) ? latest : resume,
    latest,
    hasFullState,
  };
}

function hasOtherNames({ slots }: Save): boolean {
  return slots.some(({ main, leftovers }) => leftovers.length > 0 || awaitsCommit(main));
}

/** Whether an entry may be newer than a version. With no step to compare, what cannot be read may be. */
export function mayBeNewer(entry: Entry, version: Version | undefined): boolean {
  if (!version) return true;
  const gap = gapBetween(entry, version.counter);
  if (entry.status === 'writing') return gap === undefined || gap >= 0;
  if (isUnknown(entry.status)) return gap === undefined || gap > 0;
  return (gap ?? compareTimes(entry, version.counter)) > 0;
}
