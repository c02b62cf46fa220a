import { unreadable } from '../formats/finding';
import { leftoverOf } from '../layouts';
import type { Artifact } from '../layouts/artifact';
import { inspectFolderCheckpoint } from '../layouts/folder-checkpoint';
import type { FolderLayout, StoreLayout } from '../layouts/layout';
import type { Tree } from '../layouts/tree';
import type { Listing } from '../storage/disk';
import { hasCode, StorageError } from '../storage/errors';
import type { Stamp, TreeEntry } from '../storage/stamp';
import { ON_TAPE } from '../storage/tape';
import { readTree } from '../storage/tree';
import { childPath } from '../text/paths';
import type { Inspector, Pass } from './inspector';
import type { Unit } from './unit';

const VANISHED: Unit = { artifacts: [], seen: [], vanished: true };

/** Lets `inspect` read below a folder, now and again in a deep pass. */
async function inspectTree(
  inspector: Inspector,
  listing: Listing,
  entries: Map<string, TreeEntry>,
  pass: Pass,
  inspect: (tree: Tree) => Promise<Artifact[]>,
): Promise<Unit> {
  const { disk } = inspector;
  const failed = new Set<string>();
  const treeFor = (pass: Pass): Tree => ({
    location: disk.location(listing.path),
    entries,
    sibling: (name) => disk.stamp(`${listing.path}/../${name}`),
    async read(path, reader) {
      const content = entries.get(path)?.content;
      if (content?.kind !== 'file') return { finding: unreadable('Not checked: it is not a regular file.') };
      const result = await inspector.read(childPath(listing.path, path), reader, pass, content);
      if (result.error && result.error.code !== ON_TAPE) failed.add(path);
      return result;
    },
  });
  const artifacts = await inspect(treeFor(pass));
  const seen: Unit['seen'] = [...entries].map(([path, { content }]) => [
    childPath(listing.path, path),
    failed.has(path) ? undefined : content,
  ]);
  return { artifacts, seen: [[listing.path, listing.stamp], ...seen], reread: (deep) => inspect(treeFor(deep)) };
}

export interface FoundSubfolder {
  name: string;
  listing: Listing;
  /** If it is a link to the folder. */
  link?: Stamp;
}

export async function inspectCheckpointFolder(
  inspector: Inspector,
  { name, listing, link }: FoundSubfolder,
  layout: FolderLayout,
  pass: Pass,
): Promise<Unit> {
  const leftover = leftoverOf(name);
  try {
    const entries = await readTree(inspector.disk, listing.path, { listing });
    // On a bucket a folder's time is that of the last cache flush, so it counts only where there is no file to go by.
    const hasFiles = [...entries.values()].some(({ content }) => content.kind === 'file');
    const listed = hasFiles && !inspector.disk.mountAt(listing.path).folderTimes ? 0 : listing.stamp.modified;
    const unit = await inspectTree(inspector, listing, entries, pass, async (tree) => {
      const checkpoint = await inspectFolderCheckpoint({
        name,
        leftover,
        layout,
        tree,
        listed,
      });
      return [link ? { ...checkpoint, stamp: link } : checkpoint];
    });
    const isShort = [...listing.entries].some(([one, kind]) => kind !== 'link' && !entries.has(one));
    const isBad = unit.artifacts.some((one) => one.kind === 'checkpoint' && one.finding.verdict !== 'whole');
    // A folder that is renamed or removed under our eyes would pass for one with parts missing.
    if ((isShort || isBad) && (await inspector.disk.hasGone(listing.path))) return VANISHED;
    const isClosed = unit.artifacts.some((one) => one.kind === 'checkpoint' && one.finding.verdict === 'unreadable');
    return isClosed ? { ...unit, reread: undefined } : unit;
  } catch (error) {
    if (!(error instanceof StorageError)) throw error;
    if (hasCode(error, 'ENOENT') && (await inspector.disk.hasGone(listing.path))) return VANISHED;
    const finding = unreadable(`Could not be read: ${error.message}.`);
    const folder = { parts: [], warnings: [], pinned: false };
    return { artifacts: [{ kind: 'checkpoint', name, leftover, finding, folder }], seen: [[listing.path, undefined]] };
  }
}

export async function inspectStore(
  inspector: Inspector,
  listing: Listing,
  store: StoreLayout,
  pass: Pass,
): Promise<Unit> {
  const entries = await readTree(inspector.disk, listing.path, { listing, includes: (name) => store.holds(name) });
  return inspectTree(inspector, listing, entries, pass, (tree) => store.inspect(tree));
}
