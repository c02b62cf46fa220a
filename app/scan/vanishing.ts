import type { FrameworkRegistry } from '../layout/registry';
import { Failure } from '../model/failure';
import { baseName, ROOT } from '../model/files/paths';
import type { Stamp } from '../model/files/stamp';
import { isLabelled, isNumbered, parseName } from '../names/name';
import type { Disk } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';

/** Whether the name is a staging folder's or a save's, which a job at work renames and removes all the time. */
function mayBeRotated(name: string, frameworks: FrameworkRegistry): boolean {
  const parsed = parseName(name);
  const isStaging = name.startsWith('.') || /(^|[^a-z])te?mp([^a-z]|$)/i.test(name);
  const isSave = isLabelled(parsed) || (isNumbered(parsed) && (parsed.hasCheckpointStem || /^\d+$/.test(name)));
  return isStaging || isSave || frameworks.leftoverOf(name) !== undefined;
}

/** Keeps a folder that is renamed or unmounted while it is read from passing for one with nothing in it. */
export class VanishingGuard {
  private rootInode?: number;
  private gone?: string;

  /** A command reports once, so it `isStrict` and fails. A window follows changes, and minds only an unmount. */
  constructor(
    private readonly disk: Disk,
    private readonly frameworks: FrameworkRegistry,
    private readonly isStrict: boolean,
  ) {}

  /** Told of each listing of the opened folder. */
  async noteRoot({ inode }: Stamp): Promise<void> {
    this.rootInode ??= inode;
    await this.confirmMounted();
  }

  /** Told of a folder that was listed and is no longer there. */
  noteGone(path: string): void {
    if (path === ROOT || !mayBeRotated(baseName(path), this.frameworks)) this.gone ??= path;
  }

  /** Once it is unmounted, a mount point is an empty folder that answers every question. */
  async confirmMounted(): Promise<void> {
    const lost = await this.disk.findLostMount(this.isStrict);
    if (lost) throw new Failure(`${lost.point} has been unmounted, so what is in it is not known.`);
  }

  async confirmInPlace(): Promise<void> {
    const { disk, gone } = this;
    this.gone = undefined;
    await this.confirmMounted();
    if (!this.isStrict) return;
    const inode = (await disk.stampOfTarget(ROOT).catch(unlessStorageError))?.inode;
    const isAnother = inode !== undefined && this.rootInode !== undefined && inode !== this.rootInode;
    const moved = isAnother || (await disk.hasGone(ROOT)) ? ROOT : gone;
    if (moved !== undefined)
      throw new Failure(
        `${disk.absolute(moved)} was renamed, removed or disconnected while it was being read. Try again.`,
      );
  }
}
