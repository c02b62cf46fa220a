import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from '../fixtures.js';
import { folder, scratch } from '../folders.js';
import { start } from '../processes.js';

/** Numbers that no account has. The first two share the group. */
export const GROUP = 61_100;
export const OWNER = { uid: 61_101, gid: GROUP };
export const COLLEAGUE = { uid: 61_102, gid: GROUP };
export const STRANGER = { uid: 61_103, gid: 61_103 };

export const needRoot = (context) => context.skip(process.getuid?.() !== 0, 'needs root, to become other users');

/** Makes this very process another user while `work` runs. */
export async function asUser({ uid, gid, umask = 0o022 }, work) {
  const [groups, mask] = [process.getgroups(), process.umask(umask)];
  process.setgroups([gid]);
  process.setegid(gid);
  process.seteuid(uid);
  try {
    return await work();
  } finally {
    process.seteuid(0);
    process.setegid(0);
    process.setgroups(groups);
    process.umask(mask);
  }
}

/** A run of the owner's, in the group that the colleague shares. */
export function sharedFolder(files, { folders = '2775', modes = '644' } = {}) {
  const root = folder(files);
  execFileSync('chown', ['-Rh', `${OWNER.uid}:${GROUP}`, root]);
  execFileSync('find', [root, '-type', 'd', '-exec', 'chmod', folders, '{}', '+']);
  execFileSync('find', [root, '-type', 'f', '-exec', 'chmod', modes, '{}', '+']);
  return root;
}

/** Starts the built command as a user with no name, no home and an empty environment, under `prlimit`'s limits. */
export function startAs({ uid, gid }, limits, args) {
  const copy = scratch();
  for (const name of ['dist', 'package.json'])
    fs.cpSync(path.join(PROJECT, name), path.join(copy, name), { recursive: true });
  fs.chmodSync(copy, 0o755);
  const user = ['--reuid', uid, '--regid', gid, '--clear-groups'].map(String);
  const command = ['env', '-i', process.execPath, path.join(copy, 'dist/cli.js'), ...args];
  return start('setpriv', [...user, 'prlimit', ...limits, ...command], { cwd: copy });
}
