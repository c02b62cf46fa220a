import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI, cut, flip, step } from '../support/fixtures.js';
import { contentsOf, date, folder, has, scratch } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { cli, pasteSuggestion, start } from '../support/processes.js';

test('scan gives the verdict first, exits 1 on a problem, and writes nothing', async () => {
  const root = folder(CRASHES.restore());
  const before = contentsOf(root);
  const { status, stdout } = await cli(['scan', root]);
  expect(stdout).toMatch(/A restart will probably load model.pt.*crash: it is torn.*Resume from model.pt.bak/s);
  expect([status, stdout.includes('\x1b'), contentsOf(root, { trash: true })]).toEqual([1, false, before]);
});

test('a single file is judged with its backup, and without its neighbours', async () => {
  const root = folder({ ...CRASHES.restore(), 'other.pt': '' });
  const { items } = JSON.parse((await cli(['scan', path.join(root, 'model.pt'), '--json'])).stdout);
  expect(items.map((item) => item.path)).toEqual(['model.pt', 'model.pt.bak']);
});

test.each([
  [['scan', 'absent'], /does not exist/],
  [['scan', ''], /empty/],
  [['scan', '.', '--timeout', 'soon'], /Give a number/],
  [['scan', '.', '--nonsense'], /unknown option/],
  [['fix', '.', '--id', 'abc'], /no fix abc/],
  [['explain', '.'], /standard input/],
  [['salvage', '.', '--out', 'new.pt'], /is a folder/],
])('%j cannot run, and says why', async (args, cause) => {
  expect(await cli(args, { cwd: scratch() })).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(cause),
  });
});

test('--read-only before the command turns changes off too', async () => {
  const root = folder(CRASHES.restore());
  const before = contentsOf(root);
  const { status, stderr } = await cli(['--read-only', 'fix', root, '--yes']);
  expect(stderr).toMatch(/read-only/i);
  expect([status, contentsOf(root, { trash: true })]).toEqual([1, before]);
});

test('excludes before and after the command add up', async () => {
  const root = folder({ 'a.pt': step(100), 'b.pt': step(200), 'c.pt': step(300) });
  const { stdout } = await cli(['--exclude', 'a.pt', 'scan', root, '--exclude', 'b.pt', '--json']);
  expect(JSON.parse(stdout).items.map((item) => item.path)).toEqual(['c.pt']);
});

test('a pipe that closes early is no error', async () => {
  const child = start(process.execPath, [CLI, 'scan', folder({ 'model.pt': step(100) })]);
  child.stdout.destroy();
  expect(await child.ended).toMatchObject({ status: 0, stderr: '' });
});

test('fix only lists without --yes, and can be limited to a run and a kind', async () => {
  const root = folder({
    'a/m.pt': '',
    'a/m.pt.bak': step(100),
    'a/m.pt.tmp': '',
    'b/m.pt': '',
    'b/m.pt.bak': step(100),
  });
  expect((await cli(['fix', root])).stdout).toContain('Nothing has been changed');
  await cli(['fix', root, '--yes', '--run', 'a', '--only', 'restore']);
  expect(['a/m.pt.bak', 'a/m.pt.tmp', 'b/m.pt.bak'].map((name) => has(root, name))).toEqual([false, true, true]);
});

test.each([
  [
    'the newest that loads',
    { 'step_100.pt': step(100), 'step_200.pt': step(200), 'step_300.pt': '' },
    [],
    0,
    'step_200.pt',
  ],
  [
    'past a flipped bit, with --deep',
    { 'step_100.pt': step(100), 'step_200.pt': flip(step(200)) },
    ['--deep'],
    0,
    'step_100.pt',
  ],
  ['never a backup', CRASHES.restore(), [], 3],
  ['nothing at all', { 'train.log': 'x' }, [], 4],
  ['several runs', { 'a/model.pt': step(100), 'b/model.pt': step(100) }, [], 2],
])('latest: %s', async (_, files, flags, status, name) => {
  const root = folder(files);
  expect(await cli(['latest', root, ...flags])).toMatchObject({
    status,
    stdout: name ? `${path.join(root, name)}\n` : '',
  });
});

test("explain matches the cluster's path by its end, and knows what is not damage", async () => {
  const root = folder({ 'a/last.pt': cut(step(200)), 'b/last.pt': cut(step(200)), 'b/last.pt.bak': step(100) });
  const explain = async (input) => JSON.parse((await cli(['explain', root, '--json'], { input })).stdout);
  const log = "resume='/lustre/u/exp/b/last.pt'\r\n\x1b[31mRuntimeError: failed finding central directory\x1b[0m\r\n";
  expect((await explain(log)).suspects).toMatchObject([
    { path: 'b/last.pt', named: true, fixes: [{ recommended: true }] },
  ]);
  expect(await explain('_pickle.UnpicklingError: Weights only load failed.')).toMatchObject({
    damage: false,
    suspects: [],
  });
  expect((await cli(['explain', root], { input: 'CUDA out of memory' })).status).toBe(1);
});

test('with no display, it says why in a line and serves the window', async () => {
  const child = start(process.execPath, [CLI, scratch()], {
    env: { DISPLAY: '', WAYLAND_DISPLAY: '', ELECTRON_OVERRIDE_DIST_PATH: scratch() },
  });
  await expect.poll(() => child.output.stdout).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\S{32}\/\n/);
  expect(child.output.stderr).toMatch(
    /^The desktop window cannot open \(.*\), so the same app is served for a browser\.\n$/,
  );
});

test('the command that scan suggests leaves out what the scan left out, and judges by the same quiet period', async () => {
  const run = (name) => ({ [`${name}/step_100.pt`]: step(100), [`${name}/step_200.pt`]: cut(step(200)) });
  const root = folder({ ...run('mine'), ...run("bo's run") });
  date(path.join(root, 'mine/step_200.pt'), 300);
  const { stdout } = await cli(['scan', root, '--exclude', "bo's *", '--quiet-for', '60']);
  pasteSuggestion(stdout, '--yes');
  expect([has(root, 'mine/step_200.pt'), has(root, "bo's run/step_200.pt")]).toEqual([false, true]);
}, 30_000);
