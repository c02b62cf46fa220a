import { SaveReader } from '../contents/save-reader';
import { explainLog, findLoadFailure } from '../explain/explain';
import type { Files } from '../explain/scene';
import { SideFiles } from '../explain/side-files';
import type { FormatRegistry } from '../formats/registry';
import type { FrameworkRegistry } from '../layout/registry';
import { allOf } from '../model/collections';
import { Failure, messageOf, Refusal, UntrustedMount } from '../model/failure';
import { ROOT, sortedByPath } from '../model/files/paths';
import type { Salvaged, SalvagePlan } from '../model/results/inspection';
import type { Explanation } from '../model/results/explanation';
import type { Activity, Arguments, Update } from '../model/protocol/api';
import type { WeightSize } from '../model/results/inspection';
import type { CheckSummary } from '../model/results/checks';
import type { CheckedChange, FixResult, PurgeResult, TrashItem, UndoResult } from '../model/results/changes';
import {
  REPORT_SCHEMA,
  type Depth,
  type Fix,
  type FolderReport,
  type Item,
  type LoadFailure,
  type Report,
  type Run,
} from '../model/report';
import { checkDeeply, verifyResumePoint } from '../scan/deep/deep-check';
import { checkPart, divide, mergeParts } from '../scan/deep/deep-check-parts';
import type { DeepCheckPart, PartVerdicts } from '../model/results/checks';
import { findLastFinite } from '../scan/deep/last-finite';
import { explainEmptiness } from '../scan/emptiness';
import { Excludes } from '../scan/excludes';
import type { WorkerPool } from '../scan/reads/worker-pool';
import { Scanner } from '../scan/scanner';
import { weighSaves } from '../scan/weight-sizes';
import type { Disk } from '../storage/disk';
import { damagedPathsOf, summariseCheck } from '../text/check-summary';
import { printedReport, type PrintedReport } from '../text/reports/terminal-report';
import { nameRuns } from '../text/run-names';
import { countOf } from '../text/wording';
import type { LatestAnswer } from '../model/results/latest';
import { toFix } from '../triage/triage';
import { LiveUpdates } from '../watch/live-updates';
import { QuietPeriod } from '../watch/quiet-period';
import { openWithin } from './browse';
import type { SessionOptions } from '../model/protocol/opening';
import { Housekeeping } from './housekeeping';
import { JobLogs, needsExplaining } from './job-logs';
import { answerLatest } from './latest';
import { Launches } from './launches';
import { Publisher } from './publisher';
import { Repairer, type ChangeControl } from './repairer';
import { assessSalvage, salvage, targetAt } from './salvage';
import { Saves } from './saves';
import { Stocktaker } from './stocktaker';
import { TaskQueue, type TaskControl } from './task-queue';
import { planRollBack, selectFixes } from './verify-fixes';
import type { FixSelection } from '../model/results/changes';

const NOT_ANSWERING =
  'The storage is not answering, so this may be out of date. It is checked again as soon as it does.';

const LOGS_EVERY_MS = 5000;
/** With no more runs than this, every run's log is read, since a load can fail with nothing wrong in the files. */
const FEW_RUNS = 50;
const MOST_RANKS_EXPLAINED = 2;

const wantedAmong =
  (runs: Run[]) =>
  (run: Run): boolean =>
    runs.length === 1 || needsExplaining(run);

/** What an engine is put together from. */
export interface EngineParts {
  /** The registry of frameworks, which also holds the registry of formats. */
  frameworks: FrameworkRegistry;
  /** The workers' script must serve those same formats. */
  workers: WorkerPool;
}

/** One opened folder: all that a window or a command can ask of it. */
export class Session {
  readonly housekeeping: Housekeeping;
  readonly saves: Saves;
  readonly launches: Launches;
  private readonly scanner: Scanner;
  private readonly repairer: Repairer;
  private readonly publisher: Publisher;
  private readonly quiet: QuietPeriod;
  private readonly excludes: Excludes;
  private live?: LiveUpdates;
  private readonly tasks: TaskQueue;
  private readonly logs: JobLogs;
  private depth: Depth = 'quick';
  private printed?: PrintedReport;
  private readonly stock: Stocktaker;
  private followLogs?: NodeJS.Timeout;

  static async open(options: SessionOptions, parts: EngineParts, send: (update: Update) => void): Promise<Session> {
    const { disk, file, limit } = await openWithin(options);
    if (options.jobs) disk.inFlight.concurrency = options.jobs;
    if (options.bytesPerSecond) disk.limitRate(options.bytesPerSecond);
    if (options.recall) disk.recalled.add(ROOT);
    disk.digester = parts.workers;
    return new Session(disk, file, limit, options, parts, send);
  }

  private constructor(
    private readonly disk: Disk,
    private readonly file: string | undefined,
    limit: Disk | undefined,
    private readonly options: SessionOptions,
    { frameworks, workers }: EngineParts,
    send: (update: Update) => void,
  ) {
    this.publisher = new Publisher(send, options.streaming);
    this.quiet = new QuietPeriod(options.quietSeconds);
    this.excludes = new Excludes(options.excludes);
    this.scanner = new Scanner(disk, frameworks, workers, {
      file,
      streaming: options.streaming,
      newestOnly: options.newestOnly,
      quickOnly: options.quickOnly,
      jobs: options.jobs,
      excludes: this.excludes.matches,
      clockOf: (folder) => this.quiet.clockOf(folder),
      onReport: (report) => this.publish(report),
      onFile: () => this.publisher.advance(1, 0),
    });
    this.repairer = new Repairer(this.scanner, options.readOnly);
    this.stock = new Stocktaker(this.scanner, this.repairer, this.publisher);
    this.tasks = new TaskQueue(this.publisher, () => this.takeStock());
    this.housekeeping = new Housekeeping(this.scanner, this.repairer, this.tasks, {
      file,
      excludes: this.excludes.matches,
      isConfined: options.within !== undefined,
      trustMount: options.trustMount ?? false,
      confirmQuiet: (control) => this.confirmQuiet(control),
    });
    this.saves = new Saves(this.scanner, this.repairer, this.tasks, {
      file,
      timeoutSeconds: options.timeoutSeconds,
      trustMount: options.trustMount ?? false,
      isConfined: options.within !== undefined,
      async openOther(path) {
        const other = await Session.open({ ...options, path }, { frameworks, workers }, () => undefined);
        await other.rescan();
        return other.saves;
      },
    });
    this.launches = new Launches(this.scanner, this.repairer, this.tasks, {
      file,
      trustMount: options.trustMount ?? false,
      quiet: this.quiet,
    });
    // A server keeps its users to the folder that it was given.
    this.logs = new JobLogs(
      disk,
      (folder) => !limit || limit.relative(disk.absolute(folder)) !== undefined,
      (log, run) => this.findLoadFailure(log, run),
    );
    disk.watchdog.onStall = (stalled) => {
      this.publisher.set({ trouble: stalled ? NOT_ANSWERING : null });
      if (!stalled) this.live?.recover();
    };
  }

  describe(): { root: string; file?: string } {
    return { root: this.disk.root, file: this.file };
  }

  rescan(): Promise<void> {
    return this.run('scan', async (control) => {
      await this.scanner.scan();
      await this.confirmQuiet(control);
    });
  }

  /** It does not wait its turn, since it reads little and changes nothing. */
  async readLogs({ runs }: Arguments<'readLogs'>): Promise<void> {
    await this.readLogsOf(this.runs().filter(({ path }) => runs?.includes(path) ?? true));
  }

  /** Reads the logs of the runs that need attention, or of all if they are few. */
  async readNeededLogs(): Promise<void> {
    const runs = this.runs();
    const isWanted = wantedAmong(runs);
    await this.readLogsOf(runs.length <= FEW_RUNS ? runs : runs.filter(isWanted), isWanted);
  }

  deepCheck({ items, values = false }: Arguments<'deepCheck'>): Promise<CheckSummary> {
    const paths = items && new Set(items);
    const isChecked = ({ path, partOf }: Item): boolean => !paths || paths.has(path) || paths.has(partOf ?? path);
    return this.runCheck(isChecked, values, async (control) => {
      const owners = paths && this.items().flatMap((item) => (paths.has(item.path) ? (item.partOf ?? []) : []));
      await checkDeeply(this.scanner, paths ? new Set([...paths, ...(owners ?? [])]) : 'all', { ...control, values });
      if (!items) this.depth = 'deep';
    });
  }

  divide({ count }: Arguments<'divide'>): DeepCheckPart[] {
    return divide(this.scanner, count);
  }

  checkPart({ part, values }: Arguments<'checkPart'>): Promise<PartVerdicts> {
    return this.run('deep', (control) => checkPart(this.scanner, part, { ...control, values }));
  }

  mergeParts({ parts, results }: Arguments<'mergeParts'>): Promise<void> {
    this.depth = 'deep';
    return this.run('scan', () => mergeParts(this.scanner, parts, results));
  }

  verifyResumePoint({ run }: Arguments<'verifyResumePoint'>): Promise<CheckSummary> {
    const read = new Set<string>();
    return this.runCheck(
      ({ path }) => read.has(path),
      false,
      async (control) => {
        for (const path of await verifyResumePoint(this.scanner, run, control)) read.add(path);
      },
    );
  }

  findLastFinite({ run }: Arguments<'findLastFinite'>): Promise<string> {
    return this.run('deep', (control) => findLastFinite(this.scanner, run, control));
  }

  assessSalvage({ item }: Arguments<'assessSalvage'>): Promise<SalvagePlan> {
    return this.run('deep', (control) =>
      assessSalvage(this.disk, this.formats, item === this.file ? item : this.saves.listed(item).path, control),
    );
  }

  /** Writes the new file beside the damaged one. */
  salvage({ item, trustMount }: Arguments<'salvage'>): Promise<Salvaged> {
    return this.change('salvage', trustMount, async (control) => {
      this.repairer.refuseIfReadOnly();
      const result = await salvage(this.disk, this.formats, this.saves.listed(item), control);
      await this.scanner.refresh([item]);
      return result;
    });
  }

  /** Writes it to any path, so only the command line may ask. */
  salvageTo({ item, out }: Arguments<'salvageTo'>): Promise<Salvaged> {
    return this.change('salvage', undefined, async (control) => {
      this.repairer.refuseIfReadOnly();
      const target = await targetAt(out, this.scanner.frameworks, this.options.timeoutSeconds, control);
      return salvage(this.disk, this.formats, { path: item }, control, target);
    });
  }

  recall({ item }: Arguments<'recall'>): Promise<void> {
    return this.run('scan', async () => {
      this.disk.recalled.add(this.saves.listed(item).path);
      this.scanner.readCache.forgetErrors();
      await this.scanner.refresh([item]);
    });
  }

  async explain(request: Arguments<'explain'>): Promise<Explanation> {
    return explainLog(request, await this.report(), this.scanner.frameworks, this.filesOf(this.items()));
  }

  cancel(): void {
    this.tasks.cancel();
  }

  /**
   * Takes no more tasks, and stops the present one after the step that it is in. Resolves once no change is under way,
   * so that the process can end, and says whether one was.
   */
  settle(): Promise<boolean> {
    this.live?.stop();
    this.stock.stop();
    clearInterval(this.followLogs);
    return this.tasks.close();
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
      time: new Date().toISOString(),
      check: this.depth,
      emptyBecause: this.explainEmptiness(),
      space: await this.disk.space(),
      storage: { type, network, freshListings },
      runs: reports.flatMap(({ run }) => (run ? { ...this.logs.explain(run), name: names.get(run.path) } : [])),
      items: allOf(reports, ({ path, items }) => sortedByPath(items, path)),
      fixes: allOf(reports, ({ fixes }) => fixes),
    };
  }

  async printedReport(style: Arguments<'printedReport'>): Promise<Pick<PrintedReport, 'hasProblems'>> {
    await this.readNeededLogs();
    this.printed = printedReport(await this.report(), style);
    return { hasProblems: this.printed.hasProblems };
  }

  printedPiece(): string | null {
    return this.printed?.pieces.next().value ?? null;
  }

  latest(request: Arguments<'latest'>): Promise<LatestAnswer> {
    return this.run('deep', (control) => answerLatest(this.scanner, request, control));
  }

  /** It does not wait its turn, since it reads little and changes nothing. */
  weighSaves({ run }: Arguments<'weighSaves'>): Promise<WeightSize[]> {
    return weighSaves(this.scanner, run);
  }

  planRollBack({ item }: Arguments<'planRollBack'>): Fix {
    const fix = planRollBack(this.scanner, item);
    if (typeof fix === 'string') throw new Refusal(`The run cannot be rolled back. ${fix}`);
    return toFix(fix);
  }

  plan(selection: FixSelection): Fix[] {
    return selectFixes(this.scanner, selection).map(toFix);
  }

  script(selection: FixSelection): Promise<string> {
    return this.repairer.script(selection, this.options.trustMount === true);
  }

  applyFixes({ forGood = false, trustMount, ...selection }: Arguments<'applyFixes'>): Promise<FixResult> {
    return this.fix({ selection, forGood, trustMount });
  }

  fix({ selection, forGood = false, trustMount }: Arguments<'fix'>): Promise<FixResult> {
    // A verdict that a window has held for a while never stands in for the deep check.
    const justChecked = this.depth === 'deep' && !this.options.streaming;
    return this.change('verify', trustMount, async (control) => {
      await this.confirmQuiet(control);
      return this.repairer.fix(selection, { ...control, forGood, justChecked });
    });
  }

  undo({ trustMount, ...choice }: Arguments<'undo'>): Promise<UndoResult> {
    return this.change('undo', trustMount, (control) => this.repairer.undo(choice, control));
  }

  history(args?: Arguments<'history'>): Promise<CheckedChange[]> {
    return this.repairer.history(args?.run);
  }

  listTrash(): Promise<TrashItem[]> {
    return this.repairer.listTrash();
  }

  putBack({ id, trustMount }: Arguments<'putBack'>): Promise<string> {
    return this.change('undo', trustMount, (control) => this.repairer.putBack(id, control));
  }

  purge({ trustMount, ...choice }: Arguments<'purge'>): Promise<PurgeResult> {
    return this.change('purge', trustMount, (control) => this.repairer.purge(choice, control));
  }

  /** For the page, which is told what went, or else why some of what it named is still there. */
  async emptyTrash(args: Arguments<'purge'>): Promise<TrashItem[]> {
    const { purged, left, untrustedMount } = await this.purge(args);
    const failed = left.find(({ id, isSpared }) => !isSpared && (args.ids?.includes(id) ?? true));
    if (!failed) return purged;
    const done = purged.length > 0 ? `Deleted ${countOf(purged.length, 'item')} for good, but not the rest. ` : '';
    throw new (untrustedMount ? UntrustedMount : Refusal)(`${done}${failed.kept}`);
  }

  declare({ run, line, trustMount }: Arguments<'declare'>): Promise<FixResult> {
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

  async setWatchMode({ mode, isUnattended = false }: Arguments<'setWatchMode'>): Promise<void> {
    this.live ??= new LiveUpdates(this.scanner, this.excludes.matches, {
      onWatching: (watching) => this.publisher.set({ watching }),
      onTrouble: (error) => {
        if (!this.disk.watchdog.isStalled)
          this.publisher.set({ trouble: error === undefined ? null : messageOf(error) });
      },
    });
    this.live.isUnattended = isUnattended;
    await this.live.start(mode);
    if (!isUnattended) this.stock.follow(() => this.isPaused());
    this.followLogs ??= setInterval(() => void this.readLogsLately(), LOGS_EVERY_MS).unref();
    await this.readNeededLogs();
  }

  setHidden({ hidden }: { hidden: boolean }): void {
    if (this.live) this.live.hidden = hidden;
  }

  private filesOf(items: Item[]): Files {
    const { disk, formats } = this;
    const reader = new SaveReader(disk, formats, items, MOST_RANKS_EXPLAINED);
    return { sideFiles: new SideFiles(disk, formats), reader, listTrash: () => this.listTrash() };
  }

  /** A run's own log is held against that run alone, which spares a report of the whole tree for each. */
  private async findLoadFailure(log: string, path: string): Promise<LoadFailure | undefined> {
    const { run, items = [] } = this.scanner.folders.get(path)?.triage.report ?? {};
    const report: Report = {
      schema: REPORT_SCHEMA,
      root: this.disk.root,
      check: this.depth,
      runs: run ? [run] : [],
      items,
      fixes: [],
    };
    return findLoadFailure({ log, run: path }, report, this.scanner.frameworks, this.filesOf(items));
  }

  private get formats(): FormatRegistry {
    return this.scanner.frameworks.formats;
  }

  private runs(): Run[] {
    return [...this.scanner.folders.values()].flatMap(({ triage }) => triage.report.run ?? []);
  }

  private items(): Item[] {
    return allOf(this.scanner.folders.values(), ({ triage }) => triage.report.items);
  }

  private publish(report: FolderReport): void {
    if (this.options.streaming) this.publisher.report({ ...report, run: report.run && this.logs.explain(report.run) });
  }

  private async readLogsOf(runs: Run[], isWanted?: (run: Run) => boolean): Promise<void> {
    for (const path of await this.logs.read(runs, isWanted)) {
      const report = this.scanner.folders.get(path)?.triage.report;
      if (report) this.publish(report);
    }
  }

  private isPaused(): boolean {
    return this.live?.hidden === true || this.disk.watchdog.isStalled;
  }

  private async readLogsLately(): Promise<void> {
    if (this.isPaused()) return;
    const runs = this.runs();
    await this.readLogsOf(this.logs.findOutdated(runs));
    if (this.live?.isUnattended)
      await Promise.all([this.readLogsOf(this.logs.nextRunning(runs)), this.stock.tellSpace()]);
    else await this.readLogsOf(await this.logs.nextChanged(runs), wantedAmong(runs));
  }

  private explainEmptiness(): string | undefined {
    return explainEmptiness(this.scanner, this.excludes, this.file);
  }

  /** Tells the window what a task may have changed beside the reports. */
  private async takeStock(): Promise<void> {
    if (!this.options.streaming) return;
    await this.stock.take();
    this.publisher.set({ emptyBecause: this.explainEmptiness() ?? null });
  }

  private confirmQuiet({ onPhase }: TaskControl): Promise<void> {
    return this.quiet.confirm(this.scanner, () => onPhase('stillness'));
  }

  private runCheck(
    isChecked: (item: Item) => boolean,
    values: boolean,
    work: (control: TaskControl) => Promise<void>,
  ): Promise<CheckSummary> {
    return this.run('deep', async (control) => {
      const before = damagedPathsOf(this.items());
      await work(control);
      return summariseCheck(this.items().filter(isChecked), before, values);
    });
  }

  private change<T>(
    task: Activity['task'],
    trustMount: boolean | undefined,
    work: (control: ChangeControl) => Promise<T>,
  ): Promise<T> {
    return this.run(task, (control) =>
      work({ ...control, trustMount: trustMount ?? this.options.trustMount ?? false }),
    );
  }

  private run<T>(task: Activity['task'], work: (control: TaskControl) => Promise<T>): Promise<T> {
    return this.tasks.run(task, work);
  }
}
