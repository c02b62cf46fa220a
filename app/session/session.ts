import pLimit from 'p-limit';
import type { FormatRegistry } from '../formats/registry';
import { inspectSource } from '../formats/tensors/inspect';
import type { FrameworkRegistry } from '../layout/registry';
import type {
  Activity,
  Arguments,
  FixResult,
  FolderMethod,
  Handlers,
  PurgeResult,
  TrashItem,
  UndoResult,
  Update,
  WatchMode,
} from '../model/api';
import { allOf } from '../model/collections';
import { CANCELLED, Failure, messageOf, Refusal, UntrustedMount } from '../model/failure';
import type { Explanation, Inspection, Salvaged, SalvagePlan } from '../model/inspection';
import { ROOT, sortedByPath } from '../model/paths';
import { REPORT_SCHEMA, type Depth, type Fix, type Item, type Report } from '../model/report';
import { checkDeeply, verifyNewest, type DeepControl } from '../scan/deep-check';
import { checkPart, divide, mergeParts, type DeepCheckPart, type PartVerdicts } from '../scan/deep-check-parts';
import { excluding } from '../scan/excludes';
import { findLastFinite } from '../scan/last-finite';
import { belowRoot } from '../scan/root-checkpoint';
import { Scanner } from '../scan/scanner';
import type { WorkerPool } from '../scan/worker-pool';
import type { Disk } from '../storage/disk';
import { withStorageFailure } from '../storage/errors';
import { nameRuns } from '../text/run-names';
import { countOf } from '../text/wording';
import { explainLog } from '../triage/explain';
import { findLatest, type LatestAnswer } from '../triage/latest';
import { toFix } from '../triage/triage';
import { LiveUpdates } from '../watch/live-updates';
import { QuietPeriod } from '../watch/quiet-period';
import { openWithin, type Opening } from './browse';
import { Publisher } from './publisher';
import { Repairer, type ChangeControl } from './repairer';
import { assessSalvage, salvage, targetAt } from './salvage';
import { selectFixes, type FixSelection } from './verify-fixes';

const NOT_ANSWERING =
  'The storage is not answering, so this may be out of date. It is checked again as soon as it does.';

export interface SessionOptions extends Opening {
  quietSeconds: number;
  excludes: string[];
  readOnly: boolean;
  /** Whether reports are sent as they change, for a window. */
  streaming: boolean;
  /** Only each run's verdict is wanted, so older saves may be left unread. */
  newestOnly?: boolean;
  /** How many files, or folders, are read at once. */
  jobs?: number;
  bytesPerSecond?: number;
  /** The user vouches for a mount that cannot prove a change safe. */
  trustMount?: boolean;
  /** Files that seem to be on tape are read too. */
  recall?: boolean;
}

/** What an engine is put together from. */
export interface EngineParts {
  /** The registry of frameworks, which also holds the registry of formats. */
  frameworks: FrameworkRegistry;
  /** The workers' script must serve those same formats. */
  workers: WorkerPool;
}

const CHANGING_TASKS: Activity['task'][] = ['apply', 'undo', 'verify', 'purge', 'salvage'];

/** One opened folder: all that a window or a command can ask of it. */
export class Session implements Handlers<FolderMethod> {
  private readonly scanner: Scanner;
  private readonly repairer: Repairer;
  private readonly publisher: Publisher;
  private readonly quiet: QuietPeriod;
  private readonly excludes: (path: string) => boolean;
  private live?: LiveUpdates;
  private readonly inTurn = pLimit(1);
  private running?: { task: Activity['task']; stop: AbortController };
  private inspecting = new AbortController();
  private depth: Depth = 'quick';
  private isClosing = false;

  static async open(options: SessionOptions, parts: EngineParts, send: (update: Update) => void): Promise<Session> {
    const { disk, file } = await openWithin(options);
    if (options.jobs) disk.inFlight.concurrency = options.jobs;
    if (options.bytesPerSecond) disk.limitRate(options.bytesPerSecond);
    if (options.recall) disk.recalled.add(ROOT);
    disk.digester = parts.workers;
    return new Session(disk, file, options, parts, send);
  }

  private constructor(
    private readonly disk: Disk,
    private readonly file: string | undefined,
    private readonly options: SessionOptions,
    { frameworks, workers }: EngineParts,
    send: (update: Update) => void,
  ) {
    this.publisher = new Publisher(send, options.streaming);
    this.quiet = new QuietPeriod(options.quietSeconds);
    this.excludes = excluding(options.excludes);
    this.scanner = new Scanner(disk, frameworks, workers, {
      file,
      streaming: options.streaming,
      newestOnly: options.newestOnly,
      jobs: options.jobs,
      excludes: this.excludes,
      clockOf: (folder) => this.quiet.clockOf(folder),
      onReport: (report) => this.publisher.report(report),
      onFile: () => this.publisher.advance(1, 0),
    });
    this.repairer = new Repairer(this.scanner, this.publisher, options.readOnly);
    disk.watchdog.onStall = (stalled) => {
      this.publisher.set({ trouble: stalled ? NOT_ANSWERING : null });
      if (!stalled) this.live?.recover();
    };
  }

  describe(): { root: string; file?: string } {
    return { root: this.disk.root, file: this.file };
  }

  rescan(): Promise<void> {
    return this.run('scan', async () => {
      await this.scanner.scan();
      await this.confirmQuiet();
    });
  }

  deepCheck({ items, values }: Arguments<'deepCheck'>): Promise<void> {
    return this.run('deep', async (control) => {
      await checkDeeply(this.scanner, items ? new Set(items) : 'all', { ...control, values });
      if (!items) this.depth = 'deep';
    });
  }

  divide({ count }: { count: number }): DeepCheckPart[] {
    return divide(this.scanner, count);
  }

  checkPart({ part, values }: { part: DeepCheckPart; values: boolean }): Promise<PartVerdicts> {
    return this.run('deep', (control) => checkPart(this.scanner, part, { ...control, values }));
  }

  mergeParts({ parts, results }: { parts: DeepCheckPart[]; results: (PartVerdicts | null)[] }): Promise<void> {
    this.depth = 'deep';
    return this.run('scan', () => mergeParts(this.scanner, parts, results));
  }

  verifyResumePoint({ run }: Arguments<'verifyResumePoint'>): Promise<void> {
    return this.run('deep', (control) => verifyNewest(this.scanner, 'resume', control, run));
  }

  findLastFinite({ run }: Arguments<'findLastFinite'>): Promise<string> {
    return this.run('deep', (control) => findLastFinite(this.scanner, run, control));
  }

  /** An inspection does not queue behind other tasks, and cancels the inspection before it. */
  async inspect({ item, verify = false }: Arguments<'inspect'>): Promise<Inspection> {
    this.inspecting.abort();
    const { signal } = (this.inspecting = new AbortController());
    const format = this.formats.named(this.listed(item).format);
    const reading = this.disk.withFile(item, verify ? { signal } : {}, (source) =>
      inspectSource(source, format, verify),
    );
    const inspection = await withStorageFailure(`read ${item}`, reading).catch((error: unknown) => {
      throw signal.aborted && verify ? new Failure(CANCELLED) : error;
    });
    if (!inspection) throw new Failure('Too little of it can be read to say what it holds.');
    return inspection;
  }

  assessSalvage({ item }: Arguments<'assessSalvage'>): Promise<SalvagePlan> {
    return this.run('deep', (control) =>
      assessSalvage(this.disk, this.formats, item === this.file ? item : this.listed(item).path, control),
    );
  }

  /** Writes the new file beside the damaged one. */
  salvage({ item, trustMount }: Arguments<'salvage'>): Promise<Salvaged> {
    return this.change('salvage', trustMount, async (control) => {
      this.repairer.refuseIfReadOnly();
      const result = await salvage(this.disk, this.formats, this.listed(item).path, control);
      await this.scanner.refresh([item]);
      return result;
    });
  }

  /** Writes it to any path, so only the command line may ask. */
  salvageTo({ item, out }: { item: string; out: string }): Promise<Salvaged> {
    return this.change('salvage', undefined, async (control) => {
      this.repairer.refuseIfReadOnly();
      const target = await targetAt(out, this.formats, this.options.timeoutSeconds, control.trustMount);
      return salvage(this.disk, this.formats, item, control, target);
    });
  }

  recall({ item }: Arguments<'recall'>): Promise<void> {
    return this.run('scan', async () => {
      this.disk.recalled.add(this.listed(item).path);
      this.scanner.readCache.forgetErrors();
      await this.scanner.refresh([item]);
    });
  }

  async explain({ log }: Arguments<'explain'>): Promise<Explanation> {
    return explainLog(log, await this.report(), this.scanner.frameworks);
  }

  cancel(): void {
    this.running?.stop.abort();
  }

  /**
   * Takes no more tasks, and stops the present one after the step that it is in. Resolves once no change is under way,
   * so that the process can end, and says whether one was.
   */
  async settle(): Promise<boolean> {
    this.isClosing = true;
    this.live?.stop();
    this.cancel();
    const isChanging = this.running !== undefined && CHANGING_TASKS.includes(this.running.task);
    if (isChanging) await this.inTurn(() => undefined);
    return isChanging;
  }

  async report(): Promise<Report> {
    const reports = sortedByPath(
      [...this.scanner.folders.values()].map(({ triage }) => triage.report),
      ROOT,
    );
    const { type, network, freshListings } = this.disk.mounts.weakest;
    const names = nameRuns(
      reports.flatMap(({ run }) => run?.path ?? []),
      this.disk.root,
    );
    return {
      schema: REPORT_SCHEMA,
      root: this.disk.root,
      check: this.depth,
      space: await this.disk.space(),
      storage: { type, network, freshListings },
      runs: reports.flatMap(({ run }) => (run ? { ...run, name: names.get(run.path) } : [])),
      items: allOf(reports, ({ path, items }) => sortedByPath(items, path)),
      fixes: allOf(reports, ({ fixes }) => fixes),
    };
  }

  /** With `deep`, reads only as far back as it must: until the answer is a checkpoint whose every byte has been read. */
  async latest({ deep, series }: { deep: boolean; series?: string }): Promise<LatestAnswer> {
    const { folders, rootCheckpoint } = this.scanner;
    const rebase = (path: string): string => (rootCheckpoint ? (belowRoot(path, rootCheckpoint) ?? path) : path);
    if (deep) await this.run('deep', (control) => verifyNewest(this.scanner, 'latest', control, undefined, series));
    return findLatest(new Map([...folders].map(([path, { triage }]) => [path, triage.judgement])), rebase, series);
  }

  plan(selection: FixSelection): Fix[] {
    return selectFixes(this.scanner, selection).map(toFix);
  }

  script(selection: FixSelection): Promise<string> {
    return this.repairer.script(selection, this.options.trustMount === true);
  }

  applyFixes({ ids, forGood = false, trustMount }: Arguments<'applyFixes'>): Promise<FixResult> {
    return this.fix({ selection: { ids }, forGood, trustMount });
  }

  fix({
    selection,
    forGood,
    trustMount,
  }: {
    selection: FixSelection;
    forGood: boolean;
    trustMount?: boolean;
  }): Promise<FixResult> {
    // A verdict that a window has held for a while never stands in for the deep check.
    const justChecked = this.depth === 'deep' && !this.options.streaming;
    return this.change('verify', trustMount, async (control) => {
      await this.confirmQuiet();
      return this.repairer.fix(selection, { ...control, forGood, justChecked });
    });
  }

  undo({ batch, trustMount }: Arguments<'undo'>): Promise<UndoResult> {
    return this.change('undo', trustMount, (control) => this.repairer.undo(batch, control));
  }

  listTrash(): Promise<TrashItem[]> {
    return this.repairer.listTrash();
  }

  putBack({ id, trustMount }: Arguments<'putBack'>): Promise<string> {
    return this.change('undo', trustMount, (control) => this.repairer.putBack(id, control));
  }

  purge({ ids, trustMount }: Partial<Arguments<'emptyTrash'>>): Promise<PurgeResult> {
    return this.change('purge', trustMount, (control) => this.repairer.purge(ids, control));
  }

  /** For the page, which is told what went, or else why some of what it named is still there. */
  async emptyTrash(args: Partial<Arguments<'emptyTrash'>>): Promise<TrashItem[]> {
    const { purged, left, untrustedMount } = await this.purge(args);
    const failed = left.find(({ id }) => args.ids?.includes(id) ?? true);
    if (!failed) return purged;
    const done = purged.length > 0 ? `Deleted ${countOf(purged.length, 'item')} for good, but not the rest. ` : '';
    throw new (untrustedMount ? UntrustedMount : Refusal)(`${done}${failed.kept}`);
  }

  declare({ run, line, trustMount }: Arguments<'declare'>): Promise<string> {
    return this.change('apply', trustMount, (control) => this.repairer.declare(run, line, control));
  }

  declareDead({ run }: Arguments<'declareDead'>): Promise<void> {
    return this.run('stillness', async () => {
      if (!this.scanner.folders.has(run)) throw new Failure('That run is no longer there.');
      const changed = await this.quiet.declareDead(this.scanner, run);
      if (changed)
        throw new Failure(
          `${changed === '.' ? 'The folder' : changed} has just changed, so something is still writing here.`,
        );
    });
  }

  async setWatchMode({ mode }: { mode: WatchMode }): Promise<void> {
    this.live ??= new LiveUpdates(this.scanner, this.excludes, {
      onWatching: (watching) => this.publisher.set({ watching }),
      onTrouble: (error) => {
        if (!this.disk.watchdog.isStalled)
          this.publisher.set({ trouble: error === undefined ? null : messageOf(error) });
      },
    });
    await this.live.start(mode);
  }

  setHidden({ hidden }: { hidden: boolean }): void {
    if (this.live) this.live.hidden = hidden;
  }

  /** A page may name only what the report has shown it. */
  private listed(path: string): Item {
    const item = this.scanner.folders
      .get(this.scanner.ownerOf(path))
      ?.triage.report.items.find((one) => one.path === path);
    if (!item) throw new Failure(`${path} is not in the report.`);
    return item;
  }

  private get formats(): FormatRegistry {
    return this.scanner.frameworks.formats;
  }

  private confirmQuiet(): Promise<void> {
    return this.quiet.confirm(this.scanner, () => this.publisher.begin('stillness'));
  }

  private change<T>(
    task: Activity['task'],
    trustMount: boolean | undefined,
    work: (control: DeepControl & ChangeControl) => Promise<T>,
  ): Promise<T> {
    return this.run(task, (control) =>
      work({ ...control, trustMount: trustMount ?? this.options.trustMount ?? false }),
    );
  }

  /** One task at a time, with its progress shown. A deep check gives way to whatever is asked for after it. */
  private run<T>(
    task: Activity['task'],
    work: (control: DeepControl & { signal: AbortSignal }) => Promise<T>,
  ): Promise<T> {
    const { publisher } = this;
    if (this.running?.task === 'deep') this.cancel();
    return this.inTurn(async () => {
      if (this.isClosing) throw new Failure(CANCELLED);
      const stop = new AbortController();
      this.running = { task, stop };
      publisher.begin(task);
      try {
        return await work({
          signal: stop.signal,
          onBytes: (bytes) => publisher.advance(0, bytes),
          onPlanned: (bytes) => publisher.begin(task, bytes),
        });
      } catch (error) {
        throw stop.signal.aborted && !(error instanceof Failure) ? new Failure(CANCELLED) : error;
      } finally {
        if (this.options.streaming)
          publisher.set({ space: (await this.disk.space()) ?? null, trash: await this.listTrash().catch(() => []) });
        this.running = undefined;
        publisher.begin(null);
        publisher.flush();
      }
    });
  }
}
