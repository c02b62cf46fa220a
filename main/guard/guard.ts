import { setTimeout as sleep } from 'node:timers/promises';
import type { ArgumentsOf, ResultOf } from '../../app/model/commands/table';
import { messageOf } from '../../app/model/failure';
import type { JobExit, Look } from '../../app/model/launch';
import type { SessionOptions } from '../../app/model/protocol/opening';
import { Engine, forkEngine } from '../engine/client';
import type { Job } from './job';
import type { Sentinel } from './sentinel';

/** Watches a job that has started. Nothing that goes wrong here reaches the job. */

/** Until the first save is judged, a look comes this soon after the last one, and later as the job gets older. */
const [SOONEST_MS, LATEST_MS, AGE_PER_PAUSE] = [100, 30_000, 20];
/** After that, looks take at most this share of the time. */
const [SHORTEST_REST_MS, REST_PER_LOOK] = [60_000, 400];
/** Some mounts show no change in a folder's time. */
const LOOK_ANYWAY_MS = 10 * 60_000;

const RETRY_MS = 5000;

export interface Guarding {
  session: SessionOptions;
  record: string;
  sentinel: Sentinel;
  say: (text: string) => void;
}

/** Each question gets an engine of its own, which takes its memory with it. */
export async function ask<M extends 'checkLaunch' | 'endLaunch'>(
  session: SessionOptions,
  method: M,
  args: ArgumentsOf<M>,
): Promise<ResultOf<M>> {
  const engine = new Engine(forkEngine);
  try {
    await engine.call('open', { ...session, quickOnly: true });
    return (await engine.call(method as 'endLaunch', args)) as ResultOf<M>;
  } finally {
    engine.kill();
  }
}

/** Resolves when the job is over and its folder is settled. */
export async function guard(
  job: Job,
  { watch: first, events }: Pick<Look, 'watch'> & { events: string[] },
  { session, record, sentinel, say }: Guarding,
): Promise<JobExit | 'started-over'> {
  const [startedAt, child, told] = [Date.now(), await job.mark(), new Set(events)];
  const tell = (text: string, key = text): void => void (told.has(key) || (told.add(key), say(text)));
  let [isOver, wasStopped, wasUnwatched] = [false, false, false];
  const end = job.ended.then(() => void (isOver = true));
  const pause = (milliseconds: number, ...others: Promise<void>[]): Promise<void> =>
    Promise.race([sleep(milliseconds, undefined, { ref: false }), end, ...others]);

  sentinel.order({ child, watch: first });
  while (!isOver) {
    const began = Date.now();
    const look = await ask(session, 'checkLaunch', { record, child }).catch((error: unknown) => {
      // A signal to the whole job ends our engine too.
      if (isOver || job.isSignalled) return;
      wasUnwatched = true;
      tell(`The job goes on, but cannot be watched for now. ${messageOf(error)}`, 'unwatched');
    });
    for (const note of look?.notes ?? []) tell(note);
    for (const { kind, summary } of look?.events ?? []) tell(summary, kind);
    if (look?.mustStop) {
      wasStopped = true;
      await job.stop();
      break;
    }
    const changed = new Promise<void>((resolve) => (sentinel.onChange = resolve));
    if (look) sentinel.order({ watch: look.watch });
    const soon = Math.min(LATEST_MS, SOONEST_MS + (Date.now() - startedAt) / AGE_PER_PAUSE);
    await pause(look?.isJudged ? Math.max(SHORTEST_REST_MS, REST_PER_LOOK * (Date.now() - began)) : soon);
    await pause(look ? LOOK_ANYWAY_MS : RETRY_MS, changed);
  }

  const exit = await job.ended;
  try {
    const { notes, mustStop } = await ask(session, 'endLaunch', { record, child, exit, wasUnwatched });
    for (const note of notes) tell(note);
    wasStopped ||= mustStop;
  } catch (error) {
    say(`The end of the job could not be put on record, so the next "run" will see to it. ${messageOf(error)}`);
  }
  return wasStopped ? 'started-over' : exit;
}
