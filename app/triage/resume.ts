import { hasCheckpointStem } from '../formats/name-words';
import { isBestName, isFixedName, isSideName, isStartingPointName } from '../layout/names';
import { isAccessoryName, isEmaName, isHelperName, isOptimizerName, isPartName } from '../layout/roles';
import { allOf, greatest, groupBy, isDefined } from '../model/collections';
import type { TrainingState } from '../model/finding';
import {
  awaitsCommit,
  entriesOfSave,
  entriesOfSlot,
  isTrusted,
  isUnknown,
  type Entry,
  type Save,
  type Slot,
} from './entries';
import { compareProgress, compareTimes, hasProgress, type Position } from './order';

/** One intact file for each slot of a save: something that training could go on from. */
export interface Version {
  save: Save;
  entries: Entry[];
  /** The file that stands for the save. */
  lead: Entry;
  position: Position;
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

export const slotNameOf = (entry: Entry): string => entry.checkpoint?.leftover?.of ?? entry.name;

/** Which of two files for one name is newer. A backup's time says nothing that its name does not. */
export function compareInSlot(a: Entry, b: Entry): number {
  const byProgress = compareProgress(a.position, b.position);
  const rank = (entry: Entry): number => {
    const kind = entry.checkpoint?.leftover?.kind;
    return kind === 'backup' ? -1 : kind === undefined && byProgress === 0 ? 1 : 0;
  };
  return (
    byProgress ||
    rank(a) - rank(b) ||
    compareTimes(a.position, b.position) ||
    Number(isLeftover(b)) - Number(isLeftover(a))
  );
}

function isCandidate(entry: Entry): boolean {
  if (awaitsCommit(entry)) return true;
  // A whole temp file of a live save is about to be renamed. A backup stays put until that save is done.
  return isTrusted(entry) && (entry.status !== 'writing' || entry.checkpoint?.leftover?.kind === 'backup');
}

/** Whether files that are not all under their own names belong to one step. */
export function belongTogether(entries: Entry[], save: Save): boolean {
  return entries.filter(isLeftover).every((leftover) => {
    const displaced = save.slots.find((slot) => slot.leftovers.includes(leftover))?.main?.position;
    return entries.every((partner) => {
      if (partner === leftover) return true;
      const gap = compareProgress(leftover.position, partner.position);
      if (gap !== undefined) return gap === 0;
      if (isLeftover(partner)) return partner.checkpoint?.leftover?.kind === leftover.checkpoint?.leftover?.kind;
      // With no steps to go by, the partner must have been written nearer to this file than to the one it displaces.
      const distance = (position: Position): number => Math.abs(compareTimes(position, partner.position));
      return displaced?.modified !== undefined && distance(leftover.position) < distance(displaced);
    });
  });
}

export const holdsNoTensor = ({ position }: Entry): boolean => position.contents.tensors === 0;

/** The model file stands for a save of several: not its EMA copy, a discriminator or a replay buffer. */
const leadership = ({ name, position }: Entry): number =>
  -Number(isEmaName(name) || isPartName(name)) -
  2 * Number(isHelperName(name)) -
  4 * Number(position.contents.isData === true);

function versionOfOne(save: Save, lead: Entry | undefined): Version | undefined {
  if (!lead || isAccessoryName(slotNameOf(lead))) return undefined;
  const state = stateOf(lead);
  if (state === 'optimizer' || holdsNoTensor(lead)) return undefined;
  return { save, entries: [lead], lead, position: lead.position, weightsOnly: state === 'weights' };
}

function toVersion(save: Save, choose: (slot: Slot) => Entry | undefined): Version | undefined {
  if (save.slots.length === 1) return versionOfOne(save, choose(save.slots[0] as Slot));
  const entries = save.slots.map(choose).filter(isDefined);
  if (entries.length < save.slots.length || !belongTogether(entries, save)) return undefined;
  if (save.isMixed && !entries.some(isLeftover)) return undefined;
  const substantial = entries.filter((entry) => !isAccessoryName(slotNameOf(entry)) && !holdsNoTensor(entry));
  const holdsModel = (entry: Entry): boolean => stateOf(entry) !== 'optimizer';
  const models = substantial.filter(holdsModel);
  const lead = models.find(isLeftover) ?? greatest(models, (a, b) => leadership(a) - leadership(b));
  if (!lead) return undefined;
  const { position } = entries.find((entry) => !hasProgress(lead.position) && hasProgress(entry.position)) ?? lead;
  return { save, entries, lead, position, weightsOnly: substantial.every((entry) => stateOf(entry) === 'weights') };
}

function stateOf(entry: Entry): TrainingState | undefined {
  const { state } = entry.position.contents;
  return state !== 'full' && isOptimizerName(slotNameOf(entry)) ? 'optimizer' : state;
}

/** A dataset or a vocabulary that was saved with `torch.save`, going by both its name and its content. */
function isBystander(entry: Entry): boolean {
  const name = slotNameOf(entry);
  const state = stateOf(entry);
  if (isSideName(name) && state !== 'full') return true;
  return (
    state !== 'full' &&
    !hasProgress(entry.position) &&
    !hasCheckpointStem(name) &&
    !isFixedName(name) &&
    !isBestName(name)
  );
}

function holdsFullState(entries: Entry[]): boolean {
  if (entries.some((entry) => stateOf(entry) === 'full' && !isAccessoryName(slotNameOf(entry)))) return true;
  const substantial = entries.filter(
    (entry) => entry.checkpoint && !isAccessoryName(slotNameOf(entry)) && !holdsNoTensor(entry),
  );
  const counted = substantial.every(isBystander) ? substantial : substantial.filter((entry) => !isBystander(entry));
  // A file too torn to tell is taken to hold what the rest of its series holds, and otherwise as full.
  return [...groupBy(counted, (entry) => entry.position.named.series).values()].some((series) => {
    const states = series.map(stateOf).filter(isDefined);
    return states.length === 0 || states.some((state) => state !== 'weights');
  });
}

const trustedMain = ({ main }: Slot): Entry | undefined => (isTrusted(main) ? main : undefined);

export function loadableVersion(save: Save): Version | undefined {
  return toVersion(save, trustedMain);
}

const isOwn = ({ lead }: Version): number =>
  Number(!isStartingPointName(lead.name) && !(isSideName(lead.name) && isBystander(lead)));

/** Times mislead after a copy, so a known step beats them, unless the other is a name that always holds the newest. */
const standing = ({ lead, position }: Version): number =>
  hasProgress(position) || isFixedName(slotNameOf(lead)) ? 1 : isBystander(lead) ? -1 : 0;

const convenience = ({ entries, lead }: Version): number =>
  -2 * Number(entries.some(isLeftover)) - Number(isBestName(lead.name));

export function compareVersions(a: Version, b: Version): number {
  const byOwnership = isOwn(a) - isOwn(b);
  if (byOwnership !== 0) return byOwnership;
  const byProgress = compareProgress(a.position, b.position);
  const byTime = compareTimes(a.position, b.position);
  if (byProgress === undefined) return standing(a) - standing(b) || byTime || convenience(a) - convenience(b);
  return byProgress || convenience(a) - convenience(b) || byTime;
}

export function findResumePoints(saves: Save[]): ResumePoints {
  const hasFullState = holdsFullState(allOf(saves, entriesOfSave));
  const newest = (versions: (Version | undefined)[]): Version | undefined =>
    greatest(
      versions.filter(isDefined).filter(({ weightsOnly }) => !(weightsOnly && hasFullState)),
      compareVersions,
    );
  const loadable = saves.map(loadableVersion);
  const latest = newest(loadable);
  if (!saves.some(hasOtherNames)) return { resume: latest, latest, hasFullState };
  const newestInSlot = (slot: Slot): Entry | undefined =>
    greatest(entriesOfSlot(slot).filter(isCandidate), compareInSlot);
  const anyName = saves.map(
    (save, index) => (hasOtherNames(save) ? toVersion(save, newestInSlot) : undefined) ?? loadable[index],
  );
  return { resume: newest(anyName), latest, hasFullState };
}

function hasOtherNames({ slots }: Save): boolean {
  return slots.some(({ main, leftovers }) => leftovers.length > 0 || awaitsCommit(main));
}

/** Whether an entry may be newer than a version. With no step to compare, what cannot be read may be. */
export function mayBeNewer(entry: Entry, version: Version | undefined): boolean {
  if (!version) return true;
  const gap = compareProgress(entry.position, version.position);
  if (entry.status === 'writing') return gap === undefined || gap >= 0;
  if (isUnknown(entry.status)) return gap === undefined || gap > 0;
  return (gap ?? compareTimes(entry.position, version.position)) > 0;
}
