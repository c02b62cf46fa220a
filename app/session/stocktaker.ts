import { isOutside } from '../model/files/paths';
import { Failure } from '../model/failure';
import { trashIn } from '../repair/trash/trash';
import type { Scanner } from '../scan/scanner';
import { unlessStorageError } from '../storage/errors';
import type { Publisher } from './publisher';
import type { Repairer } from './repairer';

const SHORTEST_ROUND_MS = 2000;
/** With many trashes a round takes longer, instead of loading the server more. */
const MS_FOR_EACH_TRASH = 20;
/** A folder's time may be in whole seconds, so a change just after a look can leave it as it was. */
const COARSE_TIME_MS = 2000;

/** Tells a window of the trash, the history and the free space, whoever has changed them. */
export class Stocktaker {
  private count = 0;
  /** The time of each trash, by its holder, when stock was last taken. */
  private times = new Map<string, number | undefined>();
  private room?: string;
  private timer?: NodeJS.Timeout;
  private isStopped = false;

  constructor(
    private readonly scanner: Scanner,
    private readonly repairer: Repairer,
    private readonly publisher: Publisher,
  ) {}

  /** If the trash cannot be read, what the window shows stands. */
  async take(): Promise<void> {
    const turn = ++this.count;
    const [trash] = await Promise.all([this.repairer.trashAndHistory().catch(() => undefined), this.tellSpace()]);
    if (turn === this.count) this.publisher.set({ ...trash, stocktakes: turn });
  }

  /** Only a change in the first digits is news, since a shared disk's figure never stands still. */
  async tellSpace(onlyNews = false): Promise<void> {
    const space = (await this.scanner.disk.space()) ?? null;
    const room = [space?.freeBytes.toPrecision(3), space?.freeInodes?.toPrecision(3)].join();
    if (!onlyNews || room !== this.room) this.publisher.set({ space });
    this.room = room;
  }

  /** Follows what other processes do, unless `isPaused`. Whatever changes a trash takes a lock in it, which dates it. */
  follow(isPaused: () => boolean): void {
    if (this.timer || this.isStopped) return;
    const round = async (): Promise<void> => {
      try {
        if (!isPaused()) await this.look();
      } catch (error) {
        // The watcher reports an outage.
        if (!(error instanceof Failure)) unlessStorageError(error);
      }
      this.timer = undefined;
      this.follow(isPaused);
    };
    const pause = Math.max(SHORTEST_ROUND_MS, MS_FOR_EACH_TRASH * this.times.size);
    this.timer = setTimeout(() => void round(), pause).unref();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private async look(): Promise<void> {
    const { disk } = this.scanner;
    const holders = await this.repairer.holders();
    const times = await disk.inFlight.map(holders, async (holder) => {
      const time = (await disk.stamp(trashIn(holder)).catch(unlessStorageError))?.modified;
      return [holder, time !== undefined && Math.abs(Date.now() - time) < COARSE_TIME_MS ? NaN : time] as const;
    });
    const changed = times.flatMap(([holder, time]) => (time === this.times.get(holder) ? [] : holder));
    const known = changed.filter((holder) => this.times.has(holder) && !isOutside(holder));
    this.times = new Map(times);
    if (changed.length === 0) return this.tellSpace(true);
    await this.take();
    // A trash also holds what the user has said was meant, which bears on the verdict.
    await this.scanner.refresh(known);
  }
}
