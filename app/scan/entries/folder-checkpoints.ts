import { inspectFolderCheckpoint } from '../../layout/folder-checkpoint';
import type { FolderLayout, StoreLayout } from '../../layout/framework';
import type { Tree } from '../../layout/tree';
import { baseName, childPath } from '../../model/files/paths';
import type { Stamp, TreeEntry } from '../../model/files/stamp';
import { unreadable } from '../../model/finding';
import type { Listing } from '../../storage/disk';
import { hasCode, StorageError, withStorageFailure } from '../../storage/errors';
import { ON_TAPE } from '../../storage/tape';
import { readTree } from '../../storage/tree';
import { notMounted } from '../../text/wording';
import type { ReadPass } from '../reads/file-result';
import type { ReadCache } from '../reads/read-cache';
import type { ScannedEntry } from './scanned-entry';

export interface FolderToCheck {
  name: string;
  path: string;
  /** If it is a link to the folder. */
  link?: Stamp;
  listing?: Listing;
}

const VANISHED: ScannedEntry = { artifacts: [], seen: [], vanished: true };

/** A folder's files as a layout reads them, and the list of what it has looked at. */
function treeOf(
  readCache: ReadCache,
  name: string,
  listing: Listing,
  entries: Map<string, TreeEntry>,
  pass: ReadPass,
): [Tree, () => ScannedEntry['seen']] {
  const { disk } = readCache;
  const failed = new Set<string>();
  // On a bucket a folder's time is that of the last cache flush, so it counts only where there is no file to go by.
  const isTimeless =
    !disk.mountAt(listing.path).folderTimes && [...entries.values()].some(({ content }) => content.kind === 'file');
  const tree: Tree = {
    name,
    listed: isTimeless ? 0 : listing.stamp.modified,
    location: disk.location(listing.path),
    entries,
    sibling: (other) => disk.stamp(`${listing.path}/../${other}`),
    async read(path, reader) {
      const content = entries.get(path)?.content;
      if (content?.kind === 'link')
        return { finding: unreadable(notMounted(await disk.readLink(childPath(listing.path, path)))) };
      if (content?.kind !== 'file') return { finding: unreadable('Not checked: it is not a regular file.') };
      const result = await readCache.read(childPath(listing.path, path), reader, pass, content);
      if (result.error && result.error.code !== ON_TAPE) failed.add(path);
      return result;
    },
  };
  const listSeen = (): ScannedEntry['seen'] => [
    [listing.path, listing.stamp],
    ...[...entries].map(([path, { content }]): ScannedEntry['seen'][number] => [
      childPath(listing.path, path),
      failed.has(path) ? undefined : content,
    ]),
  ];
  return [tree, listSeen];
}

/** Checks a subfolder that a layout has recognised. Without `listing`, the folder is listed anew. */
export async function scanCheckpointFolder(
  readCache: ReadCache,
  subfolder: FolderToCheck,
  layout: FolderLayout,
  pass: ReadPass,
): Promise<ScannedEntry> {
  const { disk, frameworks } = readCache;
  const { name, path, link } = subfolder;
  try {
    const listing = subfolder.listing ?? (await disk.list(path));
    const entries = await readTree(disk, path, { listing });
    const [tree, listSeen] = treeOf(readCache, name, listing, entries, pass);
    const checkpoint = await inspectFolderCheckpoint(tree, layout, frameworks);
    const { verdict } = checkpoint.finding;
    const isShort = [...listing.entries].some(([one, kind]) => kind !== 'link' && !entries.has(one));
    // A folder that is renamed or removed while it is read would pass for one with parts missing.
    if ((isShort || verdict !== 'whole') && (await disk.hasGone(path))) return VANISHED;
    const reread =
      verdict === 'unreadable' ? undefined : folderRereader(readCache, { ...subfolder, listing: undefined }, layout);
    return { artifacts: [link ? { ...checkpoint, stamp: link } : checkpoint], seen: listSeen(), reread };
  } catch (error) {
    if (!(error instanceof StorageError)) throw error;
    if (hasCode(error, 'ENOENT') && (await disk.hasGone(path))) return VANISHED;
    const [finding, leftover] = [unreadable(`Could not be read: ${error.message}.`), frameworks.leftoverOf(name)];
    const folder = { parts: [], warnings: [], pinned: false };
    return { artifacts: [{ kind: 'checkpoint', name, leftover, finding, folder }], seen: [[path, undefined]] };
  }
}

/** A function of its own, so that the closure does not keep the first reading's tree in memory. */
function folderRereader(readCache: ReadCache, subfolder: FolderToCheck, layout: FolderLayout): ScannedEntry['reread'] {
  return (pass) => scanCheckpointFolder(readCache, subfolder, layout, pass);
}

/** Checks the files of a folder that a manifest lists, such as a shard cache. */
export async function scanStore(
  readCache: ReadCache,
  listing: Listing,
  store: StoreLayout,
  pass: ReadPass,
): Promise<ScannedEntry> {
  const entries = await readTree(readCache.disk, listing.path, { listing, includes: (name) => store.holds(name) });
  const [tree, listSeen] = treeOf(readCache, baseName(listing.path), listing, entries, pass);
  const artifacts = await store.inspect(tree);
  const reread: ScannedEntry['reread'] = (deep) =>
    withStorageFailure(`read ${listing.path}`, scanStore(readCache, listing, store, deep));
  return { artifacts, seen: listSeen(), reread };
}
