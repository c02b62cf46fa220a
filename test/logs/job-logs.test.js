import path from 'node:path';
import { expect, test } from 'vitest';
import { scanned } from '../support/engine.js';
import { cut, filesOf, fixture, step } from '../support/fixtures.js';
import { date, folder } from '../support/folders.js';
import { jobLog, lsfReport, steps } from '../support/inputs/logs.js';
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
  expect((await cli(['scan', root, '--why'])).stdout).toMatch(
    /reached its time limit.*a\/slurm-9.out: .*TIME LIMIT.*A restart will reach it too/s,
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
  expect((await cli(['scan', folder({ cluster: {} })])).stdout).toMatch(/cluster is empty.*may not be mounted/);
  expect((await cli(['scan', folder({ 'notes.txt': 'x' }), '--exclude', '*.pt'])).stdout).not.toMatch(/exclude|mount/);
});

test("LSF's report counts from far above the end of the log, unless it is an earlier job's", async () => {
  const job = (verdict) => lsfReport(verdict) + steps(60_000);
  const [limit, memory] = [job('TERM_RUNLIMIT: job killed'), job('TERM_MEMLIMIT: job killed')];
  const logs = { 'a/lsf.out': limit, 'b/lsf.out': limit + memory, 'c/lsf.out': limit + job('Successfully completed.') };
  const runs = await runsOf(folder({ ...crashed('a'), ...crashed('b'), ...crashed('c'), ...logs }));
  expect(Object.values(runs).map(({ ended }) => ended?.cause)).toEqual(['time-limit', 'out-of-memory', undefined]);
});

test("a save on disk, long after the scheduler's message by the log's own times, shows a later try", async () => {
  const log = (time) =>
    `*** JOB 8 ON n1 CANCELLED AT 2020-03-01T04:00:00 DUE TO JOB REQUEUE ***\n2020-03-01 ${time},120 reading shard 7\n`;
  const files = { 'a/last.pt': step(100), 'b/last.pt': step(100), 'c/last.pt': step(100) };
  const logs = { 'a/job.err': log('09:00:00'), 'b/job.err': log('04:00:25'), 'c/job.err': log('09:00:00') };
  const runs = await runsOf(aged({ ...files, ...logs }, { 'c/last.pt': 30 * HOUR }));
  expect(Object.values(runs).map(({ ended }) => ended?.cause)).toEqual([undefined, 'preempted', 'preempted']);
});
