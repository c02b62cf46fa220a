const PARTIAL_REPORT_MS = 1000;
/** An early verdict waits this long, so that a small folder can finish and be reported once. */
const VERDICT_MS = 30;

/** Reports a folder from time to time while it is still being checked, if that is wanted. */
export class EarlyReports {
  private hasNewest = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly report: (hasNewest: boolean) => void,
    private readonly isWanted: boolean,
  ) {
    this.showAfter(PARTIAL_REPORT_MS);
  }

  /** The newest saves are in, so there is a verdict to show. */
  onNewest(isAwaited: boolean): void {
    this.hasNewest = true;
    if (isAwaited && this.isWanted) this.show();
    this.showAfter(VERDICT_MS);
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private show(): void {
    const began = performance.now();
    this.report(this.hasNewest);
    this.showAfter(Math.max(PARTIAL_REPORT_MS, 20 * (performance.now() - began)));
  }

  private showAfter(delay: number): void {
    this.stop();
    if (this.isWanted) this.timer = setTimeout(() => this.show(), delay);
  }
}
