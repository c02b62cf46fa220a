import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../model/failure';
import { UNWATCHED, wasStarted, type Handed, type Launch } from '../model/launch';
import { isReadable, type Readable, type Recorded } from '../repair/trash/launches';
import type { Changes } from '../storage/changes';
import { describeRival, describeStarter } from '../text/jobs/launches';
import { formatDuration } from '../text/wording';
import { dropKeptCopy, hasKeptCopy } from './kept-copy';
import { isAlive, isRequeueOf, MISSED_BEATS_MS } from './lock';
import { update } from './settle';
import type { Workbench } from './workbench';

const MOST_RECORDS = 50;
const LONGEST_GRACE_MS = 10 * 60_000;

/** Finds out whether the launches before this one are over, over several looks if need be. */
export class Vigil {
  /** By record: its heartbeat when it was first seen, and when that was. */
  private readonly first = new Map<string, { heartbeat: number; at: number }>();

  /** By the storage's clock. */
  private claimedAt?: number;

  constructor(private readonly quietMs: number) {}

  /** Returns what must be waited for, if anything. It throws if a job shows that it is alive. */
  async confirmOver(bench: Workbench, own: Readable, earlier: Recorded[]): Promise<string | undefined> {
    const claimedAt = (this.claimedAt ??= own.heartbeat);
    const patience = Math.max(this.quietMs, MISSED_BEATS_MS);
    for (const record of earlier.filter(({ launch }) => !launch?.ended)) {
      const { path, launch, heartbeat } = record;
      const first = this.first.get(path) ?? { heartbeat, at: Date.now() - Math.max(0, own.heartbeat - heartbeat) };
      this.first.set(path, first);
      const alive = await isAlive(bench.changes.disk, record, own.launch.by);
      if (alive ?? heartbeat !== first.heartbeat) throw new Refusal(describeRival(launch, own.launch.by));
      if (alive === undefined && Date.now() - first.at < patience)
        return `Nothing shows whether ${describeStarter(launch?.by)} has ended. Waiting up to ${formatDuration(patience)} from its last sign of life.`;
      const upTo = Math.min(heartbeat + MISSED_BEATS_MS, claimedAt);
      if (isReadable(record)) await update(bench, record, { ended: { upTo } });
    }
    // What a job has started may outlive it for a while, but the scheduler has ended that too before a requeue.
    const last = earlier.at(-1)?.launch;
    if (last?.ended && isRequeueOf(own.launch.by, last))
      last.ended.upTo = Math.max(last.ended.upTo, Math.min(last.ended.upTo + LONGEST_GRACE_MS, claimedAt));
    return undefined;
  }
}

export async function removeRecord(changes: Changes, record: Recorded): Promise<void> {
  await dropKeptCopy(changes, record);
  for (const path of [record.path + UNWATCHED, record.path]) await changes.remove(path);
}

/** Drops the records of launches that never got to a job, and the oldest. One with a copy stays as long as that does. */
export async function trimRecords(changes: Changes, earlier: Readable[]): Promise<Readable[]> {
  const left: Readable[] = [];
  for (const [index, record] of earlier.entries()) {
    const isOld = index < earlier.length - MOST_RECORDS && !(await hasKeptCopy(changes.disk, record));
    if (isOld || !wasStarted(record.launch)) await removeRecord(changes, record);
    else left.push(record);
  }
  return left;
}

/** How many launches in a row, this one among them, have been given the same save. */
export function countHandOvers(earlier: Launch[], { path, counters }: Handed): number {
  const stored: unknown = JSON.parse(JSON.stringify(counters));
  const isSame = ({ handed, firstSave, wasTakenBack }: Launch): boolean =>
    handed?.path === path && isDeepStrictEqual(handed.counters, stored) && (!firstSave || wasTakenBack === true);
  return earlier.length - earlier.findLastIndex((launch) => !isSame(launch));
}
