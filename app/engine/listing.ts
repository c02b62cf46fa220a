import { isOfInterest, leftoverOf } from '../layouts';
import { namesOf, type Shape } from '../layouts/layout';
import type { Disk, Listing } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';
import type { Stamp } from '../storage/stamp';
import { childPath } from '../text/paths';

export interface FolderListing extends Listing {
  /** What each link that matters leads to. One that dangles is absent. */
  targets: Map<string, Stamp>;
}

/** Lists a folder and looks behind its links, except those whose names show that they are a dataset's. */
export async function listFolder(disk: Disk, path: string): Promise<FolderListing> {
  const listing = await disk.inFlight(() => disk.list(path));
  const targets = new Map<string, Stamp>();
  const links = namesOf(listing, 'link').filter((name) => isOfInterest(name));
  await disk.inFlight.map(links, async (name) => {
    const target = await disk.stampOfTarget(childPath(path, name)).catch(unlessStorageError);
    if (target) targets.set(name, target);
  });
  return { ...listing, targets };
}

export function shapeOf({ entries, targets }: FolderListing, name: string, siblings?: ReadonlySet<string>): Shape {
  const resolved = new Map(entries);
  for (const link of namesOf({ entries }, 'link')) resolved.set(link, targets.get(link)?.kind ?? 'file');
  return { name: leftoverOf(name)?.of ?? name, entries: resolved, siblings };
}
