import { isDeepStrictEqual } from 'node:util';
import { LAST_SAVE_MS, LogFinder, type FoundEnding } from '../logs/find-logs';
import { jobStateAt } from '../model/job-state';
import type { Ending, LoadFailure, Run } from '../model/report';
import type { Disk } from '../storage/disk';
import { describeEnding } from '../text/ending';
import { alarmsOf } from '../text/events';
import { LOADS_AGAIN_IN_VAIN } from '../text/verdict/forecast';
import { answerOf } from '../text/verdict/grounds';

const RUNNING_PER_TURN = 4;
const LISTED_PER_TURN = 16;

const lastSaveOf = ({ job }: Run): number => Date.parse(job?.lastSave ?? '') || 0;

const momentOf = ({ state, job }: Run): string =>
  [state, job?.lastSave, job && jobStateAt(Date.now(), job, undefined)].join();

/**
 * A log is read unasked only for such a run, since most of a large tree's runs are of no concern. Damage to an old save
 * that a restart does not meet has nothing to do with how the last job ended.
 */
export function needsExplaining({ state, job, restart, resume, latest, stepsLost }: Run): boolean {
  if (job && ['crashed', 'stalled'].includes(jobStateAt(Date.now(), job, undefined))) return true;
  const isHarmless = ['loads', 'loses-optimizer'].includes(restart.outcome) && resume === latest && !stepsLost;
  return state !== 'ready' && !(state === 'attention' && isHarmless);
}

/** A load that has failed comes before what the files alone promise. Damage and events keep their own verdicts. */
function withLoadFailure(run: Run, ended: Ending, loadFailure: LoadFailure): Run {
  if (run.state === 'unresumable' || alarmsOf(run).length > 0)
    return { ...run, loadFailure, notes: [loadFailure.meaning, loadFailure.remedy, ...(run.notes ?? [])] };
  return {
    ...run,
    loadFailure,
    state: 'attention',
    resumesAsItIs: undefined,
    verdict: loadFailure.meaning,
    detail: loadFailure.remedy,
    notes: run.state === 'ready' ? run.notes : [answerOf(run), ...(run.notes ?? [])],
    restart: { ...run.restart, outcome: 'crashes', error: undefined, summary: LOADS_AGAIN_IN_VAIN },
    ended: { ...ended, summary: 'The job died of that error.' },
  };
}

type Told = Omit<FoundEnding, 'text'> & { loadFailure?: LoadFailure };

/** What the logs of a session's runs have told. */
export class JobLogs {
  /** By run. A run whose log has been looked for is here, even if it told nothing. */
  private readonly endings = new Map<string, Told | undefined>();
  private readonly readAt = new Map<string, string>();
  /** What each run's logs were like when they were last read. */
  private readonly versions = new Map<string, string>();
  private readonly outOfReach = new Set<string>();
  private turn = 0;

  constructor(
    private readonly disk: Disk,
    private readonly mayRead: (folder: string) => boolean,
    private readonly findLoadFailure: (log: string, run: string) => Promise<LoadFailure | undefined>,
  ) {}

  /**
   * Reads the runs' logs afresh. Returns the runs of which something new is known.
   * Of a run that is not wanted, only a failed load is kept, since nothing else of its last job is of concern.
   */
  async read(runs: Run[], isWanted: (run: Run) => boolean = () => true): Promise<string[]> {
    const finder = new LogFinder(this.disk, this.mayRead);
    const readOne = async (run: Run): Promise<string[]> => {
      this.readAt.set(run.path, momentOf(run));
      this.versions.set(run.path, await finder.versionOf(run.path));
      if (!finder.reaches(run.path)) this.outOfReach.add(run.path);
      const found = await finder.endingOf({ path: run.path, lastSave: lastSaveOf(run) });
      const { text, ...told } = found ?? {};
      const loadFailure =
        text && found?.evidence.basis === 'known' ? await this.findLoadFailure(text, run.path) : undefined;
      const ending = found && ({ ...told, loadFailure } as Told);
      if (!loadFailure && !isWanted(run) && !this.endings.has(run.path)) return [];
      const isNew = !this.endings.has(run.path) || !isDeepStrictEqual(this.endings.get(run.path), ending);
      this.endings.set(run.path, ending);
      return isNew ? [run.path] : [];
    };
    return (await Promise.all(runs.map(readOne))).flat();
  }

  /** The runs that have come to need attention, or have changed, since their logs were last looked for. */
  findOutdated(runs: Run[]): Run[] {
    const isOutdated = (run: Run): boolean =>
      (run.state === 'undecided' && run.job?.state === 'running') || this.readAt.get(run.path) !== momentOf(run);
    return runs.filter((run) => needsExplaining(run) && isOutdated(run));
  }

  /** A few of the runs whose jobs are at work, in turn. A crash shows in a log long before a save is overdue. */
  nextRunning(runs: Run[]): Run[] {
    const running = runs.filter(({ job }) => job && jobStateAt(Date.now(), job, undefined) === 'running');
    return this.inTurn(running, RUNNING_PER_TURN);
  }

  /** Of the runs whose logs have been read, a few are looked at in turn. Returns those whose logs have changed. */
  async nextChanged(runs: Run[]): Promise<Run[]> {
    const finder = new LogFinder(this.disk, this.mayRead);
    const some = this.inTurn(
      runs.filter(({ path }) => this.versions.has(path)),
      LISTED_PER_TURN,
    );
    const versions = await Promise.all(some.map(({ path }) => finder.versionOf(path)));
    return some.filter(({ path }, index) => versions[index] !== this.versions.get(path));
  }

  private inTurn(runs: Run[], count: number): Run[] {
    this.turn = this.turn + count < runs.length ? this.turn + count : 0;
    return runs.slice(this.turn, this.turn + count);
  }

  /** The run with what its log has told, unless it has saved again since. */
  explain(run: Run): Run {
    if (!run.job || !this.endings.has(run.path)) return run;
    const found = this.endings.get(run.path);
    const job = { ...run.job, logSought: true, logOutOfReach: this.outOfReach.has(run.path) || undefined };
    let ended: Run['ended'];
    if (found && found.modified >= lastSaveOf(run) - LAST_SAVE_MS) {
      const { cause, log, line, modified, evidence } = found;
      if (cause !== 'finished')
        ended = {
          cause,
          log,
          line,
          time: new Date(modified).toISOString(),
          summary: describeEnding(cause, line),
          evidence,
        };
      else if (evidence.basis === 'known' && !job.diedSaving) job.finishedBecause ??= `${log} says: ${line}`;
    }
    const told = { ...run, ended, job: { ...job, state: jobStateAt(Date.now(), job, ended) } };
    return ended && found?.loadFailure ? withLoadFailure(told, ended, found.loadFailure) : told;
  }
}
