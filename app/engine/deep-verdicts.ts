import { isDamaged, type Damaged, type Finding } from '../formats/finding';
import { CacheFolder } from '../storage/cache-folder';
import type { Disk } from '../storage/disk';
import type { Stamp } from '../storage/stamp';
import { baseName, parentPath } from '../text/paths';
import type { Depth } from '../report';

/** To be raised whenever the deep check or a finding changes, which drops what is kept. */
const VERSION = 1;

/** By file name. */
type Verdicts = Map<string, { identity: string; finding: Finding }>;

export interface Identity {
  reader: string;
  stamp: Stamp;
  /** The time of its last change of any kind, which a copy that keeps a file's other times cannot keep. */
  changed: number;
}

const spell = ({ reader, stamp: { size, modified, inode }, changed }: Identity): string =>
  [reader, size, modified, inode, changed].join(' ');

/** A remount may number the files anew. That costs a good verdict only its date, but a bad one must outlast it. */
function recall(verdicts: Verdicts, path: string, identity: Identity): Finding | undefined {
  const entry = verdicts.size > 0 ? verdicts.get(baseName(path)) : undefined;
  if (!entry) return undefined;
  const compared = (text: string): string => (isDamaged(entry.finding) ? text.replace(/ \S*( \S+)$/, '$1') : text);
  return compared(entry.identity) === compared(spell(identity)) ? entry.finding : undefined;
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
      this.cache.read(this.disk.absolute(folder)).then((text) => {
        const { version, verdicts } = JSON.parse(text ?? '{}') as { version?: number; verdicts?: Verdicts };
        this.folders.set(folder, new Map(version === VERSION ? verdicts : []));
        this.loading.delete(folder);
      });
    this.loading.set(folder, loading);
    return loading;
  }

  /** Keeps and dates what a deep check has found. A file that passes the quick check gets its last deep verdict. */
  reconcile(path: string, identity: Identity, found: Finding, depth: Depth): Finding {
    const verdicts = this.folders.get(parentPath(path)) as Verdicts;
    const known = recall(verdicts, path, identity);
    if (depth === 'quick' || found.verdict === 'unreadable')
      return found.verdict === 'whole' ? (known ?? found) : found;

    const finding = { ...found, verified: new Date().toISOString() };
    if (finding.verdict === 'whole' && known?.verdict === 'whole') finding.values ??= known.values;
    verdicts.set(baseName(path), { identity: spell(identity), finding });
    this.unsaved.add(parentPath(path));
    return finding;
  }

  /** What an earlier deep check found wrong with this very file. */
  async damageOf(path: string, identity: Identity): Promise<Damaged | undefined> {
    await this.load(parentPath(path));
    const known = recall(this.folders.get(parentPath(path)) as Verdicts, path, identity);
    return isDamaged(known) ? known : undefined;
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

  async save(): Promise<void> {
    for (const folder of this.unsaved) {
      this.unsaved.delete(folder);
      const verdicts = [...(this.folders.get(folder) ?? [])];
      await this.cache.write(this.disk.absolute(folder), JSON.stringify({ version: VERSION, verdicts }));
    }
  }
}
