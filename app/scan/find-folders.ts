import { isSkippedFolder } from '../layout/file-kinds';
import { childPath, ROOT } from '../model/files/paths';
import type { Disk, Listing } from '../storage/disk';
import { hasCode, isForbidden, StorageError } from '../storage/errors';

/** Finds every folder that has an entry of this name, without reading any file. One whose listing fails may have it too. */
export async function findFoldersHolding(
  disk: Disk,
  wanted: string,
  excludes: (path: string) => boolean = () => false,
  folder = ROOT,
): Promise<string[]> {
  let listing: Listing;
  try {
    listing = await disk.inFlight(() => disk.list(folder));
  } catch (error) {
    if (folder === ROOT || !(error instanceof StorageError)) throw error;
    return isForbidden(error) || hasCode(error, 'ENOENT', 'ENOTDIR') ? [] : [folder];
  }
  const subfolders = [...listing.entries]
    .flatMap(([name, kind]) => (kind === 'folder' && !isSkippedFolder(name) ? childPath(folder, name) : []))
    .filter((path) => !excludes(path));
  const below = await Promise.all(subfolders.map((path) => findFoldersHolding(disk, wanted, excludes, path)));
  return [...(listing.entries.has(wanted) ? [folder] : []), ...below.flat()];
}
