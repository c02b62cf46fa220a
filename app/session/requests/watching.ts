import { messageOf } from '../../model/failure';
import type { Arguments } from '../../model/protocol/api';
import { LiveUpdates } from '../../watch/live-updates';
import type { OpenFolder } from '../open-folder';
import type { Reports } from './reports';
import { Stocktaker } from '../stocktaker';

const LOGS_EVERY_MS = 5000;

/** The requests that keep a window, or `watch`, up to date. */
export class Watching {
  private readonly stock: Stocktaker;
  private live?: LiveUpdates;
  private logTimer?: NodeJS.Timeout;

  constructor(
    private readonly folder: OpenFolder,
    private readonly reports: Reports,
  ) {
    this.stock = new Stocktaker(folder.scanner, folder.repairer, folder.publisher);
  }

  async setWatchMode({ mode, isUnattended = false }: Arguments<'setWatchMode'>): Promise<void> {
    const { scanner, excludes, publisher, disk } = this.folder;
    this.live ??= new LiveUpdates(scanner, excludes.matches, {
      onWatching: (watching) => publisher.set({ watching }),
      onTrouble: (error) => {
        if (!disk.watchdog.isStalled) publisher.set({ trouble: error === undefined ? null : messageOf(error) });
      },
    });
    this.live.isUnattended = isUnattended;
    await this.live.start(mode);
    if (!isUnattended) this.stock.follow(() => this.isPaused());
    this.logTimer ??= setInterval(() => void this.followLogs(isUnattended), LOGS_EVERY_MS).unref();
    await this.reports.readNeededLogs();
  }

  setHidden({ hidden }: Arguments<'setHidden'>): void {
    if (this.live) this.live.hidden = hidden;
  }

  /** Tells the window what a task may have changed beside the reports. */
  async takeStock(): Promise<void> {
    if (!this.folder.options.streaming) return;
    await this.stock.take();
    this.folder.publisher.set({ emptyBecause: this.folder.explainEmptiness() ?? null });
  }

  /** Scans again, once the storage is back. */
  catchUp(): void {
    this.live?.recover();
  }

  stop(): void {
    this.live?.stop();
    this.stock.stop();
    clearInterval(this.logTimer);
  }

  private isPaused(): boolean {
    return this.live?.hidden === true || this.folder.disk.watchdog.isStalled;
  }

  private async followLogs(isUnattended: boolean): Promise<void> {
    if (this.isPaused()) return;
    await this.reports.followLogs(isUnattended);
    if (isUnattended) await this.stock.tellSpace();
  }
}
