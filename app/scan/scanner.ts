import nodePath, { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { TRASH_FOLDER } from '../layout/file-kinds';
import type { FolderLayout } from '../layout/framework';
import { recogniseFolders } from '../layout/recognise-folders';
import type { FrameworkRegistry } from '../layout/registry';
import { groupBy } from '../model/collections';
import { baseName, childPath, depthOf, isWithin, parentPath, pathInside, ROOT } from '../model/files/paths';
import type { Stamp } from '../model/files/stamp';
import { NO_NOTES } from '../model/notes';
import type { FolderReport } from '../model/report';
import { CONFIG_FILE, NO_CONFIG, type RunConfig } from '../model/run-config';
import type { JudgeContext } from '../series/context';
import type { Clock } from '../series/entries';
import type { Disk } from '../storage/disk';
import { asFailure, hasCode, StorageError, unlessStorageError } from '../storage/errors';
import { judge, type Judgement } from '../triage/judge';
import { isSettled, isUnread, triageFolder, triageSoFar, type Triage } from '../triage/triage';
import { configItems, readConfig, readConfigAbove } from './config-file';
import { EarlyReports } from './early-reports';
import { scanCheckpointFolder, type FolderToCheck } from './entries/folder-checkpoints';
import { artifactsOf, type ScannedEntry } from './entries/scanned-entry';
import { recogniseByContent } from './entries/unnamed-saves';
import { closedFolderEntry, gather, NOTES_ABOVE, SAMPLES } from './gather';
import { Halves } from './halves';
import { listFolder, shapeOf, type FolderListing } from './listing';
import type { ReadPass } from './reads/file-result';
import { ReadCache } from './reads/read-cache';
import { ReadQueue } from './reads/read-queue';
import type { WorkerPool } from './reads/worker-pool';
import { KnownReferences } from './references/known-references';
import { findMentions } from './references/notes';
import type { SearchedFolder } from './references/references';
import { rebaseOnRoot } from './root-checkpoint';
import { SubfolderFinder, type Parent, type Subfolder } from './subfolders';
import { VanishingGuard } from './vanishing';
import { WeightSamples } from './weight-samples';

/** A local disk gains nothing from more, and every read that waits its turn takes memory. */
const LOCAL_FOLDERS_IN_FLIGHT = 24;
/** This many subfolders suggest enough files for a worker, which can start up during the walk. */
const MANY_SUBFOLDERS = 20;
const MOST_SECOND_LOOKS = 3;

/** A folder that is no checkpoint itself, with what was found in it. */
export interface Folder {
  path: string;
  real: string;
  stamp: Stamp;
  /** When it was listed, by our clock. */
  listedAt: number;
  /** It has no entry at all. */
  isEmpty?: boolean;
  /** From the nearest `ckpt-triage.toml`. */
  config: RunConfig;
  scanned: Map<string, ScannedEntry>;
  subfolders: Map<string, Subfolder>;
  /** What may refer to a save. */
  mentions: SearchedFolder['mentions'];
  triage: Triage;
}

/** What a deep check has found under one name of a folder. */
export interface DeepResult {
  folder: string;
  name: string;
  before: ScannedEntry;
  after: ScannedEntry;
}

export interface ScannerOptions {
  /** If a file was opened: only it, and its backups and temp files, are looked at. */
  file?: string;
  excludes: (path: string) => boolean;
  clockOf: (folder: string) => Clock;
  /** An empty report means that the folder has nothing to show any more. */
  onReport: (report: FolderReport) => void;
  onFile?: () => void;
  /** Whether folders are reported while they are still being checked. */
  streaming: boolean;
  /** Older saves are left unread, once they cannot change a run's verdict. */
  newestOnly?: boolean;
  /** No deep check and no watching will follow, so nothing need be kept of a dataset's samples. */
  quickOnly?: boolean;
  jobs?: number;
}

/** Walks the opened folder, and keeps its verdicts up to date as it is told of changes. */
export class Scanner {
  readonly folders = new Map<string, Folder>();
  readonly readCache: ReadCache;
  readonly samples: WeightSamples;
  readonly references: KnownReferences;
  /** The folders in which a trash has been seen. */
  readonly trashHolders = new Set<string>();
  /** The opened folder's own name, if it is a checkpoint. */
  rootCheckpoint?: string;
  private readonly finder: SubfolderFinder;
  private readonly inTurn = pLimit(1);
  private readonly foldersInFlight: ReadQueue;
  private readonly pass: ReadPass;
  private readonly guard: VanishingGuard;
  /** What was listed in this scan and had gone when it was read. */
  private readonly vanished = new Set<string>();
  private readonly halves: Halves<Folder>;
  private configAbove = NO_CONFIG;
  private hasShownNewest = false;

  constructor(
    readonly disk: Disk,
    readonly frameworks: FrameworkRegistry,
    readonly workers: WorkerPool,
    private readonly options: ScannerOptions,
  ) {
    this.readCache = new ReadCache(disk, frameworks, workers, options.jobs);
    this.samples = new WeightSamples(this.readCache, options.jobs);
    this.references = new KnownReferences({ disk, frameworks }, this.folders);
    this.halves = new Halves(disk, this.folders);
    this.foldersInFlight = new ReadQueue(options.jobs ?? (disk.isLocal ? LOCAL_FOLDERS_IN_FLIGHT : Infinity));
    this.finder = new SubfolderFinder(this.readCache, this.samples, options.excludes);
    this.guard = new VanishingGuard(disk, frameworks, !options.streaming);
    this.pass = { depth: 'quick', onFile: options.onFile };
  }

  /** Looks at everything. Only files that have changed are read again. */
  async scan(): Promise<void> {
    this.readCache.forgetErrors();
    this.vanished.clear();
    this.references.forget();
    await this.inTurn(() => this.examineRoot('all').then(() => this.heedReferences()));
    // A file that has gone may have been renamed, and its new name is in no listing yet.
    for (let look = 0; look < MOST_SECOND_LOOKS && this.vanished.size > 0; look++) {
      const paths = [...this.vanished];
      this.vanished.clear();
      await this.refresh(paths);
    }
    // A mount's cache can go on listing a folder that has gone.
    for (const folder of new Set([...this.vanished].map(parentPath)))
      if (await this.disk.hasGone(folder)) this.guard.noteGone(folder);
    await this.confirmInPlace();
  }

  /** Throws if the opened folder has been renamed or unmounted, so that what was found in it may be only a part. */
  confirmInPlace(): Promise<void> {
    return this.guard.confirmInPlace();
  }

  /** Looks again at the folders in which these paths lie. */
  refresh(paths: Iterable<string>): Promise<void> {
    return this.inTurn(async () => {
      for (let pending = [...paths]; pending.length > 0;) {
        const byOwner = groupBy(pending, (path) => this.ownerOf(path));
        // The deepest go first, since a folder that has gone or become a checkpoint is its parent's business.
        const deepest = [...byOwner.keys()].reduce((most, path) => Math.max(most, depthOf(path)), 0);
        const rounds = [...byOwner].map(([owner, changed]) =>
          depthOf(owner) === deepest ? this.revisit(owner, changed) : Promise.resolve(changed),
        );
        pending = (await Promise.all(rounds)).flat();
        for (const parent of new Set([...byOwner.keys()].map(parentPath))) await this.joinHalves(parent);
      }
      await this.heedReferences();
    });
  }

  /** Puts a deep check's results in the place of what the walk had found, and judges their folders again. */
  async accept(results: DeepResult[]): Promise<void> {
    const lookAgain: string[] = [];
    await this.inTurn(async () => {
      for (const [path, own] of groupBy(results, ({ folder }) => folder)) {
        const folder = this.folders.get(path);
        for (const { name, before, after } of own) {
          // If the folder has changed meanwhile, only another look can place the result.
          const isCurrent = folder?.scanned.get(name) === before && !after.vanished;
          if (isCurrent) folder.scanned.set(name, after);
          else lookAgain.push(posix.join(path, name));
        }
        if (!folder) continue;
        const { judgement } = await this.store(folder);
        if (this.halves.hostOf(path) !== path) await this.joinHalves(parentPath(path));
        // If the newest save has turned out bad, the older ones that were left unread now matter.
        if (judgement.artifacts.some(isUnread) && !isSettled(judgement)) lookAgain.push(path);
      }
      await this.heedReferences();
    });
    if (lookAgain.length > 0) await this.refresh(lookAgain);
  }

  /** The report's path for a checkpoint that a folder's judgement names. */
  pathOf(folder: string, name: string): string {
    return this.rootCheckpoint ? ROOT : childPath(folder, name);
  }

  /** Such a folder may be on another disk, and is not ours to change. */
  isBehindLink({ path, real }: Pick<Folder, 'path' | 'real'>): boolean {
    return path !== ROOT && real !== this.disk.absolute(path);
  }

  mayChange(folder: Pick<Folder, 'path' | 'real' | 'config'>): boolean {
    return !this.isBehindLink(folder) && folder.config.fault === undefined;
  }

  /** The folder whose verdict depends on a path. */
  ownerOf(path: string): string {
    let owner = path;
    while (owner !== ROOT && !this.folders.has(owner)) owner = parentPath(owner);
    return owner;
  }

  /** The folder whose report holds a path's item. */
  hostOf(path: string): string {
    return this.halves.hostOf(this.ownerOf(path));
  }

  /** Looks anew for what refers to the saves, and plans the fixes with what it finds. */
  async renewReferences(): Promise<void> {
    if (!this.references.areNeeded()) return;
    const found = await this.references.search();
    await this.inTurn(() => this.planAgain(this.references.take(found)));
  }

  private async heedReferences(): Promise<void> {
    await this.planAgain(await this.references.searchIfNeeded());
  }

  private async planAgain(paths: string[]): Promise<void> {
    for (const path of new Set(paths.map((one) => this.hostOf(one)))) {
      const folder = this.folders.get(path);
      if (folder?.triage.plan.length) await this.store(folder);
    }
  }

  /** Returns the paths that must be looked at from further up. */
  private async revisit(path: string, changed: string[]): Promise<string[]> {
    const nameIn = (inner: string): string => pathInside(path, inner).split('/', 1)[0] ?? '';
    const dirty = new Set(changed.map(nameIn));
    const folder = this.folders.get(path);
    if (path === ROOT || !folder) return this.examineRoot(dirty).then(() => []);
    try {
      const listing = await listFolder(this.disk, path, this.frameworks);
      const siblings = new Set(this.folders.get(parentPath(path))?.scanned.keys());
      if (!this.layoutOf(listing, baseName(path), siblings))
        return await this.examine(
          listing,
          folder.real,
          dirty,
          this.folders.get(parentPath(path))?.config ?? NO_CONFIG,
        ).then(() => []);
    } catch (error) {
      unlessStorageError(error);
      // If all of the storage is away, the last report says more than an empty page would.
      await listFolder(this.disk, ROOT, this.frameworks).catch((own: unknown) => this.failAtRoot(own));
      await this.guard.confirmMounted();
      if (hasCode(error, 'ENOENT', 'ENOTDIR')) this.guard.noteGone(path);
    }
    this.drop(path);
    return [path];
  }

  private async examineRoot(dirty: Parent['dirty']): Promise<void> {
    try {
      const [listing, above] = await Promise.all([
        listFolder(this.disk, ROOT, this.frameworks),
        dirty === 'all' ? readConfigAbove(this.disk) : this.configAbove,
      ]);
      this.configAbove = above;
      await this.guard.noteRoot(listing.stamp);
      const name = nodePath.basename(this.disk.root);
      const layout = this.options.file
        ? undefined
        : (this.layoutOf(listing, name) ?? (await this.layoutByContent(listing, name)));
      this.rootCheckpoint = layout && name;
      if (!layout) return await this.examine(listing, this.disk.root, dirty, above);
      for (const path of this.folders.keys()) if (path !== ROOT) this.drop(path);
      const entry = await scanCheckpointFolder(this.readCache, { name, path: ROOT, listing }, layout, this.pass);
      const found = { scanned: new Map([[ROOT, entry]]), subfolders: new Map<string, Subfolder>() };
      await this.store({
        mentions: { links: [], notes: [] },
        path: ROOT,
        real: this.disk.root,
        stamp: listing.stamp,
        listedAt: Date.now(),
        config: above,
        ...found,
      });
    } catch (error) {
      this.failAtRoot(error);
    }
  }

  /** The layout that takes a folder for a checkpoint, if one does. */
  private layoutOf(listing: FolderListing, name: string, siblings?: ReadonlySet<string>): FolderLayout | undefined {
    const shape = shapeOf(listing, this.frameworks.loadedNameOf(name), siblings);
    return recogniseFolders(new Map([[name, shape]]), this.frameworks).get(name);
  }

  /** The opened folder is a run of its own files, so only what lies deeper can make it one save. */
  private async layoutByContent(listing: FolderListing, name: string): Promise<FolderLayout | undefined> {
    if (!listing.below?.length) return undefined;
    const [root, layouts] = [{ name, path: ROOT }, new Map<FolderToCheck, FolderLayout>()];
    const readers = { readCache: this.readCache, samples: this.samples, pass: this.pass };
    await recogniseByContent(readers, NO_CONFIG, new Map([[root, { ...shapeOf(listing, name), files: [] }]]), layouts);
    return layouts.get(root);
  }

  private failAtRoot(error: unknown): never {
    throw asFailure(`read ${this.disk.root}`, error);
  }

  private async examine(
    listing: FolderListing,
    real: string,
    changed: Parent['dirty'],
    inherited: RunConfig,
  ): Promise<void> {
    const { path, stamp } = listing;
    const listedAt = Date.now();
    const earlier = this.folders.get(path);
    const config = (listing.entries.has(CONFIG_FILE) && (await readConfig(this.disk, path))) || inherited;
    // The folders below inherit it, so a change to it concerns them all.
    const dirty = earlier && earlier.config !== config && !isDeepStrictEqual(earlier.config, config) ? 'all' : changed;
    const onVanished = (gone: string): void => {
      this.guard.noteGone(gone);
      this.vanished.add(gone);
    };
    const parent = {
      listing,
      real,
      config,
      dirty,
      onVanished,
      earlier: earlier?.subfolders ?? new Map<string, Subfolder>(),
    };
    const subfolders = this.options.file
      ? new Map<string, Subfolder>()
      : await this.finder.find(parent, this.foldersInFlight, this.pass);
    if (this.disk.isLocal && !this.options.jobs && subfolders.size >= MANY_SUBFOLDERS) this.workers.start('checkFiles');
    for (const name of parent.earlier.keys()) {
      const now = subfolders.get(name);
      if (!now || now.layout || now.closed) this.drop(childPath(path, name));
      if (!now) this.finder.release(childPath(path, name));
    }

    const [scanned, mentions] = [new Map<string, ScannedEntry>(), findMentions(listing, this.frameworks)];
    const folder = {
      path,
      real,
      stamp,
      listedAt,
      isEmpty: listing.entries.size === 0,
      config,
      scanned,
      subfolders,
      mentions,
    };
    // A folder's own files are read before the rest of the walk, so that the first verdicts do not wait for it.
    const own = this.foldersInFlight.add(() => this.gather(listing, subfolders, scanned, config, earlier), true);
    const failures = await Promise.all([
      own.then(() => this.store(folder)).then(() => undefined),
      ...[...subfolders.values()].map((subfolder) => this.descend(subfolder, dirty, config)),
    ]);
    for (const subfolder of subfolders.values()) this.finder.trim(subfolder);
    const closed = failures.filter((subfolder) => subfolder !== undefined);
    for (const subfolder of closed) scanned.set(subfolder.name, closedFolderEntry(path, subfolder));
    if (closed.length > 0) await this.store(folder);
    if (subfolders.size > 0 || this.halves.has(path)) await this.joinHalves(path);
  }

  /** Returns the subfolder if the storage failed in it. */
  private async descend(
    subfolder: Subfolder,
    dirty: Parent['dirty'],
    config: RunConfig,
  ): Promise<Subfolder | undefined> {
    const { listing, layout, fresh, real } = subfolder;
    if (!listing || layout || !fresh) return undefined;
    try {
      await this.examine(listing, real, dirty === 'all' ? dirty : new Set(), config);
      return undefined;
    } catch (error) {
      if (!(error instanceof StorageError)) throw error;
      this.drop(listing.path);
      return Object.assign(subfolder, { closed: `Could not be read: ${error.message}.` });
    }
  }

  private async gather(
    listing: FolderListing,
    subfolders: Map<string, Subfolder>,
    scanned: Map<string, ScannedEntry>,
    config: RunConfig,
    earlier?: Folder,
  ): Promise<void> {
    const { readCache, pass, options } = this;
    const { path } = listing;
    for (const one of [listing, ...[...subfolders.values()].flatMap((own) => own.listing ?? [])]) {
      if (one.entries.get(TRASH_FOLDER) === 'folder') this.trashHolders.add(one.path);
    }
    const judgeSoFar = async (withSamples: boolean): Promise<Judgement> => {
      const [artifacts, context] = [artifactsOf(scanned), this.contextOf(path, config, scanned)];
      return withSamples ? this.samples.judge(path, artifacts, context) : judge(artifacts, context);
    };
    const early = new EarlyReports(
      async (hasNewest) => triageSoFar(path, await judgeSoFar(hasNewest), hasNewest),
      options.onReport,
      options.streaming && !earlier,
    );
    const onNewest = (): void => {
      // On a mount the first verdict is sent at once, since a timer would wait behind all the reads that have just
      // finished.
      early.onNewest(!this.hasShownNewest && !this.disk.isLocal);
      this.hasShownNewest = true;
    };
    const isEnough = options.newestOnly ? () => judgeSoFar(true).then(isSettled) : undefined;
    try {
      const { file, excludes } = options;
      await gather(
        {
          readCache,
          pass,
          listing,
          subfolders,
          earlier: earlier?.scanned,
          file,
          excludes,
          config,
          samples: options.newestOnly ? 'skipped' : options.quickOnly ? 'listed' : undefined,
          onNewest: options.streaming ? onNewest : undefined,
          isSettled: isEnough,
        },
        scanned,
      );
    } finally {
      early.stop();
    }
  }

  private contextOf(path: string, config: RunConfig, scanned: Folder['scanned']): JudgeContext {
    const location = this.disk.location(this.rootCheckpoint ? '..' : path);
    const referrerOf = (name: string): string | undefined => this.references.referrerOf(childPath(path, name));
    const isOnNetwork = this.disk.mountAt(path).network;
    return {
      location,
      isOnNetwork,
      clock: this.options.clockOf(path),
      frameworks: this.frameworks,
      config,
      notes: (scanned.get(TRASH_FOLDER) ?? scanned.get(NOTES_ABOVE))?.notes ?? NO_NOTES,
      referrerOf,
    };
  }

  /** Judges the subfolders that complete each other as one run, and those that no longer do by themselves. */
  private async joinHalves(path: string): Promise<void> {
    for (const folder of this.halves.regroup(path)) await this.store(folder);
  }

  private async store(folder: Omit<Folder, 'triage'>): Promise<Triage> {
    const { path, scanned } = folder;
    scanned.forEach(({ vanished }, name) => vanished && this.vanished.add(childPath(path, name)));
    const artifacts = this.halves.artifactsFor(path, artifactsOf(scanned));
    const judgement = await this.samples.judge(path, artifacts, this.contextOf(path, folder.config, scanned));
    const judged = triageFolder(
      { path, mayChange: this.mayChange(folder), hasTrash: scanned.has(TRASH_FOLDER) },
      judgement,
    );
    if (this.halves.has(path)) for (const item of judged.report.items) item.run = path;
    const more = [scanned.get(SAMPLES)?.samples ?? [], configItems(this.disk, path, folder.config)];
    if (more.some(({ length }) => length > 0)) judged.report.items = judged.report.items.concat(...more);
    const triage = this.rootCheckpoint ? rebaseOnRoot(judged, this.rootCheckpoint) : judged;
    this.folders.set(path, { ...folder, triage });
    this.options.onReport(triage.report);
    return triage;
  }

  private drop(top: string): void {
    if (!this.folders.has(top)) return;
    for (const path of [...this.folders.keys()].filter((inner) => isWithin(inner, top))) {
      this.folders.delete(path);
      this.halves.forget(path);
      this.finder.release(path);
      this.options.onReport({ path, items: [], fixes: [] });
    }
  }
}
