import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { PROJECT } from './fixtures.js';
import { scratch } from './folders.js';
import { requires } from './processes.js';

/** A real, small file system. Mounting one needs root. */
export function smallDisk(context, kilobytes) {
  const root = scratch();
  const mounted = spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${kilobytes}k`, 'tmpfs', root]).status === 0;
  requires(context, mounted, 'the right to mount a tmpfs');
  onTestFinished(() => execFileSync('umount', ['--lazy', root]));
  return root;
}

export function fillDisk(root) {
  const { bavail, bsize } = fs.statfsSync(root);
  fs.writeFileSync(path.join(root, 'filler.log'), Buffer.alloc(bavail * bsize, 1));
}
