import fs, { type FileHandle } from 'node:fs/promises';
import { BlockReader } from '../formats/block-reader';
import { parentPath } from '../text/paths';
import type { Disk } from './disk';
import { hasCode, StorageError, unlessAbsent, unlessStorageError } from './errors';
import type { ReadControl } from './file-source';
import { sameStamp, type Stamp } from './stamp';

const SYNC_EVERY_BYTES = 2 ** 27;

/** Everything that writes under the root. No method replaces an existing name, except `rename` and `rewrite`. */
export class Changes {
  constructor(readonly disk: Disk) {}

  /** With the parent's permissions, so that whoever may write the run may also use its trash. */
  async makeFolder(path: string): Promise<void> {
    try {
      await this.disk.timed(fs.mkdir(this.disk.absolute(path)));
    } catch (error) {
      if (hasCode(error, 'EEXIST') && (await this.disk.stamp(path))?.kind === 'folder') return;
      throw error;
    }
    await this.copyPermissions(`${path}/..`, path);
  }

  async move(from: string, to: string, stamp: Stamp): Promise<void> {
    const [source, target] = [this.disk.absolute(from), this.disk.absolute(to)];
    // `rename` would replace a file that a job has just saved; `link` refuses to.
    const linked = async (): Promise<boolean> =>
      (await this.succeeds(fs.link(source, target))) || this.disk.areOneFile(from, to);
    if (stamp.kind === 'file' && (await linked())) {
      try {
        return await this.disk.timed(fs.unlink(source)).catch(unlessAbsent);
      } catch (error) {
        // Take the second name back only while the first is certainly still there.
        if (!hasCode(error, 'ETIMEDOUT') && (await this.disk.stamp(from))) await this.remove(to);
        throw error;
      }
    }
    if (await this.disk.stamp(to)) throw new StorageError('EEXIST');
    await this.rename(from, to, stamp);
  }

  /** Replaces whatever file has the name. */
  async rename(from: string, to: string, stamp: Stamp): Promise<void> {
    try {
      await this.disk.timed(fs.rename(this.disk.absolute(from), this.disk.absolute(to)));
    } catch (error) {
      // NFS repeats a request whose answer was lost, and the repeat fails although the first one worked.
      const moved =
        hasCode(error, 'ETIMEDOUT') || (await this.disk.stamp(from)) ? undefined : await this.disk.stamp(to);
      if (stamp.kind === 'folder' ? moved?.kind !== 'folder' : !sameStamp(moved, stamp)) throw error;
    }
  }

  async writeText(path: string, text: string): Promise<void> {
    await this.create(path, (handle) => this.disk.timed(handle.writeFile(text)));
  }

  /** Replaces one of our own files in a single step. */
  async rewrite(path: string, text: string): Promise<void> {
    const draft = `${path}.new`;
    await this.remove(draft);
    await this.writeText(draft, text);
    await this.rename(draft, path, await this.disk.stampOfTarget(draft));
    await this.syncFolder(parentPath(path));
  }

  async link(path: string, target: string): Promise<void> {
    await this.disk.timed(fs.symlink(target, this.disk.absolute(path)));
  }

  /** In blocks, so that the timeout applies to each and the copy can be cancelled. */
  async copy(from: string, to: string, control: ReadControl): Promise<void> {
    await this.disk.withFile(from, control, (source) =>
      this.writeChunks(to, new BlockReader(source).chunks(0, source.size)),
    );
  }

  async writeChunks(path: string, chunks: AsyncIterable<Buffer>): Promise<void> {
    await this.create(path, async (handle) => {
      let [unsynced, syncing] = [0, Promise.resolve()];
      for await (const chunk of chunks) {
        await this.disk.timed(handle.writeFile(chunk));
        if ((unsynced += chunk.length) < SYNC_EVERY_BYTES) continue;
        // One sync at the end of a large file could outlast the timeout. This one runs beside the next writes.
        await syncing;
        [unsynced, syncing] = [0, this.disk.timed(handle.datasync())];
        syncing.catch(() => undefined);
      }
      await syncing;
    });
  }

  /** As far as we may: only an owner can give a file away, and some mounts have no modes. */
  async copyPermissions(model: string, path: string): Promise<void> {
    const stats = await this.disk.timed(fs.stat(this.disk.absolute(model))).catch(unlessStorageError);
    if (!stats) return;
    const target = this.disk.absolute(path);
    if (!(await this.succeeds(fs.chown(target, stats.uid, stats.gid))))
      await this.succeeds(fs.chown(target, -1, stats.gid));
    await this.succeeds(fs.chmod(target, stats.mode & 0o7777));
  }

  async remove(path: string): Promise<void> {
    await this.disk.timed(fs.unlink(this.disk.absolute(path))).catch(unlessAbsent);
  }

  /** For good. Entry by entry, so that the timeout applies to each; a link is removed, never followed. */
  async removeTree(path: string): Promise<void> {
    if ((await this.disk.stamp(path))?.kind !== 'folder') return this.remove(path);
    // As bytes, since a name that is not valid UTF-8 cannot be spelled as a string.
    const empty = async (folder: Buffer): Promise<void> => {
      for (const name of await this.disk.timed(fs.readdir(folder, { encoding: 'buffer' }))) {
        const entry = Buffer.concat([folder, Buffer.from('/'), name]);
        if ((await this.disk.timed(fs.lstat(entry))).isDirectory()) await empty(entry);
        else await this.disk.timed(fs.unlink(entry));
      }
      await this.disk.timed(fs.rmdir(folder));
    };
    await empty(Buffer.from(this.disk.absolute(path)));
  }

  /** As far as we may: only an owner can set a time. */
  async setModified(path: string, time: number): Promise<void> {
    await this.succeeds(fs.utimes(this.disk.absolute(path), Date.now() / 1000, time / 1000));
  }

  async removeFolderIfEmpty(path: string): Promise<void> {
    await this.succeeds(fs.rmdir(this.disk.absolute(path)));
  }

  /** Makes renames in a folder durable, on systems that allow it. */
  async syncFolder(path: string): Promise<void> {
    const handle = await this.disk.timed(fs.open(this.disk.absolute(path), 'r')).catch(unlessStorageError);
    if (!handle) return;
    await this.succeeds(handle.sync());
    await this.succeeds(handle.close());
  }

  private async create(path: string, write: (handle: FileHandle) => Promise<void>): Promise<void> {
    const handle = await this.disk.timed(fs.open(this.disk.absolute(path), 'wx'));
    try {
      await write(handle);
      await this.disk.timed(handle.sync());
    } finally {
      await this.disk.timed(handle.close());
    }
  }

  /** A refusal is an answer. Silence is not: the operation may yet happen. */
  private async succeeds(operation: Promise<void>): Promise<boolean> {
    try {
      await this.disk.timed(operation);
      return true;
    } catch (error) {
      if (hasCode(error, 'ETIMEDOUT')) throw error;
      return unlessStorageError(error) ?? false;
    }
  }
}
