import { isWithin } from '../../model/files/paths';
import { countOf } from '../../text/wording';
import { asStorageError, StorageError } from '../errors';
import { scaledToThreads } from './io-threads';

/** The other threads are kept for the operations in flight. */
const MOST_STUCK = scaledToThreads(320);
const TICK_MS = 100;
const STALL_MS = 3000;
/** Once one call has timed out, other reads get only this long, or each would cost the whole timeout again. */
const SHORT_WAIT_MS = 500;

/** Starts a file operation, in the manner of `node:fs`. It costs less than a promise does. */
export type Operation<T> = (done: (error: unknown, value: T) => void) => void;

export const fromPromise =
  <T>(operation: () => Promise<T>): Operation<T> =>
  (done) =>
    void operation().then(
      (value) => done(null, value),
      (error: unknown) => done(error, undefined as T),
    );

interface Call {
  path: string | undefined;
  waitedMs: number;
  reject(error: Error): void;
}

/** Times out file operations that go unanswered, and keeps new ones away from the paths that are stuck. */
export class IoWatchdog {
  /** Told when the storage stops answering, and when it answers again. */
  onStall?: (stalled: boolean) => void;
  private readonly waiting = new Set<Call>();
  private readonly stuck = new Set<Call>();
  private stalled = false;
  private timer?: NodeJS.Timeout;

  constructor(private readonly timeoutSeconds: number) {}

  get isStalled(): boolean {
    return this.stalled;
  }

  isStuckAt(path: string): boolean {
    return this.stuck.size >= MOST_STUCK || [...this.stuck].some((call) => call.path && isWithin(path, call.path));
  }

  /**
   * Runs an operation under the timeout. One with a `path` only reads, so it may be cut short or skipped while others
   * are stuck.
   */
  attend<T>(operation: Operation<T>, path?: string): Promise<T> {
    if (path !== undefined && this.stuck.size > 0 && this.isStuckAt(path)) return Promise.reject(this.silence());
    this.timer ??= setInterval(() => this.tick(), TICK_MS).unref();
    return new Promise((resolve, reject) => {
      const call: Call = { path, waitedMs: -TICK_MS, reject };
      // Node answers later, or throws now.
      operation((error, value) => {
        if (!this.waiting.delete(call)) this.stuck.delete(call);
        if (error) reject(asStorageError(error));
        else resolve(value);
      });
      this.waiting.add(call);
    });
  }

  private silence(): StorageError {
    return new StorageError('ETIMEDOUT', `the storage did not answer in ${countOf(this.timeoutSeconds, 'second')}`);
  }

  /** Time is counted in ticks, so that a busy or suspended process does not blame the storage. */
  private tick(): void {
    const isShort = this.stuck.size > 0;
    let longest = 0;
    for (const call of this.waiting) {
      longest = Math.max(longest, (call.waitedMs += TICK_MS));
      const isOver = call.waitedMs >= this.timeoutSeconds * 1000;
      if (!isOver && !(isShort && call.path !== undefined && call.waitedMs >= SHORT_WAIT_MS)) continue;
      this.waiting.delete(call);
      this.stuck.add(call);
      call.reject(this.silence());
    }
    const stalled = this.stuck.size > 0 || longest >= STALL_MS;
    if (stalled !== this.stalled) this.onStall?.((this.stalled = stalled));
    if (stalled || this.waiting.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }
}
