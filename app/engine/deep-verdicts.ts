import type { Finding } from '../formats/finding';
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

/** What deep checks have found, kept from one launch to the next, in a file for each folder. */
export class DeepVerdicts {
  private readonly cache = new CacheFolder('deep-verdicts');
  private readonly folders = new Map<string, Promise<Verdicts> | Verdicts>();
  private readonly unsaved = new Set<string>();

  constructor(private readonly disk: Disk) {}

  /** Keeps and dates what a deep check has found. A file that passes the quick check gets its last deep verdict. */
  async reconcile(path: string, identity: Identity, found: Finding, depth: Depth): Promise<Finding> {
    const verdicts = await this.verdictsIn(parentPath(path));
    const entry = verdicts.size > 0 ? verdicts.get(baseName(path)) : undefined;
    const known = entry && entry.identity === spell(identity) ? entry.finding : undefined;
    if (depth === 'quick' || found.verdict === 'unreadable')
      return found.verdict === 'whole' ? (known ?? found) : found;

    const finding = { ...found, verified: new Date().toISOString() };
    if (finding.verdict === 'whole' && known?.verdict === 'whole') finding.values ??= known.values;
    verdicts.set(baseName(path), { identity: spell(identity), finding });
    this.unsaved.add(parentPath(path));
    return finding;
  }

  async forget(path: string): Promise<void> {
    if ((await this.verdictsIn(parentPath(path))).delete(baseName(path))) this.unsaved.add(parentPath(path));
  }

  async save(): Promise<void> {
    for (const folder of this.unsaved) {
      this.unsaved.delete(folder);
      const verdicts = [...(await this.verdictsIn(folder))];
      await this.cache.write(this.disk.absolute(folder), JSON.stringify({ version: VERSION, verdicts }));
    }
  }

  private verdictsIn(folder: string): Promise<Verdicts> | Verdicts {
    const load = async (): Promise<Verdicts> => {
      const text = await this.cache.read(this.disk.absolute(folder));
      const { version, verdicts } = JSON.parse(text ?? '{}') as { version?: number; verdicts?: Verdicts };
      return new Map(version === VERSION ? verdicts : []);
    };
    const verdicts = this.folders.get(folder) ?? load();
    this.folders.set(folder, verdicts);
    return verdicts;
  }
}
