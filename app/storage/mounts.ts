import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { capabilitiesOf, type Capabilities } from './capabilities';

export interface Mount extends Capabilities {
  /** Absolute, with `/`. */
  point: string;
}

export const mountOf = (point: string, type: string, source?: string): Mount => ({
  point,
  ...capabilitiesOf(type, source),
});

export function parseLinuxMounts(table: string): Mount[] {
  const unescape = (text: string): string =>
    text.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
  return table.split('\n').flatMap((line) => {
    const [source, point, type] = line.split(' ');
    return point && type ? [mountOf(unescape(point), type, source)] : [];
  });
}

/** The lines of `mount` on macOS and the BSDs: `host:/export on /Volumes/exp (nfs, nodev)`. */
export function parseBsdMounts(table: string): Mount[] {
  const lines = [...table.matchAll(/^(.*?) on (\/.*) \(([^,)]+)[^(\n]*$/gm)];
  return lines.map(([, source, point = '', type = '']) => mountOf(point, type, source));
}

/** The system's mounts, or none if they cannot be listed. Windows has no table: only a path's own form tells. */
export async function listMounts(root: string): Promise<Mount[]> {
  // The real path of a mapped drive is its UNC name.
  if (process.platform === 'win32') return [mountOf(root, root.startsWith('//') ? 'smb' : 'local')];
  try {
    return process.platform === 'linux'
      ? parseLinuxMounts(fs.readFileSync('/proc/self/mounts', 'utf8'))
      : parseBsdMounts((await promisify(execFile)('/sbin/mount', { timeout: 5000 })).stdout);
  } catch {
    return [];
  }
}

const holds = (outer: string, inner: string): boolean =>
  `${inner}/`.startsWith(outer.endsWith('/') ? outer : `${outer}/`);

/** The system's mounts, as they stood when a folder was opened. Paths are absolute, with `/`. */
export class MountTable {
  /** The mount that holds the opened folder. */
  readonly holder: Mount;
  /** The deepest first. */
  readonly below: Mount[];
  private readonly deepestFirst: Mount[];

  constructor(root: string, mounts: Mount[]) {
    // Of two mounts on one point, the later hides the earlier.
    this.deepestFirst = mounts.toReversed().sort((a, b) => b.point.length - a.point.length);
    this.holder = this.deepestFirst.find(({ point }) => holds(point, root)) ?? mountOf(root, 'unknown');
    this.below = this.deepestFirst.filter(({ point }) => point !== root && holds(root, point));
  }

  at(location: string): Mount {
    return this.deepestFirst.find(({ point }) => holds(point, location)) ?? this.holder;
  }

  /** The one that promises least, which decides how the folder as a whole is read and watched. */
  get weakest(): Mount {
    const all = [this.holder, ...this.below];
    return all.find(({ freshListings }) => !freshListings) ?? all.find(({ network }) => network) ?? this.holder;
  }
}
