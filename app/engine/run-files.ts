import nodePath from 'node:path';
import { unreadable } from '../formats/finding';
import { dialectOf, leftoverOf } from '../layouts';
import { isPointerLink } from '../layouts/latest-pointer';
import { claimOf } from '../layouts/names';
import { hasCode, StorageError } from '../storage/errors';
import { baseName, childPath, compareNames } from '../text/paths';
import { describeNonFile, inspectFile, runFileOf, unitOfFile, type RunFile } from './files';
import type { Inspector, Pass } from './inspector';
import type { FolderListing } from './listing';
import { PointerResolver } from './pointers';
import type { Unit } from './unit';

type Deferred = (resolver: PointerResolver) => Promise<Unit>;

/** Inspects the files and links among `names`, and adds them to `units`, which holds the folder's other checkpoints. */
export async function inspectRunFiles(
  inspector: Inspector,
  listing: FolderListing,
  names: string[],
  units: Map<string, Unit>,
  pass: Pass,
): Promise<void> {
  const siblings = [...listing.entries.keys()];
  const pointers = new Map<string, Deferred>();
  const files: RunFile[] = [];
  const links: Promise<void>[] = [];
  const keep = (name: string, found: Unit | Deferred): void =>
    void (typeof found === 'function' ? pointers.set(name, found) : units.set(name, found));

  // The newest saves decide the verdict, so they go first.
  for (const name of names.toSorted((a, b) => compareNames(b, a))) {
    const [path, kind] = [childPath(listing.path, name), listing.entries.get(name)];
    if (kind === 'file') files.push(runFileOf(inspector, { path, siblings }, name));
    else if (kind !== 'link') keep(name, describeNonFile(path, siblings));
    else {
      const reading = inspectLink(inspector, listing, name, siblings, pass);
      links.push(reading.catch((error: unknown) => failedLink(path, error)).then((found) => keep(name, found)));
    }
  }
  const reading = inspector.readAll(listing.path, files, pass, (file, result) =>
    keep(file.name, unlessPointer(file.name, siblings, unitOfFile(inspector, file, result))),
  );
  await Promise.all([reading, ...links]);
  if (pointers.size === 0) return;
  const checkpoints = [...units.values()].flatMap(({ artifacts }) =>
    artifacts.filter(({ kind }) => kind === 'checkpoint'),
  );
  const resolver = new PointerResolver(inspector, listing, new Set(checkpoints.map(({ name }) => name)), pass);
  await Promise.all([...pointers].map(async ([name, resolve]) => units.set(name, await resolve(resolver))));
}

/** Some scripts save the checkpoint itself under a pointer's name. */
function unlessPointer(name: string, siblings: string[], unit: Unit): Unit | Deferred {
  const artifact = unit.artifacts[0];
  const isCheckpoint = artifact?.kind === 'checkpoint' && artifact.finding.verdict !== 'unreadable';
  const dialect = isCheckpoint ? undefined : dialectOf(leftoverOf(name)?.of ?? name, siblings);
  return dialect ? (resolver) => resolver.readText(name, dialect) : unit;
}

function failedLink(path: string, error: unknown): Unit {
  if (!(error instanceof StorageError)) throw error;
  if (hasCode(error, 'ENOENT')) return { artifacts: [], seen: [] };
  const finding = unreadable(`Could not be read: ${error.message}.`);
  return { artifacts: [{ kind: 'checkpoint', name: baseName(path), finding }], seen: [[path, undefined]] };
}

async function inspectLink(
  inspector: Inspector,
  listing: FolderListing,
  name: string,
  siblings: string[],
  pass: Pass,
): Promise<Unit | Deferred> {
  const { disk } = inspector;
  const path = childPath(listing.path, name);
  const [stamp, text] = await Promise.all([disk.stamp(path), disk.readLink(path)]);
  if (!stamp) return { artifacts: [], seen: [] };
  const target = listing.targets.get(name);
  // A target that is merely out of reach must not pass for one that is gone.
  if (!target)
    await disk.stampOfTarget(path).catch((error: unknown) => {
      if (!hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP')) throw error;
    });

  const loaded = leftoverOf(name)?.of ?? name;
  const folder = disk.absolute(listing.path);
  const absolute = nodePath.resolve(folder, text);
  const toSibling = nodePath.dirname(absolute) === folder;
  const followsNewest = isPointerLink(loaded);
  const isOnlyWayIn = target?.kind === 'file' && !toSibling && disk.relative(await disk.realPath(path)) === undefined;
  if (followsNewest ? !isOnlyWayIn : toSibling && claimOf(loaded) !== 'none') {
    return (resolver) => resolver.readLink(name, stamp, text, followsNewest);
  }
  if (target?.kind === 'file' && !toSibling) return inspectFile(inspector, { path, siblings, link: stamp }, pass);
  return target ? { artifacts: [], seen: [] } : describeNonFile(path, siblings, { stamp, target: text });
}
