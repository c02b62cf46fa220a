import path from 'node:path';
import { expect, test } from 'vitest';
import { fix, scan, undo } from '../support/engine.js';
import { cut, filesOf, fixture, flip, step } from '../support/fixtures.js';
import { contentsOf, date, folder, has, read, TRASH } from '../support/folders.js';
import { runOf } from '../support/inputs/laid-out.js';
import { NEMO, SAVED_RUNS } from '../support/inputs/saved-runs.js';

test.each(SAVED_RUNS)('$name, as its framework left it, has no problem', async ({ framework, name, newest }) => {
  const report = await scan(folder(runOf(name)), { deep: true });
  expect([report.problems, report.fixes]).toEqual([{}, []]);
  expect(report.runs).toMatchObject([{ framework, resume: newest }]);
});

test.each(SAVED_RUNS.flatMap((one) => ['cut', 'absent'].map((damage) => ({ ...one, damage }))))(
  '$name with $part $damage falls back to the save before, and undo returns it',
  async ({ name, newest, before, part, damage }) => {
    const files = runOf(name);
    const root = folder({ ...files, [part]: damage === 'cut' ? cut(files[part]) : null });
    for (const file of Object.keys(files).filter((one) => one.startsWith(`${before}/`)))
      date(path.join(root, file), 90_000);
    const original = contentsOf(root);
    const report = await scan(root);
    expect(report.problems).toMatchObject({ [newest]: 'torn', [part]: damage === 'cut' ? 'torn' : 'missing' });
    expect(report.run.resume).toBe(before);
    expect(report.run.restart.outcome).not.toBe('loads');

    await fix(root);
    const after = await scan(root);
    expect([after.problems, after.run.restart]).toMatchObject([{}, { picks: before, outcome: 'loads' }]);
    expect(has(root, newest)).toBe(false);
    await undo(root);
    expect(contentsOf(root, { trash: true })).toEqual(original);
  },
);

test.each([
  ['trainer', { 'checkpoint-20/optimizer.pt': null }, { outcome: 'loses-optimizer', guess: false }],
  [
    'trainer',
    { 'checkpoint-20/trainer_state.json': '' },
    { outcome: 'crashes', error: expect.stringMatching(/^JSONDecodeError/) },
  ],
  ['torchtitan', { 'step-200/.metadata': null }, { outcome: 'loads', picks: 'step-100' }],
  ['nemo', { [`${NEMO(200)}-unfinished`]: '' }, { outcome: 'loads', picks: NEMO(100) }],
  ['megatron', { 'latest_checkpointed_iteration.txt': null }, { outcome: 'starts-over' }],
  ['deepspeed', { latest: '' }, { outcome: 'crashes', error: 'AssertionError' }],
  ['lightning', { 'last.ckpt': { link: 'gone.ckpt' } }, { outcome: 'starts-over' }],
  ['dcp', { 'step_200/.metadata': null }, { outcome: 'crashes', guess: true }],
])('what a restart of %s does with %j', async (name, damage, restart) => {
  expect((await scan(folder({ ...filesOf(name), ...damage }))).run.restart).toMatchObject(restart);
});

test("Lightning's torn last.ckpt is replaced, since without one it starts from step 0", async () => {
  const root = folder({ ...filesOf('lightning'), 'last.ckpt': cut(fixture('lightning/last.ckpt')) });
  await fix(root);
  expect(read(root, 'last.ckpt')).toEqual(read(root, 'epoch=1-step=10.ckpt'));
});

test("Accelerate's trash goes one level up, where its loader does not look", async () => {
  const root = folder({ ...filesOf('accelerate'), 'checkpoints/checkpoint_1/optimizer.bin': '' });
  await fix(path.join(root, 'checkpoints'));
  expect([has(root, TRASH), has(root, `checkpoints/${TRASH}`)]).toEqual([true, false]);
  expect((await undo(path.join(root, 'checkpoints'))).undone).toHaveLength(1);
});

test.each([
  ['trainer', 'checkpoint-20', 'tmp-checkpoint-20'],
  ['orbax', '200', '200.orbax-checkpoint-tmp-0'],
])('a whole staging folder of %s is promoted', async (name, final, staged) => {
  const files = Object.entries(filesOf(name)).map(([file, bytes]) => [
    file.replace(new RegExp(`^${final}`), staged),
    bytes,
  ]);
  const root = folder(Object.fromEntries(files));
  expect((await scan(root)).run.resume).toBe(staged);
  await fix(root);
  expect(contentsOf(root)).toEqual(contentsOf(folder(filesOf(name))));
});

test('an absent rank is named, with where it may be', async () => {
  const report = await scan(folder({ ...filesOf('dcp'), 'step_200/__1_0.distcp': null }));
  expect(report.item('step_200').reason).toMatch(/rank 1\. They may be on another node/);
});

test('an interrupted commit is finished only if every shard is whole', async () => {
  const files = {
    ...filesOf('dcp'),
    'step_200/.metadata': null,
    'step_200/.metadata.tmp': fixture('dcp/step_200/.metadata'),
  };
  const whole = folder(files);
  const damaged = folder({ ...files, 'step_200/__1_0.distcp': flip(files['step_200/__1_0.distcp']) });
  await Promise.all([fix(whole), fix(damaged)]);
  expect([has(whole, 'step_200/.metadata'), has(damaged, 'step_200/.metadata')]).toEqual([true, false]);
});

test('with rank-local metadata, every rank must have committed', async () => {
  expect((await scan(folder(filesOf('dcp-rank-local')))).run.resume).toBe('step_100');
  expect((await scan(folder({ ...filesOf('dcp-rank-local'), 'step_100/__1.metadata': null }))).run.resume).toBe(null);
});

test('a shard much newer than its metadata is a warning', async () => {
  const root = folder(filesOf('dcp'));
  date(path.join(root, 'step_200/__0_0.distcp'), 3600);
  expect((await scan(root)).item('step_200')).toMatchObject({ status: 'healthy', warnings: ['mixed-steps'] });
});

test('a folder checkpoint can be opened by itself', async () => {
  const root = folder({ ...filesOf('dcp'), 'step_200/__1_0.distcp': '' });
  const report = await scan(path.join(root, 'step_200'));
  expect([report.problems, report.fixes]).toEqual([{ '.': 'torn', '__1_0.distcp': 'torn' }, []]);
});

const INDEX = 'model.safetensors.index.json';

test.each([
  ['is cut', (text) => text.slice(0, 80), 'torn', /middle of its JSON/],
  ['has CRLF', (text) => text.replaceAll('\n', '\r\n'), 'healthy', /^Whole/],
  ['has a byte order mark', (text) => `\ufeff${text}`, 'corrupt', /byte order mark/],
  ['has no map', () => '{"weight_map": 3}', 'corrupt', /names no shards/],
  ['names a path above it', (text) => text.replace('"model-0', '"../model-0'), 'corrupt', /outside the checkpoint/],
])('an index that %s', async (_, change, status, reason) => {
  const root = folder({
    ...filesOf('sharded-model', 'm'),
    [`m/${INDEX}`]: change(fixture(`sharded-model/${INDEX}`).toString()),
  });
  expect((await scan(root)).item(`m/${INDEX}`)).toMatchObject({ status, reason: expect.stringMatching(reason) });
});

test('an absent shard is found in a model folder that also holds other things', async () => {
  const files = filesOf('sharded-model');
  const shard = Object.keys(files).find((name) => name.startsWith('model-00002'));
  const root = folder({ ...files, [shard]: null, 'logs/train.log': 'x', 'original/consolidated.pth': step(100) });
  expect((await scan(root)).problems).toMatchObject({ [shard]: 'missing' });
});

test("the verdict names the part that gives the loader's message, and the one that is torn", async () => {
  const damage = { 'checkpoint-20/trainer_state.json': null, 'checkpoint-20/optimizer.pt': '' };
  expect((await scan(folder({ ...filesOf('trainer'), ...damage }))).run.restart).toMatchObject({
    error: 'FileNotFoundError: trainer_state.json',
    summary: 'A restart will load checkpoint-20 and crash: trainer_state.json is missing and optimizer.pt is torn.',
  });
});

test('a tensor of the 1.12 layout is counted once, not in its file and again in the metadata', async () => {
  expect((await scan(folder(filesOf('dcp-1.12')))).item('step_200').tensors).toBe(2);
});
