import fs, { type BigIntStats, type Dirent, type Stats, type StatsFs } from 'node:fs';
import nodePath from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import pLimit from 'p-limit';
import { Failure } from '../model/failure';
import { isWithin, parentPath, ROOT } from '../model/files/paths';
import type { Digester, Source } from '../model/files/source';
import { kindOf, stampOf, type EntryKind, type Stamp } from '../model/files/stamp';
import type { Space } from '../model/report';
import { hasCode, isMountDown, StorageError, unlessAbsent, unlessStorageError } from './errors';
import { Arena } from './io/arena';
import {
  FileSource,
  LearnedReadAhead,
  LOCAL_READ_AHEAD,
  MOST_READ_AHEAD_BYTES,
  type ReadControl,
} from './io/file-source';
import { scaledToThreads } from './io/io-threads';
import { fromPromise, IoWatchdog, type Operation } from './io/io-watchdog';
import {
  listDirectly,
  openDirectly,
  openWithTimeouts,
  statDirectly,
  type Attempt,
  type OpenFile,
} from './io/open-file';
import { Throttle } from './io/throttle';
import { listMounts, mountOf, MountTable, type Mount } from './mounts';
import { looksReleased, onTapeError } from './tape';

/** The pauses before each retry of a read that a busy or restarting server has failed, or a lock on Windows. */
const RETRY_MS = [50, 200];
/** A pointer or a state file says nothing of how much a checkpoint needs. */
const SMALL_FILE_BYTES = 2 ** 16;
const LONG_LISTING = 256;

export interface Listing {
  path: string;
  entries: ReadonlyMap<string, EntryKind>;
  /** Taken before the entries, so that a change between the two is noticed later. */
  stamp: Stamp;
}

/** Reads under one root folder. No call waits longer than the timeout. */
export class Disk {
  readonly watchdog: IoWatchdog;
  /** For walks, which would otherwise ask for everything at once. */
  readonly inFlight = pLimit(scaledToThreads(64));
  /** The files and folders that the user has asked to have read even if that recalls them from tape. */
  readonly recalled = new Set<string>();
  mounts: MountTable;
  /** Set when there are worker threads to compute checksums. */
  digester?: Digester;
  private readonly readAhead = new LearnedReadAhead();
  private readonly arenas: Arena[] = [];
  private lastLongListing?: Listing['entries'];
  private throttle?: Throttle;
  private localDevice?: number;
  /** The system could not resolve one of its paths, as happens on a WinFsp drive. */
  private isVirtualDrive = false;
  /** The folders that have been listed and lie on that device. */
  private readonly localFolders = new Set<string>();

  constructor(
    /** Absolute, with no links in it. */
    readonly root: string,
    timeoutSeconds: number,
  ) {
    this.watchdog = new IoWatchdog(timeoutSeconds);
    this.mounts = new MountTable(this.location(ROOT), []);
  }

  get isLocal(): boolean {
    return this.localDevice !== undefined;
  }

  /** What the mount that holds a path can be relied on for. */
  mountAt(path: string): Mount {
    const { mounts } = this;
    return mounts.below.length === 0 ? mounts.holder : mounts.at(this.location(path));
  }

  /** Whether a file may be read with no timeout and no cap. */
  isOnLocalDisk(path: string): boolean {
    return this.isLocalFolder(parentPath(path));
  }

  isLocalFolder(folder: string): boolean {
    return !this.throttle && this.localFolders.has(folder);
  }

  limitRate(bytesPerSecond: number): void {
    this.throttle = new Throttle(bytesPerSecond);
  }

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
      const root = disk.location(ROOT);
      disk.mounts = new MountTable(root, given.isVirtualDrive ? [mountOf(root, 'winfsp')] : await listMounts(root));
      // Brief reads of this machine's own disk need no thread.
      if (!disk.mounts.weakest.network) disk.localDevice = (await disk.look<Stats>(ROOT, fs.stat)).dev;
      return isFolder ? { disk } : { disk, file: nodePath.basename(given.root) };
    } catch (error) {
      throw error instanceof StorageError ? new Failure(`Cannot open ${given.root}: ${error.message}.`) : error;
    }
  }

  absolute(path: string): string {
    const isPlain = nodePath.sep === '/' && this.root !== '/' && !/(^|\/)\.{0,2}(\/|$)/.test(path);
    return isPlain ? `${this.root}/${path}` : nodePath.join(this.root, path);
  }

  /** The path under the root, or nothing if it lies outside. */
  relative(absolute: string): string | undefined {
    const parts = nodePath.relative(this.root, absolute).split(nodePath.sep);
    const path = parts.join('/');
    return parts[0] === '..' || nodePath.isAbsolute(path) ? undefined : path || ROOT;
  }

  /** Gives up on one file operation after the timeout. Its thread stays stuck; only ending the process frees it. */
  timed<T>(operation: Promise<T>): Promise<T> {
    return this.watchdog.attend(fromPromise(() => operation));
  }

  /** Whether an operation worked. A refusal is an answer, but a timeout is thrown: the operation may yet happen. */
  async succeeds(operation: Promise<void>): Promise<boolean> {
    try {
      await this.timed(operation);
      return true;
    } catch (error) {
      if (hasCode(error, 'ETIMEDOUT')) throw error;
      return unlessStorageError(error) ?? false;
    }
  }

  async list(path: string): Promise<Listing> {
    const local = this.isOnLocalDisk(path) ? listDirectly(this.absolute(path), this.localDevice) : undefined;
    const stats = local?.stats ?? (await this.look<Stats>(path, fs.stat));
    const entries =
      local?.entries ??
      (await this.look<Dirent[]>(path, (absolute, done) => fs.readdir(absolute, { withFileTypes: true }, done)));
    if (stats.dev === this.localDevice) this.localFolders.add(path);
    else this.localFolders.delete(path);
    const kinds = this.kindsOf(entries);
    const stamp = this.toStamp(path, stats);
    if (!this.mountAt(path).folderTimes) stamp.names = crc32([...kinds.keys()].sort().join('/'));
    return { path, stamp, entries: kinds };
  }

  /** The entry's own stamp, even if it is a link. Nothing if it is absent. */
  stamp(path: string): Promise<Stamp | undefined> {
    const local = this.isOnLocalDisk(path) && statDirectly(this.absolute(path));
    if (local && local.isFile()) return Promise.resolve(stampOf(local));
    return this.look<Stats>(path, fs.lstat)
      .then((stats) => this.toComparableStamp(path, stats))
      .catch(unlessAbsent);
  }

  stampOfTarget(path: string): Promise<Stamp> {
    const local = this.isOnLocalDisk(path) && statDirectly(this.absolute(path));
    if (local) return Promise.resolve(stampOf(local));
    return this.look<Stats>(path, fs.stat).then((stats) => this.toComparableStamp(path, stats));
  }

  /** As `stamp`, past what a network mount has cached. NFS and sshfs ask the server again when something is opened. */
  async freshStamp(path: string): Promise<Stamp | undefined> {
    if (!this.mountAt(path).network) return this.stamp(path);
    const parent = nodePath.dirname(this.absolute(path));
    await this.succeeds(fs.promises.open(parent, 'r').then((folder) => folder.close()));
    const cached = await this.stamp(path);
    if (cached?.kind !== 'file') return cached;
    // On FUSE it takes a read to make the kernel drop its own copy of the attributes.
    await this.readStart(path, 1).catch((error: unknown) => {
      if (isMountDown(error) || !(error instanceof StorageError)) throw error;
    });
    return this.stamp(path);
  }

  /** Whether a folder is known to be there no longer. `statfs` is asked too, since no mount answers that from its cache. */
  async hasGone(folder: string): Promise<boolean> {
    const looks = await Promise.allSettled([this.look<Stats>(folder, fs.stat), this.look<StatsFs>(folder, fs.statfs)]);
    return looks.some((look) => look.status === 'rejected' && hasCode(look.reason, 'ENOENT', 'ENOTDIR', 'ENOTCONN'));
  }

  /** The mount that held the root, or with `below` one under it, if it has since been unmounted. */
  async findLostMount(below: boolean): Promise<Mount | undefined> {
    const now = await listMounts(this.location(ROOT));
    const isThere = ({ point, type }: Mount): boolean => now.some((one) => one.point === point && one.type === type);
    // These two types are our own stand-ins, which the system's table never lists.
    const listed = [this.mounts.holder, ...(below ? this.mounts.below : [])].filter(
      ({ type }) => !['unknown', 'winfsp'].includes(type),
    );
    return now.length > 0 ? listed.find((mount) => !isThere(mount)) : undefined;
  }

  /** Whether the root has been unmounted, disconnected or moved, which makes everything in it seem not to exist. */
  async isAway(): Promise<boolean> {
    return (await this.findLostMount(false)) !== undefined || this.hasGone(ROOT);
  }

  readLink(path: string): Promise<string> {
    return this.look<string>(path, fs.readlink);
  }

  realPath(path: string): Promise<string> {
    return this.look<string>(path, fs.realpath.native).catch((error: unknown) => {
      // Windows cannot resolve a path on a WinFsp drive (winfsp/winfsp#427). Node's own walk over the links can.
      if (!hasCode(error, 'UNKNOWN', 'EISDIR')) throw error;
      this.isVirtualDrive = true;
      return this.look<string>(path, fs.realpath);
    });
  }

  /** Whether two names are hard links to one file, so that removing either loses nothing. */
  async areOneFile(a: string, b: string): Promise<boolean> {
    const [first, second] = await Promise.all(
      [a, b].map((path) =>
        this.watchdog
          .attend<BigIntStats>((done) => fs.lstat(this.absolute(path), { bigint: true }, done))
          .catch(unlessAbsent),
      ),
    );
    if (!first?.isFile() || !second?.isFile() || first.nlink < 2n || first.ino === 0n) return false;
    return first.ino === second.ino && first.dev === second.dev && first.size === second.size;
  }

  /**
   * The whole file system's space, in which a quota does not show. Nothing if the mount does not say, or makes it up.
   */
  async space(path = ROOT): Promise<Space | undefined> {
    const { spaceFigures } = this.mountAt(path);
    if (spaceFigures === 'none') return undefined;
    const stats = await this.look<StatsFs>(path, fs.statfs).catch(unlessStorageError);
    if (!stats || stats.blocks === 0) return undefined;
    const freeInodes = stats.files > 0 && (stats.ffree > 0 || spaceFigures === 'all') ? stats.ffree : undefined;
    return { freeBytes: stats.bavail * stats.bsize, totalBytes: stats.blocks * stats.bsize, freeInodes };
  }

  /** The absolute path with `/`, for patterns and for showing. */
  location(path: string): string {
    const absolute = this.absolute(path);
    return nodePath.sep === '/' ? absolute : absolute.replaceAll(nodePath.sep, '/');
  }

  /** Lends an open file to `use`, with its stamp as of the opening: NFS refreshes attributes only then. */
  async withFile<T>(
    path: string,
    control: ReadControl,
    use: (source: Source, stamp: Stamp, changed: number) => Promise<T>,
  ): Promise<T> {
    const absolute = this.absolute(path);
    const { signal, brief, ends } = control;
    // A quick check's reads are as short as a look, and there may be thousands to give up on.
    const attempt: Attempt = (operation, bytes = 0) =>
      this.retried(operation, bytes <= (brief ? MOST_READ_AHEAD_BYTES : 0) ? path : undefined);
    const file =
      (brief && this.isOnLocalDisk(path) && openDirectly(absolute)) ||
      (await openWithTimeouts(absolute, attempt, this.localDevice, this.digester));
    let isOpen = true;
    try {
      const stamp = this.toStamp(path, file.stats);
      if (stamp.kind !== 'file') throw new StorageError('EINVAL', 'it is not a regular file');
      if (looksReleased(file.stats) && (await this.wouldRecall(path))) throw onTapeError();
      const readAt: OpenFile['readAt'] = (target, offset) => {
        if (!isOpen) throw new StorageError('EBADF');
        return file.readAt(target, offset);
      };
      const { throttle } = this;
      // A worker's reads would escape the cap.
      const reads: Pick<OpenFile, 'readAt' | 'digest'> = throttle
        ? { readAt: (target, offset) => throttle.take(target.length, signal).then(() => readAt(target, offset)) }
        : { readAt, digest: file.digest };
      const arena = ends ? (this.arenas.pop() ?? new Arena()) : undefined;
      const readAhead = file.isOnLocalDisk && !ends ? LOCAL_READ_AHEAD : this.readAhead;
      const source = new FileSource(stamp.size, reads, control, readAhead, this.digester);
      if (arena) await source.loadEnds(arena);
      const result = await use(source, stamp, file.stats.ctimeMs);
      if (brief && stamp.size > SMALL_FILE_BYTES) this.readAhead.learn(source.needed);
      // The memory is reused only after success, since a read that has timed out may still write to it.
      if (arena) this.arenas.push(arena.clear());
      return result;
    } finally {
      isOpen = false;
      file.close();
    }
  }

  /** The start of a file, or all of it if it is short enough. */
  readStart(path: string, most: number): Promise<Buffer> {
    return this.withFile(path, {}, (source) => source.read(0, most));
  }

  /** The saves of a large job each list the same thousands of names, which are then kept once. */
  private kindsOf(entries: Dirent[]): Listing['entries'] {
    const last = this.lastLongListing;
    if (last?.size === entries.length && entries.every((entry) => last.get(entry.name) === kindOf(entry))) return last;
    const kinds = new Map<string, EntryKind>();
    for (const entry of entries) kinds.set(entry.name, kindOf(entry));
    if (entries.length >= LONG_LISTING) this.lastLongListing = kinds;
    return kinds;
  }

  private async wouldRecall(path: string): Promise<boolean> {
    if ([...this.recalled].some((asked) => isWithin(path, asked))) return false;
    // A link may lead to another mount, as from a run's folder to an archive.
    const real = (await this.realPath(path)).replaceAll(nodePath.sep, '/');
    return this.mounts.at(real).mayHoldTapeStubs;
  }

  private toStamp(path: string, stats: Stats): Stamp {
    const stamp = stampOf(stats);
    return this.mountAt(path).stableInodes ? stamp : { ...stamp, inode: undefined };
  }

  /** A stamp that changes when the entry does. Where a folder's time cannot show that, it takes a listing. */
  private toComparableStamp(path: string, stats: Stats): Stamp | Promise<Stamp> {
    const needsListing = stats.isDirectory() && !this.mountAt(path).folderTimes;
    return needsListing ? this.list(path).then(({ stamp }) => stamp) : this.toStamp(path, stats);
  }

  private look<T>(path: string, operation: (absolute: string, ...rest: Parameters<Operation<T>>) => void): Promise<T> {
    return this.retried((done) => operation(this.absolute(path), done), path);
  }

  private retried<T>(operation: Operation<T>, path: string | undefined, attempt = 0): Promise<T> {
    return this.watchdog.attend(operation, path).catch(async (error: unknown) => {
      if (attempt === RETRY_MS.length || !hasCode(error, 'EIO', 'ESTALE', 'EBUSY')) throw error;
      await sleep(RETRY_MS[attempt]);
      return this.retried(operation, path, attempt + 1);
    });
  }
}
