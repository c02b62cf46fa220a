import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cut, flip, step } from '../support/fixtures.js';
import { contentsOf, date, folder, folderInOrder, has, scratch } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { savesAt, scaled, torchFile } from '../support/inputs/trainings.js';
import { guarded, nextResume, OLD } from '../support/jobs.js';
import { smallDisk } from '../support/mounts/mounts.js';
import { cli } from '../support/processes.js';

const emptyRun = () => fs.mkdirSync(path.join(scratch(), 'run'), { recursive: true });

test('the folder is mended, and the job gets the save as one word, whatever its name', async () => {
  const root = folder(CRASHES.restore(), path.join(scratch(), `a "b" $& 'c`));
  const { status, stdout, stderr } = await guarded(root, 'printf "%s\\n" "$@" "$CKPT_TRIAGE_RESUME"', {
    flags: ['--with', `--resume={} --note 'two words'`],
  }).ended;
  expect([status, stdout]).toEqual([0, `--resume=${root}/model.pt\n--note\ntwo words\n${root}/model.pt\n`]);
  expect(stderr).toContain('Mended: Restore model.pt from model.pt.bak');
});

test('damage that only a deep check shows is mended before the job starts', async () => {
  const root = folderInOrder({ 'step_100.pt': step(100), 'step_200.pt': flip(step(200)) });
  expect(await nextResume(root)).toBe(`${root}/step_100.pt`);
  expect(has(root, 'step_200.pt')).toBe(false);
});

test('an empty folder is a fresh start, and the job finds it empty', async () => {
  const root = emptyRun();
  const job = guarded(root, 'echo "[$*] [${CKPT_TRIAGE_RESUME-unset}] [$(ls -A)]"', {
    env: { CKPT_TRIAGE_RESUME: 'stale' },
  });
  expect((await job.ended).stdout).toBe('[] [unset] []\n');
});

const NAN = torchFile({ step: 300, model: scaled(OLD.network(300), NaN), optimizer: OLD.adam(300) });

test.each([
  ['a folder that is not there', () => path.join(scratch(), 'absent'), 'Cannot open'],
  ['a torn save that no record explains', () => folder({ 'model.pt': cut(step(100)) }), 'none that a job can load'],
  ['several runs', () => folder({ 'a/model.pt': step(100), 'b/model.pt': step(100) }), 'Several runs'],
  [
    'a diverged run',
    () => folderInOrder({ ...savesAt('step_#.pt', OLD.full, [100, 200]), 'step_300.pt': NAN }),
    'diverged',
  ],
  [
    'a file in the place of the trash',
    () => folder({ 'model.pt': step(100), '.ckpt-triage': '' }),
    'cannot be the trash',
  ],
  ['one save', () => path.join(folder({ 'model.pt': step(100) }), 'model.pt'), 'That is one save'],
  ['another machine', () => 'login1:/scratch/run', 'takes no HOST:PATH'],
])('with %s, the job is not started', async (_, make, cause) => {
  expect(await guarded(make(), 'echo STARTED').ended).toMatchObject({
    status: 125,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
});

test('a refusal, a mistyped flag and a command that is not there exit 125, and leave nothing behind', async () => {
  const root = folder({ 'step_100.pt': step(100) });
  const before = contentsOf(root, { trash: true });
  for (const words of [['--wiht', 'x', '--', 'true'], ['--with', '"{}', '--', 'true'], ['--', 'no-such-command'], []])
    expect((await cli(['run', root, ...words])).status).toBe(125);
  expect(contentsOf(root, { trash: true })).toEqual(before);
});

test('a first save that its own record shows to be torn goes to the trash, and the job starts afresh at once', async () => {
  const root = emptyRun();
  await guarded(root, 'cp $NEW/cut last.pt; kill -9 $$', { files: { cut: cut(OLD.full(10)) } }).ended;
  const { stdout, stderr } = await guarded(root, 'echo "[$*] [$(ls -A)]"').ended;
  expect(stdout).toBe('[] []\n');
  expect(stderr).toContain('first save of the last job was cut short');
  expect((await cli(['purge', root])).stdout).toContain('last.pt');
});

test('a torn save that had a whole one before it is not taken for the first', async () => {
  const root = emptyRun();
  await guarded(root, 'cp $NEW/whole last.pt', { files: { whole: OLD.full(10) } }).ended;
  fs.truncateSync(path.join(root, 'last.pt'), 2000);
  date(path.join(root, 'last.pt'), 3600);
  expect((await guarded(root, 'echo STARTED').ended).status).toBe(125);
  expect(has(root, 'last.pt')).toBe(true);
});

test('a save that the last job tore seconds ago is mended with no wait', async () => {
  const root = folderInOrder(savesAt('step_#.pt', OLD.full, [100, 200]));
  await guarded(root, 'cp $NEW/cut step_300.pt; kill -9 $$', { files: { cut: cut(OLD.full(300)) } }).ended;
  const { stdout, stderr } = await guarded(root, 'echo "$*"').ended;
  expect(stdout).toBe(`--resume ${root}/step_200.pt\n`);
  expect(stderr).not.toContain('Waiting');
  expect(has(root, 'step_300.pt')).toBe(false);
});

test('a file that no record explains is waited for, and the job is refused if it grows', async () => {
  const root = folderInOrder(savesAt('step_#.pt', OLD.full, [100, 200]));
  fs.writeFileSync(path.join(root, 'step_300.pt'), cut(OLD.full(300)));
  const job = guarded(root, 'echo STARTED');
  await job.hears('Waiting up to 10 minutes', 'stderr');
  fs.appendFileSync(path.join(root, 'step_300.pt'), 'more');
  expect(await job.ended).toMatchObject({
    status: 125,
    stdout: '',
    stderr: expect.stringContaining('still writing step_300.pt'),
  });
});

test('the third hand-over of one save is said to be so, and progress ends the count', async () => {
  const root = folderInOrder(savesAt('step_#.pt', OLD.full, [100]));
  const said = async (script) =>
    (await guarded(root, script, { files: { next: OLD.full(200) } }).ended).stderr.includes('handed over 3 times');
  expect([
    await said('exit 1'),
    await said('exit 1'),
    await said('cp $NEW/next step_200.pt'),
    await said('exit 1'),
  ]).toEqual([false, false, true, false]);
});

test('without --with, a job whose framework would load an older save is not started', async () => {
  const root = folderInOrder({ ...savesAt('step_#.pt', OLD.full), latest: 'step_100.pt' });
  expect(await guarded(root, 'echo STARTED', { flags: [] }).ended).toMatchObject({
    status: 125,
    stderr: expect.stringContaining('--with'),
  });
  expect(await nextResume(root)).toBe(`${root}/step_300.pt`);
});

test('a job that saves to a new subfolder at each start resumes from the last of them', async () => {
  const root = folderInOrder({ 'version_0/step_100.pt': OLD.full(100) });
  await guarded(root, 'mkdir version_1; cp $NEW/next version_1/step_200.pt', { files: { next: OLD.full(200) } }).ended;
  expect(await nextResume(root)).toBe(`${root}/version_1/step_200.pt`);
});

test('with no room for a copy and the next save, it says so and goes on', async (context) => {
  const big = OLD.full(100, { padding: 'x'.repeat(300_000) });
  const root = folder({ 'last.pt': big }, smallDisk(context, 800));
  const { status, stderr } = await guarded(root, 'true').ended;
  expect([status, stderr]).toEqual([0, expect.stringContaining('No copy of last.pt is kept')]);
});

test('a lone folder that turns out to be the first of its saves is not said to be lost', async () => {
  const save = (at) => ({ [`mynet-${at}/body.pt`]: OLD.weights(at), [`mynet-${at}/wings.pt`]: OLD.optimizer(at) });
  const root = folder(save(100));
  const { status, stderr } = await guarded(root, 'cp -r "$NEW"/* .', { files: save(200) }).ended;
  expect([status, stderr]).toEqual([0, expect.not.stringContaining('replacing')]);
  const next = await guarded(root, 'echo "$CKPT_TRIAGE_RESUME"').ended;
  expect([next.stdout, next.stderr]).toEqual([`${root}/mynet-200\n`, expect.not.stringContaining('A copy of')]);
  expect(has(root, 'mynet-100/wings.pt')).toBe(true);
});
