import { TRASH_FOLDER } from '../../layout/file-kinds';
import type { AuxiliaryFile } from '../../model/artifact';
import { childPath } from '../../model/files/paths';
import type { Note } from '../../model/notes';
import { readAllNotes } from '../../repair/trash/notes';
import { findInterrupted } from '../../repair/trash/trash';
import type { Disk } from '../../storage/disk';
import { unlessStorageError } from '../../storage/errors';
import type { ScannedEntry } from './scanned-entry';

/** A repair that was killed may have moved a file out and not yet put another in its place. That must show. */
export async function scanTrash(disk: Disk, holder: string): Promise<ScannedEntry> {
  const trash = childPath(holder, TRASH_FOLDER);
  const stamp = await disk.stamp(trash).catch(unlessStorageError);
  const interrupted = (await findInterrupted(disk, holder).catch(unlessStorageError)) ?? [];
  const artifacts = interrupted.map((name): AuxiliaryFile => ({
    kind: 'auxiliary',
    name: `${TRASH_FOLDER}/${name}`,
    role: 'repair',
    status: 'torn',
    reason:
      'A fix or an undo was interrupted here, and nothing is lost. The next fix or undo first puts every file back.',
  }));
  return { artifacts, seen: stamp ? [[trash, stamp]] : [], notes: await findNotes(disk, holder, holder) };
}

export const findNotes = async (disk: Disk, holder: string, folder: string): Promise<Note[]> =>
  (await readAllNotes(disk, holder, folder).catch(unlessStorageError)) ?? [];
