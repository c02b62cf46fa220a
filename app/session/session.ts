import type { Update } from '../model/protocol/api';
import type { SessionOptions } from '../model/protocol/opening';
import { openWithin, type Opened } from './browse';
import { OpenFolder, type EngineParts } from './open-folder';
import { Checks } from './requests/checks';
import { Housekeeping } from './requests/housekeeping';
import { Launches } from './requests/launches';
import { Mending } from './requests/mending';
import { Reports } from './requests/reports';
import { Salvaging } from './requests/salvage';
import { Saves } from './requests/saves';
import { Watching } from './requests/watching';

/** One opened folder. All that a window or a command can ask of it is a method of the session, or of one of its parts. */
export class Session {
  readonly parts: [Reports, Watching, Saves, Checks, Mending, Salvaging, Housekeeping, Launches];
  private readonly folder: OpenFolder;
  private readonly watching: Watching;
  private readonly saves: Saves;

  static async open(options: SessionOptions, parts: EngineParts, send: (update: Update) => void): Promise<Session> {
    return new Session(await openWithin(options), options, parts, send);
  }

  private constructor(opened: Opened, options: SessionOptions, parts: EngineParts, send: (update: Update) => void) {
    const folder = new OpenFolder(opened, options, parts, send, {
      onReport: (report) => reports.publish(report),
      afterTask: () => this.watching.takeStock(),
      onBack: () => this.watching.catchUp(),
    });
    const reports = new Reports(folder);
    this.folder = folder;
    this.watching = new Watching(folder, reports);
    this.saves = new Saves(folder, async (path) => {
      const other = await Session.open({ ...options, path }, parts, () => undefined);
      await other.rescan();
      return other.saves;
    });
    this.parts = [
      reports,
      this.watching,
      this.saves,
      new Checks(folder),
      new Mending(folder),
      new Salvaging(folder),
      new Housekeeping(folder),
      new Launches(folder),
    ];
  }

  describe(): { root: string; file?: string } {
    return { root: this.folder.disk.root, file: this.folder.file };
  }

  rescan(): Promise<void> {
    return this.folder.tasks.run('scan', async (control) => {
      await this.folder.scanner.scan();
      await this.folder.confirmQuiet(control);
    });
  }

  cancel(): void {
    this.folder.tasks.cancel();
  }

  /**
   * Takes no more tasks, and stops the present one after the step that it is in. Resolves once no change is under way,
   * so that the process can end, and says whether one was.
   */
  settle(): Promise<boolean> {
    this.watching.stop();
    return this.folder.tasks.close();
  }
}
