import fs, { type FileHandle } from 'node:fs/promises';
import { posix } from 'node:path';
import { parentPath } from '../model/files/paths';
import { sameStamp, withoutInode, type Stamp } from '../model/files/stamp';
import type { Disk } from './disk';
import { hasCode, HELD_OPEN, MAYBE_FULL, NO_RENAME, StorageError, unlessAbsent, unlessStorageError } from './errors';
import { MountTrust } from './mount-trust';
import { handOver, permissionsForFileIn, permissionsOf } from './permissions';

const [SYNC_EVERY_BYTES, MOST_UNSYNCED_BYTES] = [2 ** 25, 2 ** 27];
const AS_GOOD_AS_FULL_BYTES = 2 ** 20;

export interface Consent {
  /** The user vouches for a mount that cannot prove a name free or a file unchanged. */
  trustMount: boolean;
  /** Called before each write. It throws if the user has been told that nothing will be changed. */
  beforeChange(): void;
}

/** NFS and FUSE keep a deleted file under a hidden name while it is open. That must not stop the rest from being freed. */
function unlessHeldOpen(error: unknown): void {
  if (!hasCode(error, 'ENOTEMPTY', 'EBUSY')) throw error;
}

/** Everything that writes under the root. No method replaces an existing name, except `rename` and `rewrite`. */
export class Changes {
  readonly trust: MountTrust;

  constructor(
    readonly disk: Disk,
    private readonly consent: Consent,
  ) {
    this.trust = new MountTrust(disk, consent.trustMount);
  }

  /** Makes a folder with its parent's permissions, so that whoever may write the run may also use its trash. */
  async makeFolder(path: string): Promise<void> {
    const { disk } = this;
    try {
      await this.needingRoom(path, fs.mkdir(this.locate(path)));
    } catch (error) {
      if (!hasCode(error, 'ETIMEDOUT') && (await disk.stamp(path))?.kind === 'folder') return;
      throw error;
    }
    try {
      await handOver(disk, path, await permissionsOf(disk, posix.join(path, '..')));
    } catch (error) {
      await this.removeFolderIfEmpty(path);
      throw error;
    }
  }

  /** To a name that a job may take at any moment. */
  async move(from: string, to: string, stamp: Stamp): Promise<void> {
    const { disk } = this;
    const [source, target] = [this.locate(from), this.locate(to)];
    // `rename` would replace a file that a job has just saved; `link` refuses to.
    const linked = async (): Promise<boolean> =>
      (await disk.succeeds(fs.link(source, target))) || disk.areOneFile(from, to);
    if (stamp.kind === 'file' && (await linked())) {
      try {
        return await disk.timed(fs.unlink(source)).catch(unlessAbsent);
      } catch (error) {
        // Take the second name back only while the first is certainly still there.
        if (!hasCode(error, 'ETIMEDOUT') && (await disk.freshStamp(from))) await this.remove(to);
        throw error;
      }
    }
    if (await disk.freshStamp(to)) throw new StorageError('EEXIST');
    await this.rename(from, to, stamp);
  }

  /** Replaces whatever file has the name. */
  async rename(from: string, to: string, stamp: Stamp): Promise<void> {
    const { disk } = this;
    try {
      await disk.timed(fs.rename(this.locate(from), this.locate(to)));
    } catch (error) {
      if (hasCode(error, 'ENOSYS', 'ENOTSUP', 'EOPNOTSUPP'))
        throw new StorageError(NO_RENAME, `this mount cannot rename ${stamp.kind === 'folder' ? 'folders' : 'files'}`);
      // NFS repeats a request whose answer was lost, and the repeat fails although the first one worked.
      const moved = hasCode(error, 'ETIMEDOUT') || (await disk.stamp(from)) ? undefined : await disk.stamp(to);
      if (stamp.kind === 'folder' ? moved?.kind !== 'folder' : !sameStamp(moved, withoutInode(stamp))) throw error;
    }
  }

  async writeText(path: string, text: string): Promise<void> {
    await this.create(path, (handle) => this.needingRoom(path, handle.writeFile(text)));
  }

  /** Replaces one of our own files in a single step. Whoever may use its folder may read it. */
  async rewrite(path: string, text: string, draft = `${path}.new`, modified?: number): Promise<void> {
    const { disk } = this;
    await this.remove(draft);
    try {
      await this.writeText(draft, text);
      // Never later than the storage's own clock, which dates the files that this one is compared with.
      if (modified !== undefined && modified < (await disk.stampOfTarget(draft)).modified)
        await this.setModified(draft, modified);
      await handOver(disk, draft, await permissionsForFileIn(disk, parentPath(path)));
      await this.rename(draft, path, await disk.stampOfTarget(draft));
    } catch (error) {
      await this.tidy(this.remove(draft));
      throw error;
    }
    await this.syncFolder(parentPath(path));
  }

  /** Windows has two kinds of link, and Node cannot tell which is meant while the link is not yet beside its target. */
  async link(path: string, target: string, type: 'file' | 'dir'): Promise<void> {
    try {
      await this.needingRoom(path, fs.symlink(target, this.locate(path), type));
    } catch (error) {
      if (process.platform !== 'win32' || !hasCode(error, 'EPERM')) throw error;
      throw new StorageError('EPERM', 'making a link on Windows needs Developer Mode or an administrator');
    }
  }

  async writeChunks(path: string, chunks: AsyncIterable<Buffer>): Promise<void> {
    await this.create(path, async (handle) => {
      let [unsynced, isSyncing, syncing] = [0, false, Promise.resolve()];
      for await (const chunk of chunks) {
        // `writeFile` would cut the chunk into pieces of 512 kB, and wait for a thread for each.
        for (let done = 0; done < chunk.length;)
          done += (await this.needingRoom(path, handle.write(chunk, done))).bytesWritten;
        if ((unsynced += chunk.length) < (isSyncing ? MOST_UNSYNCED_BYTES : SYNC_EVERY_BYTES)) continue;
        // One sync at the end of a large file could outlast the timeout, and would leave the disk idle until then.
        await syncing;
        [unsynced, isSyncing] = [0, true];
        syncing = this.needingRoom(path, handle.datasync()).then(() => void (isSyncing = false));
        syncing.catch(() => undefined);
      }
      await syncing;
    });
  }

  /** Makes a copy that shares its blocks with the original until either is written. Returns whether the disk can. */
  async reflink(original: string, path: string): Promise<boolean> {
    const { COPYFILE_EXCL, COPYFILE_FICLONE_FORCE } = fs.constants;
    const copying = fs.copyFile(
      this.disk.absolute(original),
      this.locate(path),
      COPYFILE_EXCL | COPYFILE_FICLONE_FORCE,
    );
    return this.disk.succeeds(copying);
  }

  async remove(path: string): Promise<void> {
    await this.disk.timed(fs.unlink(this.locate(path))).catch(unlessAbsent);
  }

  /** For good. Entry by entry, so that the timeout applies to each; a link is removed, never followed. */
  async removeTree(path: string): Promise<void> {
    if ((await this.disk.stamp(path))?.kind !== 'folder') return this.remove(path);
    // As bytes, since a name that is not valid UTF-8 cannot be spelled as a string.
    const empty = async (folder: Buffer): Promise<void> => {
      for (const name of await this.disk.timed(fs.readdir(folder, { encoding: 'buffer' }))) {
        const entry = Buffer.concat([folder, Buffer.from('/'), name]);
        const isFolder = (await this.disk.timed(fs.lstat(entry))).isDirectory();
        await (isFolder ? empty(entry) : this.disk.timed(fs.unlink(entry))).catch(unlessHeldOpen);
      }
      await this.disk.timed(fs.rmdir(folder));
    };
    await empty(Buffer.from(this.locate(path))).catch((error: unknown) => {
      unlessHeldOpen(error);
      throw new StorageError(HELD_OPEN);
    });
  }

  /** Sets a time if we may: only an owner can. */
  async setModified(path: string, time: number): Promise<void> {
    await this.disk.succeeds(fs.utimes(this.locate(path), Date.now() / 1000, time / 1000));
  }

  async removeFolderIfEmpty(path: string): Promise<void> {
    await this.disk.succeeds(fs.rmdir(this.locate(path)));
  }

  /** Clears away something of our own, if it can. It is not waited for while the storage hangs. */
  async tidy(work: Promise<unknown>): Promise<void> {
    const attempt = work.catch(unlessStorageError);
    if (!this.disk.watchdog.isStalled) await attempt;
  }

  /** Makes renames in a folder durable, on systems that allow it. */
  async syncFolder(path: string): Promise<void> {
    const handle = await this.disk.timed(fs.open(this.locate(path), 'r')).catch(unlessStorageError);
    if (!handle) return;
    await this.disk.succeeds(handle.sync());
    await this.disk.succeeds(handle.close());
  }

  /** Every write takes its absolute paths from here. */
  private locate(path: string): string {
    this.consent.beforeChange();
    return this.disk.absolute(path);
  }

  private async create(path: string, write: (handle: FileHandle) => Promise<void>): Promise<void> {
    const handle = await this.needingRoom(path, fs.open(this.locate(path), 'wx'));
    try {
      await write(handle);
      await this.needingRoom(path, handle.sync());
    } finally {
      await this.needingRoom(path, handle.close());
    }
  }

  /** Awaits an operation that takes space, and recognises a full disk on a mount that has no error for one. */
  private async needingRoom<T>(path: string, operation: Promise<T>): Promise<T> {
    const { disk } = this;
    try {
      return await disk.timed(operation);
    } catch (error) {
      const { network, reportsFullDisk } = disk.mountAt(path);
      if (!network || !hasCode(error, 'EIO', 'EPERM')) throw error;
      const space = await disk.space(parentPath(path));
      if (space && (space.freeBytes < AS_GOOD_AS_FULL_BYTES || space.freeInodes === 0))
        throw new StorageError('ENOSPC');
      throw reportsFullDisk ? error : new StorageError(MAYBE_FULL);
    }
  }
}
