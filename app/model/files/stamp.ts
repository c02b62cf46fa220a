import type { Dirent, Stats } from 'node:fs';
import { sumOf } from '../collections';

export type EntryKind = 'file' | 'folder' | 'link' | 'special';

/** Enough of a file's attributes to tell that it has changed. A rename leaves them as they are. */
export interface Stamp {
  kind: EntryKind;
  size: number;
  /** Milliseconds since 1970, by the storage's clock. */
  modified: number;
  /** Left out of what is stored: sshfs and SMB number files anew at each mount. */
  inode?: number;
  /** For a folder on a mount whose folder times mean nothing: a checksum of its names, which stands in for the time. */
  names?: number;
  /** The room that its blocks take. It can change while the file does not, so it is never compared. */
  diskBytes?: number;
  /** How much of that is shared with other hard links, and so would not be freed with it. */
  sharedBytes?: number;
}

/** `stat` counts blocks of this size, whatever the file system's own are. */
const BLOCK_BYTES = 512;

export const diskBytesOf = ({ diskBytes, size }: Stamp): number => diskBytes ?? size;

/** The room that removing it for good would free. */
export const freedBy = (stamp: Stamp): number => diskBytesOf(stamp) - (stamp.sharedBytes ?? 0);

/** For `JSON.stringify`, where the text must change only when a file does. */
export const withoutSpace = (key: string, value: unknown): unknown =>
  key === 'diskBytes' || key === 'sharedBytes' ? undefined : value;

export function spaceOf({ blocks, nlink }: Pick<Stats, 'blocks' | 'nlink'>): Pick<Stamp, 'diskBytes' | 'sharedBytes'> {
  return { diskBytes: blocks * BLOCK_BYTES, sharedBytes: nlink > 1 ? blocks * BLOCK_BYTES : 0 };
}

/** For a file that has been moved, or is stored in a journal. */
export const withoutInode = ({ kind, size, modified }: Stamp): Stamp => ({ kind, size, modified });

export function kindOf(entry: Dirent | Stats): EntryKind {
  if (entry.isFile()) return 'file';
  if (entry.isDirectory()) return 'folder';
  return entry.isSymbolicLink() ? 'link' : 'special';
}

export function stampOf(stats: Stats): Stamp {
  const { diskBytes, sharedBytes } = spaceOf(stats);
  return { kind: kindOf(stats), size: stats.size, modified: stats.mtimeMs, inode: stats.ino, diskBytes, sharedBytes };
}

export function sameStamp(a: Stamp | undefined, b: Stamp | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.names !== undefined && b.names !== undefined) return a.names === b.names;
  const sameInode = a.inode === undefined || b.inode === undefined || a.inode === b.inode;
  return a.kind === b.kind && a.size === b.size && sameInode && sameTime(a.modified, b.modified);
}

/** Some clients see only whole seconds of a time that others see exactly. */
function sameTime(a: number, b: number): boolean {
  return a === b || ((a % 1000 === 0 || b % 1000 === 0) && Math.floor(a / 1000) === Math.floor(b / 1000));
}

/** Something inside a folder checkpoint. */
export interface TreeEntry {
  /** The entry's own stamp: for a link, the link's. */
  stamp: Stamp;
  /** The stamp of what the entry leads to. */
  content: Stamp;
  /** The entry was reached through a link to a folder, so it does not move with the checkpoint. */
  borrowed?: boolean;
}

/** The size and the newest time of a folder's files. The folder's own stamp says nothing of a file's growth. */
export function stampOfFiles(stamps: Stamp[]): Stamp {
  const files = stamps.filter(({ kind }) => kind === 'file');
  const modified = files.reduce((newest, file) => Math.max(newest, file.modified), 0);
  const [diskBytes, sharedBytes] = [sumOf(files, diskBytesOf), sumOf(files, (file) => file.sharedBytes ?? 0)];
  return { kind: 'folder', size: sumOf(files, ({ size }) => size), modified, diskBytes, sharedBytes };
}

/** The stamp of what moves when the folder does. */
export function ownStamp(entries: Iterable<TreeEntry>): Stamp {
  return stampOfFiles([...entries].flatMap(({ stamp, borrowed }) => (borrowed ? [] : stamp)));
}
