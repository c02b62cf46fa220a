import { posix } from 'node:path';
import { sumOf } from '../model/collections';
import { Failure, messageOf } from '../model/failure';
import { baseName, childPath } from '../model/files/paths';
import type { Handed } from '../model/launch';
import { copy } from '../repair/copy';
import { idOf, type Recorded } from '../repair/trash/launches';
import { KEPT, STAGED, TRASHED, trashIn } from '../repair/trash/trash';
import type { Changes } from '../storage/changes';
import type { Disk } from '../storage/disk';
import { isMountDown, StorageError } from '../storage/errors';
import type { ReadControl } from '../storage/io/file-source';
import { stampOfContents } from '../storage/tree';
import { formatBytes } from '../text/wording';

/** Keeps the handed save out of its job's reach. A hard link would not: a job that overwrites in place writes through it. */

type Place = Pick<Recorded, 'holder' | 'path'>;

/** The next save may be a little larger than this one. */
const ROOM_FOR_NEXT_SAVE = 1.1;
const LONGEST_NAME = 60;

export const keptFolderOf = (record: Place): string => childPath(trashIn(record.holder), idOf(record) + KEPT);

export const keptPathOf = (record: Place, names: string[], name: string): string =>
  childPath(
    keptFolderOf(record),
    `${names.indexOf(name) + 1}-${[...baseName(name)].slice(-LONGEST_NAME).join('')}${TRASHED}`,
  );

export const hasKeptCopy = async (disk: Disk, record: Place): Promise<boolean> =>
  (await disk.stamp(keptFolderOf(record))) !== undefined;

export const dropKeptCopy = (changes: Changes, record: Place): Promise<void> =>
  changes.removeTree(keptFolderOf(record));

/** Returns why there is no copy, if there is none. */
export async function keepCopy(
  changes: Changes,
  record: Place,
  { folder, names }: Handed,
  control: ReadControl & { onPlanned?: (bytes: number) => void },
): Promise<string | undefined> {
  const { disk } = changes;
  const stamps = await Promise.all(
    names.map((name) =>
      disk
        .stampOfTarget(posix.join(folder, name))
        .then(async (stamp) => (stamp.kind === 'folder' ? stampOfContents(disk, posix.join(folder, name)) : stamp)),
    ),
  );
  const bytes = sumOf(stamps, (stamp) => stamp?.size ?? 0);
  const free = (await disk.space(record.holder))?.freeBytes ?? Infinity;
  const beforeWriting = (): void => {
    if (free < bytes * (1 + ROOM_FOR_NEXT_SAVE))
      throw new Failure(
        `The copy and the job's next save take ${formatBytes(bytes)} each, and ${formatBytes(free)} is free.`,
      );
  };
  control.onPlanned?.(bytes);
  try {
    await changes.makeFolder(keptFolderOf(record));
    for (const name of names) {
      const [original, path] = [posix.join(folder, name), keptPathOf(record, names, name)];
      const copying = { changes, control, owner: undefined, destination: original, isSpare: true, beforeWriting };
      await copy(copying, original, path + STAGED);
      await changes.rename(path + STAGED, path, await disk.stampOfTarget(path + STAGED));
    }
    await changes.syncFolder(keptFolderOf(record));
    return undefined;
  } catch (error) {
    await changes.tidy(dropKeptCopy(changes, record));
    if (isMountDown(error) || !(error instanceof Failure || error instanceof StorageError)) throw error;
    return messageOf(error);
  }
}
