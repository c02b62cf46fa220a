import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { scratch } from '../folders.js';
import { findProgram } from '../programs.js';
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

const SFTP_SERVER = [
  '/usr/lib/openssh/sftp-server',
  '/usr/libexec/openssh/sftp-server',
  '/usr/libexec/sftp-server',
].find((file) => fs.existsSync(file));

export const unmount = (root) => spawnSync('fusermount3', ['-uzq', root]);

function mountWith(context, program, args, root) {
  const isMounted = findProgram(program) && spawnSync(program, args, { stdio: 'ignore' }).status === 0;
  if (!isMounted && process.env.CI) throw new Error(`${program} must work in CI.`);
  context.skip(!isMounted, `needs ${program} and FUSE`);
  onTestFinished(() => void unmount(root));
  return root;
}

/** Real sshfs, talking to a real SFTP server through a pipe. Writing in `backing` plays a job on the cluster. */
export function sshfsMount(context, backing, root = scratch()) {
  const pipe = path.join(scratch(), 'pipe');
  fs.writeFileSync(pipe, `#!/bin/sh\nexec ${SFTP_SERVER}\n`, { mode: 0o755 });
  context.skip(!SFTP_SERVER && !process.env.CI, "needs OpenSSH's sftp-server");
  return mountWith(context, 'sshfs', ['-o', `ssh_command=${pipe}`, `localhost:${backing}`, root], root);
}

export function rcloneMount(context, backing, ...flags) {
  const root = scratch();
  const args = ['--config', '/dev/null', '--cache-dir', scratch(), 'mount', '--daemon', ...flags, backing, root];
  return mountWith(context, 'rclone', args, root);
}
