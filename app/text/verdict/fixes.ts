import type { EventKind } from '../../model/report';
import { CONFIG_FILE } from '../../model/run-config';
import { formatBytes, listOf } from '../wording';

/** What each fix does, what it rests on, and why it may only be offered. */

/** Words the removal of something: "move x to the trash", or "delete x for good". */
export type Removal = (what: string) => string;
/** A fix that removes something is worded once for the trash and once for deleting. */
export type Summary = string | ((remove: Removal) => string);

export const toTrash: Removal = (what) => `move ${what} to the trash`;
export const forGood: Removal = (what) => `delete ${what} for good`;

type Alarm = Exclude<EventKind, 'finished'>;

const ACCEPTED: Record<Alarm, string> = {
  diverged: 'these weights are',
  'started-over': 'starting over was',
  'rolled-back': 'going back was',
  'counter-reset': 'counting from the start again was',
  'state-lost': 'going on without that state was',
};

export interface RollBack {
  target: string;
  isOfEarlierTraining: boolean;
  removed: string[];
  /** The names that get a copy of the target, and the pointers that are made to name it. */
  copies: string[];
  pointers: string[];
}

const andRemove = (does: string, old: string | undefined): Summary =>
  old === undefined ? `${does}.` : (remove) => `${does} and ${remove(old)}.`;

export const SUMMARIES = {
  restore: (name: string, backup: string, old?: string): Summary => andRemove(`Restore ${name} from ${backup}`, old),
  promote: (name: string, temp: string, old?: string): Summary => andRemove(`Promote ${temp} to ${name}`, old),
  replace: (name: string, source: string, old?: string): Summary =>
    andRemove(`Replace ${name} with a copy of ${source}`, old),
  commit: (save: string, renames: { from: string; to: string }[], isSalvage: boolean): Summary =>
    `${isSalvage ? 'Mend' : 'Finish the save of'} ${save} by renaming ${listOf(
      renames.map(({ from, to }) => `${from} to ${to}`),
      2,
    )}.`,
  setAside:
    (names: string[], newest?: string): Summary =>
    (remove) =>
      `${remove(listOf(names))}${newest ? `, so that ${newest} is the newest` : ''}.`,
  delete:
    (name: string, bytes: number): Summary =>
    (remove) =>
      `${remove(`${name} (${formatBytes(bytes)})`)}.`,
  writePointer: (pointer: string, target: string): Summary => `Write ${pointer}, naming ${target}.`,
  repoint: (pointer: string, target: string): Summary => `Point ${pointer} at ${target}.`,
  moveAway: (names: string[], folder: string): Summary => `Move ${listOf(names)} out of the job's reach, to ${folder}.`,
  accept: (kind: Alarm): Summary => `Remember that ${ACCEPTED[kind]} meant, and end the warning.`,
  declare: (line: string): Summary => `Add the line ${line} to ${CONFIG_FILE}.`,
  rollBack:
    ({ target, isOfEarlierTraining, removed, copies, pointers }: RollBack): Summary =>
    (remove) => {
      const steps = [
        remove(listOf(removed)),
        copies.length > 0 && `put a copy of it in the place of ${listOf(copies)}`,
        pointers.length > 0 && `point ${listOf(pointers)} at it`,
      ];
      const goes = isOfEarlierTraining ? 'Go back to the earlier training, at' : 'Roll back to';
      return `${goes} ${target}: ${steps.filter(Boolean).join(', and ')}.`;
    },
};

export const theDamaged = (status: string, noun: 'one' | 'file' | 'folder'): string => `the ${status} ${noun}`;

export const takesSalvage = (paths: string[]): string =>
  `That takes the salvaged ${listOf(paths)} along, so first copy out what you want.`;

export const GROUNDS = {
  standsFor: (leftover: string, name: string): string =>
    `${leftover} is intact, and its name says that it stands for ${name}.`,
  mayStandFor: (leftover: string, name: string): string =>
    `Only its name suggests that ${leftover} was to become ${name}.`,
  loadsByName: (name: string, source: string, isDeclared: boolean): string =>
    `${isDeclared ? `${CONFIG_FILE} says that a restart loads ${name}` : `Jobs write ${name} again at every save, and load it`}. ${source} is the resume point.`,
  mayLoadByName: (name: string): string => `That is only right if the job resumes from the name ${name}.`,
  mayBeOfAnother: (source: string, name: string): string => `${source} may be of another training than ${name}.`,
  neverLoaded: (name: string): string => `No job loads the name ${name}.`,
  namedBy: (pointer: string): string => `${pointer} names it.`,
  intact: (name: string): string => `${name} is intact.`,
  mayBeExport: (name: string): string =>
    `${name} was committed, and its weights are whole, so it may be an export of the model alone.`,
  onlyDiffers: 'It only differs from a hash on record, and a job may have saved it again since.',
  partsWhole: 'Every part that it names is whole.',
  matchesManifest: 'It matches the manifest.',
  usersWord: 'Only you can tell.',
};

const MAY_OVERWRITE = 'Nothing then keeps the job from overwriting the earlier saves.';

export const CAUTIONS = {
  lastCopy:
    'This run has no intact checkpoint. Part of this one may be recoverable, and without it a restart may silently begin at step 0.',
  noResumePoint: 'This run has no intact checkpoint, so nothing in it is removed unasked.',
  mayBeAllLeft: 'There is no intact checkpoint here, so part of this file may be all that is left.',
  onlyTrace: 'It is the only sign that its save lacks a file.',
  isWhole: 'It is whole, so only you can say that it is not needed.',
  mayRecordChoice: 'It may record which checkpoint was meant.',
  bothWhole: (name: string): string => `${name} is whole too, so the choice is yours.`,
  mainNotIntact: (name: string): string => `${name} is not intact, so this may be all that is left of it.`,
  mayBeAhead: (name: string, progress = 'a later step'): string =>
    `It is at ${progress}, which ${name} may not have reached.`,
  noChecksums: (name: string): string => `${name} has no checksums, so nothing can prove that its data is right.`,
  hasOptimizer: (name: string): string => `It holds optimizer state, and ${name} does not.`,
  saveNotIntact: 'Another file of the same save is not intact, so the whole save before it may be needed.',

  partnerLost: 'Another file of the same save is lost, so the save would still not load.',
  mayMixSteps: 'It may be from another step than the other files of its save.',
  pointedAt: 'A pointer names it as it is now, and would be left naming nothing.',
  copiesRanks: (bytes: number): string =>
    `That copies every rank's files, and takes ${formatBytes(bytes)} more of the quota.`,

  otherSeries: 'It is of an earlier try or another series, so it may not be in the way of a restart.',
  hasStandIn: 'An intact backup or temp file of it is there, and may be the better choice.',
  loadedByName: (name: string): string =>
    `A job that loads ${name} by name would no longer find it, and may silently begin at step 0.`,
  writtenLater:
    'It was written later than the resume point, but has no higher step. It is only in the way of a job that loads the last file written.',
  notNewer: 'It is not newer than the resume point, so it is not in the way of a restart.',
  mayHavePartner: (name: string): string =>
    `${name} may be a part of the same save. The files' times would show that, but a copy has changed them.`,
  stranger: "It is not named like the run's saves, so it may not be in the way of a restart.",
  mayBeExtra: (name: string): string =>
    `The rest of its save is whole, and the save before has no file like ${name} either.`,
  onlyOfItsName: 'No other checkpoint is named like it, so a restart may find none and silently begin at step 0.',

  absentPointer: 'It is absent, and may have been removed so that the job starts afresh.',
  freshPointer: 'It changed within the quiet period, so a job may still be saving what it names.',
  namedByFresh: (pointer: string): string => `${pointer} names it and has just changed.`,
  cannotRepoint: (pointer: string, target: string): string =>
    `${pointer} names it, and cannot be made to name ${target}.`,
  mayBeRollback: (target: string): string => `It names ${target}, which is intact: a rollback may be meant.`,
  dangles: (referrer: string, name = 'it'): string =>
    `${referrer} refers to ${name}, and would be left naming nothing.`,

  leansOnDiverged: (name: string): string => `It relies on ${name}, whose training has diverged.`,
  stopJobFirst: 'If the job is still running, stop it first.',
  mayStartOverAgain: 'Find out why it did not resume, or it will start over again.',
  splitsRun: 'The job goes on with its new training, and the earlier one becomes a run of its own.',
  accepting: {
    diverged: 'They are then handed out for a resume, and the saves before them may be pruned.',
    'started-over': MAY_OVERWRITE,
    'rolled-back': MAY_OVERWRITE,
    'counter-reset': MAY_OVERWRITE,
    'state-lost': 'The saves from before may then be pruned.',
  } satisfies Record<Alarm, string>,
};

/** Why a run cannot be rolled back to a save. */
export const NO_ROLLBACK = {
  seriesEnded: (name: string): string => `${name} is of a series that has ended. Give its path to the job instead.`,
  weightsOnly: (name: string): string => `${name} holds only weights, so the job could not go on from it.`,
  diverged: (name: string): string => `${name} is from after the training began to diverge.`,
  holdsNaN: (name: string): string => `${name} holds NaN.`,
  unseen: (framework: string, name: string): string => `${framework} does not load a save that is called ${name}.`,
  busy: (name: string): string =>
    `${name} has only just been written, or is in use, so a job may still be at work here.`,
  isNewest: (name: string): string => `No save is newer than ${name}.`,
  cannotRedirect: (names: string[], target: string): string =>
    `${listOf(names)} cannot be made to stand for ${target}.`,
};

export const disagreeAbout = (names: string[]): string =>
  `The chosen fixes disagree about ${listOf(names)}, so choose one of them at a time.`;
