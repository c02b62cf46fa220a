import type { Loose } from '../layouts/artifact';
import { TRASH_FOLDER } from '../layouts/names';
import { findInterrupted } from '../repair/trash';
import type { Disk } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';
import { childPath } from '../text/paths';
import type { Unit } from './unit';

/** A repair that was killed may have moved a file out and not yet put another in its place. That must show. */
export async function inspectTrash(disk: Disk, holder: string): Promise<Unit> {
  const trash = childPath(holder, TRASH_FOLDER);
  const stamp = await disk.stamp(trash).catch(unlessStorageError);
  const interrupted = (await findInterrupted(disk, holder).catch(unlessStorageError)) ?? [];
  const artifacts = interrupted.map((name): Loose => ({
    kind: 'loose',
    name: `${TRASH_FOLDER}/${name}`,
    role: 'repair',
    status: 'torn',
    reason:
      'A fix or an undo was interrupted here, and nothing is lost. The next fix or undo first puts every file back.',
  }));
  return { artifacts, seen: stamp ? [[trash, stamp]] : [] };
}
