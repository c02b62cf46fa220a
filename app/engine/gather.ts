import { isOfInterest, leftoverOf, storeOf } from '../layouts';
import { claimOf, TRASH_FOLDER } from '../layouts/names';
import { childPath, ROOT } from '../text/paths';
import { inspectCheckpointFolder, inspectStore } from './folder-units';
import type { Inspector, Pass } from './inspector';
import { inspectTrash } from './interrupted';
import type { FolderListing } from './listing';
import { findOlder, notYetRead } from './older-saves';
import { inspectRunFiles } from './run-files';
import type { Subfolder } from './subfolders';
import type { Unit } from './unit';

/** If this many of the newest saves do not settle it, the rest are read together. */
const ROUNDS_OF_ONE = 3;

export interface Gathering {
  inspector: Inspector;
  pass: Pass;
  listing: FolderListing;
  subfolders: Map<string, Subfolder>;
  /** As the last look left them. */
  earlier?: Map<string, Unit>;
  /** If a file was opened: only it, and its backups and temp files, are looked at. */
  file?: string;
  excludes: (path: string) => boolean;
  /** The newest saves and the pointers are in, and every older save has at least a stand-in. */
  onNewest?: () => void;
  /** If given, older saves are read only until this says that they cannot matter. */
  isSettled?: () => boolean;
}

export function closedUnit(parent: string, { name, closed = '' }: Subfolder): Unit {
  return { artifacts: [{ kind: 'closed-folder', name, reason: closed }], seen: [[childPath(parent, name), undefined]] };
}

/** Fills `units` with what one folder holds, the newest saves first. */
export async function gather(gathering: Gathering, units: Map<string, Unit>): Promise<void> {
  const { inspector, pass, listing, subfolders, earlier, file, excludes, onNewest, isSettled } = gathering;
  const { path, entries } = listing;
  const urgent = { ...pass, urgent: true };
  const store = file ? undefined : storeOf(new Set(entries.keys()));
  const slotOf = (name: string): string => leftoverOf(name)?.of ?? name;
  const isWanted = (name: string): boolean =>
    file === undefined ? !store?.holds(name) && !excludes(childPath(path, name)) : slotOf(name) === slotOf(file);
  const isOwnFolder = (name: string): boolean => !!(subfolders.get(name)?.layout ?? subfolders.get(name)?.closed);
  const siblings = [...entries.keys()];
  const names = siblings.filter(
    (name) => isOwnFolder(name) || (entries.get(name) !== 'folder' && isOfInterest(name, siblings) && isWanted(name)),
  );
  if (names.length === 0 && !store && !entries.has(TRASH_FOLDER)) return;

  const inspectSubfolder = async (name: string, own: Pass): Promise<void> => {
    const subfolder = subfolders.get(name) as Subfolder;
    const { listing, layout, closed, fresh } = subfolder;
    if (closed || !listing || !layout) return void units.set(name, closedUnit(path, subfolder));
    const known = fresh ? undefined : earlier?.get(name);
    // A marker beside the folder can come or go without any change inside it.
    const isCurrent =
      known?.seen.length &&
      !siblings.some((other) => other.startsWith(`${name}-`)) &&
      !known.artifacts.some((one) => one.kind === 'checkpoint' && one.folder?.marker);
    units.set(
      name,
      isCurrent ? known : await inspectCheckpointFolder(inspector, { ...subfolder, listing }, layout, own),
    );
  };
  const inspect = async (some: string[], own: Pass): Promise<void> => {
    if (some.length === 0) return;
    await Promise.all(some.filter(isOwnFolder).map((name) => inspectSubfolder(name, own)));
    await inspectRunFiles(
      inspector,
      listing,
      some.filter((name) => !isOwnFolder(name)),
      units,
      own,
    );
  };

  const isSave = (name: string): boolean =>
    subfolders.get(name)?.layout !== undefined ||
    (entries.get(name) === 'file' && !['none', 'likely'].includes(claimOf(name)));
  let older = onNewest || isSettled ? findOlder(names.filter(isSave)) : new Set<string>();
  for (const name of older) units.set(name, notYetRead(name, isOwnFolder(name)));
  const inspectNewest = async (): Promise<void> => {
    await inspect(
      names.filter((name) => !older.has(name)),
      urgent,
    );
    if (entries.get(TRASH_FOLDER) === 'folder') units.set(TRASH_FOLDER, await inspectTrash(inspector.disk, path));
    if (store) units.set(ROOT, await inspectStore(inspector, listing, store, pass));
    onNewest?.();
  };
  if (!isSettled) return void (await Promise.all([inspectNewest(), inspect([...older], pass)]));

  await inspectNewest();
  for (let round = 1; older.size > 0 && !isSettled(); round++) {
    const rest = round < ROUNDS_OF_ONE ? findOlder([...older]) : new Set<string>();
    await inspect(
      [...older].filter((name) => !rest.has(name)),
      urgent,
    );
    older = rest;
  }
}
