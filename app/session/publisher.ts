import { isDefined } from '../model/collections';
import type { Activity, Update } from '../model/protocol/api';
import { differenceOf, inPortions } from '../model/protocol/snapshot';
import type { FolderReport } from '../model/report';

const BATCH_MS = 80;

/** Sends changes to the host in batches, as differences. */
export class Publisher {
  private readonly sent = new Map<string, FolderReport>();
  private readonly reports = new Map<string, FolderReport>();
  private overview: Update = {};
  private activity?: Omit<Activity, 'elapsed'> & { since: number };
  private hasVerdict = false;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly send: (update: Update) => void,
    /** The command line wants progress, and the report only at the end. */
    private readonly withReports: boolean,
  ) {}

  report(report: FolderReport): void {
    if (!this.withReports) return;
    this.reports.set(report.path, report);
    // The first verdict is what the user is waiting for.
    if (report.run && !this.hasVerdict) this.flush();
    else this.schedule();
    this.hasVerdict ||= report.run !== undefined;
  }

  set(overview: Update): void {
    Object.assign(this.overview, overview);
    this.schedule();
  }

  begin(task: Activity['task'] | null, totalBytes?: number): void {
    this.activity = task ? { task, totalBytes, files: 0, bytes: 0, since: Date.now() } : undefined;
    this.set({ activity: null });
  }

  advance(files: number, bytes: number): void {
    if (!this.activity) return;
    this.activity.files += files;
    this.activity.bytes += bytes;
    this.schedule();
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const changes = [...this.reports.values()]
      .map((report) => differenceOf(this.sent.get(report.path), report))
      .filter(isDefined);
    for (const [path, report] of this.reports) this.sent.set(path, report);
    for (const some of inPortions(changes)) this.send({ changes: some });
    const update: Update = { ...this.overview };
    if (this.activity) {
      const { since, ...activity } = this.activity;
      update.activity = { ...activity, elapsed: Date.now() - since };
    }
    this.reports.clear();
    this.overview = {};
    if (Object.keys(update).length > 0) this.send(update);
  }

  private schedule(): void {
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }
}
