import { constants } from 'node:fs';
import fs from 'node:fs/promises';
import nodePath from 'node:path';
import { Failure } from '../failure';
import type { Source } from '../formats/source';
import type { Space } from '../report';
import { ROOT } from '../text/paths';
import { countOf } from '../text/wording';
import { asStorageError, hasCode, StorageError, unlessAbsent, unlessStorageError } from './errors';
import { FileSource, type ReadControl } from './file-source';
import { kindOf, stampOf, type EntryKind, type Stamp } from './stamp';

export interface Listing {
  path: string;
  entries: Map<string, EntryKind>;
  /** Taken before the entries, so that a change between the two is noticed later. */
  stamp: Stamp;
}

/** Reads under one root folder. No call waits longer than the timeout. */
export class Disk {
  constructor(
    /** Absolute, with no links in it. */
    readonly root: string,
    private readonly timeoutSeconds: number,
  ) {}

  /** Opens a folder, or else the folder of a file, whose name is then returned too. */
  static async open(path: string, timeoutSeconds: number): Promise<{ disk: Disk; file?: string }> {
    const given = new Disk(nodePath.resolve(path), timeoutSeconds);
    try {
      const isFolder = await given.stampOfTarget(ROOT).then(
        ({ kind }) => kind === 'folder',
        // A dangling link is a finding like any other.
        async (error: unknown) => {
          if (await given.stamp(ROOT)) return false;
          throw error;
        },
      );
      const disk = new Disk(await given.realPath(isFolder ? ROOT : '..'), timeoutSeconds);
      return isFolder ? { disk } : { disk, file: nodePath.basename(given.root) };
    } catch (error) {
      throw error instanceof StorageError ? new Failure(`Cannot open ${given.root}: ${error.message}.`) : error;
    }
  }

  absolute(path: string): string {
    return nodePath.join(this.root, path);
  }

  /** The path under the root, or nothing if it lies outside. */
  relative(absolute: string): string | undefined {
    const parts = nodePath.relative(this.root, absolute).split(nodePath.sep);
    const path = parts.join('/');
    return parts[0] === '..' || nodePath.isAbsolute(path) ? undefined : path || ROOT;
  }

  /** Gives up on one file operation after the timeout. Its thread stays stuck; only ending the process frees it. */
  timed<T>(operation: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void =>
        reject(
          new StorageError('ETIMEDOUT', `the storage did not answer in ${countOf(this.timeoutSeconds, 'second')}`),
        );
      const timer = setTimeout(giveUp, this.timeoutSeconds * 1000);
      operation
        .then(resolve, (error: unknown) => reject(asStorageError(error) as Error))
        .finally(() => clearTimeout(timer));
    });
  }

  async list(path: string): Promise<Listing> {
    const stamp = await this.stampOfTarget(path);
    const entries = await this.timed(fs.readdir(this.absolute(path), { withFileTypes: true }));
    return { path, stamp, entries: new Map(entries.map((entry) => [entry.name, kindOf(entry)])) };
  }

  /** Of the entry itself, even if it is a link. Nothing if it is absent. */
  stamp(path: string): Promise<Stamp | undefined> {
    return this.timed(fs.lstat(this.absolute(path))).then(stampOf, unlessAbsent);
  }

  stampOfTarget(path: string): Promise<Stamp> {
    return this.timed(fs.stat(this.absolute(path))).then(stampOf);
  }

  readLink(path: string): Promise<string> {
    return this.timed(fs.readlink(this.absolute(path)));
  }

  realPath(path: string): Promise<string> {
    return this.timed(fs.realpath(this.absolute(path)));
  }

  /** Whether an absolute path, which may lie outside the root, names anything on this machine. */
  async exists(absolute: string): Promise<boolean> {
    return (await this.timed(fs.stat(absolute)).catch(unlessStorageError)) !== undefined;
  }

  /** Whether two names are hard links to one file, so that removing either loses nothing. */
  async areOneFile(a: string, b: string): Promise<boolean> {
    const [first, second] = await Promise.all(
      [a, b].map((path) => this.timed(fs.lstat(this.absolute(path), { bigint: true })).catch(unlessAbsent)),
    );
    if (!first?.isFile() || !second?.isFile() || first.nlink < 2n || first.ino === 0n) return false;
    return first.ino === second.ino && first.dev === second.dev && first.size === second.size;
  }

  /** Nothing where the mount does not say. */
  async space(): Promise<Space | undefined> {
    const stats = await this.timed(fs.statfs(this.root)).catch(unlessStorageError);
    if (!stats || stats.blocks === 0) return undefined;
    const freeInodes = stats.files > 0 ? stats.ffree : undefined;
    return { freeBytes: stats.bavail * stats.bsize, totalBytes: stats.blocks * stats.bsize, freeInodes };
  }

  /** The absolute path with `/`, for patterns and for showing. */
  location(path: string): string {
    return this.absolute(path).split(nodePath.sep).join('/');
  }

  /** Lends an open file to `use`, with its stamp as of the opening: NFS refreshes attributes only then. */
  async withFile<T>(path: string, control: ReadControl, use: (source: Source, stamp: Stamp) => Promise<T>): Promise<T> {
    // Without O_NONBLOCK, a FIFO that has taken the file's place would block for ever.
    const handle = await this.timed(fs.open(this.absolute(path), constants.O_RDONLY | constants.O_NONBLOCK));
    let answering = true;
    try {
      const stamp = stampOf(await this.timed(handle.stat()));
      if (stamp.kind !== 'file') throw new StorageError('EINVAL', 'it is not a regular file');
      const readAt = async (target: Buffer, offset: number): Promise<number> =>
        (await this.timed(handle.read(target, 0, target.length, offset))).bytesRead;
      return await use(new FileSource(stamp.size, readAt, control), stamp);
    } catch (error) {
      answering = !hasCode(error, 'ETIMEDOUT');
      throw error;
    } finally {
      const closed = this.timed(handle.close()).catch(unlessStorageError);
      if (answering) await closed;
    }
  }

  /** The start of a file, or all of it if it is short enough. */
  readStart(path: string, most: number): Promise<Buffer> {
    return this.withFile(path, {}, (source) => source.read(0, most));
  }
}
