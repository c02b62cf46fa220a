import { isOfInterest, leftoverOf } from '../layouts';
import type { Shape } from '../layouts/layout';
import type { Disk, Listing } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';
import type { EntryKind, Stamp } from '../storage/stamp';
import { childPath } from '../text/paths';

export interface FolderListing extends Listing {
  /** What each link that matters leads to. One that dangles is absent. */
  targets: Map<string, Stamp>;
}

/** Lists a folder and looks behind its links, except those whose names show that they are a dataset's. */
export async function listFolder(disk: Disk, path: string): Promise<FolderListing> {
  const listing = await disk.inFlight(() => disk.list(path));
  const targets = new Map<string, Stamp>();
  const links = [...listing.entries].flatMap(([name, kind]) => (kind === 'link' && isOfInterest(name) ? name : []));
  await disk.inFlight.map(links, async (name) => {
    const target = await disk.stampOfTarget(childPath(path, name)).catch(unlessStorageError);
    if (target) targets.set(name, target);
  });
  return { ...listing, targets };
}

export function shapeOf({ entries, targets }: FolderListing, name: string, siblings?: ReadonlySet<string>): Shape {
  const resolved = new Map<string, EntryKind>();
  for (const [entry, kind] of entries)
    resolved.set(entry, kind === 'link' ? (targets.get(entry)?.kind ?? 'file') : kind);
  return { name: leftoverOf(name)?.of ?? name, entries: resolved, siblings };
}
