import { setImmediate } from 'node:timers/promises';
import PQueue from 'p-queue';

const LONGEST_WITHOUT_YIELDING_MS = 20;

/** Limits how many reads run at once, and lets the urgent ones go first. */
export class ReadQueue {
  private readonly queue: PQueue;
  private yieldedAt = 0;

  constructor(concurrency: number) {
    this.queue = new PQueue({ concurrency });
  }

  add<T>(task: () => Promise<T>, urgent = false): Promise<T> {
    const run = async (): Promise<T> => {
      // Reads of a local disk never wait, so a long row of them would hold up timers and messages.
      if (performance.now() - this.yieldedAt > LONGEST_WITHOUT_YIELDING_MS) {
        await setImmediate();
        this.yieldedAt = performance.now();
      }
      return task();
    };
    return this.queue.add(run, { priority: Number(urgent) });
  }
}
