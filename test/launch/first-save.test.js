import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { cut } from '../support/fixtures.js';
import { contentsOf, date, folderInOrder, has, TRASH } from '../support/folders.js';
import { savesAt, scaled, torchFile, training } from '../support/inputs/trainings.js';
import { FRESH, guarded, nextResume, OLD } from '../support/jobs.js';
import { cli } from '../support/processes.js';

const NUMBERED = savesAt('step_#.pt', OLD.full);
const copiesIn = (root) => fs.readdirSync(path.join(root, TRASH)).filter((name) => name.endsWith('.kept'));
const TUNED = training({ seed: 3, base: 1 });

test.each([
  ['numbered saves', NUMBERED, { 'step_50.pt': FRESH.full(50) }, ''],
  ['a limit of one save', { 'step_300.pt': OLD.full(300) }, { 'step_100.pt': FRESH.full(100) }, 'rm step_300.pt;'],
  ['a last.pt that is overwritten in place', { 'last.pt': OLD.full(300) }, { 'last.pt': FRESH.full(100) }, ''],
  ['the same step', { 'last.pt': OLD.full(100) }, { 'last.pt': FRESH.full(100) }, ''],
  ['a fine-tuning, whose weights are alike', { 'last.pt': OLD.full(300) }, { 'last.pt': TUNED.full(100) }, ''],
  ["no counter but the optimizer's", { 'last.pt': OLD.uncounted(300) }, { 'last.pt': FRESH.uncounted(100) }, ''],
  ['no counter at all', { 'model.pt': OLD.weights(300) }, { 'model.pt': FRESH.weights(100) }, ''],
  [
    'a copy and a pointer beside it',
    { ...NUMBERED, 'last.pt': OLD.full(300), latest: 'step_300.pt' },
    { 'step_50.pt': FRESH.full(50), 'last.pt': FRESH.full(50), latest: 'step_50.pt' },
    '',
  ],
  [
    'a pair of files',
    { 'model.pt': OLD.weights(300), 'optimizer.pt': OLD.optimizer(300) },
    { 'model.pt': FRESH.weights(100), 'optimizer.pt': FRESH.optimizer(100) },
    '',
  ],
])('with %s, a job that starts over is stopped, and the folder is as it was', async (_, old, files, rotate) => {
  const root = folderInOrder(old);
  const before = contentsOf(root);
  const job = guarded(root, `${rotate} for one in $NEW/*; do cat $one > $(basename $one); done; idle`, { files });
  expect(await job.ended).toMatchObject({ status: 125, stderr: expect.stringContaining('The job started over') });
  expect(contentsOf(root)).toEqual(before);
  expect(copiesIn(root)).toEqual([]);
  const [run] = JSON.parse((await cli(['scan', root, '--json'])).stdout).runs;
  expect(run.events).toMatchObject([{ kind: 'started-over', evidence: { basis: 'known' } }]);
  expect(Object.keys(old)).toContain(path.basename(await nextResume(root)));
});

const withStep = (step, optimizerStep) =>
  torchFile({ step, model: OLD.network(optimizerStep), optimizer: OLD.adam(optimizerStep) });

test.each([
  ['the next step', { 'step_400.pt': OLD.full(400) }],
  ['a counter that begins again while the optimizer goes on', { 'step_10.pt': withStep(10, 310) }],
  ['the same state again, and then the next', { 'step_300.pt': OLD.full(300), 'step_400.pt': OLD.full(400) }],
  ['an older best model, and then the next', { 'best.pt': OLD.full(200), 'step_400.pt': OLD.full(400) }],
  ['an export of its weights, and then the next', { 'ema.pt': FRESH.weights(1), 'step_400.pt': OLD.full(400) }],
  [
    'another network, and then the next',
    { 'probe_5.pt': training({ width: 5, layer: 'probe' }).full(5), 'step_400.pt': OLD.full(400) },
  ],
])('a job that saves %s goes on, and the copy is dropped', async (_, files) => {
  const root = folderInOrder(NUMBERED);
  const script = `for one in $NEW/*; do cp $one .; sleep 0.7; done; while ls ${TRASH} | grep -q kept; do sleep 0.1; done; exit 7`;
  const { status, stderr } = await guarded(root, script, { files }).ended;
  expect([status, stderr]).toEqual([7, expect.not.stringContaining('started over')]);
});

test.each([
  ['has diverged', { 'last.pt': OLD.weights(300) }, torchFile(scaled(FRESH.network(1), 1e6)), 'diverged'],
  [
    'lies within the same epoch',
    { 'last.pt': torchFile({ epoch: 3, model: OLD.network(300) }) },
    torchFile({ epoch: 3, model: scaled(OLD.network(300), NaN) }),
    'diverged',
  ],
  ['counts on with unrelated weights', { 'last.pt': OLD.full(300) }, FRESH.full(400), 'unrelated'],
])('a first save that %s is reported, stops nothing, and leaves the copy', async (_, old, bytes, word) => {
  const root = folderInOrder(old);
  const { status, stderr } = await guarded(root, 'cat $NEW/new > last.pt', { files: { new: bytes } }).ended;
  expect([status, stderr]).toEqual([0, expect.stringContaining(word)]);
  await cli(['purge', root, '--yes']);
  const kept = path.join(root, TRASH, ...copiesIn(root));
  expect(fs.readFileSync(path.join(kept, fs.readdirSync(kept)[0]))).toEqual(old['last.pt']);
});

test('a fresh start that is allowed goes on, and the next job resumes from it', async () => {
  const root = folderInOrder(NUMBERED);
  const flags = ['--allow-fresh-start'];
  expect((await guarded(root, 'cp $NEW/* .', { files: { 'step_50.pt': FRESH.full(50) }, flags }).ended).status).toBe(0);
  expect(await nextResume(root)).toBe(`${root}/step_50.pt`);
});

test('a job that is killed while it overwrites its only save loses nothing', async () => {
  const root = folderInOrder({ 'last.pt': OLD.full(300) });
  const before = contentsOf(root);
  const job = guarded(root, 'cat $NEW/cut > last.pt; echo cut; idle', {
    files: { cut: cut(OLD.full(400)) },
    detached: true,
  });
  await job.hears('cut');
  process.kill(-job.pid, 'SIGKILL');
  await job.ended;
  expect(await nextResume(root)).toBe(`${root}/last.pt`);
  expect(contentsOf(root)).toEqual(before);
});

test('a job that is stopped in the middle of its second save is taken back all the same', async () => {
  const root = folderInOrder({ 'last.pt': OLD.full(300) });
  const before = contentsOf(root);
  const script = "trap 'cat $NEW/cut > last.pt; exit' TERM; cat $NEW/new > last.pt; idle";
  const files = { new: FRESH.full(100), cut: cut(FRESH.full(200)) };
  expect((await guarded(root, script, { files }).ended).status).toBe(125);
  expect(contentsOf(root)).toEqual(before);
});

test('a job that started over and was killed with its guard is taken back by the next', async () => {
  const root = folderInOrder({ 'last.pt': OLD.full(300) });
  const before = contentsOf(root);
  await guarded(root, 'kill -STOP $PPID; cat $NEW/new > last.pt; kill -9 0', {
    files: { new: FRESH.full(100) },
    detached: true,
  }).ended;
  expect(await nextResume(root)).toBe(`${root}/last.pt`);
  expect(contentsOf(root)).toEqual(before);
});

test('what somebody else saved after a killed launch is never taken back', async () => {
  const root = folderInOrder({ 'last.pt': OLD.full(300) });
  await guarded(root, 'kill -9 0', { detached: true }).ended;
  const later = new Date(Date.now() + 60_000);
  fs.writeFileSync(path.join(root, 'last.pt'), FRESH.full(100));
  fs.utimesSync(path.join(root, 'last.pt'), later, later);
  await nextResume(root);
  expect(fs.readFileSync(path.join(root, 'last.pt'))).toEqual(FRESH.full(100));
  expect(copiesIn(root)).toHaveLength(1);
});

test('an older save that somebody has copied in with its time is not taken for a start from zero', async () => {
  const root = folderInOrder({ 'last.pt': OLD.full(300) });
  await guarded(root, 'kill -9 0', { detached: true }).ended;
  fs.writeFileSync(path.join(root, 'last.pt'), OLD.full(100));
  date(path.join(root, 'last.pt'), 7777);
  await nextResume(root);
  expect(fs.readFileSync(path.join(root, 'last.pt'))).toEqual(OLD.full(100));
});

test('saves that were deleted after a job was cancelled stay deleted', async () => {
  const root = folderInOrder({ 'last.pt': OLD.full(300) });
  await guarded(root, 'kill $PPID; idle').ended;
  fs.rmSync(path.join(root, 'last.pt'));
  expect([await nextResume(root), has(root, 'last.pt')]).toEqual(['', false]);
});

test('with no copy, a job that has overwritten the old save is stopped, and its own save is left', async () => {
  const root = folderInOrder({ 'last.pt': OLD.full(300) });
  const job = guarded(root, 'cat $NEW/new > last.pt; idle', { files: { new: FRESH.full(100) }, flags: ['--no-copy'] });
  expect(await job.ended).toMatchObject({ status: 125, stderr: expect.stringContaining('there is no copy') });
  expect(has(root, 'last.pt')).toBe(true);
});

test('a job that loads last.pt by name, though best.pt had got further, is not stopped', async () => {
  const root = folderInOrder({ 'last.pt': OLD.full(200), 'best.pt': OLD.full(300) });
  const job = guarded(root, 'cat $NEW/again > last.pt', { files: { again: TUNED.full(300) }, flags: [] });
  expect((await job.ended).status).toBe(0);
});

test('a last.pt that was behind the handed save is there again after a job that started over', async () => {
  const root = folderInOrder({ 'step_200.pt': OLD.full(200), 'last.pt': OLD.full(200), 'step_300.pt': OLD.full(300) });
  expect((await guarded(root, 'cat $NEW/new > last.pt; idle', { files: { new: FRESH.full(100) } }).ended).status).toBe(
    125,
  );
  expect(fs.readFileSync(path.join(root, 'last.pt'))).toEqual(OLD.full(300));
});

test.each([
  [0, 'go on', OLD.network(400)],
  [125, 'have gone back', OLD.network(10)],
])('a job exits with %i if its only counter falls and its weights %s', async (status, _, model) => {
  const root = folderInOrder(savesAt('step_#.pt', (step) => torchFile({ step, model: OLD.network(step) })));
  const files = { 'step_10.pt': torchFile({ step: 10, model }) };
  const said = expect.stringContaining(status === 0 ? 'its weights go on' : 'started over');
  expect(await guarded(root, 'cp $NEW/* .', { files }).ended).toMatchObject({ status, stderr: said });
});

test('a side model in a subfolder stops neither this job nor the next', async () => {
  const root = folderInOrder({ 'last.pt': OLD.full(300) });
  const files = { side: FRESH.full(5), next: OLD.full(400) };
  const script = 'mkdir eval; cp $NEW/side eval/last.pt; sleep 1; cp $NEW/next last.pt; touch eval/last.pt';
  expect((await guarded(root, script, { files }).ended).status).toBe(0);
  expect(await nextResume(root)).toBe(`${root}/last.pt`);
});

test('the refusal of a run that has diverged names the sound copy', async () => {
  const root = folderInOrder({ 'last.pt': OLD.full(300) });
  await guarded(root, 'cp $NEW/nan last.pt', {
    files: { nan: OLD.full(400, { model: scaled(OLD.network(400), NaN) }) },
  }).ended;
  expect(await guarded(root, 'true').ended).toMatchObject({
    status: 125,
    stderr: expect.stringMatching(/A copy of last.pt \(step 300\) is kept as \//),
  });
});
