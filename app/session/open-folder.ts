import type { FormatRegistry } from '../formats/registry';
import type { FrameworkRegistry } from '../layout/registry';
import { allOf } from '../model/collections';
import { Failure } from '../model/failure';
import { ROOT } from '../model/files/paths';
import type { Activity, Update } from '../model/protocol/api';
import { type Depth, type FolderReport, type Item, type Run } from '../model/report';
import { explainEmptiness } from '../scan/emptiness';
import { Excludes } from '../scan/excludes';
import type { WorkerPool } from '../scan/reads/worker-pool';
import { Scanner } from '../scan/scanner';
import type { Disk } from '../storage/disk';
import { QuietPeriod } from '../watch/quiet-period';
import { type Opened } from './browse';
import type { SessionOptions } from '../model/protocol/opening';
import { Publisher } from './publisher';
import { Repairer, type ChangeControl } from './repairer';
import { TaskQueue, type TaskControl } from './task-queue';

const NOT_ANSWERING =
  'The storage is not answering, so this may be out of date. It is checked again as soon as it does.';

/** What an engine is put together from. */
export interface EngineParts {
  /** The registry of frameworks, which also holds the registry of formats. */
  frameworks: FrameworkRegistry;
  /** The workers' script must serve those same formats. */
  workers: WorkerPool;
}

export interface FolderHooks {
  onReport: (report: FolderReport) => void;
  afterTask: () => Promise<void>;
  /** The storage answers again. */
  onBack: () => void;
}

/** What all the requests of a session share: the opened folder, what was found in it, and the queue of tasks. */
export class OpenFolder {
  readonly disk: Disk;
  /** If a file was opened. */
  readonly file?: string;
  /** The folder that the user of a server is kept to. */
  readonly limit?: Disk;
  readonly scanner: Scanner;
  readonly repairer: Repairer;
  readonly publisher: Publisher;
  readonly quiet: QuietPeriod;
  readonly excludes: Excludes;
  readonly tasks: TaskQueue;
  /** The check that everything in it has had. */
  depth: Depth = 'quick';

  constructor(
    { disk, file, limit }: Opened,
    readonly options: SessionOptions,
    { frameworks, workers }: EngineParts,
    send: (update: Update) => void,
    hooks: FolderHooks,
  ) {
    [this.disk, this.file, this.limit] = [disk, file, limit];
    if (options.jobs) disk.inFlight.concurrency = options.jobs;
    if (options.bytesPerSecond) disk.limitRate(options.bytesPerSecond);
    if (options.recall) disk.recalled.add(ROOT);
    disk.digester = workers;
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
      onReport: hooks.onReport,
      onFile: () => this.publisher.advance(1, 0),
    });
    this.repairer = new Repairer(this.scanner, options.readOnly);
    this.tasks = new TaskQueue(this.publisher, hooks.afterTask);
    disk.watchdog.onStall = (stalled) => {
      this.publisher.set({ trouble: stalled ? NOT_ANSWERING : null });
      if (!stalled) hooks.onBack();
    };
  }

  get formats(): FormatRegistry {
    return this.scanner.frameworks.formats;
  }

  runs(): Run[] {
    return [...this.scanner.folders.values()].flatMap(({ triage }) => triage.report.run ?? []);
  }

  items(): Item[] {
    return allOf(this.scanner.folders.values(), ({ triage }) => triage.report.items);
  }

  explainEmptiness(): string | undefined {
    return explainEmptiness(this.scanner, this.excludes, this.file);
  }

  confirmQuiet({ onPhase }: TaskControl): Promise<void> {
    return this.quiet.confirm(this.scanner, () => onPhase('stillness'));
  }

  /** A page may name only what the report has shown it. */
  listed(path: string): Item {
    const { scanner } = this;
    const item = scanner.folders.get(scanner.hostOf(path))?.triage.report.items.find((one) => one.path === path);
    if (!item) throw new Failure(`${path} is not in the report.`);
    return item;
  }

  /** Runs a task that changes files. */
  change<T>(
    task: Activity['task'],
    trustMount: boolean | undefined,
    work: (control: ChangeControl) => Promise<T>,
  ): Promise<T> {
    return this.tasks.run(task, (control) =>
      work({ ...control, trustMount: trustMount ?? this.options.trustMount ?? false }),
    );
  }
}
