import { isSkippedFolder, TRASH_FOLDER } from '../layout/file-kinds';
import { Failure } from '../model/failure';
import { baseName, parentPath, ROOT } from '../model/files/paths';
import { lastLaunchIn } from '../model/notes';
import type { Watching, WatchMode } from '../model/protocol/api';
import { DEFAULT_QUIET_SECONDS } from '../model/report';
import { CONFIG_FILE } from '../model/run-config';
import { parseName } from '../names/name';
import type { Folder, Scanner } from '../scan/scanner';
import { STALE_LISTINGS } from '../text/space';
import { watchNatively, type Watcher } from './native-watcher';
import { findChanges, PACES, poll, type Watched } from './poller';

const RECENT_MS = 1.5 * DEFAULT_QUIET_SECONDS * 1000;
/** An old folder with no checkpoint is polled once in this many rounds. */
const BARREN_ROUNDS = 4;
const SETTLE_MS = 250;
const RETRY_MS = 3000;
const EXPIRY_CHECK_MS = 1000;
/** A folder's time may be in whole seconds, so a change just after a listing can leave it as it was. */
const COARSE_TIME_MS = 2000;

export interface LiveListener {
  onWatching(watching: Watching): void;
  /** The opened folder cannot be read, or can again. */
  onTrouble(error: unknown): void;
}

/** Keeps a scanner up to date: by the system's events on a local disk, by polling on a shared one, and by the clock. */
export class LiveUpdates {
  /** Nobody is looking, so the storage is asked less often. */
  hidden = false;
  /** It may run for weeks, with nobody waiting on it. */
  isUnattended = false;
  private watcher?: Watcher;
  private readonly changed = new Set<string>();
  private flushing = false;
  private retry?: NodeJS.Timeout;
  private generation = 0;

  constructor(
    private readonly scanner: Scanner,
    private readonly excludes: (path: string) => boolean,
    private readonly listener: LiveListener,
  ) {
    setInterval(() => this.expire(), EXPIRY_CHECK_MS).unref();
  }

  async start(mode: WatchMode): Promise<void> {
    const generation = ++this.generation;
    const { type, network, freshListings } = this.scanner.disk.mounts.weakest;
    const facts = { mode, storage: type, network };
    if (mode === 'poll' || (mode === 'auto' && network))
      return this.startPolling(facts, freshListings ? undefined : STALE_LISTINGS);

    const watcher = await watchNatively(this.scanner.disk, {
      ignores: (path, isFolder) => this.ignores(path, isFolder),
      onChange: (path) => this.note(path),
      // What changed between the scan and the first watch raised no event.
      onReady: () =>
        void findChanges(this.scanner.disk, [...this.listHot(), ...this.sweep()], (path) => this.note(path)),
      onError: (code) => {
        if (this.watcher !== watcher) return;
        this.startPolling(facts, `The system cannot watch every folder (${code}), so they are polled.`);
      },
    });
    if (generation !== this.generation) return watcher.close();
    this.use(watcher);
    const note = network ? "This is a shared mount: other machines' saves raise no events." : undefined;
    this.listener.onWatching({ ...facts, using: 'events', note });
  }

  stop(): void {
    this.generation++;
    this.watcher?.close();
  }

  private startPolling(facts: Omit<Watching, 'using'>, note?: string): void {
    const polling = {
      pace: this.isUnattended ? PACES.unattended : PACES.window,
      listHot: (round: number) => this.listHot(round),
      sweep: () => this.sweep(),
      onChange: (path: string) => this.note(path),
      isHidden: () => this.hidden,
    };
    this.use(poll(this.scanner.disk, polling));
    this.listener.onWatching({ ...facts, using: 'polling', note });
  }

  private use(watcher: Watcher): void {
    this.watcher?.close();
    this.watcher = watcher;
  }

  private ignores(path: string, isFolder: boolean | undefined): boolean {
    if (path === ROOT) return false;
    // A new trash may be all that shows a change by another process. What is in it is of no interest.
    if (baseName(path) === TRASH_FOLDER) return this.ignores(parentPath(path), true);
    if (path.split('/').some(isSkippedFolder) || this.excludes(path)) return true;
    return isFolder === false && !this.scanner.frameworks.isWatched(baseName(path));
  }

  /** Scans again, to catch up with what could not be read or changed while the storage was away. */
  recover(): void {
    void this.follow(this.scanner.scan());
  }

  /** An error may pass without any file changing, so only another try can show that it has. */
  private async follow(look: Promise<void>): Promise<void> {
    try {
      await look;
      this.listener.onTrouble(undefined);
    } catch (error) {
      this.listener.onTrouble(error);
      if (!(error instanceof Failure)) return;
      this.retry ??= setTimeout(() => {
        this.retry = undefined;
        if (!this.scanner.disk.watchdog.isStuckAt(ROOT)) this.recover();
      }, RETRY_MS).unref();
    }
  }

  private note(path: string): void {
    this.changed.add(path);
    if (this.flushing) return;
    this.flushing = true;
    setTimeout(() => void this.flush(), SETTLE_MS);
  }

  private async flush(): Promise<void> {
    const paths = [...this.changed];
    this.changed.clear();
    // The last report stands while the storage is away: it says more than a page of timeouts would.
    if (this.scanner.disk.watchdog.isStuckAt(ROOT)) return void (this.flushing = false);
    await this.follow(this.scanner.refresh(paths));
    this.flushing = false;
    for (const path of this.changed) this.note(path);
  }

  /** The folder is read again, not just judged again: a write that we missed must not pass for silence. */
  private expire(): void {
    for (const { path, triage, scanned } of this.scanner.folders.values()) {
      if (triage.expires === undefined || triage.expires > Date.now()) continue;
      this.note(path);
      for (const { path: inner } of addFiles('hot', scanned, [])) this.note(inner);
    }
  }

  /**
   * The paths to poll. Given a round's number, it takes only a quarter of the folders that are unlikely to get a save.
   */
  private listHot(round?: number): Watched[] {
    const watched: Watched[] = [];
    const since = Date.now() - RECENT_MS;
    let barren = round ?? 0;
    for (const { path, stamp, listedAt, scanned } of this.scanner.folders.values()) {
      const isCertain = stamp.names !== undefined || Math.abs(listedAt - stamp.modified) > COARSE_TIME_MS;
      const isLikely = scanned.size > 0 || stamp.modified > since || parseName(baseName(path)).hasCheckpointStem;
      if (isLikely || round === undefined || barren++ % BARREN_ROUNDS === 0)
        watched.push({ path, stamp: isCertain ? stamp : undefined });
      addFiles('hot', scanned, watched);
    }
    return watched;
  }

  private *sweep(): Generator<Watched, void> {
    for (const { scanned } of this.scanner.folders.values()) yield* addFiles('cold', scanned, []);
  }
}

/**
 * Adds the hot or the cold files. A file is hot if it was written lately, or has a name that a job is likely to write
 * again.
 */
function addFiles(which: 'hot' | 'cold', scanned: Folder['scanned'], watched: Watched[]): Watched[] {
  const since = Date.now() - RECENT_MS;
  scanned.forEach(({ seen, artifacts, notes }, name) => {
    const isLikely =
      name === CONFIG_FILE ||
      (notes && lastLaunchIn(notes)) ||
      (artifacts.length > 0 && (!/\d/.test(name) || parseName(name).standing === 'last'));
    seen.forEach(([path, stamp], index) => {
      const isHot = !stamp || stamp.modified > since || (index === 0 && !!isLikely);
      if (isHot === (which === 'hot')) watched.push({ path, stamp });
    });
  });
  return watched;
}
