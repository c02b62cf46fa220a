import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cut, PROJECT } from '../support/fixtures.js';
import { date, folderInOrder, TRASH } from '../support/folders.js';
import { savesAt } from '../support/inputs/trainings.js';
import { guarded, nextResume, OLD } from '../support/jobs.js';
import { cli } from '../support/processes.js';

const run = () => folderInOrder(savesAt('step_#.pt', OLD.full, [100]));
const recordIn = (root) =>
  path.join(
    root,
    TRASH,
    fs.readdirSync(path.join(root, TRASH)).findLast((name) => name.endsWith('.launch')),
  );
const SLURM = { SLURM_JOB_ID: '4711' };

/** Makes a record look as if its `run` had been on another node. */
function moveToOtherNode(root) {
  const launch = JSON.parse(fs.readFileSync(recordIn(root), 'utf8'));
  fs.writeFileSync(
    recordIn(root),
    JSON.stringify({ ...launch, by: { ...launch.by, host: 'node7', machine: 'node7' } }),
  );
}

async function killedOnOtherNode() {
  const root = run();
  await guarded(root, 'kill -9 0', { env: SLURM, detached: true }).ended;
  moveToOtherNode(root);
  return root;
}

test('a second job is refused by name, and may start once the first has ended', async () => {
  const root = run();
  const first = guarded(root, 'echo on; idle', { env: SLURM });
  await first.hears('on');
  expect(await guarded(root, 'echo STARTED').ended).toMatchObject({
    status: 125,
    stdout: '',
    stderr: expect.stringContaining('in use by job 4711'),
  });
  first.kill();
  await first.ended;
  expect(await nextResume(root)).toBe(`${root}/step_100.pt`);
});

test('a job whose guard has been killed still holds the lock', async () => {
  const root = run();
  const first = guarded(root, 'sleep 0.5; kill -9 $PPID; echo $$ on; idle');
  await first.hears('on');
  expect((await guarded(root, 'echo STARTED').ended).status).toBe(125);
  process.kill(parseInt(first.output.stdout));
  await first.ended;
  await expect.poll(() => nextResume(root), { timeout: 10_000 }).toBe(`${root}/step_100.pt`);
});

test('of ranks that each start it, one gets the folder, and the others say what is wrong', async () => {
  const root = run();
  const ranks = ['0', '1', '2'].map((rank) =>
    guarded(root, 'echo on; idle', { env: { ...SLURM, SLURM_PROCID: rank } }),
  );
  const count = (text) => ranks.filter(({ output }) => (output.stdout + output.stderr).includes(text)).length;
  await expect.poll(() => [count('on\n'), count('once for each rank')], { timeout: 40_000 }).toEqual([1, 2]);
});

test('a requeue of the same job shows that the one on another node is dead', async () => {
  const root = await killedOnOtherNode();
  expect(await nextResume(root, { env: { ...SLURM, SLURM_RESTART_COUNT: '1' } })).toBe(`${root}/step_100.pt`);
});

test('a requeue also accounts for what outlived the last command', async () => {
  const root = run();
  await guarded(root, 'exit 1', { env: SLURM }).ended;
  fs.writeFileSync(path.join(root, 'step_200.pt'), cut(OLD.full(200)));
  expect(await nextResume(root, { env: { ...SLURM, SLURM_RESTART_COUNT: '1' } })).toBe(`${root}/step_100.pt`);
});

test('a job on a node whose clock is ahead holds the lock too', async () => {
  const root = await killedOnOtherNode();
  fs.renameSync(recordIn(root), recordIn(root).replace(/\d{4}(?=\d{4}T[^/]*$)/, '2999'));
  await guarded(root, 'echo STARTED').hears('Nothing shows whether', 'stderr');
});

test('any other job waits, is refused at the next heartbeat, and starts after the quiet period', async () => {
  const root = await killedOnOtherNode();
  const record = recordIn(root);
  const other = guarded(root, 'echo STARTED', { env: { SLURM_JOB_ID: '4712' } });
  await other.hears('Nothing shows whether job 4711', 'stderr');
  date(record, 0);
  expect(await other.ended).toMatchObject({ status: 125, stdout: '', stderr: expect.stringContaining('node7') });
  date(record, 601);
  expect(await nextResume(root)).toBe(`${root}/step_100.pt`);
});

test('the heartbeat dates the record, and leaves it whole', async () => {
  const root = run();
  await guarded(root, 'sleep 2; echo on; idle').hears('on');
  date(recordIn(root), 100);
  await expect.poll(() => Date.now() - fs.statSync(recordIn(root)).mtimeMs, { timeout: 30_000 }).toBeLessThan(50_000);
  expect(JSON.parse(fs.readFileSync(recordIn(root), 'utf8')).version).toBe(1);
});

test('the history tells of each launch, and the run of how the last one ended', async () => {
  const root = run();
  const stateAfter = async (script) => {
    await guarded(root, script, { files: { next: OLD.full(200) } }).ended;
    return JSON.parse((await cli(['runs', root, '--json'])).stdout).runs[0].job.state;
  };
  expect([await stateAfter('exit 3'), await stateAfter('cp $NEW/next step_200.pt')]).toEqual(['crashed', 'finished']);
  expect(JSON.parse((await cli(['history', root, '--json'])).stdout).launches.map(({ summary }) => summary)).toEqual([
    'A job was started from step_100.pt (step 100). Its first save was step_200.pt. Its command exited with status 0.',
    'A job was started from step_100.pt (step 100). No new save of it was seen. Its command exited with status 3.',
  ]);
});

test('a record of version 1 opens', async () => {
  const root = run();
  fs.cpSync(path.join(PROJECT, 'test/fixtures/stored/launch-1'), path.join(root, TRASH), { recursive: true });
  expect((await cli(['history', root])).stdout).toContain('A job was started from step_100.pt (step 100).');
  expect(await nextResume(root)).toBe(`${root}/step_100.pt`);
});
