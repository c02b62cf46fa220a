import type { SaveContents, SaveReader } from '../contents/save-reader';
import type { FrameworkRegistry } from '../layout/registry';
import { withoutPrefix } from '../logs/lines';
import { isDefined } from '../model/collections';
import { Failure } from '../model/failure';
import { childPath, compareText, isWithin, ROOT } from '../model/files/paths';
import { folderOf, type Item, type LoadFailure, type Report, type Run } from '../model/report';
import type { TrashItem } from '../model/results/changes';
import type { LastError } from './last-error';
import { namesOf, type Mention } from './named-paths';
import type { SideFiles } from './side-files';

const MOST_FRAME_LINES = 200;
/** Of the saves that the log may mean, and of those that may do in their place. */
const MOST_READ = 12;

/** What the files can be asked. A saved report has none of it. */
export interface Files {
  sideFiles: SideFiles;
  reader: SaveReader;
  listTrash: () => Promise<TrashItem[]>;
}

export interface Diagnosis extends LoadFailure {
  /** The files bear it out, but the error may be about something else. It then stays out of a run's verdict. */
  isUnsure?: boolean;
  /** Nothing in the log tells this save from another file. It is the one that a restart would load. */
  isAssumed?: boolean;
}

/** Reads one kind of error, and holds it against the files. Nothing if it is of another kind, or they do not bear it out. */
export type Rule = (scene: Scene) => Promise<Diagnosis | undefined> | Diagnosis | undefined;

export interface Save {
  item: Item;
  contents: SaveContents;
}

const isWholeSave = ({ kind, partOf, status }: Item): boolean =>
  kind === 'checkpoint' && !partOf && status === 'healthy';

/** A job's error beside the files: all that a rule goes by. */
export class Scene {
  /** The error and what follows it, without what launchers put before each line. */
  readonly text: string;
  /** The files and the source lines of its traceback, the innermost last. */
  readonly frames: string[];
  /** The paths under the opened folder that the error has, and then those that the job said it was loading. */
  readonly given: Required<Mention>[];
  private readonly items: Map<string, Item>;
  private readonly read = new Map<string, Promise<SaveContents | undefined>>();

  constructor(
    readonly error: LastError,
    readonly mentions: Mention[],
    readonly report: Report,
    readonly frameworks: FrameworkRegistry,
    readonly files: Files,
    private readonly openRun?: string,
  ) {
    const { lines, before } = error;
    const told = (lines.length > 0 ? lines : before).filter(({ kind }) => kind !== 'frame');
    this.text = told.map(({ text }) => withoutPrefix(text)).join('\n');
    const start = before.findLastIndex(({ text }) => text.includes('Traceback (most recent'));
    const frames = [...before.slice(Math.max(start, 0)), ...lines].filter(({ kind }) => kind === 'frame');
    this.frames = frames.slice(-MOST_FRAME_LINES).map(({ text }) => withoutPrefix(text).trim());
    this.given = mentions.filter((one): one is Required<Mention> => one.path !== undefined && one.role !== 'other');
    this.items = new Map(report.items.map((item) => [item.path, item]));
  }

  itemAt(path: string): Item | undefined {
    return this.items.get(path);
  }

  /** The checkpoint that is at a path, or that the path lies in. */
  saveAround(path: string): Item | undefined {
    const names = namesOf(path);
    const outermostFirst = [ROOT, ...names.map((_, count) => names.slice(0, count + 1).join('/'))];
    return outermostFirst
      .map((one) => this.items.get(one))
      .find((item) => item && ['checkpoint', 'backup', 'temp'].includes(item.kind));
  }

  runOf(item: Item): Run | undefined {
    return this.report.runs.find(({ path }) => path === folderOf(item));
  }

  /** The runs in a folder: the open one, and then those that saved last. */
  runsIn(folder: string): Run[] {
    const rankOf = ({ path, job }: Run): string => (path === this.openRun ? '~' : (job?.lastSave ?? ''));
    return this.report.runs
      .filter(({ path }) => isWithin(path, folder))
      .sort((a, b) => compareText(rankOf(b), rankOf(a)));
  }

  /** A run's whole saves, the newest first. */
  savesIn(run: string): Item[] {
    return this.report.items
      .filter((item) => isWholeSave(item) && folderOf(item) === run)
      .sort((a, b) => (b.order ?? 0) - (a.order ?? 0));
  }

  partsOf({ path }: Item): Item[] {
    return this.report.items.filter(({ partOf }) => partOf === path);
  }

  /** The saves that the log names. */
  named(): Item[] {
    return [...new Set(this.given.map(({ path }) => this.saveAround(path)).filter(isDefined))];
  }

  /** The saves that the error may be about: those that the log names, or else what each run's restart loads. */
  candidates(): Item[] {
    const named = this.named();
    if (named.length > 0) return named.filter(({ check }) => check);
    const folder = this.given.find(({ path }) => path !== ROOT && this.runsIn(path).length > 0)?.path ?? ROOT;
    const paths = this.runsIn(folder).flatMap(({ restart, latest }) => [restart.picks, latest]);
    return [...new Set(paths)].flatMap((path) => this.items.get(path ?? '') ?? []).filter(isWholeSave);
  }

  /** The other whole saves near one: those of its run, the newest first, and then each other run's newest. */
  neighboursOf(item: Item): Item[] {
    const others = this.runsIn(ROOT).flatMap(({ path }) =>
      path === folderOf(item) ? [] : this.savesIn(path).slice(0, 1),
    );
    const own = this.savesIn(folderOf(item)).filter((one) => one !== item);
    // Of many saves, the sizes show where something changed.
    const distinct = own.filter(
      (one, at) => at < 3 || Math.abs((one.size ?? 0) - (own[at - 1]?.size ?? 0)) > 256 || at === own.length - 1,
    );
    return [...(own.length > MOST_READ / 2 ? distinct.slice(0, MOST_READ / 2) : own), ...others];
  }

  /** Nothing for what cannot be looked into. */
  async open(item: Item): Promise<Save | undefined> {
    const reading =
      this.read.get(item.path) ??
      this.files.reader.read(item.path).catch((error: unknown) => {
        if (error instanceof Failure) return undefined;
        throw error;
      });
    this.read.set(item.path, reading);
    const contents = await reading;
    return contents && { item, contents };
  }

  /** The first answer that one of these saves gives. */
  async search<T>(items: Item[], ask: (save: Save) => Promise<T | undefined> | T | undefined): Promise<T | undefined> {
    for (const item of items.slice(0, MOST_READ)) {
      const save = await this.open(item);
      const answer = save && (await ask(save));
      if (answer !== undefined) return answer;
    }
    return undefined;
  }

  /** For an error that quotes enough of a save to tell it by: where the log names none, any nearby may be the one. */
  identify<T>(ask: (save: Save) => Promise<T | undefined> | T | undefined): Promise<T | undefined> {
    const likely = this.candidates();
    const others = this.named().length === 0 && likely[0] ? this.neighboursOf(likely[0]) : [];
    return this.search([...new Set([...likely.slice(0, MOST_READ / 2), ...others])], ask);
  }

  /** As this machine knows it. */
  localPath(path: string): string {
    return path === ROOT ? this.report.root : `${this.report.root}/${path}`;
  }

  /** As the job knows it, which may be by another mount point. */
  jobPath(path: string): string {
    const known = this.given.find(({ text }) => text.startsWith('/'));
    if (!known) return this.localPath(path);
    const top = `/${namesOf(known.text)
      .slice(0, known.path === ROOT ? undefined : -namesOf(known.path).length)
      .join('/')}`;
    return path === ROOT ? top : childPath(top.replace(/\/$/, ''), path);
  }

  /** What a sentence calls a path. */
  nameOf(path: string): string {
    return path === ROOT ? (namesOf(this.report.root).at(-1) ?? this.report.root) : path;
  }
}
