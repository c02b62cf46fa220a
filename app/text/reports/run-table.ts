import type { JobState, Run, RunState } from '../../model/report';
import { alarmsOf } from '../events';
import { countOf, formatAge, formatDuration, formatNumber, listOf } from '../wording';

/** The words of the table of runs, which the window and `runs` share. */

/** What stands between a run and a restart. The most urgent first. */
export const STANDINGS = ['nothing intact', 'needs you', 'can be mended', 'not settled', 'ready'] as const;
export type Standing = (typeof STANDINGS)[number];

const BY_STATE: Record<RunState, Standing> = {
  unresumable: 'nothing intact',
  attention: 'needs you',
  undecided: 'not settled',
  ready: 'ready',
};

/** No recommended fix settles an event. */
export function standingOf(run: Run, hasRecommendedFix: boolean): Standing {
  if (run.state === 'attention' && hasRecommendedFix && alarmsOf(run).length === 0) return 'can be mended';
  return run.resumesAsItIs ? 'ready' : BY_STATE[run.state];
}

/** "Of 9 runs, 1 has nothing intact, 3 can be mended and 2 are not settled yet". */
export function headlineOf(standings: Standing[]): string {
  const all = countOf(standings.length, 'run');
  if (standings.length === 0) return 'No training runs here';
  const clause = (standing: Standing, one: string, several = one): string[] => {
    const count = standings.filter((own) => own === standing).length;
    return count === 0 ? [] : [`${formatNumber(count)} ${count === 1 ? one : several}`];
  };
  const clauses = [
    ...clause('nothing intact', 'has nothing intact', 'have nothing intact'),
    ...clause('needs you', 'needs your decision', 'need your decision'),
    ...clause('can be mended', 'can be mended'),
    ...clause('not settled', 'is not settled yet', 'are not settled yet'),
  ];
  return clauses.length === 0 ? `${all}, ready to resume` : `Of ${all}, ${listOf(clauses, 4)}`;
}

export function progressOf({ job }: Run): string {
  if (job?.step !== undefined) return formatNumber(job.step);
  return job?.epoch === undefined ? '' : `epoch ${formatNumber(job.epoch)}`;
}

/** Why a job is taken to be in a state, as a sentence. */
export function explainJobState(state: JobState, { job, ended }: Run, now: number): string {
  const last = job?.lastSave
    ? `Its last save was ${formatAge(job.lastSave, now)}`
    : 'The time of its last save is not known';
  const saves = job?.saveSeconds
    ? `${last}, and it saved about every ${formatDuration(1000 * job.saveSeconds)}.`
    : `${last}.`;
  if (state === 'finished') return job?.finishedBecause ?? '';
  if (state === 'crashed') return ended?.summary ?? job?.failedBecause ?? 'The last thing that it wrote is cut short.';
  return state === 'idle' ? `${saves} Nothing shows whether it finished.` : saves;
}
