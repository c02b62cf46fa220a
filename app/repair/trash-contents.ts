import { createHash } from 'node:crypto';
import type { TrashItem } from '../api';
import { isDefined } from '../collections';
import { Failure } from '../failure';
import type { Disk } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';
import { identityOf } from '../storage/tree';
import { baseName, childPath, parentPath } from '../text/paths';
import type { Move } from './journal';
import { JOURNAL, PENDING_JOURNAL } from './journal-names';
import { Mover } from './mover';
import { discardIfSpent, fromHolder, readDrawer, TRASHED, type Drawer } from './trash';
import { listAllDrawers, movesUnderRoot, withLocks, type Undoer } from './undo';

interface Trashed {
  item: TrashItem;
  drawer: Drawer;
  /** Absent if no journal says where it came from. */
  move?: Move;
}

async function listTrashed(disk: Disk, holders: string[]): Promise<Trashed[]> {
  const found = (await listAllDrawers(disk, holders)).flatMap((drawer) => {
    const journal = typeof drawer.journal === 'object' ? drawer.journal : undefined;
    const moves = new Map(
      journal?.groups
        .flatMap((group) => movesUnderRoot(disk, drawer.holder, group))
        .map((move) => [baseName(move.to), move]),
    );
    return drawer.names
      .filter((name) => name.endsWith(TRASHED))
      .map(async (name): Promise<Trashed | undefined> => {
        const path = childPath(drawer.path, name);
        const move = moves.get(name);
        const stamp = move?.stamp ?? (await identityOf(disk, path).catch(unlessStorageError));
        const id = createHash('sha256').update(path).digest('hex').slice(0, 16);
        return (
          stamp && {
            drawer,
            move,
            item: { id, path, from: move?.from, bytes: stamp.size, time: journal?.time, by: journal?.by },
          }
        );
      });
  });
  return (await Promise.all(found)).filter(isDefined).sort((a, b) => (a.drawer.path < b.drawer.path ? 1 : -1));
}

export async function listTrash(disk: Disk, holders: string[]): Promise<TrashItem[]> {
  return (await listTrashed(disk, holders)).map(({ item }) => item);
}

/** Returns one item to where it came from, unless something has taken its name. */
export async function putBack({ changes, holders, onMove }: Undoer, id: string): Promise<string> {
  const { disk } = changes;
  const found = (await listTrashed(disk, holders)).find(({ item }) => item.id === id);
  if (!found) throw new Failure('It is no longer in the trash.');
  const { drawer, move, item } = found;
  const { journal, holder, path } = drawer;
  if (!move || typeof journal !== 'object')
    throw new Failure(`Nothing says where ${item.path} came from. Move it back by hand.`);
  return withLocks(changes, [drawer], async () => {
    if (await disk.stamp(move.from))
      throw new Failure(`${move.from} is taken by another file. Move that away first, or undo the fix.`);
    const mover = new Mover(changes, fromHolder(disk, holder, journal.folder), onMove);
    await mover.move(item.path, move.from, move.stamp);
    await mover.sync();
    // A journal that also records a rename is still needed to undo that.
    if (journal.groups.every(({ moves }) => moves.every(({ to }) => to.endsWith(TRASHED))))
      await discardIfSpent(changes, path);
    return move.from;
  });
}

/** Destroys what is in the trash, and with it the means to undo. With `ids`, only the drawers that hold nothing else. */
export async function purge({ changes, holders }: Undoer, ids?: string[]): Promise<TrashItem[]> {
  const { disk } = changes;
  const trashed = await listTrashed(disk, holders);
  const unseen = new Set(ids && trashed.filter(({ item }) => !ids.includes(item.id)).map(({ drawer }) => drawer.path));
  const drawers = (await listAllDrawers(disk, holders)).filter(({ path }) => !unseen.has(path));
  const purged = new Set<string>();
  await withLocks(changes, drawers, async () => {
    for (const { holder, path } of drawers) {
      const { names } = await readDrawer(disk, holder, path);
      // The files of an unfinished repair may be the only ones that their names ever had.
      if (names.includes(PENDING_JOURNAL)) continue;
      // Without its journal, a half-emptied drawer cannot be half undone.
      await changes.remove(childPath(path, JOURNAL));
      await changes.removeTree(path);
      purged.add(path);
    }
  });
  return trashed.map(({ item }) => item).filter(({ path }) => purged.has(parentPath(path)));
}
