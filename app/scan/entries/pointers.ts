import nodePath from 'node:path';
import { decodePointer, LONGEST_POINTER, type PointerText } from '../../formats/pointer-text';
import type { Reader } from '../../formats/reader';
import type { Dialect } from '../../layout/framework';
import { pointerByName } from '../../layout/pointer-names';
import type { Pointer, PointerReading } from '../../model/artifact';
import { baseName, childPath, lastNameIn, leadsDownwards, parentPath } from '../../model/files/paths';
import type { Stamp } from '../../model/files/stamp';
import { isDamaged } from '../../model/finding';
import { parseName } from '../../names/name';
import { hasCode, unlessStorageError } from '../../storage/errors';
import { notMounted } from '../../text/wording';
import type { FolderListing } from '../listing';
import type { ReadPass } from '../reads/file-result';
import type { ReadCache } from '../reads/read-cache';
import { runFileOf, scanFile } from './files';
import type { ScannedEntry } from './scanned-entry';

const WAYS_UP = ['..', '../..', '../../..'];

const pointerReader: Reader<PointerText> = {
  key: 'pointer',
  async read(source) {
    const decoded = decodePointer(await source.read(0, LONGEST_POINTER + 1));
    return 'verdict' in decoded ? { finding: decoded } : { data: decoded };
  },
};

/** Works out what the pointers of one folder name, once its checkpoints are known. */
export class PointerResolver {
  constructor(
    private readonly readCache: ReadCache,
    private readonly listing: FolderListing,
    private readonly checkpoints: ReadonlySet<string>,
    private readonly pass: ReadPass,
  ) {}

  async readText(name: string, dialect: Dialect): Promise<ScannedEntry> {
    const path = childPath(this.listing.path, name);
    const { finding, data, stamp, error } = await this.readCache.read(path, dialect.reader ?? pointerReader, this.pass);
    if (hasCode(error, 'ENOENT')) return { artifacts: [], seen: [], vanished: true };
    const text = data?.text ?? '';
    let reading: PointerReading;
    if (finding && finding.verdict !== 'whole') {
      reading = { says: 'nothing', verdict: finding.verdict, reason: finding.reason };
    } else {
      reading = await this.resolve(dialect.read(text.trim(), [...this.checkpoints]));
      if (reading.says === 'sibling') reading.flaw = data?.flaw ?? dialect.flaw?.(text.trim());
    }
    if (dialect.isTentative && !this.namesSave(reading)) return { artifacts: [], seen: stamp ? [[path, stamp]] : [] };
    return this.toEntry({ name, stamp, text, reading, dialect, followsNewest: true }, error !== undefined);
  }

  async readLink(
    name: string,
    stamp: Stamp,
    text: string,
    followsNewest: boolean,
    isElsewhere: boolean,
  ): Promise<ScannedEntry> {
    const target = lastNameIn(text);
    // If a save of that name lies here, the folder has been moved. Otherwise the link's storage may only be unmounted.
    const dangling: PointerReading =
      isElsewhere && !this.checkpoints.has(target)
        ? { says: 'nothing', verdict: 'unreadable', reason: notMounted(text) }
        : { says: 'sibling', target };
    const reading = (await this.resolveOnDisk(text)) ?? dangling;
    // A text pointer from another machine is followed by its base name. The system does not do that for a link.
    if (reading.says === 'sibling' && !this.listing.targets.has(name) && this.checkpoints.has(reading.target)) {
      reading.flaw = 'its path leads nowhere on this machine';
    }
    return this.toEntry(
      { name, stamp, text, reading, dialect: pointerByName(this.readCache.frameworks.formats), followsNewest },
      false,
    );
  }

  /** Whether it names one of the folder's saves, or one like them that has gone. */
  private namesSave(reading: PointerReading): boolean {
    const pattern = reading.says === 'sibling' && parseName(reading.target).pattern;
    return [...this.checkpoints].some((name) => parseName(name).pattern === pattern);
  }

  private toEntry(pointer: Omit<Pointer, 'kind' | 'leftover'>, failed: boolean): ScannedEntry {
    const artifact: Pointer = {
      kind: 'pointer',
      leftover: this.readCache.frameworks.leftoverOf(pointer.name),
      ...pointer,
    };
    return {
      artifacts: [artifact],
      seen: [[childPath(this.listing.path, pointer.name), failed ? undefined : pointer.stamp]],
    };
  }

  private async resolve(named: string): Promise<PointerReading> {
    const last = lastNameIn(named);
    if (this.checkpoints.has(named)) return { says: 'sibling', target: named };
    const exact = await this.resolveOnDisk(named);
    const isInside =
      this.readCache.disk.relative(nodePath.resolve(this.readCache.disk.absolute(this.listing.path), named)) !==
      undefined;
    if (exact && (isInside || !this.checkpoints.has(last))) return exact;

    // Another machine's path, or one from the job's working folder: follow as much of its end as is here.
    const parts = named.split(/[\\/]/).filter(Boolean).slice(-4);
    const ends = this.checkpoints.has(last)
      ? []
      : parts.map((_, index) => parts.slice(index).join('/')).filter(leadsDownwards);
    // The job's working folder may also lie above, where a folder holds the pointer and none of the saves.
    const isFromAbove = this.checkpoints.size === 0 && parts.length > 1 && leadsDownwards(named);
    const fromAbove = isFromAbove ? WAYS_UP.map((up) => `${up}/${named}`) : [];
    for (const end of [...ends.filter((one) => one !== named), ...fromAbove]) {
      const reading = await this.resolveOnDisk(end);
      if (reading) return reading;
    }
    return { says: 'sibling', target: last };
  }

  /** Nothing if the path leads nowhere on this machine. What lies outside the root is never read. */
  private async resolveOnDisk(named: string): Promise<PointerReading | undefined> {
    const { disk } = this.readCache;
    const folder = disk.absolute(this.listing.path);
    const absolute = nodePath.resolve(folder, named);
    if (nodePath.dirname(absolute) === folder && this.checkpoints.has(nodePath.basename(absolute))) {
      return { says: 'sibling', target: nodePath.basename(absolute) };
    }
    const real = await disk.realPath(nodePath.relative(disk.root, absolute)).catch(unlessStorageError);
    if (real === undefined) return undefined;
    const path = disk.relative(real);
    if (path !== undefined && parentPath(path) === this.listing.path && this.checkpoints.has(baseName(path))) {
      return { says: 'sibling', target: baseName(path) };
    }
    const isFile = path !== undefined && (await disk.stamp(path).catch(unlessStorageError))?.kind === 'file';
    const [target] = isFile
      ? (await scanFile(this.readCache, runFileOf(this.readCache, path, baseName(path), []), this.pass)).artifacts
      : [];
    const finding = target?.kind === 'checkpoint' && target.finding.verdict !== 'unread' ? target.finding : undefined;
    return { says: 'elsewhere', target: named, damage: isDamaged(finding) ? finding.reason : undefined };
  }
}
