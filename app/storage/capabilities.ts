/** What a kind of file system can be relied on for. Repair and watching ask this, and never look at a type's name. */
export interface Capabilities {
  /** Such as `nfs4`, `ext4` or `fuse.sshfs`. */
  type: string;
  /** Other machines can write to it without this one being told. */
  network: boolean;
  /** A listing shows another machine's write within seconds. A bucket's mount may hide one for minutes. */
  freshListings: boolean;
  /** A folder's time is that of the last entry that was added to it or removed. */
  folderTimes: boolean;
  /** An inode number belongs to a file, whichever name it has. sshfs numbers the names instead. */
  stableInodes: boolean;
  /** Which of the free-space figures are real. An unknown mount may say "0 inodes free" for "I do not count them". */
  spaceFigures: 'all' | 'bytes' | 'none';
  /** A full disk is reported as one. SFTP has no such error, so sshfs gives EIO or EPERM. */
  reportsFullDisk: boolean;
  /** A file's data may have been moved to tape, and its count of blocks shows that. SFTP carries no such count. */
  mayHoldTapeStubs: boolean;
}

type Traits = Omit<Capabilities, 'type'>;

const LOCAL: Traits = {
  network: false,
  freshListings: true,
  folderTimes: true,
  stableInodes: true,
  spaceFigures: 'all',
  reportsFullDisk: true,
  mayHoldTapeStubs: false,
};
const FILE_SERVER: Traits = { ...LOCAL, network: true, mayHoldTapeStubs: true };
const SSHFS: Traits = { ...FILE_SERVER, stableInodes: false, reportsFullDisk: false, mayHoldTapeStubs: false };
const BUCKET: Traits = {
  ...FILE_SERVER,
  freshListings: false,
  folderTimes: false,
  stableInodes: false,
  spaceFigures: 'none',
  mayHoldTapeStubs: false,
};
/** Taken as shared: polling a local disk only costs a little, while trusting a mount misses saves. */
const UNKNOWN: Traits = { ...FILE_SERVER, spaceFigures: 'bytes' };
/** On Windows, sshfs and rclone both mount through WinFsp and cannot be told apart. */
const WINFSP: Traits = { ...UNKNOWN, folderTimes: false, stableInodes: false, mayHoldTapeStubs: false };
/** On macOS, sshfs and rclone share a type, and `name:path` is the source of both. Only what both promise holds. */
const MAC_FUSE: Traits = { ...SSHFS, folderTimes: false, spaceFigures: 'none' };

const TRAITS: [name: RegExp, Traits][] = [
  [/^(ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|jfs|tmpfs|ramfs|overlay|vfat|exfat|ntfs3?|apfs|hfs|msdos|local)$/, LOCAL],
  [/^(nfs4?|lustre|gpfs|beegfs|ceph|wekafs|panfs|cifs|smb|smb3|smbfs)$/, FILE_SERVER],
  [/^sshfs$/, SSHFS],
  [/^(rclone|gcsfuse|s3fs|goofys|geesefs|mountpoint-s3|blobfuse2?|davfs|webdav)$/, BUCKET],
  [/^winfsp$/, WINFSP],
];

/** macFUSE's source is `program@macfuse0`, unless the program sets its own, as sshfs does with `user@host:/path`. */
function traitsOfMacFuse(source: string): Traits {
  const program = /^[^@:]+@[^:]+:\//.test(source) ? 'sshfs' : /^(.+)@(?:mac|osx)fuse\d+$/.exec(source)?.[1];
  return TRAITS.find(([pattern, traits]) => traits.network && pattern.test(program ?? ''))?.[1] ?? MAC_FUSE;
}

/** `source` is the mount table's first column. Some FUSE programs put their name there, under the plain type `fuse`. */
export function capabilitiesOf(type: string, source = ''): Capabilities {
  // FUSE-T passes for an NFS server.
  if (/^(macfuse|osxfuse|fuse-t)$/.test(type) || source.startsWith('fuse-t:/'))
    return { type, ...traitsOfMacFuse(source) };
  const name = type === 'fuse' ? source.replace(/#.*/, '') : type.replace(/^fuse\./, '');
  const traits = TRAITS.find(([pattern]) => pattern.test(name))?.[1] ?? UNKNOWN;
  // A FUSE program may call itself anything, and can hang like a network mount.
  return { type, ...(traits === LOCAL && name !== type ? UNKNOWN : traits) };
}
