import { SaveReader } from '../../contents/save-reader';
import { explainLog, findLoadFailure } from '../../explain/explain';
import type { Files } from '../../explain/scene';
import { SideFiles } from '../../explain/side-files';
import { allOf } from '../../model/collections';
import { ROOT, sortedByPath } from '../../model/files/paths';
import type { Explanation } from '../../model/results/explanation';
import type { Arguments } from '../../model/protocol/api';
import {
  REPORT_SCHEMA,
  type FolderReport,
  type Item,
  type LoadFailure,
  type Report,
  type Run,
} from '../../model/report';
import { printedReport, type PrintedReport } from '../../text/reports/terminal-report';
import { nameRuns } from '../../text/run-names';
import type { OpenFolder } from '../open-folder';
import { JobLogs, needsExplaining } from '../job-logs';

/** With no more runs than this, every run's log is read, since a load can fail with nothing wrong in the files. */
const FEW_RUNS = 50;
const MOST_RANKS_EXPLAINED = 2;

const wantedAmong =
  (runs: Run[]) =>
  (run: Run): boolean =>
    runs.length === 1 || needsExplaining(run);

/** The requests that tell what was found, with what the jobs' logs add to it. */
export class Reports {
  private readonly logs: JobLogs;
  private printed?: PrintedReport;

  constructor(private readonly folder: OpenFolder) {
    const { disk, limit } = folder;
    this.logs = new JobLogs(
      disk,
      (path) => !limit || limit.relative(disk.absolute(path)) !== undefined,
      (log, run) => this.findLoadFailure(log, run),
    );
  }

  /** Reads the logs that may have news. Unattended, those of running jobs are followed. */
  async followLogs(isUnattended: boolean): Promise<void> {
    const runs = this.folder.runs();
    await this.readLogsOf(this.logs.findOutdated(runs));
    if (isUnattended) await this.readLogsOf(this.logs.nextRunning(runs));
    else await this.readLogsOf(await this.logs.nextChanged(runs), wantedAmong(runs));
  }

  async report(): Promise<Report> {
    const reports = sortedByPath(
      [...this.folder.scanner.folders.values()].map(({ triage }) => triage.report),
      ROOT,
    );
    const { type, network, freshListings } = this.folder.disk.mounts.weakest;
    const names = nameRuns(
      reports.flatMap(({ run }) => run?.path ?? []),
      this.folder.disk.root,
    );
    return {
      schema: REPORT_SCHEMA,
      root: this.folder.disk.root,
      time: new Date().toISOString(),
      check: this.folder.depth,
      emptyBecause: this.folder.explainEmptiness(),
      space: await this.folder.disk.space(),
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

  async explain(request: Arguments<'explain'>): Promise<Explanation> {
    return explainLog(request, await this.report(), this.folder.scanner.frameworks, this.filesOf(this.folder.items()));
  }

  /** It does not wait its turn, since it reads little and changes nothing. */
  async readLogs({ runs }: Arguments<'readLogs'>): Promise<void> {
    await this.readLogsOf(this.folder.runs().filter(({ path }) => runs?.includes(path) ?? true));
  }

  /** Reads the logs of the runs that need attention, or of all if they are few. */
  async readNeededLogs(): Promise<void> {
    const runs = this.folder.runs();
    const isWanted = wantedAmong(runs);
    await this.readLogsOf(runs.length <= FEW_RUNS ? runs : runs.filter(isWanted), isWanted);
  }

  publish(report: FolderReport): void {
    if (this.folder.options.streaming)
      this.folder.publisher.report({ ...report, run: report.run && this.logs.explain(report.run) });
  }

  private async readLogsOf(runs: Run[], isWanted?: (run: Run) => boolean): Promise<void> {
    for (const path of await this.logs.read(runs, isWanted)) {
      const report = this.folder.scanner.folders.get(path)?.triage.report;
      if (report) this.publish(report);
    }
  }

  private filesOf(items: Item[]): Files {
    const { disk, formats, repairer } = this.folder;
    const reader = new SaveReader(disk, formats, items, MOST_RANKS_EXPLAINED);
    return { sideFiles: new SideFiles(disk, formats), reader, listTrash: () => repairer.listTrash() };
  }

  /** A run's own log is held against that run alone, which spares a report of the whole tree for each. */
  private async findLoadFailure(log: string, path: string): Promise<LoadFailure | undefined> {
    const { run, items = [] } = this.folder.scanner.folders.get(path)?.triage.report ?? {};
    const report: Report = {
      schema: REPORT_SCHEMA,
      root: this.folder.disk.root,
      check: this.folder.depth,
      runs: run ? [run] : [],
      items,
      fixes: [],
    };
    return findLoadFailure({ log, run: path }, report, this.folder.scanner.frameworks, this.filesOf(items));
  }
}
