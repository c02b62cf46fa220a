import nodePath from 'node:path';
import { isDamaged } from '../formats/finding';
import { decodePointer, LONGEST_POINTER, type PointerText } from '../formats/pointer-text';
import type { Reader } from '../formats/reader';
import { leftoverOf } from '../layouts';
import type { Pointer, PointerReading } from '../layouts/artifact';
import { byName } from '../layouts/latest-pointer';
import type { PointerDialect } from '../layouts/layout';
import { hasCode, unlessStorageError } from '../storage/errors';
import type { Stamp } from '../storage/stamp';
import { baseName, childPath, leadsDownwards, parentPath } from '../text/paths';
import { inspectFile } from './files';
import type { Inspector, Pass } from './inspector';
import type { FolderListing } from './listing';
import type { Unit } from './unit';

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
    private readonly inspector: Inspector,
    private readonly listing: FolderListing,
    private readonly checkpoints: ReadonlySet<string>,
    private readonly pass: Pass,
  ) {}

  async readText(name: string, dialect: PointerDialect): Promise<Unit> {
    const path = childPath(this.listing.path, name);
    const { finding, data, stamp, error } = await this.inspector.read(path, pointerReader, this.pass);
    if (hasCode(error, 'ENOENT')) return { artifacts: [], seen: [], vanished: true };
    const text = data?.text ?? '';
    let reading: PointerReading;
    if (finding && finding.verdict !== 'whole') {
      reading = { says: 'nothing', verdict: finding.verdict, reason: finding.reason };
    } else {
      reading = await this.resolve(dialect.read(text.trim(), [...this.checkpoints]));
      if (reading.says === 'sibling') reading.flaw = data?.flaw ?? dialect.flaw?.(text.trim());
    }
    return this.toUnit({ name, stamp, text, reading, dialect, followsNewest: true }, error !== undefined);
  }

  async readLink(name: string, stamp: Stamp, text: string, followsNewest: boolean): Promise<Unit> {
    const reading = (await this.resolveOnDisk(text)) ?? { says: 'sibling', target: this.lastName(text) };
    // A text pointer from another machine is followed by its base name. The system does not do that for a link.
    if (reading.says === 'sibling' && !this.listing.targets.has(name) && this.checkpoints.has(reading.target)) {
      reading.flaw = 'its path leads nowhere on this machine';
    }
    return this.toUnit({ name, stamp, text, reading, dialect: byName, followsNewest }, false);
  }

  private toUnit(pointer: Omit<Pointer, 'kind' | 'leftover'>, failed: boolean): Unit {
    const artifact: Pointer = { kind: 'pointer', leftover: leftoverOf(pointer.name), ...pointer };
    return {
      artifacts: [artifact],
      seen: [[childPath(this.listing.path, pointer.name), failed ? undefined : pointer.stamp]],
    };
  }

  private lastName(path: string): string {
    return path.split(/[\\/]/).findLast(Boolean) ?? path;
  }

  private async resolve(named: string): Promise<PointerReading> {
    const last = this.lastName(named);
    if (this.checkpoints.has(named)) return { says: 'sibling', target: named };
    const exact = await this.resolveOnDisk(named);
    const isInside =
      this.inspector.disk.relative(nodePath.resolve(this.inspector.disk.absolute(this.listing.path), named)) !==
      undefined;
    if (exact && (isInside || !this.checkpoints.has(last))) return exact;

    // Another machine's path, or one from the job's working folder: follow as much of its end as is here.
    const parts = named.split(/[\\/]/).filter(Boolean).slice(-4);
    const ends = this.checkpoints.has(last)
      ? []
      : parts.map((_, index) => parts.slice(index).join('/')).filter(leadsDownwards);
    for (const end of ends.filter((one) => one !== named)) {
      const reading = await this.resolveOnDisk(end);
      if (reading) return reading;
    }
    return { says: 'sibling', target: last };
  }

  /** Nothing if the path leads nowhere on this machine. What lies outside the root is never read. */
  private async resolveOnDisk(named: string): Promise<PointerReading | undefined> {
    const { disk } = this.inspector;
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
    const [target] = isFile ? (await inspectFile(this.inspector, { path, siblings: [] }, this.pass)).artifacts : [];
    const finding = target?.kind === 'checkpoint' ? target.finding : undefined;
    return { says: 'elsewhere', target: named, damage: isDamaged(finding) ? finding.reason : undefined };
  }
}
