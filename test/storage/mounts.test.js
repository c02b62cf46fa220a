import { expect, test } from 'vitest';
import { classifyStorage, parseBsdMounts, parseLinuxMounts } from '../../app/storage/mounts';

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
  expect(classifyStorage(root, mounts)).toEqual({ type, network });
});
