import type { Ending, Job, JobState } from './report';

/** After this long without a save, nobody is waiting for the next one. */
const STALLED_AT_MOST_MS = 7 * 86_400_000;

/** A job's state at a given time. It changes with the clock alone, so the window works it out again as time passes. */
export function jobStateAt(now: number, job: Omit<Job, 'state'>, ended: Ending | undefined): JobState {
  if (job.finishedBecause) return 'finished';
  if (ended?.evidence.basis === 'known' || job.diedSaving || job.failedBecause) return 'crashed';
  const overdue = now - Date.parse(job.dueBy ?? '');
  if (overdue < 0) return 'running';
  return job.saveSeconds !== undefined && overdue < STALLED_AT_MOST_MS ? 'stalled' : 'idle';
}
