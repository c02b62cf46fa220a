import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { scratch } from './folders.js';
import { mountSlowly, SLOW_MOUNT_NEEDS } from './slow-mount.js';

/** A real, small file system. Mounting one needs root. */
export function smallDisk(context, kilobytes) {
  const root = scratch();
  const mounted = spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${kilobytes}k`, 'tmpfs', root]).status === 0;
  context.skip(!mounted, 'needs the right to mount a tmpfs');
  onTestFinished(() => execFileSync('umount', ['--lazy', root]));
  return root;
}

export function fillDisk(root) {
  const { bavail, bsize } = fs.statfsSync(root);
  fs.writeFileSync(path.join(root, 'filler.log'), Buffer.alloc(bavail * bsize, 1));
}

export function slowMount(context, backing, options) {
  const mount = mountSlowly(backing, options);
  context.skip(!mount, `needs ${SLOW_MOUNT_NEEDS}`);
  onTestFinished(() => mount.unmount());
  return mount;
}
