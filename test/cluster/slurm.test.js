import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, test } from 'vitest';
import { CLI } from '../support/fixtures.js';
import { folder, scratch } from '../support/folders.js';
import { comparable, damagedRuns } from '../support/hosts/cluster.js';
import { cli, start } from '../support/processes.js';

const queue = () => execFileSync('squeue', ['--noheader', '--name=ckpt-triage'], { encoding: 'utf8' });

// They submit jobs, so they run only when asked to.
describe('on a real Slurm', () => {
  beforeEach((context) => context.skip(!process.env.TEST_SLURM, 'needs test/rigs/with-slurm and TEST_SLURM=1'));

  test('an array gives the report of a local scan, and leaves nothing behind', async () => {
    const [root, cwd] = [folder(damagedRuns()), scratch()];
    const shared = await cli(['scan', root, '--deep', '--json', '--slurm', '3', '--sbatch=--time=5'], { cwd });
    expect(comparable(shared)).toEqual(comparable(await cli(['scan', root, '--deep', '--json'])));
    expect(fs.readdirSync(cwd)).toEqual([]);
  });

  test("a failed task's files are unreadable", async () => {
    const flags = ['--slurm', '2', '--sbatch=--export=ALL,NODE_OPTIONS=--no-such-option'];
    const { status, stdout } = await cli(['scan', folder(damagedRuns()), '--deep', '--json', ...flags], {
      cwd: scratch(),
    });
    expect([status, JSON.parse(stdout).items.find(({ path }) => path === 'plain/step_100.pt').status]).toEqual([
      1,
      'unreadable',
    ]);
  });

  test('Ctrl-C cancels the array', async () => {
    const child = start(
      process.execPath,
      [CLI, 'scan', folder(damagedRuns()), '--deep', '--slurm', '2', '--sbatch=--hold'],
      { cwd: scratch() },
    );
    await expect.poll(() => child.output.stderr).toContain('Submitted job');
    expect(queue()).not.toBe('');
    child.kill('SIGINT');
    expect((await child.ended).signal).toBe('SIGINT');
    await expect.poll(queue).toBe('');
  });

  test("the user's defaults for squeue and scancel do not hide the array", async () => {
    const env = { SQUEUE_STATES: 'FAILED', SQUEUE_PARTITION: 'none', SCANCEL_STATE: 'RUNNING', SCANCEL_NAME: 'other' };
    const args = [CLI, 'scan', folder(damagedRuns()), '--deep', '--slurm', '2', '--sbatch=--hold'];
    const child = start(process.execPath, args, { cwd: scratch(), env });
    await expect.poll(() => child.output.stderr).toContain('Submitted job');
    // An array that is taken to have ended is given up after five seconds.
    await sleep(8000);
    expect(child.exitCode).toBeNull();
    child.kill('SIGTERM');
    await child.ended;
    await expect.poll(queue).toBe('');
  });

  test("sbatch's refusal is passed on", async () => {
    const result = await cli(['scan', folder(damagedRuns()), '--deep', '--slurm', '2', '--sbatch=--partition=none'], {
      cwd: scratch(),
    });
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining('nvalid partition') });
  });
});
