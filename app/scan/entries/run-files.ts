import nodePath from 'node:path';
import { meansNewest } from '../../layout/pointer-names';
import type { FrameworkRegistry } from '../../layout/registry';
import { baseName, childPath, compareNames } from '../../model/files/paths';
import type { Stamp } from '../../model/files/stamp';
import { unreadable } from '../../model/finding';
import { parseName } from '../../names/name';
import { hasCode, StorageError } from '../../storage/errors';
import type { FolderListing } from '../listing';
import type { ReadPass } from '../reads/file-result';
import type { ReadCache, RunFile } from '../reads/read-cache';
import { adoptEmptySaves } from './empty-saves';
import { describeNonFile, judgeFile, runFileOf, scanFile } from './files';
import { readerThroughSibling } from './files-with-index';
import { PointerResolver } from './pointers';
import type { ScannedEntry } from './scanned-entry';

type Deferred = (resolver: PointerResolver) => Promise<ScannedEntry>;

/** Inspects the files and links among `names`, and adds them to `scanned`, which holds the folder's other checkpoints. */
export async function scanRunFiles(
  readCache: ReadCache,
  listing: FolderListing,
  names: string[],
  scanned: Map<string, ScannedEntry>,
  pass: ReadPass,
): Promise<void> {
  const { frameworks } = readCache;
  const siblings = [...listing.entries.keys()];
  const pointers = new Map<string, Deferred>();
  const files: RunFile[] = [];
  const singly: Promise<void>[] = [];
  const keep = (name: string, found: ScannedEntry | Deferred): void =>
    void (typeof found === 'function' ? pointers.set(name, found) : scanned.set(name, found));

  // The newest saves decide the verdict, so they go first.
  for (const name of names.toSorted((a, b) => compareNames(b, a))) {
    const [path, kind] = [childPath(listing.path, name), listing.entries.get(name)];
    const indexed = kind === 'file' ? readerThroughSibling(readCache, listing, name, pass) : undefined;
    if (indexed) {
      const file = runFileOf(readCache, path, name, siblings);
      singly.push(indexed.then(async (reader) => keep(name, await scanFile(readCache, { ...file, reader }, pass))));
    } else if (kind === 'file') files.push(runFileOf(readCache, path, name, siblings));
    else if (kind !== 'link') keep(name, describeNonFile(frameworks, path, siblings));
    else {
      const reading = scanLink(readCache, listing, name, siblings, pass);
      singly.push(reading.catch((error: unknown) => failedLink(path, error)).then((found) => keep(name, found)));
    }
  }
  const empty = new Map<string, Stamp>();
  const reading = readCache.readAll(listing.path, files, pass, (file, result) => {
    if (result.stamp?.size === 0 && !result.finding && !file.leftover) empty.set(file.name, result.stamp);
    keep(file.name, unlessPointer(frameworks, file.name, siblings, judgeFile(readCache, file, result)));
  });
  await Promise.all([reading, ...singly]);
  adoptEmptySaves(empty, scanned);
  if (pointers.size === 0) return;
  const checkpoints = [...scanned.values()].flatMap(({ artifacts }) =>
    artifacts.filter(({ kind }) => kind === 'checkpoint'),
  );
  const resolver = new PointerResolver(readCache, listing, new Set(checkpoints.map(({ name }) => name)), pass);
  await Promise.all([...pointers].map(async ([name, resolve]) => scanned.set(name, await resolve(resolver))));
}

/** Some scripts save the checkpoint itself under a pointer's name. */
function unlessPointer(
  frameworks: FrameworkRegistry,
  name: string,
  siblings: string[],
  entry: ScannedEntry,
): ScannedEntry | Deferred {
  const artifact = entry.artifacts[0];
  const isCheckpoint = artifact?.kind === 'checkpoint' && artifact.finding.verdict !== 'unreadable';
  const dialect =
    isCheckpoint && parseName(frameworks.loadedNameOf(name)).standing !== 'last'
      ? undefined
      : frameworks.dialectOf(frameworks.loadedNameOf(name), siblings);
  return dialect && (!isCheckpoint || dialect.reader) ? (resolver) => resolver.readText(name, dialect) : entry;
}

function failedLink(path: string, error: unknown): ScannedEntry {
  if (!(error instanceof StorageError)) throw error;
  if (hasCode(error, 'ENOENT')) return { artifacts: [], seen: [] };
  const finding = unreadable(`Could not be read: ${error.message}.`);
  return { artifacts: [{ kind: 'checkpoint', name: baseName(path), finding }], seen: [[path, undefined]] };
}

async function scanLink(
  readCache: ReadCache,
  listing: FolderListing,
  name: string,
  siblings: string[],
  pass: ReadPass,
): Promise<ScannedEntry | Deferred> {
  const { disk, frameworks } = readCache;
  const path = childPath(listing.path, name);
  const [stamp, text] = await Promise.all([disk.stamp(path), disk.readLink(path)]);
  if (!stamp) return { artifacts: [], seen: [] };
  const target = listing.targets.get(name);
  // A target that is merely out of reach must not pass for one that is gone.
  if (!target)
    await disk.stampOfTarget(path).catch((error: unknown) => {
      if (!hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP')) throw error;
    });

  const loaded = frameworks.loadedNameOf(name);
  const folder = disk.absolute(listing.path);
  const absolute = nodePath.resolve(folder, text);
  const toSibling = nodePath.dirname(absolute) === folder;
  const isElsewhere = !target && disk.relative(absolute) === undefined;
  const followsNewest =
    meansNewest(loaded) && (frameworks.formats.claimOf(loaded) !== undefined || !parseName(loaded).extension);
  const isOnlyWayIn = target?.kind === 'file' && !toSibling && disk.relative(await disk.realPath(path)) === undefined;
  if (followsNewest ? !isOnlyWayIn : toSibling && frameworks.formats.claimOf(loaded)) {
    return (resolver) => resolver.readLink(name, stamp, text, followsNewest, isElsewhere);
  }
  if (target?.kind === 'file' && !toSibling)
    return scanFile(readCache, runFileOf(readCache, path, name, siblings, stamp), pass);
  return target
    ? { artifacts: [], seen: [] }
    : describeNonFile(frameworks, path, siblings, { stamp, target: text, isElsewhere });
}
