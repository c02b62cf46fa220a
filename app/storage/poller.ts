import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Disk } from './disk';
import { unlessStorageError } from './errors';
import type { Watcher } from './native-watcher';
import { sameStamp, type Stamp } from './stamp';

const ROUND_MS = 2000;
const SWEPT_PER_ROUND = 200;
const IN_FLIGHT = 16;

export interface Watched {
  path: string;
  /** As last seen. Absent for something that could not be read, which is always worth another try. */
  stamp?: Stamp;
  /** Looked at in every round, not just by the slow sweep. */
  hot: boolean;
}

/** Calls `onChange` for each path that no longer has its stamp. */
export async function findChanges(disk: Disk, watched: Watched[], onChange: (path: string) => void): Promise<void> {
  await pLimit(IN_FLIGHT).map(watched, async ({ path, stamp }) => {
    if (!stamp) return onChange(path);
    const reading = stamp.kind === 'link' ? disk.stamp(path) : disk.stampOfTarget(path);
    if (!sameStamp(stamp, await reading.catch(unlessStorageError))) onChange(path);
  });
}

/**
 * Watches a network mount, where another node's writes raise no event. Polling every file would load the server,
 * so each round takes the folders and the hot files, and only a slice of the rest. The rest cannot be left out:
 * an overwrite in place does not touch its folder's time.
 */
export function poll(disk: Disk, listWatched: () => Watched[], onChange: (path: string) => void): Watcher {
  const stop = new AbortController();
  const run = async (): Promise<void> => {
    for (let swept = 0; !stop.signal.aborted; swept += SWEPT_PER_ROUND) {
      const pause = sleep(ROUND_MS);
      const watched = listWatched();
      const cold = watched.filter(({ hot }) => !hot);
      if (swept >= cold.length) swept = 0;
      const round = [...watched.filter(({ hot }) => hot), ...cold.slice(swept, swept + SWEPT_PER_ROUND)];
      await findChanges(disk, round, onChange);
      await pause;
    }
  };
  void run();
  return { close: () => stop.abort() };
}
