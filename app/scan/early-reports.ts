import type { FolderReport } from '../model/report';

const PARTIAL_REPORT_MS = 1000;
/** An early verdict waits this long, so that a small folder can finish and be reported once. */
const VERDICT_MS = 30;

/** Reports a folder from time to time while it is still being checked, if that is wanted. */
export class EarlyReports {
  private hasNewest = false;
  private timer: NodeJS.Timeout | undefined;
  /** Rises with each report that is begun, so that one which took long cannot follow a later one. */
  private turn = 0;

  constructor(
    private readonly make: (hasNewest: boolean) => Promise<FolderReport>,
    private readonly send: (report: FolderReport) => void,
    private isWanted: boolean,
  ) {
    this.showAfter(PARTIAL_REPORT_MS);
  }

  /** The newest saves are in, so there is a verdict to show. */
  onNewest(isAwaited: boolean): void {
    this.hasNewest = true;
    if (isAwaited && this.isWanted) void this.show();
    else this.showAfter(VERDICT_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.isWanted = false;
  }

  private async show(): Promise<void> {
    clearTimeout(this.timer);
    const [turn, began] = [++this.turn, performance.now()];
    const making = this.make(this.hasNewest);
    const took = performance.now() - began;
    const report = await making;
    if (turn !== this.turn || !this.isWanted) return;
    this.send(report);
    this.showAfter(Math.max(PARTIAL_REPORT_MS, 20 * took));
  }

  private showAfter(delay: number): void {
    clearTimeout(this.timer);
    if (this.isWanted) this.timer = setTimeout(() => void this.show(), delay);
  }
}
