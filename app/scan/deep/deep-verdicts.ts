import nodePath from 'node:path';
import { baseName, parentPath } from '../../model/files/paths';
import { isDamaged, type Damaged, type Finding } from '../../model/finding';
import { migrated } from '../../model/migrations';
import type { Depth } from '../../model/report';
import { CacheFolder } from '../../storage/cache-folder';
import type { Disk } from '../../storage/disk';
import { unlessStorageError } from '../../storage/errors';
import type { FileResult } from '../reads/file-result';

/** To be raised whenever the deep check or a finding changes, which drops what is kept. */
const VERSION = 1;

/** By file name. */
type Verdicts = Map<string, { identity: string; finding: Finding }>;

/** Which file, as it then was, a verdict is about. */
const spell = ({ reader, stamp, changed }: FileResult<unknown>): string =>
  [reader, stamp?.size, stamp?.modified, stamp?.inode, changed].join(' ');

/** A remount may number the files anew. That costs a good verdict only its date, but a bad one must outlast it. */
function recall(verdicts: Verdicts, path: string, result: FileResult<unknown>): Finding | undefined {
  const entry = verdicts.size > 0 ? verdicts.get(baseName(path)) : undefined;
  if (!entry) return undefined;
  const compared = (text: string): string => (isDamaged(entry.finding) ? text.replace(/ \S*( \S+)$/, '$1') : text);
  return compared(entry.identity) === compared(spell(result)) ? migrated(entry.finding) : undefined;
}

/** What deep checks have found, kept from one launch to the next, in a file for each folder. */
export class DeepVerdicts {
  private readonly cache = new CacheFolder('deep-verdicts');
  private readonly folders = new Map<string, Verdicts>();
  private readonly loading = new Map<string, Promise<void>>();
  private readonly unsaved = new Set<string>();

  constructor(private readonly disk: Disk) {}

  /** Must have resolved before a file of that folder is reconciled. Nothing if it has. */
  load(folder: string): Promise<void> | undefined {
    if (this.folders.has(folder)) return undefined;
    const loading =
      this.loading.get(folder) ??
      this.cache.read(this.disk.absolute(folder)).then(async (text) => {
        const { version, verdicts } = JSON.parse(text ?? '{}') as { version?: number; verdicts?: Verdicts };
        const kept: Verdicts = new Map(version === VERSION ? verdicts : []);
        await this.dropOutdated(kept);
        this.folders.set(folder, kept);
        this.loading.delete(folder);
      });
    this.loading.set(folder, loading);
    return loading;
  }

  /** Keeps and dates what a deep check has found. A file that passes the quick check gets its last deep verdict. */
  reconcile(path: string, result: FileResult<unknown>, depth: Depth): Finding {
    const found = result.finding as Finding;
    const verdicts = this.folders.get(parentPath(path)) as Verdicts;
    const known = recall(verdicts, path, result);
    if (found.verdict === 'unreadable' || (depth === 'quick' && (found.verdict !== 'whole' || !known))) return found;
    // The release that kept the verdict may have read less of the contents than this one does.
    if (depth === 'quick' && known && known.verdict !== 'unreadable')
      return { ...known, facts: { ...known.facts, ...found.facts } };

    const finding = { ...found, verified: new Date().toISOString() };
    if (finding.verdict === 'whole' && known?.verdict === 'whole') finding.values ??= known.values;
    verdicts.set(baseName(path), { identity: spell(result), finding });
    this.unsaved.add(parentPath(path));
    return finding;
  }

  /** What an earlier deep check found wrong with this very file. */
  async damageOf(path: string, result: FileResult<unknown>): Promise<Damaged | undefined> {
    await this.load(parentPath(path));
    const known = recall(this.folders.get(parentPath(path)) as Verdicts, path, result);
    return isDamaged(known) ? known : undefined;
  }

  /**
   * Whether a file was found bad when it had this size and time, but has since had a change that may only be of its mode
   * or name. Only reading it again can tell that from a good copy that has kept the time. Its folder must be loaded.
   */
  isInDoubt(path: string, result: FileResult<unknown>): boolean {
    const verdicts = this.folders.get(parentPath(path));
    const entry = verdicts?.size ? verdicts.get(baseName(path)) : undefined;
    if (!entry || !isDamaged(entry.finding) || result.finding?.verdict !== 'whole') return false;
    const withoutChange = (identity: string): string => identity.replace(/ \S* \S+$/, '');
    return withoutChange(entry.identity) === withoutChange(spell(result));
  }

  /** For a file that can no longer be read through. */
  async forgetIfWhole(path: string): Promise<void> {
    const folder = parentPath(path);
    await this.load(folder);
    const verdicts = this.folders.get(folder);
    if (verdicts?.get(baseName(path))?.finding.verdict !== 'whole') return;
    verdicts.delete(baseName(path));
    this.unsaved.add(folder);
  }

  /** A difference from a `SHA256SUMS` no longer stands once that has been rewritten or removed. */
  private async dropOutdated(verdicts: Verdicts): Promise<void> {
    const { disk } = this;
    for (const [name, { finding }] of verdicts) {
      const sums = finding.verdict === 'unreadable' ? undefined : finding.differsFrom;
      if (!sums) continue;
      const stamp = await disk.stamp(nodePath.relative(disk.root, sums.path)).catch(unlessStorageError);
      // Pruning keeps its time, but only to the millisecond.
      if (!stamp || Math.abs(stamp.modified - sums.modified) > 1) verdicts.delete(name);
    }
  }

  async save(): Promise<void> {
    for (const folder of this.unsaved) {
      this.unsaved.delete(folder);
      const verdicts = [...(this.folders.get(folder) ?? [])];
      await this.cache.write(this.disk.absolute(folder), JSON.stringify({ version: VERSION, verdicts }));
    }
  }
}
