import type { Stats } from 'node:fs';
import fs from 'node:fs/promises';
import { posix } from 'node:path';
import { Failure } from '../model/failure';
import type { Disk } from './disk';
import { unlessStorageError } from './errors';

const [OWNER_WRITE, OTHERS_WRITE, STICKY] = [0o200, 0o002, 0o1000];

/** Whom a new file or folder is to belong to. */
export type Permissions = Pick<Stats, 'uid' | 'gid' | 'mode'>;

export function permissionsOf(disk: Disk, path: string): Promise<Permissions> {
  return disk.timed(fs.stat(disk.absolute(path)));
}

/** For a new file that follows no other: what its folder's own mode allows. */
export async function permissionsForFileIn(disk: Disk, folder: string): Promise<Permissions> {
  const { uid, gid, mode } = await permissionsOf(disk, folder);
  return { uid, gid, mode: mode & 0o666 };
}

/** For a file that a job will write again. */
export const writable = ({ uid, gid, mode }: Permissions): Permissions => ({ uid, gid, mode: mode | OWNER_WRITE });

/** As far as we may: only root can give a file away, and some mounts have no modes. */
export async function setPermissions(disk: Disk, path: string, { uid, gid, mode }: Permissions): Promise<void> {
  const target = disk.absolute(path);
  if (!(await disk.succeeds(fs.chown(target, uid, gid)))) await disk.succeeds(fs.chown(target, -1, gid));
  await disk.succeeds(fs.chmod(target, mode & 0o7777));
}

/**
 * Gives something that we have made to the user of `wanted`, whatever our umask. Where it must stay ours, that user
 * gets the owner's rights through the group, or through everyone's in a folder that everyone may write. Those people
 * could replace it anyway. Throws if the user would be locked out of `destination`, the name that it is meant for.
 */
export async function handOver(disk: Disk, path: string, wanted: Permissions, destination = path): Promise<void> {
  await setPermissions(disk, path, wanted);
  const made = await permissionsOf(disk, path).catch(unlessStorageError);
  if (!made || made.uid === wanted.uid || wanted.uid === 0) return;

  const folder = await permissionsOf(disk, posix.join(destination, '..'));
  const rights = (wanted.mode >> 6) & 0o7;
  const shared = made.gid === wanted.gid ? rights << 3 : folder.mode & OTHERS_WRITE ? (rights << 3) | rights : 0;
  // In a sticky folder, only its owner may replace another user's file.
  const isStuck = (folder.mode & STICKY) !== 0 && folder.uid !== wanted.uid;
  if (shared !== 0 && !isStuck) {
    await disk.succeeds(fs.chmod(disk.absolute(path), (wanted.mode | shared) & 0o7777));
    if (((await permissionsOf(disk, path)).mode & shared) === shared) return;
  }
  throw new Failure(
    `${destination} would belong to you, and the run's owner (user ${wanted.uid}) could not write it. Ask the owner to make this fix.`,
  );
}
