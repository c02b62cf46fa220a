import { expect, test } from 'vitest';
import { mountOf, MountTable, parseBsdMounts, parseLinuxMounts } from '../../app/storage/mounts';

const LINUX = parseLinuxMounts(
  '/dev/sda1 / ext4 rw 0 0\nserver:/e /mnt/my\\040runs nfs4 rw 0 0\ntmpfs /tmp tmpfs rw 0 0\n',
);
const MAC = parseBsdMounts('/dev/disk3 on / (apfs, local)\n//server/e on /Volumes/runs (1) (smbfs, nodev)\n');

test.each([
  ['/tmp/run', LINUX, 'tmpfs', false],
  ['/mnt/my runs/a', LINUX, 'nfs4', true],
  ['/mnt', LINUX, 'nfs4', true],
  ['/mnt/my', LINUX, 'ext4', false],
  ['/Volumes/runs (1)/a', MAC, 'smbfs', true],
  ['/Users', MAC, 'apfs', false],
  ['/anywhere', [], 'unknown', true],
])('%s is local only if it and all below it are known to be', (root, mounts, type, network) => {
  expect(new MountTable(root, mounts).weakest).toMatchObject({ type, network });
});

test.each([
  ['remote: /m fuse.rclone', { freshListings: false, folderTimes: false, spaceFigures: 'none' }],
  ['bucket /m fuse.gcsfuse', { freshListings: false, folderTimes: false }],
  ['mountpoint-s3 /m fuse', { freshListings: false }],
  ['s3fs#bucket /m fuse', { freshListings: false }],
  ['me@host:/e /m fuse.sshfs', { freshListings: true, stableInodes: false, reportsFullDisk: false }],
  ['10.0.0.1@o2ib:/scratch /m lustre', { freshListings: true, stableInodes: true, spaceFigures: 'all' }],
  ['rclone:/export /m nfs4', { freshListings: true }],
  ['zfs /m fuse', { network: true, spaceFigures: 'bytes' }],
])('the mount "%s" is known by its type, or by its source under plain FUSE', (line, expected) => {
  expect(parseLinuxMounts(`${line} rw 0 0`)).toMatchObject([expected]);
});

test('a bucket below the opened folder counts for its own files only', () => {
  const table = new MountTable('/data', parseLinuxMounts('a / ext4 rw\nb /data/runs fuse.rclone rw\n'));
  const paths = ['/data/runs/a.pt', '/data/runs-2/a.pt'];
  expect(paths.map((path) => table.at(path).freshListings)).toEqual([false, true]);
});

const SSHFS = { folderTimes: true, stableInodes: false, spaceFigures: 'all', mayHoldTapeStubs: false };
const EITHER = {
  network: true,
  folderTimes: false,
  stableInodes: false,
  spaceFigures: 'none',
  mayHoldTapeStubs: false,
};

test.each([
  ['me@host:/scratch', 'macfuse', SSHFS],
  ['sshfs@macfuse0', 'macfuse', SSHFS],
  ['s3fs@osxfuse1', 'osxfuse', { freshListings: false }],
  ['cluster:/scratch', 'macfuse', EITHER],
  ['me@example.org:bucket', 'macfuse', EITHER],
  ['zfs@macfuse0', 'macfuse', EITHER],
  ['fuse-t:/runs', 'nfs', EITHER],
  ['server:/export', 'nfs', { folderTimes: true, stableInodes: true }],
])('on macOS, %s of type %s is known by its source', (source, type, expected) => {
  const table = `map auto_home on /home (autofs)\n${source} on /Users/me/runs on gpu (${type}, nodev, mounted by me)\n`;
  expect(parseBsdMounts(table)).toMatchObject([
    { point: '/home' },
    { point: '/Users/me/runs on gpu', type, ...expected },
  ]);
});

test('a share on Windows is a file server, as it is elsewhere', () => {
  expect(mountOf('//server/runs', 'smb')).toEqual({ ...mountOf('//server/runs', 'cifs'), type: 'smb' });
});
