import { isSampleName, isSkippedFolder } from '../layout/file-kinds';
import type { FrameworkRegistry } from '../layout/registry';
import { namesOf, toShape, type Shape } from '../layout/shape';
import { mayBeStepName } from '../layout/step-folder';
import { baseName, childPath, ROOT } from '../model/files/paths';
import type { Stamp } from '../model/files/stamp';
import type { Disk, Listing } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';

export interface FolderListing extends Listing {
  /** What each link that matters leads to. One that dangles is absent. */
  targets: ReadonlyMap<string, Stamp>;
  /** For a folder that is named like a step: the paths of the files in its subfolders. */
  below?: string[];
}

const NO_TARGETS = new Map<string, Stamp>();

const DEEPEST_PART = 6;

/** The files in a folder's subfolders, by listings alone, so that a step's folder of samples costs little. */
async function listBelow(
  disk: Disk,
  path: string,
  entries: Listing['entries'],
  inside = ROOT,
  depth = 0,
): Promise<string[]> {
  const folders =
    depth < DEEPEST_PART
      ? namesOf(entries, 'folder').filter((name) => !isSkippedFolder(name) && !isSampleName(name))
      : [];
  const listOne = async (name: string): Promise<string[]> => {
    const [inner, relative] = [childPath(path, name), childPath(inside, name)];
    const listing = await disk.inFlight(() => disk.list(inner)).catch(unlessStorageError);
    if (!listing) return [];
    const files = [...listing.entries].flatMap(([one, kind]) => (kind === 'folder' ? [] : `${relative}/${one}`));
    return files.concat(await listBelow(disk, inner, listing.entries, relative, depth + 1));
  };
  return (await Promise.all(folders.map(listOne))).flat();
}

/** Lists a folder and looks behind its links, except those whose names show that they are a dataset's. */
export async function listFolder(disk: Disk, path: string, frameworks: FrameworkRegistry): Promise<FolderListing> {
  const { stamp, entries } = await (disk.isOnLocalDisk(path) ? disk.list(path) : disk.inFlight(() => disk.list(path)));
  const below = mayBeStepName(frameworks.loadedNameOf(baseName(disk.location(path))))
    ? await listBelow(disk, path, entries)
    : undefined;
  const links = namesOf(entries, 'link').filter((name) => frameworks.isOfInterest(name));
  if (links.length === 0) return { path, stamp, entries, below, targets: NO_TARGETS };
  const targets = new Map<string, Stamp>();
  await disk.inFlight.map(links, async (name) => {
    const target = await disk.stampOfTarget(childPath(path, name)).catch(unlessStorageError);
    if (target) targets.set(name, target);
  });
  return { path, stamp, entries, below, targets };
}

/** `name` is the one that a job loads. */
export function shapeOf(
  { entries, targets, below }: FolderListing,
  name: string,
  siblings?: ReadonlySet<string>,
): Shape {
  const links = namesOf(entries, 'link');
  const resolved =
    links.length > 0
      ? new Map([...entries, ...links.map((link) => [link, targets.get(link)?.kind ?? 'file'] as const)])
      : entries;
  return { ...toShape(name, resolved, siblings), below };
}
