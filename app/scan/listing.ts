import type { FrameworkRegistry } from '../layout/registry';
import { namesOf, toShape, type Shape } from '../layout/shape';
import { childPath } from '../model/paths';
import type { Stamp } from '../model/stamp';
import type { Disk, Listing } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';

export interface FolderListing extends Listing {
  /** What each link that matters leads to. One that dangles is absent. */
  targets: ReadonlyMap<string, Stamp>;
}

const NO_TARGETS = new Map<string, Stamp>();

/** Lists a folder and looks behind its links, except those whose names show that they are a dataset's. */
export async function listFolder(disk: Disk, path: string, frameworks: FrameworkRegistry): Promise<FolderListing> {
  const { stamp, entries } = await (disk.isOnLocalDisk(path) ? disk.list(path) : disk.inFlight(() => disk.list(path)));
  const links = namesOf(entries, 'link').filter((name) => frameworks.isOfInterest(name));
  if (links.length === 0) return { path, stamp, entries, targets: NO_TARGETS };
  const targets = new Map<string, Stamp>();
  await disk.inFlight.map(links, async (name) => {
    const target = await disk.stampOfTarget(childPath(path, name)).catch(unlessStorageError);
    if (target) targets.set(name, target);
  });
  return { path, stamp, entries, targets };
}

/** `name` is the one that a job loads. */
export function shapeOf({ entries, targets }: FolderListing, name: string, siblings?: ReadonlySet<string>): Shape {
  const links = namesOf(entries, 'link');
  const resolved = links.length > 0 ? new Map(entries) : entries;
  for (const link of links) resolved.set(link, targets.get(link)?.kind ?? 'file');
  return toShape(name, resolved, siblings);
}
