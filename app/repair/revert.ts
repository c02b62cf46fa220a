import { isWithin } from '../model/files/paths';
import { sameStamp, withoutInode, type Stamp } from '../model/files/stamp';
import type { Disk } from '../storage/disk';
import { areTwins } from '../storage/same-bytes';
import { identityOf } from '../storage/tree';
import { isInTrash, type Mover } from './mover';
import type { Move } from './trash/journal';

export interface Reversal {
  move: Move;
  /** The move was stopped while the file had both names, so only the second has to go. */
  twin: boolean;
}

/**
 * Works out from the disk how to take back a group of moves, however far they had got. Returns the steps, or in a
 * sentence what would be lost. `finished` says that every move is known to have been made.
 */
export async function planRevert(disk: Disk, moves: Move[], finished: boolean): Promise<Reversal[] | string> {
  const planned = new Map<string, Stamp | undefined>();
  const look = async (path: string): Promise<Stamp | undefined> =>
    planned.has(path) ? planned.get(path) : identityOf(disk, path);
  const reversals: Reversal[] = [];

  for (const move of moves.toReversed()) {
    const { from, to, original } = move;
    // Some mounts give a file a new inode number with its new name.
    const stamp = withoutInode(move.stamp);
    const [source, target] = [await look(from), await look(to)];
    if (source && target && !planned.has(from) && (await areTwins(disk, from, to))) {
      reversals.push({ move, twin: true });
      planned.set(to, undefined);
      continue;
    }
    if (isInTrash(to)) {
      if (!target && finished && !source) return `${from} is no longer in the trash.`;
      if (!target) continue;
      if (source) return `${from} has been written since the fix.`;
      if (finished && stamp.kind === 'folder' && target.size < stamp.size)
        return `Part of ${from} is no longer in the trash.`;
    } else {
      if (source && (sameStamp(source, stamp) || isInTrash(from))) continue;
      if (source) return `${from} has been written since the fix.`;
      if (!target) return `${to} has gone since the fix.`;
      const isRefilled = [...planned.keys()].some((path) => path !== to && isWithin(path, to));
      if (!isRefilled && !sameStamp(target, stamp)) return `${to} has been written since the fix.`;
      if (original && !sameStamp(await look(original.path), original.stamp)) {
        return `${to} is now the only copy of ${original.path}.`;
      }
    }
    reversals.push({ move, twin: false });
    planned.set(from, target).set(to, undefined);
  }
  return reversals;
}

export async function revert(mover: Mover, reversals: Reversal[]): Promise<void> {
  for (const { move, twin } of reversals) {
    const { from, to, stamp } = move;
    if (twin) {
      await mover.confine(to);
      await mover.changes.remove(to);
      continue;
    }
    if (!isInTrash(to)) await mover.expect(to, withoutInode(stamp));
    await mover.move(to, from, stamp);
  }
}
