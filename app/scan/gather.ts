import { posix } from 'node:path';
import pLimit from 'p-limit';
import { TRASH_FOLDER } from '../layout/file-kinds';
import { childPath, ROOT } from '../model/files/paths';
import { CONFIG_FILE, type RunConfig } from '../model/run-config';
import { unlessStorageError } from '../storage/errors';
import { takeSamples, type SampleHandling } from './entries/dataset';
import { scanCheckpointFolder, scanStore } from './entries/folder-checkpoints';
import { findNotes, scanTrash } from './entries/interrupted';
import { scanListedSaves } from './entries/listed-saves';
import { findOlder, notYetRead } from './entries/older-saves';
import { scanRunFiles } from './entries/run-files';
import type { ScannedEntry } from './entries/scanned-entry';
import { scanStrays, STRAYS } from './entries/strays';
import type { FolderListing } from './listing';
import type { ReadPass } from './reads/file-result';
import type { ReadCache } from './reads/read-cache';
import type { Subfolder } from './subfolders';

/** If this many of the newest saves do not settle a run's verdict, the rest are read together. */
const ROUNDS_OF_ONE = 3;
/** A save with this many files keeps the storage busy by itself, and reading many together would only take memory. */
const LARGE_SAVE_FILES = 256;

/** Keys of `scanned` that are no file's name. */
export const [SAMPLES, NOTES_ABOVE] = ['/samples', '/notes'];

export interface Gathering {
  readCache: ReadCache;
  pass: ReadPass;
  listing: FolderListing;
  subfolders: Map<string, Subfolder>;
  /** The folder's entries as the previous look found them. */
  earlier?: Map<string, ScannedEntry>;
  /** If a file was opened: only it, and its backups and temp files, are looked at. */
  file?: string;
  excludes: (path: string) => boolean;
  config: RunConfig;
  /** Absent if samples are scanned like any other file. */
  samples?: SampleHandling;
  /** The newest saves and the pointers are in, and every older save has at least a stand-in. */
  onNewest?: () => void;
  /** If given, older saves are read only until this says that they cannot matter. */
  isSettled?: () => Promise<boolean>;
}

export function closedFolderEntry(parent: string, { name, closed = '' }: Subfolder): ScannedEntry {
  return { artifacts: [{ kind: 'closed-folder', name, reason: closed }], seen: [[childPath(parent, name), undefined]] };
}

/** Fills `scanned` with what one folder holds, the newest saves first. */
export async function gather(gathering: Gathering, scanned: Map<string, ScannedEntry>): Promise<void> {
  const { readCache, pass, listing, subfolders, earlier, file, excludes, onNewest, isSettled } = gathering;
  const { path, entries } = listing;
  const { frameworks } = readCache;
  const urgent = { ...pass, urgent: true };
  const store = file ? undefined : frameworks.storeOf(new Set(entries.keys()));
  const isWanted = (name: string): boolean =>
    file === undefined
      ? !store?.holds(name) && !excludes(childPath(path, name))
      : frameworks.loadedNameOf(name) === frameworks.loadedNameOf(file);
  const isOwnFolder = (name: string): boolean => !!(subfolders.get(name)?.layout ?? subfolders.get(name)?.closed);
  const { samples: handling, config } = gathering;
  const samples =
    handling && !file && !store
      ? await takeSamples(readCache, listing, { handling, config, pass, excludes })
      : undefined;
  if (samples?.items.length) scanned.set(SAMPLES, { artifacts: [], seen: [], samples: samples.items });
  const siblings = [...entries.keys()];
  const names = siblings.filter(
    (name) =>
      isOwnFolder(name) ||
      (entries.get(name) !== 'folder' &&
        !samples?.names.has(name) &&
        frameworks.isOfInterest(name, siblings) &&
        isWanted(name)),
  );
  // So that the watcher notices an edit to it.
  if (entries.has(CONFIG_FILE)) {
    const file = childPath(path, CONFIG_FILE);
    scanned.set(CONFIG_FILE, {
      artifacts: [],
      seen: [[file, await readCache.disk.stampOfTarget(file).catch(unlessStorageError)]],
    });
  }
  if (names.length === 0 && !store && !entries.has(TRASH_FOLDER)) return;

  const isLarge = (name: string): boolean => (subfolders.get(name)?.listing?.entries.size ?? 0) >= LARGE_SAVE_FILES;
  let fewLargeAtATime: ReturnType<typeof pLimit> | undefined;
  const scanSubfolder = async (name: string, own: ReadPass): Promise<void> => {
    const subfolder = subfolders.get(name) as Subfolder;
    const { listing, layout, closed, fresh } = subfolder;
    if (closed || !listing || !layout) return void scanned.set(name, closedFolderEntry(path, subfolder));
    const known = fresh ? undefined : earlier?.get(name);
    // A marker beside the folder can come or go without any change inside it.
    const isCurrent =
      known?.seen.length &&
      !frameworks.markersOf(name).some((marker) => entries.has(marker)) &&
      !known.artifacts.some((one) => one.kind === 'checkpoint' && one.folder?.marker);
    const scan = (): Promise<ScannedEntry> => scanCheckpointFolder(readCache, subfolder, layout, own);
    scanned.set(name, isCurrent ? known : await (isLarge(name) ? (fewLargeAtATime ??= pLimit(2))(scan) : scan()));
  };
  const inspect = async (some: string[], own: ReadPass): Promise<void> => {
    if (some.length === 0) return;
    await Promise.all(some.filter(isOwnFolder).map((name) => scanSubfolder(name, own)));
    await scanRunFiles(
      readCache,
      listing,
      some.filter((name) => !isOwnFolder(name)),
      scanned,
      own,
    );
  };

  const isSave = (name: string): boolean => {
    const claim = entries.get(name) === 'file' ? frameworks.formats.claimOf(name) : undefined;
    return claim ? claim.sharedWith !== 'anything' : subfolders.get(name)?.layout !== undefined;
  };
  let older = onNewest || isSettled ? findOlder(names.filter(isSave), frameworks) : new Set<string>();
  for (const name of older) scanned.set(name, notYetRead(name, isOwnFolder(name)));
  const inspectNewest = async (): Promise<void> => {
    await inspect(
      names.filter((name) => !older.has(name)),
      urgent,
    );
    if (entries.get(TRASH_FOLDER) === 'folder') scanned.set(TRASH_FOLDER, await scanTrash(readCache.disk, path));
    else if (!store && frameworks.barsTrash(siblings))
      scanned.set(NOTES_ABOVE, {
        artifacts: [],
        seen: [],
        notes: await findNotes(readCache.disk, posix.join(path, '..'), path),
      });
    if (store) scanned.set(ROOT, await scanStore(readCache, listing, store, pass));
    for (const record of file ? [] : frameworks.neededRecords(entries))
      scanned.set(record.name, await scanListedSaves(readCache, listing, record, pass));
    const strays = subfolders.size > 0 && !file ? await scanStrays(readCache.disk, listing, subfolders) : undefined;
    if (strays) scanned.set(STRAYS, strays);
    onNewest?.();
  };
  if (!isSettled) return void (await Promise.all([inspectNewest(), inspect([...older], pass)]));

  // Only their times can show that older saves are the later ones, in a folder that was reused.
  const dateOlder = readCache.disk.inFlight.map(older, async (name) => {
    const stamp =
      subfolders.get(name)?.listing?.stamp ??
      (await readCache.disk.stamp(childPath(path, name)).catch(unlessStorageError));
    scanned.set(name, notYetRead(name, isOwnFolder(name), stamp));
  });
  await Promise.all([inspectNewest(), dateOlder]);
  for (let round = 1; older.size > 0 && !(await isSettled()); round++) {
    const rest =
      round < ROUNDS_OF_ONE || [...older].some(isLarge) ? findOlder([...older], frameworks) : new Set<string>();
    await inspect(
      [...older].filter((name) => !rest.has(name)),
      urgent,
    );
    older = rest;
  }
}
