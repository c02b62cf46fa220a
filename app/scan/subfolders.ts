import nodePath from 'node:path';
import { isSkippedFolder } from '../layout/file-kinds';
import type { FolderLayout } from '../layout/framework';
import { recogniseFolders } from '../layout/recognise-folders';
import type { FrameworkRegistry } from '../layout/registry';
import { childPath } from '../model/files/paths';
import { sameStamp } from '../model/files/stamp';
import type { RunConfig } from '../model/run-config';
import { isNumbered, parseName } from '../names/name';
import type { Disk } from '../storage/disk';
import { hasCode, StorageError, unlessStorageError } from '../storage/errors';
import { isMisspelled, MISSPELLED } from './entries/files';
import type { FolderToCheck } from './entries/folder-checkpoints';
import { recogniseByContent } from './entries/unnamed-saves';
import { listFolder, shapeOf, type FolderListing } from './listing';
import type { ReadPass } from './reads/file-result';
import type { ReadCache } from './reads/read-cache';
import type { ReadQueue } from './reads/read-queue';
import type { WeightSamples } from './weight-samples';

export interface Subfolder extends FolderToCheck {
  /** Absolute, with no links in it. */
  real: string;
  /** Dropped once the folder is known to be no checkpoint: a dataset's would fill the memory. */
  listing?: FolderListing;
  /** Why it could not be listed. */
  closed?: string;
  layout?: FolderLayout;
  /** It has been listed in this round. */
  fresh: boolean;
}

export interface Parent {
  listing: FolderListing;
  real: string;
  config: RunConfig;
  /** The subfolders as the previous look found them. */
  earlier: ReadonlyMap<string, Subfolder>;
  /** The names in which something is known to have changed. */
  dirty: ReadonlySet<string> | 'all';
  /** Told of a subfolder that the listing shows and that has gone since. */
  onVanished: (path: string) => void;
}

const isWithinFolder = (inner: string, outer: string): boolean =>
  inner === outer || inner.startsWith(outer.endsWith(nodePath.sep) ? outer : outer + nodePath.sep);

/** Finds the folders to look into, each real one once, and says which of them are checkpoints. */
export class SubfolderFinder {
  /** For each real folder outside the root, the path by which it is reached. */
  private readonly reached = new Map<string, string>();
  private readonly disk: Disk;
  private readonly frameworks: FrameworkRegistry;

  constructor(
    private readonly readCache: ReadCache,
    private readonly samples: WeightSamples,
    private readonly excludes: (path: string) => boolean,
  ) {
    ({ disk: this.disk, frameworks: this.frameworks } = readCache);
  }

  async find(parent: Parent, queue: ReadQueue, pass: ReadPass): Promise<Map<string, Subfolder>> {
    const { entries, targets, path } = parent.listing;
    const names = [...entries.keys()].filter(
      (name) =>
        (entries.get(name) === 'folder' || targets.get(name)?.kind === 'folder') &&
        !isSkippedFolder(name) &&
        !this.excludes(childPath(path, name)),
    );
    if (names.length === 0) return new Map();
    const found = await queue.add(() => Promise.all(names.map((name) => this.look(parent, name))));
    const subfolders = new Map(found.flatMap((one) => (one ? [[one.name, one] as const] : [])));

    const siblings = new Set(entries.keys());
    const shapes = [...subfolders.values()].flatMap((one) =>
      one.listing ? [[one, shapeOf(one.listing, this.frameworks.loadedNameOf(one.name), siblings)] as const] : [],
    );
    const layouts = recogniseFolders(new Map(shapes), this.frameworks);
    const readers = { readCache: this.readCache, samples: this.samples, pass };
    await recogniseByContent(readers, parent.config, new Map(shapes), layouts);
    for (const [subfolder] of shapes) {
      subfolder.fresh ||= subfolder.layout !== layouts.get(subfolder);
      subfolder.layout = layouts.get(subfolder);
    }
    return subfolders;
  }

  /** Lets go of what only the round that has ended needed. */
  trim(subfolder: Subfolder): void {
    if (!subfolder.layout && !(isNumbered(parseName(subfolder.name)) && (subfolder.listing?.entries.size ?? 0) < 100))
      delete subfolder.listing;
  }

  release(path: string): void {
    for (const [real, by] of this.reached) if (by === path) this.reached.delete(real);
  }

  private async look(
    { listing: parent, real: parentReal, earlier, dirty, onVanished }: Parent,
    name: string,
  ): Promise<Subfolder | undefined> {
    const path = childPath(parent.path, name);
    const known = dirty === 'all' || dirty.has(name) ? undefined : earlier.get(name);
    if (known && !known.closed) {
      const stamp = known.listing && (await this.disk.stampOfTarget(path).catch(unlessStorageError));
      if (sameStamp(stamp, known.listing?.stamp)) return { ...known, fresh: false };
    }

    const subfolder: Subfolder = { name, path, real: nodePath.join(parentReal, name), fresh: true };
    try {
      if (parent.entries.get(name) === 'link') {
        [subfolder.real, subfolder.link] = await Promise.all([this.disk.realPath(path), this.disk.stamp(path)]);
      }
      if (subfolder.real !== this.disk.absolute(path) && !this.claim(subfolder.real, path)) return undefined;
      const listing = await listFolder(this.disk, path, this.frameworks);
      return listing.entries.has('pyvenv.cfg') || listing.entries.has('conda-meta')
        ? undefined
        : { ...subfolder, listing };
    } catch (error) {
      if (!(error instanceof StorageError)) throw error;
      const isAbsent = hasCode(error, 'ENOENT', 'ENOTDIR');
      if (isAbsent && isMisspelled(name)) return { ...subfolder, closed: MISSPELLED };
      if (isAbsent) return void onVanished(path);
      return { ...subfolder, closed: `Could not be listed: ${error.message}.` };
    }
  }

  /** A folder inside the root is reached by its real name, and one above it would lead back in. */
  private claim(real: string, path: string): boolean {
    if (isWithinFolder(real, this.disk.root) || isWithinFolder(this.disk.root, real)) return false;
    if ((this.reached.get(real) ?? path) !== path) return false;
    this.reached.set(real, path);
    return true;
  }
}
