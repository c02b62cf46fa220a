import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { parseJson } from '../../formats/json';
import { LIMITS } from '../../formats/limits';
import { isHeldOpen, TRASH_FOLDER } from '../../layout/file-kinds';
import { recogniseFolders } from '../../layout/recognise-folders';
import type { FrameworkRegistry } from '../../layout/registry';
import { toShape } from '../../layout/shape';
import { Failure } from '../../model/failure';
import { baseName, childPath, isOutside, ROOT } from '../../model/files/paths';
import type { Changes } from '../../storage/changes';
import type { Disk, Listing } from '../../storage/disk';
import { StorageError, unlessAbsent } from '../../storage/errors';
import type { Journal } from './journal';
import { JOURNAL, LATER_RELEASE, PENDING_JOURNAL } from './journal-names';
import { findLockHolders } from './lock';

/** An Accelerate checkpoint lies in a folder that bars a trash too. */
const MOST_LEVELS_UP = 2;
export const HOLDERS_ABOVE_ROOT = ['..', '../..'];
export const TRASHED = '.trashed';
export const STAGED = '.staged';
/** The ending of a trash batch with no journal, in which `run` keeps a copy of the save that it has handed over. */
export const KEPT = '.kept';

/** Something that a fix sets aside. */
export interface SetAside {
  /** Where it is now. */
  path: string;
  /** Where its job wrote it. */
  from: string;
}

/** Whether they hold whole weights that are newer than any left in their run. Those are never deleted unasked. */
export type WeightsCheck = (going: SetAside[]) => Promise<boolean>;

/** The subfolder of a trash that holds what one `fix` did to one run: its journal, and the files that it removed. */
export interface TrashBatch {
  /** The folder that holds the trash. The journal's paths start there. */
  holder: string;
  path: string;
  names: string[];
  /** The journal, or why it cannot be used. Absent if the fix was stopped before it had written one. */
  journal?: Journal | string;
  pending: boolean;
  /** Why the trash batch or its journal could not be read. A trash that cannot be listed stands as one such trash batch. */
  error?: StorageError;
}

export const trashIn = (holder: string): string => childPath(holder, TRASH_FOLDER);

/** A trash batch's id in the history. It is the same whichever folder was opened. */
export const changeIdOf = ({ path }: TrashBatch): string =>
  createHash('sha256').update(baseName(path)).digest('hex').slice(0, 12);

/** The path under the root, for a path in a journal. */
export function fromHolder(disk: Disk, holder: string, path: string): string {
  return posix.relative(disk.location(ROOT), disk.location(posix.join(holder, path))) || ROOT;
}

/** The other way round: a path as it is stored in a trash, which may serve a folder and those in it. */
export const nameFrom = (disk: Disk, holder: string, path: string): string =>
  posix.relative(disk.location(holder), disk.location(path)) || '.';

/** Empty if there is no trash. */
export const entriesIn = async (disk: Disk, holder: string): Promise<Listing['entries']> =>
  (await disk.list(trashIn(holder)).catch(unlessAbsent))?.entries ?? new Map();

/** Where a folder's trash goes: in it, unless a loader would trip over it there. */
export async function chooseHolder(disk: Disk, folder: string, frameworks: FrameworkRegistry): Promise<string> {
  let holder = folder;
  for (let level = 0; level < MOST_LEVELS_UP; level++) {
    const { entries } = await disk.list(holder);
    const shape = toShape(baseName(disk.location(holder)), entries);
    if (!frameworks.barsTrash(entries.keys()) && recogniseFolders(new Map([[holder, shape]]), frameworks).size === 0)
      break;
    holder = posix.join(holder, '..');
  }
  return holder;
}

export async function makeTrash(changes: Changes, holder: string): Promise<string> {
  const trash = trashIn(holder);
  const kind = (await changes.disk.stamp(trash))?.kind;
  if (kind === undefined) await changes.makeFolder(trash);
  else if (kind !== 'folder')
    throw new Failure(`${changes.disk.absolute(trash)} is not a folder, so it cannot be the trash.`);
  return trash;
}

/** The trash batches that concern the opened folder. A trash that is a link is not ours. */
export async function listTrashBatches(disk: Disk, holder: string): Promise<TrashBatch[]> {
  const trash = trashIn(holder);
  let trashBatches: TrashBatch[];
  try {
    if ((await disk.stamp(trash))?.kind !== 'folder') return [];
    const entries = [...((await disk.list(trash).catch(unlessAbsent))?.entries ?? [])];
    trashBatches = await Promise.all(
      entries.flatMap(([name, kind]) =>
        kind === 'folder' ? readTrashBatch(disk, holder, childPath(trash, name)) : [],
      ),
    );
  } catch (error) {
    trashBatches = [unreadableBatch(holder, trash, [], error)];
  }
  return trashBatches.filter(({ journal }) =>
    typeof journal === 'object' ? !isOutside(fromHolder(disk, holder, journal.folder)) : !isOutside(holder),
  );
}

export async function readTrashBatch(disk: Disk, holder: string, path: string): Promise<TrashBatch> {
  let names: string[] = [];
  try {
    names = [...((await disk.list(path).catch(unlessAbsent))?.entries.keys() ?? [])];
    const name = [PENDING_JOURNAL, JOURNAL].find((one) => names.includes(one));
    const { parseJournal } = await import('./journal');
    const journal = name && parseJournal(parseJson(await disk.readStart(childPath(path, name), LIMITS.jsonBytes)));
    return { holder, path, names, journal, pending: name === PENDING_JOURNAL };
  } catch (error) {
    return unreadableBatch(holder, path, names, error);
  }
}

function unreadableBatch(holder: string, path: string, names: string[], error: unknown): TrashBatch {
  if (!(error instanceof StorageError)) throw error;
  return { holder, path, names, journal: error.message, pending: names.includes(PENDING_JOURNAL), error };
}

/** Why nothing in a trash batch may be destroyed. */
export function whyKept({ error, journal, pending, names }: TrashBatch): string | undefined {
  if (error) return `${names.length > 0 ? 'Its journal' : 'It'} could not be read: ${error.message}.`;
  if (journal === LATER_RELEASE) return 'A later release put it here.';
  // An unfinished fix may have moved a file here and not yet put another in its place.
  return pending ? 'It belongs to a fix that has not finished.' : undefined;
}

/** A journal, or a new file that was never moved into place. */
export const isOwnFile = (name: string): boolean => name.startsWith('journal.') || name.endsWith(STAGED);

/** The trash batches of repairs that nobody is working on any more. */
export async function findInterrupted(disk: Disk, holder: string): Promise<string[]> {
  const trash = trashIn(holder);
  const pending: string[] = [];
  for (const [name, kind] of (await disk.list(trash)).entries) {
    if (kind === 'folder' && (await disk.stamp(`${trash}/${name}/${PENDING_JOURNAL}`))) pending.push(name);
  }
  return pending.length === 0 || (await findLockHolders(disk, trash)).some(({ alive }) => alive) ? [] : pending;
}

/** Removes a trash batch that holds nothing of the user's any more. Returns whether it did. */
export async function discardIfSpent(changes: Changes, path: string): Promise<boolean> {
  // A file that was open when it moved back leaves a hidden name, which goes by itself.
  const names = [...(await changes.disk.list(path)).entries.keys()].filter((name) => !isHeldOpen(name));
  if (!names.every(isOwnFile)) return false;
  // The journal goes first: without one, staged files are plainly rubbish.
  const journalFirst = names.sort((a, b) => Number(a.endsWith(STAGED)) - Number(b.endsWith(STAGED)));
  for (const name of journalFirst) await changes.removeTree(childPath(path, name));
  await changes.removeFolderIfEmpty(path);
  return true;
}
