import { baseName, compareNames, compareText } from '../../app/model/files/paths';
import { jobStateAt } from '../../app/model/job-state';
import { JOB_STATES, type FolderReport, type JobState } from '../../app/model/report';
import { endingLabelOf } from '../../app/text/ending';
import { standingOf, STANDINGS, type Standing } from '../../app/text/reports/run-table';
import { answerOf } from '../../app/text/verdict/grounds';
import { countOf } from '../../app/text/wording';
import { countProblems } from './runs';

/** A row of the overview. */
export interface RunRow {
  folder: FolderReport;
  name: string;
  /** Absent, as the rest are, for a folder that is no run. */
  standing?: Standing;
  jobState?: JobState;
}

export interface RunSort {
  by: keyof typeof ORDERS;
  descending: boolean;
}

const byNumber =
  (numberOf: (row: RunRow) => number | undefined) =>
  (a: RunRow, b: RunRow): number =>
    (numberOf(a) ?? -1) - (numberOf(b) ?? -1);

/** What is empty goes last. */
const byText =
  (textOf: (row: RunRow) => string | null | undefined) =>
  (a: RunRow, b: RunRow): number =>
    compareText(textOf(a)?.toLowerCase() || '~', textOf(b)?.toLowerCase() || '~');

function urgencyOf({ standing, folder }: RunRow): number {
  const hasProblems = countProblems(folder) > 0;
  return (
    2 * STANDINGS.indexOf(standing ?? (hasProblems || folder.pending ? 'not settled' : 'ready')) - Number(hasProblems)
  );
}

const ORDERS = {
  name: (a: RunRow, b: RunRow): number => compareNames(a.name, b.name),
  standing: byNumber(urgencyOf),
  job: byNumber(({ jobState }) => (jobState ? JOB_STATES.indexOf(jobState) : JOB_STATES.length)),
  step: byNumber(({ folder: { run } }) => run?.job?.step ?? run?.job?.epoch),
  saved: byNumber(({ folder: { run } }) => Date.parse(run?.job?.lastSave ?? '') || undefined),
  size: byNumber(({ folder: { run } }) => run?.job?.diskBytes),
  framework: byText(({ folder: { run } }) => run?.framework),
  ended: byText(({ folder: { run } }) => run && endingLabelOf(run)),
};

export function compareRows({ by, descending }: RunSort): (a: RunRow, b: RunRow) => number {
  return (a, b) => (descending ? -1 : 1) * ORDERS[by](a, b) || ORDERS.name(a, b);
}

/** Without a time, a job is in the state that the report gives. */
export function toRunRow(folder: FolderReport, name: string, now: number | undefined): RunRow {
  const { run, fixes } = folder;
  return {
    folder,
    name,
    standing:
      run &&
      standingOf(
        run,
        fixes.some(({ recommended }) => recommended),
      ),
    jobState: run?.job && (now === undefined ? run.job.state : jobStateAt(now, run.job, run.ended)),
  };
}

/** The sentence under a row's name. */
export function describeFolder(folder: FolderReport): string {
  const { run, pending, items } = folder;
  if (run) return answerOf(run);
  if (pending) return 'Checking…';
  // What could not be read may be a run's.
  const unread = items.find(({ status }) => status === 'unreadable');
  return unread
    ? `${baseName(unread.path)}: ${unread.reason}`
    : `Not a run. It has ${countOf(countProblems(folder), 'problem')}.`;
}
