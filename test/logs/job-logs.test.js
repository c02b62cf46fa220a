import path from 'node:path';
import { expect, test } from 'vitest';
import { scanned } from '../support/engine.js';
import { cut, filesOf, fixture, step } from '../support/fixtures.js';
import { date, folder } from '../support/folders.js';
import { jobLog, steps } from '../support/inputs/logs.js';
import { cli } from '../support/processes.js';

const crashed = (run) => ({ [`${run}/step_100.pt`]: step(100), [`${run}/step_200.pt`]: cut(step(200)) });
const HOUR = 3600;

function aged(files, ages = {}) {
  const root = folder(files);
  for (const [name, seconds] of Object.entries(ages)) date(path.join(root, name), seconds);
  return root;
}

async function runsOf(root, options) {
  const session = await scanned(root, options);
  await session.readLogs({});
  return Object.fromEntries((await session.report()).runs.map((run) => [run.path, run]));
}

test('scan gives the cause, the line and the outlook, and reads no log of a run that is in order', async () => {
  const root = folder({
    ...crashed('a'),
    'a/slurm-9.out': jobLog('time-limit'),
    'b/last.pt': step(100),
    'b/train.log': jobLog('error'),
  });
  const { runs } = JSON.parse((await cli(['scan', root, '--json'])).stdout);
  expect(runs.map(({ ended }) => ended)).toMatchObject([
    { cause: 'time-limit', log: 'a/slurm-9.out', line: expect.stringContaining('DUE TO TIME LIMIT') },
    undefined,
  ]);
  expect((await cli(['scan', root])).stdout).toMatch(
    /reached its time limit. A restart will.*\n.*a\/slurm-9.out: .*TIME LIMIT/,
  );
  expect((await cli(['scan', path.join(root, 'b')])).stdout).toContain("KeyError: 'labels'");
});

test('a log is found above a folder of checkpoints, even outside the opened one, but not by a server', async () => {
  const root = path.join(
    folder({ ...crashed('exp/checkpoints'), 'exp/logs/job.err': jobLog('signal') }),
    'exp/checkpoints',
  );
  expect((await runsOf(root))['.'].ended).toMatchObject({ cause: 'signal', log: '../logs/job.err' });
  expect((await runsOf(root, { within: root }))['.'].ended).toBeUndefined();
});

test('of the logs above several runs, each run gets only its own', async () => {
  const files = {
    ...crashed('lr1'),
    ...crashed('lr10'),
    ...crashed('lr2'),
    ...crashed('lr3'),
    'slurm-1.out': `saving to /scratch/sweep/lr10/step_200.pt\n${jobLog('preempted')}`,
    'lr2-77.err': jobLog('error'),
    'slurm-3.out': jobLog('time-limit'),
  };
  const runs = await runsOf(aged(files, { 'lr3/step_200.pt': HOUR, 'slurm-3.out': HOUR }));
  expect(Object.values(runs).map(({ path, ended }) => [path, ended?.cause, ended?.evidence.basis])).toEqual([
    ['lr1', undefined, undefined],
    ['lr2', 'error', 'known'],
    ['lr3', 'time-limit', 'guessed'],
    ['lr10', 'preempted', 'known'],
  ]);
});

test("an earlier job's log is not taken for the last one's", async () => {
  const files = { ...crashed('a'), 'a/slurm-100.out': jobLog('time-limit') };
  expect((await runsOf(aged(files, { 'a/step_200.pt': HOUR }))).a.ended).toBeUndefined();
  const withNext = aged({ ...files, 'a/slurm-101.out': steps(9) }, { 'a/slurm-101.out': 86_400 - 30 });
  expect((await runsOf(withNext)).a.ended).toBeUndefined();
});

test("the scheduler's reason outranks what a rank's own log says of it", async () => {
  const files = { ...crashed('a'), 'a/job.err': jobLog('node-failure'), 'a/rank0.log': jobLog('collective-timeout') };
  expect((await runsOf(aged(files, { 'a/rank0.log': 86_400 - 20 }))).a.ended.cause).toBe('node-failure');
});

test("a job's state goes by its own rhythm of saves", async () => {
  const hourly = (run, hoursAgo) =>
    [100, 200, 300].map((at, index) => [`${run}/step_${at}.pt`, HOUR * (hoursAgo + 2 - index)]);
  const ages = Object.fromEntries([
    ...hourly('running', 1.5),
    ...hourly('stalled', 4),
    ...hourly('idle', 999),
    ...hourly('done', 4),
  ]);
  const files = Object.fromEntries(Object.keys(ages).map((name) => [name, fixture(path.basename(name))]));
  const root = aged(
    { ...files, ...crashed('crashed'), 'done/train.log': 'Training completed.\n', ...filesOf('trainer', 'hf') },
    { ...ages, 'done/train.log': 4 * HOUR },
  );
  const runs = await runsOf(root);
  expect(Object.fromEntries(Object.values(runs).map(({ path, job }) => [path, job.state]))).toEqual({
    running: 'running',
    stalled: 'stalled',
    idle: 'idle',
    done: 'finished',
    hf: 'finished',
    crashed: 'crashed',
  });
  expect(runs.stalled.job).toMatchObject({ step: 300, saveSeconds: HOUR });
});

test("the copy that a fix makes is no sign of a running job, and does not hide the job's ending", async () => {
  const root = folder({ 'step_200.pt': step(200), 'last.pt': cut(step(300)), 'job.out': jobLog('time-limit') });
  await cli(['fix', root, '--yes']);
  expect((await runsOf(root))['.']).toMatchObject({ job: { state: 'crashed' }, ended: { cause: 'time-limit' } });
});

test('runs prints a row for each run of several paths, and goes on past one that is absent', async () => {
  const [first, second] = [
    folder({ ...crashed('a'), 'a/x.out': jobLog('preempted'), 'c/last.pt': '' }),
    folder({ 'b/last.pt': step(300) }),
  ];
  const { status, stdout } = await cli(['runs', first, second]);
  expect(status).toBe(1);
  expect(stdout).toMatch(
    /^RUN.*\nc +nothing intact.*\na +can be mended +crashed +100 +24 hours ago +[\d.]+ kB .*pre-empted\nb +ready +idle +300/,
  );
  expect(stdout).toContain('Of 3 runs, 1 has nothing intact and 1 can be mended.');
  expect((await cli(['runs', second])).status).toBe(0);
  const partial = await cli(['runs', path.join(first, 'absent'), second, '--json']);
  expect([partial.status, JSON.parse(partial.stdout).runs]).toMatchObject([2, [{ root: second, path: 'b' }]]);
});

test('an empty result says what may be hiding the checkpoints', async () => {
  expect((await cli(['scan', folder(crashed('a')), '--exclude', '*.pt'])).stdout).toMatch(
    /exclude may be why.*a\/step_100.pt/,
  );
  expect((await cli(['scan', folder({ cluster: {} })])).stdout).toMatch(/cluster is quite empty.*not mounted/);
  expect((await cli(['scan', folder({ 'notes.txt': 'x' }), '--exclude', '*.pt'])).stdout).not.toMatch(/exclude|mount/);
});
