import nodePath from 'node:path';
import { childPath, ROOT } from '../model/files/paths';
import { ownStamp, type Stamp, type TreeEntry } from '../model/files/stamp';
import { formatNumber } from '../text/wording';
import type { Disk, Listing } from './disk';
import { hasCode, StorageError, unlessAbsent } from './errors';

const MOST_ENTRIES = 1_000_000;

export interface TreeOptions {
  /** The folder's listing, if it has just been taken. */
  listing?: Listing;
  /** Which names to take, at any depth. By default, all. */
  includes?: (name: string) => boolean;
  /** Takes each stamp past the mount's cache, which costs several operations. */
  fresh?: boolean;
}

/** The target of a link. Nothing if it dangles or loops, but its own stamp if it dangles outside the root. */
async function targetOf(disk: Disk, path: string, own: Stamp): Promise<Stamp | undefined> {
  try {
    return await disk.stampOfTarget(path);
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP')) throw error;
    const text = await disk.readLink(path).catch(unlessAbsent);
    const isOutside =
      text !== undefined && disk.relative(nodePath.resolve(disk.absolute(path), '..', text)) === undefined;
    return isOutside ? own : undefined;
  }
}

/** Stamps everything below a folder. A link to a folder is followed, but no link beyond it, so there is no loop. */
export async function readTree(disk: Disk, root: string, options: TreeOptions = {}): Promise<Map<string, TreeEntry>> {
  const { inFlight } = disk;
  const entries = new Map<string, TreeEntry>();
  const visit = async (folder: string, listing: Listing, borrowed: boolean): Promise<void> => {
    if (entries.size + listing.entries.size > MOST_ENTRIES) {
      throw new StorageError('E2BIG', `it holds more than ${formatNumber(MOST_ENTRIES)} files`);
    }
    const names = [...listing.entries.keys()].filter((name) => options.includes?.(name) ?? true);
    await Promise.all(
      names.map(async (name) => {
        const path = childPath(listing.path, name);
        const look = (): Promise<Stamp | undefined> => (options.fresh ? disk.freshStamp(path) : disk.stamp(path));
        const stamp = await (disk.isOnLocalDisk(path) && listing.entries.get(name) === 'file'
          ? look()
          : inFlight(look));
        const isLink = stamp?.kind === 'link';
        const content = isLink ? await inFlight(() => targetOf(disk, path, stamp)) : stamp;
        if (!stamp || !content) return;
        entries.set(childPath(folder, name), { stamp, content, borrowed });
        if (content.kind !== 'folder' || (isLink && borrowed)) return;
        await visit(childPath(folder, name), await inFlight(() => disk.list(path)), borrowed || isLink);
      }),
    );
  };
  await visit(ROOT, options.listing ?? (await disk.list(root)), false);
  return new Map([...entries].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** The stamp of a file, or of a folder's files together. Nothing if it is absent. */
export async function stampOfContents(disk: Disk, path: string, fresh = false): Promise<Stamp | undefined> {
  const stamp = await (fresh ? disk.freshStamp(path) : disk.stamp(path));
  return stamp?.kind === 'folder' ? ownStamp((await readTree(disk, path, { fresh })).values()) : stamp;
}

/** The stamp by which a fix knows something again, taken past the mount's cache. */
export const identityOf = (disk: Disk, path: string): Promise<Stamp | undefined> => stampOfContents(disk, path, true);
