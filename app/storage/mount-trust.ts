import fs from 'node:fs/promises';
import { UntrustedMount } from '../model/failure';
import type { Disk } from './disk';
import { hasCode, isMountDown, isOutOfRoom, StorageError, unlessAbsent } from './errors';
import type { Mount } from './mounts';

const RISK = 'so a save that a job has just made could be overwritten or deleted unseen';
const SAFE_WAY = 'It is safer to run this where the storage is mounted directly.';

/** Decides whether a mount can prove a name free and a file unchanged. If it cannot, only the user can allow a change. */
export class MountTrust {
  private readonly hardLinks = new Map<Mount, boolean>();

  constructor(
    private readonly disk: Disk,
    private readonly isVouchedFor: boolean,
  ) {}

  /** Why nothing may be changed at a path, as far as is known without writing there. */
  objectionAt(path: string): UntrustedMount | undefined {
    if (this.isVouchedFor) return undefined;
    const mount = this.disk.mountAt(path);
    if (!mount.freshListings)
      return new UntrustedMount(`This mount (${mount.type}) caches its listings for minutes, ${RISK}. ${SAFE_WAY}`);
    if (this.hardLinks.get(mount) !== false) return undefined;
    return new UntrustedMount(
      `This mount (${mount.type}) has no hard links to claim a name with, ${RISK}. ${SAFE_WAY}`,
    );
  }

  require(path: string): void {
    const objection = this.objectionAt(path);
    if (objection) throw objection;
  }

  /**
   * As `require`, after trying a hard link from a file of our own to a spare name. No type of network mount promises
   * them, and a link is the only move that the server itself refuses when the name is taken.
   */
  async probe(ownFile: string, spareName: string): Promise<void> {
    const { disk } = this;
    const mount = disk.mountAt(ownFile);
    if (mount.network && mount.freshListings && !this.isVouchedFor && !this.hardLinks.has(mount)) {
      try {
        await disk.timed(fs.link(disk.absolute(ownFile), disk.absolute(spareName)));
        this.hardLinks.set(mount, true);
      } catch (error) {
        if (!(error instanceof StorageError) || isMountDown(error)) throw error;
        // Only a mount that has links can run out of room for one, or make it twice.
        this.hardLinks.set(mount, isOutOfRoom(error) || hasCode(error, 'EEXIST'));
      }
      await disk.timed(fs.unlink(disk.absolute(spareName))).catch(unlessAbsent);
    }
    this.require(ownFile);
  }
}
