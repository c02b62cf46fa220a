import { setTimeout as sleep } from 'node:timers/promises';
import { sameStamp, type Stamp } from '../model/files/stamp';
import type { Disk } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';
import type { Watcher } from './native-watcher';

const SHORTEST_ROUND_MS = 2000;
const HIDDEN_SLOWDOWN = 6;
const IN_FLIGHT = 32;

/** A larger tree takes longer to go round, instead of loading the server more. */
export const PACES = {
  window: { perSecond: 240, swept: 200 },
  unattended: { perSecond: 25, swept: 50 },
};

export interface Watched {
  path: string;
  /** The stamp that the path last had. Absent if it could not be read, which is always worth another try. */
  stamp?: Stamp;
}

/** Calls `onChange` for each path that no longer has its stamp. */
export async function findChanges(disk: Disk, watched: Watched[], onChange: (path: string) => void): Promise<void> {
  const queue = watched.values();
  const lane = async (): Promise<void> => {
    for (const { path, stamp } of queue) {
      const reading = stamp && (stamp.kind === 'link' ? disk.stamp(path) : disk.stampOfTarget(path));
      if (!reading || !sameStamp(stamp, await reading.catch(unlessStorageError))) onChange(path);
    }
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, lane));
}

export interface Polling {
  pace: (typeof PACES)[keyof typeof PACES];
  /** What is looked at in this round, whatever the sweep has reached. */
  listHot(round: number): Watched[];
  /** Every other file. It is read a little at a time, and asked for again once it has ended. */
  sweep(): Iterator<Watched, void>;
  onChange(path: string): void;
  isHidden(): boolean;
}

/**
 * Watches a network mount, where another node's writes raise no event. Polling every file would load the server,
 * so each round takes the folders and the hot files, and only a slice of the rest. The rest cannot be left out:
 * an overwrite in place does not touch its folder's time.
 */
export function poll(disk: Disk, polling: Polling): Watcher {
  const stop = new AbortController();
  const { perSecond, swept: sweptPerRound } = polling.pace;
  /** Pauses in steps, so that showing the window again cuts a long pause short. */
  const pause = async (milliseconds: number): Promise<void> => {
    for (let step = 0; step < (polling.isHidden() ? HIDDEN_SLOWDOWN : 1); step++) await sleep(milliseconds);
  };
  const run = async (): Promise<void> => {
    let sweep = polling.sweep();
    for (let count = 0; !stop.signal.aborted; count++) {
      const roundEnd = pause(SHORTEST_ROUND_MS);
      const round = polling.listHot(count);
      for (let swept = 0; swept < sweptPerRound; swept++) {
        const next = sweep.next();
        if (next.done) {
          sweep = polling.sweep();
          break;
        }
        round.push(next.value);
      }
      for (let at = 0; at < round.length && !stop.signal.aborted; at += perSecond) {
        const batch = round.slice(at, at + perSecond);
        await Promise.all([
          findChanges(disk, batch, (path) => polling.onChange(path)),
          pause((1000 * batch.length) / perSecond),
        ]);
      }
      await roundEnd;
    }
  };
  void run();
  return { close: () => stop.abort() };
}
