import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { guessed, known, type Evidence } from '../model/evidence';
import { baseName, compareNames } from '../model/files/paths';
import { readTail } from '../model/files/source';
import type { Disk, Listing } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';
import { isPlainFolder } from '../text/run-names';
import { findEnding, mostTelling, type LogEnding } from './endings';
import { readLines } from './lines';
import { readReportBefore } from './lsf';

const LOG_NAME = /\.(out|err|log)$|\.[oe]\d{3,}$|^(log|stderr|stdout)\.txt$/i;
const LOG_FOLDER = /^(slurm[-_]?)?logs?$|^slurm$/i;
const TAIL_BYTES = 2 ** 17;
/** Of a folder's logs, only this many with the last names are asked for their times. */
const MOST_DATED = 64;
const MOST_READ = 8;
/** A job may still finish a save this long after the last line of its log. */
export const LAST_SAVE_MS = 120_000;
/** A job that is dying may take this long over one more save. */
const DYING_MS = 900_000;
/** A job's logs, such as those of its ranks, all end within this time. */
const SAME_JOB_MS = 120_000;

export interface RunToExplain {
  path: string;
  /** When it last saved. A log that ends before that is of an earlier job. */
  lastSave: number;
}

export interface FoundEnding extends LogEnding {
  log: string;
  modified: number;
  evidence: Evidence;
  /** For an error, the end of the log, by which it can be explained. */
  text?: string;
}

interface Log {
  path: string;
  modified: number;
  /** Why it is this run's, if its place shows that. */
  evidence?: Evidence;
}

interface Tail {
  ending?: LogEnding & Pick<FoundEnding, 'text'>;
  /** The names of files and folders that it mentions. */
  names: ReadonlySet<string>;
}

const jobNumberOf = ({ path }: Log): string | undefined => /(?<=slurm-)\d+|\d{4,}/.exec(baseName(path))?.[0];

const hasWord = (text: string, word: string): boolean =>
  text
    .split(word)
    .some((after, index, all) => index > 0 && !/^[a-z\d]/i.test(after) && !/[a-z\d]$/i.test(all[index - 1] ?? ''));

/** The parts of every path, and whatever is given as a folder's or a run's name. A progress bar's `3/10` is no path. */
function namesIn(text: string): Set<string> {
  const paths = text
    .split(/[\s'"`,;:()]+/)
    .filter((word) => word.includes('/') && /[a-z]{2}.*\/|\/.*[a-z]{2}/i.test(word.slice(0, 300)));
  const given = text.match(/(?<=(dir|name|run)\W{1,4})\w[\w.-]*/g) ?? [];
  return new Set([...paths.flatMap((path) => path.replace(/^[\w-]+=|\.$/g, '').split('/')), ...given]);
}

/** One look at the logs of some runs. Runs share the folder above them, so nothing is read twice. */
export class LogFinder {
  private readonly listings = new Map<string, Promise<Listing | undefined>>();
  private readonly times = new Map<string, Promise<number | undefined>>();
  private readonly tails = new Map<string, Promise<Tail | undefined>>();

  constructor(
    private readonly disk: Disk,
    private readonly mayRead: (folder: string) => boolean,
  ) {}

  /** How the run's last job ended, if a log in its folder or just above tells. */
  async endingOf(run: RunToExplain): Promise<FoundEnding | undefined> {
    const { name, own, shared, neighbours } = await this.logsNear(run.path);
    const isCurrent = ({ modified }: Log): boolean => modified >= run.lastSave - LAST_SAVE_MS;
    const inOwnFolder = known("It lies in the run's own folder.");
    const logs = [
      ...own.filter(isCurrent).map((log) => ({ ...log, evidence: inOwnFolder })),
      ...(await this.attribute(shared.filter(isCurrent), name, neighbours, run)),
    ];
    return this.endingOfLastJob(logs, run);
  }

  /** Changes when a log that may be the run's comes, goes or is written. No log is read for it. */
  async versionOf(run: string): Promise<string> {
    const { own, shared } = await this.logsNear(run);
    return hash('sha1', JSON.stringify([own, shared]));
  }

  /** Whether every folder in which the run's log may lie can be read. */
  reaches(run: string): boolean {
    return this.mayRead(posix.join(this.homeOf(run), '..'));
  }

  private async logsNear(run: string): Promise<{ name: string; own: Log[]; shared: Log[]; neighbours: string[] }> {
    const home = this.homeOf(run);
    const name = baseName(this.disk.location(home));
    const above = posix.join(home, '..');
    const [own, shared, neighbours] = await Promise.all([
      Promise.all([...new Set([run, home])].map((folder) => this.logsIn(folder, name))),
      this.logsIn(above, name),
      this.subfoldersOf(above).then((names) => names.filter((other) => other !== name && !LOG_FOLDER.test(other))),
    ]);
    return { name, own: own.flat(), shared, neighbours };
  }

  /** A folder such as `checkpoints` is only a part of the run's own. */
  private homeOf(folder: string): string {
    return isPlainFolder(baseName(this.disk.location(folder))) ? posix.join(folder, '..') : folder;
  }

  /** Of the logs above a run, those that are its own and not a neighbour's. */
  private async attribute(logs: Log[], name: string, neighbours: string[], { lastSave }: RunToExplain): Promise<Log[]> {
    const isLonger = (log: Log): boolean =>
      neighbours.some((other) => other.includes(name) && hasWord(baseName(log.path), other));
    const isNamed = (log: Log): boolean => /\D/.test(name) && hasWord(baseName(log.path), name) && !isLonger(log);
    const byTime = logs.filter((log) => !isNamed(log)).sort((a, b) => a.modified - b.modified);
    // The job that saved last ended soon after, and one that failed to restart is among the newest.
    const likely = new Set([...byTime.slice(0, MOST_READ), ...byTime.slice(-MOST_READ)]);
    const judge = async (log: Log): Promise<Evidence | undefined> => {
      const names = (await this.tailOf(log.path))?.names;
      if (!names || neighbours.some((other) => hasWord(baseName(log.path), other) && /\D/.test(other)))
        return undefined;
      const namesOther = neighbours.some((other) => names.has(other));
      if (names.has(name))
        return namesOther ? guessed(`It names ${name}, but other folders too.`) : known(`It names ${name}.`);
      if (neighbours.length === 0) return known('It lies just above the run, which has no neighbour.');
      const isAtOnce = Math.abs(log.modified - lastSave) <= LAST_SAVE_MS;
      return isAtOnce && !namesOther
        ? guessed("It names no run, but ends at the time of this run's last save.")
        : undefined;
    };
    const judged = await Promise.all([...likely].map(async (log) => ({ ...log, evidence: await judge(log) })));
    const named = logs.filter(isNamed).map((log) => ({ ...log, evidence: known(`It is named after ${name}.`) }));
    const sure = [...named, ...judged.filter(({ evidence }) => evidence?.basis === 'known')];
    return sure.length > 0 ? sure : judged.filter(({ evidence }) => evidence);
  }

  private async endingOfLastJob(all: Log[], { lastSave }: RunToExplain): Promise<FoundEnding | undefined> {
    const sure = all.filter(({ evidence }) => evidence?.basis === 'known');
    const logs = (sure.length > 0 ? sure : all).sort((a, b) => b.modified - a.modified || compareNames(b.path, a.path));
    const number = logs.map(jobNumberOf).find(Boolean);
    const last = logs.filter(
      (log) => (logs[0]?.modified ?? 0) - log.modified <= SAME_JOB_MS && [number, undefined].includes(jobNumberOf(log)),
    );
    // The scheduler writes to the job's own output, which must not be crowded out by the logs of its ranks.
    const isOfJob = ({ path }: Log): number => Number(/\.(out|err)$/.test(path));
    const read = async ({ path, modified, evidence }: Log): Promise<FoundEnding[]> => {
      const ending = (await this.tailOf(path))?.ending;
      // A log's times have no zone, so they are counted back from the time of its file.
      const isSurvived = lastSave > modified - (ending?.quietMs ?? 0) + DYING_MS;
      return ending && evidence && !isSurvived ? [{ ...ending, log: path, modified, evidence }] : [];
    };
    return mostTelling(
      (
        await Promise.all(
          last
            .sort((a, b) => isOfJob(b) - isOfJob(a))
            .slice(0, MOST_READ)
            .map(read),
        )
      ).flat(),
    );
  }

  /** The logs in a folder and in its `logs`. Of very many, those with the run's name go first. */
  private async logsIn(folder: string, name: string): Promise<Log[]> {
    const inner = (await this.subfoldersOf(folder)).filter((one) => LOG_FOLDER.test(one));
    const inOne = async (place: string): Promise<Log[]> => {
      const entries = [...((await this.list(place))?.entries ?? [])];
      const names = entries
        .filter(([one, kind]) => kind === 'file' && LOG_NAME.test(one))
        .map(([one]) => one)
        .sort(compareNames);
      const chosen = new Set([
        ...names.slice(-MOST_DATED),
        ...names.filter((one) => one.includes(name)).slice(-MOST_DATED),
      ]);
      const date = async (one: string): Promise<Log[]> => {
        const path = posix.join(place, one);
        const modified = await once(
          this.times,
          path,
          async () => (await this.disk.inFlight(() => this.disk.stamp(path)))?.modified,
        );
        return modified === undefined ? [] : [{ path, modified }];
      };
      return (await Promise.all([...chosen].map(date))).flat();
    };
    return (await Promise.all([folder, ...inner.map((one) => posix.join(folder, one))].map(inOne))).flat();
  }

  private async subfoldersOf(folder: string): Promise<string[]> {
    const entries = [...((await this.list(folder))?.entries ?? [])];
    return entries.filter(([name, kind]) => kind === 'folder' && !name.startsWith('.')).map(([name]) => name);
  }

  private list(folder: string): Promise<Listing | undefined> {
    return once(this.listings, folder, async () =>
      this.mayRead(folder) ? this.disk.inFlight(() => this.disk.list(folder)) : undefined,
    );
  }

  private tailOf(path: string): Promise<Tail | undefined> {
    return once(this.tails, path, async () => {
      const text = await this.disk.inFlight(() =>
        this.disk.withFile(path, { brief: this.disk.isOnLocalDisk(path) }, async (source) => {
          const tail = (await readTail(source, TAIL_BYTES)).toString();
          return (await readReportBefore(source, source.size - TAIL_BYTES)) + tail;
        }),
      );
      const ending = findEnding(readLines(text));
      return { ending: ending?.cause === 'error' ? { ...ending, text } : ending, names: namesIn(text) };
    });
  }
}

/** A log that cannot be read only leaves the ending unknown. */
function once<T>(
  kept: Map<string, Promise<T | undefined>>,
  key: string,
  read: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const reading = kept.get(key) ?? read().catch(unlessStorageError);
  kept.set(key, reading);
  return reading;
}
