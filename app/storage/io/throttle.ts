import { setTimeout as sleep } from 'node:timers/promises';

/** Spaces out work so that it keeps to an amount each second. */
export class Throttle {
  private freeAt = 0;

  constructor(private readonly perSecond: number) {}

  async take(amount: number, signal?: AbortSignal): Promise<void> {
    const now = performance.now();
    const start = Math.max(now, this.freeAt);
    this.freeAt = start + (1000 * amount) / this.perSecond;
    if (start - now >= 1) await sleep(start - now, undefined, { signal });
  }
}
