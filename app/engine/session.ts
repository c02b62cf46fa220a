import pLimit from 'p-limit';
import type { Activity, Arguments, FixResult, FolderMethod, Handlers, TrashItem, UndoResult, Update } from '../api';
import { isDefined } from '../collections';
import { CANCELLED, Failure, messageOf } from '../failure';
import { REPORT_SCHEMA, type Depth, type Fix, type Report } from '../report';
import type { Disk } from '../storage/disk';
import { childPath, compareNames } from '../text/paths';
import { findLatest, type LatestAnswer } from '../triage/latest';
import { toFix } from '../triage/triage';
import { openWithin, type Opening } from './browse';
import { checkDeeply, type DeepControl } from './deep-check';
import { excluding } from './excludes';
import { Live } from './live';
import { Mender } from './mender';
import { Publisher } from './publisher';
import { QuietPeriod } from './quiet-period';
import { belowRoot } from './root-checkpoint';
import { Survey } from './survey';
import { selectFixes, type Selection } from './verify-fixes';

export interface SessionOptions extends Opening {
  quietSeconds: number;
  excludes: string[];
  readOnly: boolean;
  /** Whether reports are sent as they change, for a window. */
  streaming: boolean;
}

/** One opened folder: all that a window or a command can ask of it. */
export class Session implements Handlers<FolderMethod> {
  private readonly survey: Survey;
  private readonly mender: Mender;
  private readonly publisher: Publisher;
  private readonly quiet: QuietPeriod;
  private readonly excludes: (path: string) => boolean;
  private live?: Live;
  private readonly inTurn = pLimit(1);
  private running?: { task: Activity['task']; stop: AbortController };
  private depth: Depth = 'quick';

  static async open(options: SessionOptions, send: (update: Update) => void): Promise<Session> {
    const { disk, file } = await openWithin(options);
    return new Session(disk, file, options, send);
  }

  private constructor(
    private readonly disk: Disk,
    private readonly file: string | undefined,
    private readonly options: SessionOptions,
    send: (update: Update) => void,
  ) {
    this.publisher = new Publisher(send, options.streaming);
    this.quiet = new QuietPeriod(options.quietSeconds);
    this.excludes = excluding(options.excludes);
    this.survey = new Survey(disk, {
      file,
      excludes: this.excludes,
      clockOf: (folder) => this.quiet.clockOf(folder),
      onReport: (report) => this.publisher.report(report),
      onFile: () => this.publisher.advance(1, 0),
    });
    this.mender = new Mender(this.survey, this.publisher, options.readOnly);
  }

  describe(): { root: string; file?: string } {
    return { root: this.disk.root, file: this.file };
  }

  rescan(): Promise<void> {
    return this.run('scan', async () => {
      await this.survey.scan();
      await this.confirmQuiet();
    });
  }

  deepCheck({ items }: Arguments<'deepCheck'>): Promise<void> {
    return this.run('deep', async (control) => {
      await checkDeeply(this.survey, items ? new Set(items) : 'all', control);
      if (!items) this.depth = 'deep';
    });
  }

  cancel(): void {
    this.running?.stop.abort();
  }

  /** Resolves once nothing is under way, so that the process can end between two repairs. */
  async settle(): Promise<void> {
    this.inTurn.clearQueue();
    this.cancel();
    if (this.running && ['apply', 'undo', 'verify', 'purge'].includes(this.running.task))
      await this.inTurn(() => undefined);
  }

  async report(): Promise<Report> {
    const reports = [...this.survey.folders.values()]
      .map(({ triage }) => triage.report)
      .sort((a, b) => compareNames(a.path, b.path));
    return {
      schema: REPORT_SCHEMA,
      root: this.disk.root,
      check: this.depth,
      space: await this.disk.space(),
      runs: reports.map(({ run }) => run).filter(isDefined),
      items: reports.flatMap(({ items }) => items.toSorted((a, b) => compareNames(a.path, b.path))),
      fixes: reports.flatMap(({ fixes }) => fixes),
    };
  }

  /** With `deep`, reads only as far back as it must: until the answer is a checkpoint whose every byte has been read. */
  async latest({ deep }: { deep: boolean }): Promise<LatestAnswer> {
    const { folders, rootCheckpoint } = this.survey;
    const rebase = (path: string): string => (rootCheckpoint ? (belowRoot(path, rootCheckpoint) ?? path) : path);
    for (const read = new Set<string>(); deep;) {
      const leads = [...folders.values()].flatMap(
        ({ path, triage }) => triage.judgement.latest?.entries.map(({ name }) => rebase(childPath(path, name))) ?? [],
      );
      const items = leads.filter((path) => !read.has(path));
      if (items.length === 0) break;
      await this.deepCheck({ items });
      for (const path of items) read.add(path);
    }
    return findLatest(new Map([...folders].map(([path, { triage }]) => [path, triage.judgement])), rebase);
  }

  plan(selection: Selection): Fix[] {
    return selectFixes(this.survey, selection).map(toFix);
  }

  script(selection: Selection): Promise<string> {
    return this.mender.script(selection);
  }

  applyFixes({ ids, forGood = false }: Arguments<'applyFixes'>): Promise<FixResult> {
    return this.fix({ selection: { ids }, forGood });
  }

  fix({ selection, forGood }: { selection: Selection; forGood: boolean }): Promise<FixResult> {
    // A verdict that a window has held for a while never stands in for the deep check.
    const justChecked = this.depth === 'deep' && !this.options.streaming;
    return this.run('verify', async (control) => {
      await this.confirmQuiet();
      return this.mender.fix(selection, { ...control, forGood, justChecked });
    });
  }

  undo({ batch }: Arguments<'undo'>): Promise<UndoResult> {
    return this.run('undo', () => this.mender.undo(batch));
  }

  listTrash(): Promise<TrashItem[]> {
    return this.mender.listTrash();
  }

  putBack({ id }: Arguments<'putBack'>): Promise<string> {
    return this.run('undo', () => this.mender.putBack(id));
  }

  emptyTrash({ ids }: { ids?: string[] }): Promise<TrashItem[]> {
    return this.run('purge', () => this.mender.purge(ids));
  }

  declareDead({ run }: Arguments<'declareDead'>): Promise<void> {
    return this.run('stillness', async () => {
      if (!this.survey.folders.has(run)) throw new Failure('That run is no longer there.');
      const changed = await this.quiet.declareDead(this.survey, run);
      if (changed)
        throw new Failure(
          `${changed === '.' ? 'The folder' : changed} has just changed, so something is still writing here.`,
        );
    });
  }

  async setWatchMode({ mode }: Arguments<'setWatchMode'>): Promise<void> {
    this.live ??= new Live(this.survey, this.excludes, {
      onWatching: (watching) => this.publisher.set({ watching }),
      onTrouble: (error) => this.publisher.set({ trouble: error === undefined ? null : messageOf(error) }),
    });
    await this.live.start(mode);
  }

  private confirmQuiet(): Promise<void> {
    return this.quiet.confirm(this.survey, () => this.publisher.begin('stillness'));
  }

  /** One task at a time, with its progress shown. A deep check gives way to whatever is asked for after it. */
  private run<T>(task: Activity['task'], work: (control: DeepControl) => Promise<T>): Promise<T> {
    const { publisher } = this;
    if (this.running?.task === 'deep') this.cancel();
    return this.inTurn(async () => {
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
