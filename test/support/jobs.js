import { expect } from 'vitest';
import { CLI } from './fixtures.js';
import { folder } from './folders.js';
import { training } from './inputs/trainings.js';
import { start } from './processes.js';

export const [OLD, FRESH] = [training({ seed: 1 }), training({ seed: 2 })];

/**
 * Starts `run` with a shell script for its job. The script runs in the folder, has the added arguments as "$@", and
 * finds `files` in $NEW. `idle` waits as a training does.
 */
export function guarded(root, script, { files = {}, flags = ['--with', '--resume {}'], env, detached } = {}) {
  const job = ['sh', '-c', `cd "$DIR"; idle() { while :; do sleep 0.1; done; }; ${script}`, 'job'];
  const child = start(process.execPath, [CLI, 'run', root, ...flags, '--', ...job], {
    env: { DIR: root, NEW: folder(files), ...env },
    detached,
  });
  const hears = (text, stream = 'stdout') =>
    expect.poll(() => child.output[stream], { timeout: 40_000 }).toContain(text);
  return Object.assign(child, { hears });
}

/** What the next job would be given. */
export const nextResume = async (root, options) =>
  (await guarded(root, 'echo "$CKPT_TRIAGE_RESUME"', options).ended).stdout.trim();
