import { posix } from 'node:path';
import { TRASH_FOLDER } from '../layout/file-kinds';
import { Failure } from '../model/failure';
import { isOutside, isWithin, siblingHolding } from '../model/files/paths';
import { sameStamp, withoutInode, type Stamp } from '../model/files/stamp';
import type { Changes } from '../storage/changes';
import { hasCode, HELD_OPEN, isMountDown, NO_RENAME, StorageError } from '../storage/errors';
import { identityOf } from '../storage/tree';

export type MoveListener = (from: string, to: string, stamp: Stamp) => void;

export const isInTrash = (path: string): boolean => path.split('/').includes(TRASH_FOLDER);

/** Moves files under the root, and never through a link. */
export class Mover {
  private readonly touched = new Set<string>();

  constructor(
    readonly changes: Changes,
    /** The folder that is being mended. */
    private readonly folder: string,
    private readonly onMove: MoveListener,
  ) {}

  /** Throws unless the file is still the one that was judged. */
  async expect(path: string, stamp: Stamp): Promise<void> {
    await this.confine(path);
    const now = await identityOf(this.changes.disk, path);
    if (!sameStamp(now, stamp)) throw new Failure(`${path} has ${now ? 'changed' : 'gone'} since it was checked.`);
  }

  async move(from: string, to: string, stamp: Stamp): Promise<void> {
    for (const path of [from, to]) await this.confine(path);
    const parents = [from, to].map((path) => posix.dirname(path));
    // A fresh time on a folder checkpoint would pass for a job at work in it.
    const inner = this.innerFolderOf({ from, to });
    const before = inner === undefined ? undefined : await this.changes.disk.stamp(inner);
    try {
      const isLeaving = this.isInSibling(to);
      if (isLeaving && (await this.changes.disk.freshStamp(to))) throw new StorageError('EEXIST');
      await (isInTrash(to) || isLeaving ? this.moveAway(from, to, stamp) : this.changes.move(from, to, stamp));
    } catch (error) {
      if (!(error instanceof StorageError) || isMountDown(error) || error.code === NO_RENAME) throw error;
      throw new StorageError(error.code, `${isInTrash(from) ? to : from} could not be moved: ${error.message}`);
    }
    if (inner !== undefined && before) await this.changes.setModified(inner, before.modified);
    for (const parent of parents) this.touched.add(parent);
    this.onMove(from, to, stamp);
  }

  /**
   * Removes something for good. It first takes a name of our own beside it, so that it goes whole, and so that a mount's
   * cache cannot hide a change to it. `onLoss` is called once anything may have been destroyed.
   */
  async destroy(path: string, stamp: Stamp, spareName: string, onLoss: () => void): Promise<void> {
    const { changes } = this;
    const doomed = posix.join(path, '..', spareName);
    await this.expect(path, stamp);
    await this.moveAway(path, doomed, stamp);
    try {
      await changes.removeTree(doomed);
      onLoss();
    } catch (error) {
      const left = isMountDown(error) ? undefined : await identityOf(changes.disk, doomed);
      // What is partly deleted keeps our name, under which no job takes it for a save.
      if (left && sameStamp(left, withoutInode(stamp)) && !hasCode(error, HELD_OPEN))
        await changes.move(doomed, path, left);
      else onLoss();
      throw error;
    }
  }

  /**
   * Moves something to a name of our own. A rename cannot destroy a save that has just taken the old name, as the unlink
   * after a link could. The new name is in no cache, so a look at it shows what has really been moved.
   */
  private async moveAway(from: string, to: string, stamp: Stamp): Promise<void> {
    const { changes } = this;
    await changes.rename(from, to, stamp);
    const moved = await identityOf(changes.disk, to);
    if (!moved || sameStamp(moved, withoutInode(stamp))) return;
    await changes.move(to, from, moved);
    throw new Failure(`${from} has changed since it was checked.`);
  }

  /** The folder checkpoint, or the folder in one, that a move changes. */
  innerFolderOf({ from, to }: { from: string; to: string }): string | undefined {
    if ([from, to].some((path) => this.isInSibling(path))) return undefined;
    return [from, to]
      .map((path) => posix.dirname(path))
      .find((parent) => !isInTrash(parent) && !isWithin(this.folder, parent));
  }

  /** Makes the folders beside the run's that these paths need. */
  async makeSiblings(paths: string[]): Promise<void> {
    for (const folder of this.siblingsAbove(paths)) await this.changes.makeFolder(folder);
  }

  /** Removes those of them that are empty. */
  async tidySiblings(paths: string[]): Promise<void> {
    for (const folder of this.siblingsAbove(paths).reverse())
      await this.changes.tidy(this.changes.removeFolderIfEmpty(folder));
  }

  /** The outermost first. */
  private siblingsAbove(paths: string[]): string[] {
    const above = (path: string): string[] =>
      this.isInSibling(path) ? [...above(posix.dirname(path)), posix.dirname(path)] : [];
    return [...new Set(paths.flatMap(above))];
  }

  /** Whether it lies in a folder for this run's earlier training: the one place beside the run that a fix may fill. */
  private isInSibling(path: string): boolean {
    const { disk } = this.changes;
    const sibling = siblingHolding(path);
    return sibling !== undefined && disk.location(sibling).replace(/\.[^.]+$/, '') === disk.location(this.folder);
  }

  /** Makes the moves so far durable. */
  async sync(): Promise<void> {
    for (const folder of this.touched) await this.changes.syncFolder(folder);
    this.touched.clear();
  }

  async confine(path: string): Promise<void> {
    const { disk } = this.changes;
    const parent = posix.dirname(path);
    const isDirect = await disk.realPath(parent).then(
      (real) => real === disk.absolute(parent),
      (error: unknown) => {
        throw error instanceof StorageError && error.code === 'ENOENT'
          ? new Failure(`The folder ${parent} has gone.`)
          : error;
      },
    );
    if (!isDirect || (isOutside(path) && !isInTrash(path) && !this.isInSibling(path))) {
      throw new Failure(`${path} lies behind a link or outside the opened folder, so it is not changed.`);
    }
  }
}
