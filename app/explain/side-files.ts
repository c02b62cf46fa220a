import { cutJsonReader } from '../formats/json-file';
import { decodeMarked, LONGEST_POINTER } from '../formats/pointer-text';
import { looseReader } from '../formats/reader';
import type { FormatRegistry } from '../formats/registry';
import { baseName, childPath } from '../model/files/paths';
import { isDamaged } from '../model/finding';
import type { Disk, Listing } from '../storage/disk';
import { StorageError, unlessStorageError } from '../storage/errors';
import { formatBytes } from '../text/wording';

const MOST_FOLDERS = 100;
const MOST_FILES = 300;

/** What is found at a path that the report does not list. */
export interface Sighting {
  path: string;
  state: 'absent' | 'damaged' | 'unreadable' | 'there';
  reason: string;
}

/** Looks at files that are no checkpoints, since a job can die of any file that it loads. */
export class SideFiles {
  constructor(
    private readonly disk: Disk,
    private readonly formats: FormatRegistry,
  ) {}

  async look(path: string): Promise<Sighting> {
    const { disk, formats } = this;
    try {
      if (!(await disk.stamp(path))) return { path, state: 'absent', reason: 'It is not there.' };
      // A log is anyone's text, so it must not lead out of the opened folder.
      if (disk.relative(await disk.realPath(path)) === undefined)
        return {
          path,
          state: 'unreadable',
          reason: 'Not checked: it lies behind a link that leads out of this folder.',
        };
      const { kind, size } = await disk.stampOfTarget(path);
      if (kind !== 'file') return { path, state: 'there', reason: 'It is there, but is no checkpoint.' };
      if (size === 0) return { path, state: 'damaged', reason: 'Empty: 0 bytes were written.' };
      const reader = path.endsWith('.json') ? cutJsonReader : looseReader(baseName(path), formats);
      const { finding } = await disk.withFile(path, {}, (source) => reader.read(source, 'quick', formats));
      if (isDamaged(finding)) return { path, state: 'damaged', reason: finding.reason };
      return { path, state: 'there', reason: `It is there, and no damage shows in its ${formatBytes(size)}.` };
    } catch (error) {
      if (!(error instanceof StorageError)) throw error;
      if (error.code === 'ENOENT')
        return { path, state: 'absent', reason: 'It is a link to something that is not there.' };
      return { path, state: 'unreadable', reason: `Could not be read: ${error.message}.` };
    }
  }

  /** Nothing for what is no folder, or cannot be listed. */
  async list(path: string): Promise<Listing['entries'] | undefined> {
    const real = await this.disk.realPath(path).catch(unlessStorageError);
    const isInside = real !== undefined && this.disk.relative(real) !== undefined;
    return isInside ? (await this.disk.list(path).catch(unlessStorageError))?.entries : undefined;
  }

  /** What each pointer holds. Nothing for one that cannot be read. */
  readPointers(paths: string[]): Promise<(string | undefined)[]> {
    const { disk } = this;
    const read = async (path: string): Promise<string> =>
      (await disk.stamp(path))?.kind === 'link'
        ? disk.readLink(path)
        : disk.withFile(path, {}, async (source) => decodeMarked(await source.read(0, LONGEST_POINTER)).text);
    return disk.inFlight.map(paths, (path) => read(path).catch(unlessStorageError));
  }

  /** The damaged files of such names in these folders. */
  async findDamaged(folders: string[], pattern: RegExp): Promise<Sighting[]> {
    const { disk } = this;
    const listings = await disk.inFlight.map(folders.slice(0, MOST_FOLDERS), (folder) =>
      disk.list(folder).catch(unlessStorageError),
    );
    const paths = listings.flatMap((listing) =>
      [...(listing?.entries ?? [])].flatMap(([name, kind]) =>
        listing && kind === 'file' && pattern.test(name) ? childPath(listing.path, name) : [],
      ),
    );
    const sightings = await disk.inFlight.map(paths.slice(0, MOST_FILES), (path) => this.look(path));
    return sightings.filter(({ state }) => state === 'damaged');
  }
}
