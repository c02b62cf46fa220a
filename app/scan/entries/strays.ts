import type { AuxiliaryFile } from '../../model/artifact';
import { groupBy } from '../../model/collections';
import { childPath } from '../../model/files/paths';
import type { Disk } from '../../storage/disk';
import { unlessStorageError } from '../../storage/errors';
import type { FolderListing } from '../listing';
import type { Subfolder } from '../subfolders';
import type { ScannedEntry } from './scanned-entry';

/** The key for a folder's strays among its scanned entries. No file can have this name. */
export const STRAYS = '/strays';

/** The entries on which a loader that reads its whole folder would fail. Nothing if there are none. */
export async function scanStrays(
  disk: Disk,
  { path, entries }: FolderListing,
  subfolders: Map<string, Subfolder>,
): Promise<ScannedEntry | undefined> {
  const strays = [...groupBy([...subfolders.values()], ({ layout }) => layout)].flatMap(
    ([layout, saves]) =>
      layout?.strays?.(
        saves.map(({ name }) => name),
        [...entries.keys()],
      ) ?? [],
  );
  if (strays.length === 0) return undefined;
  const artifacts = await Promise.all(
    strays.map(async ({ name, reason, error }): Promise<AuxiliaryFile> => {
      const isFile = entries.get(name) === 'file';
      const stamp = isFile ? await disk.stamp(childPath(path, name)).catch(unlessStorageError) : undefined;
      const remedy = {
        does: 'delete',
        caution: 'It is no checkpoint, so only you can say that it is not needed.',
      } as const;
      return {
        kind: 'auxiliary',
        name,
        stamp,
        role: 'stray',
        status: 'healthy',
        reason,
        crashesRestart: error,
        remedy,
      };
    }),
  );
  return { artifacts, seen: [] };
}
