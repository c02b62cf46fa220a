const BREATH_MS = 20;

/** Lets a number of tasks run at once, the urgent ones first. */
export class Turns {
  private readonly queues = { urgent: new Set<() => void>(), other: new Set<() => void>() };
  /** Kept, since a fresh iterator would step over every entry that has been deleted. */
  private readonly cursors = new Map<Set<() => void>, Iterator<() => void, undefined>>();
  private breathedAt = 0;

  constructor(private free: number) {}

  async take<T>(task: () => Promise<T>, urgent = false): Promise<T> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.queues[urgent ? 'urgent' : 'other'].add(resolve));
    try {
      // Reads of a local disk never wait, so they would keep timers and messages from their turn.
      if (performance.now() - this.breathedAt > BREATH_MS) {
        await new Promise(setImmediate);
        this.breathedAt = performance.now();
      }
      return await task();
    } finally {
      this.passOn();
    }
  }

  private passOn(): void {
    const queue = this.queues.urgent.size > 0 ? this.queues.urgent : this.queues.other;
    if (queue.size === 0) return void this.free++;
    const cursor = this.cursors.get(queue) ?? queue.values();
    this.cursors.set(queue, cursor);
    const next = cursor.next().value as () => void;
    queue.delete(next);
    next();
  }
}
