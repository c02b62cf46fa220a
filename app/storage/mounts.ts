import { execFile } from 'node:child_process';
import fs from 'node:fs/promises';
import { promisify } from 'node:util';
import { greatest } from '../collections';

export interface Mount {
  point: string;
  type: string;
}

export interface StorageKind {
  /** Such as `nfs4` or `ext4`. */
  type: string;
  /** Whether other machines can write to it without this one being told. */
  network: boolean;
}

/** Anything else is taken as shared: polling a local disk only costs a little, trusting a mount misses saves. */
const LOCAL_TYPES = /^(ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|jfs|tmpfs|ramfs|overlay|vfat|exfat|ntfs3?|apfs|hfs|msdos)$/;

export function parseLinuxMounts(table: string): Mount[] {
  const unescape = (text: string): string =>
    text.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
  return table.split('\n').flatMap((line) => {
    const [, point, type] = line.split(' ');
    return point && type ? [{ point: unescape(point), type }] : [];
  });
}

/** The lines of `mount` on macOS and the BSDs: `host:/export on /Volumes/exp (nfs, nodev)`. */
export function parseBsdMounts(table: string): Mount[] {
  return [...table.matchAll(/ on (\/.*) \(([^,)]+)[^(]*$/gm)].map(([, point = '', type = '']) => ({ point, type }));
}

/** The mount that holds `root`, unless a shared one is mounted somewhere below it. */
export function classifyStorage(root: string, mounts: Mount[]): StorageKind {
  const holds = (outer: string, inner: string): boolean => `${inner}/`.startsWith(outer === '/' ? '/' : `${outer}/`);
  // Of two mounts on one point, the later hides the earlier.
  const around = mounts.filter(({ point }) => holds(point, root)).reverse();
  const holder = greatest(around, (a, b) => a.point.length - b.point.length);
  const below = mounts.find(({ point, type }) => point !== root && holds(root, point) && !LOCAL_TYPES.test(type));
  const type = (holder && !LOCAL_TYPES.test(holder.type) ? holder : (below ?? holder))?.type ?? 'unknown';
  return { type, network: !LOCAL_TYPES.test(type) };
}

export async function detectStorage(root: string): Promise<StorageKind> {
  // The real path of a mapped drive is its UNC name.
  if (process.platform === 'win32')
    return root.startsWith('\\\\') ? { type: 'smb', network: true } : { type: 'local', network: false };
  try {
    const mounts =
      process.platform === 'linux'
        ? parseLinuxMounts(await fs.readFile('/proc/self/mounts', 'utf8'))
        : parseBsdMounts((await promisify(execFile)('/sbin/mount', { timeout: 5000 })).stdout);
    return classifyStorage(root, mounts);
  } catch {
    return classifyStorage(root, []);
  }
}
