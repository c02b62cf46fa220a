import path from 'node:path';
import { expect, test } from 'vitest';
import { filesOf } from '../support/fixtures.js';
import { folder, folderInOrder } from '../support/folders.js';
import { savesAt, scaled, tensor, torchFile, training, wrapped } from '../support/inputs/trainings.js';
import { cli } from '../support/processes.js';

const run = training();
const config = Object.fromEntries(Array.from({ length: 3000 }, (_, at) => [`setting_${at}`, at]));
const withRate = (lr) =>
  run.full(100, { config, optimizer: { ...run.adam(100), param_groups: [{ lr, params: [0, 1, 2] }] } });

async function json(...words) {
  const { stdout, status } = await cli([...words, '--json']);
  return { status, ...JSON.parse(stdout) };
}

async function diff(a, b, ...flags) {
  const root = folder({ 'a/last.pt': a, 'b/last.pt': b });
  return (flags.length > 0 ? (...words) => cli(words) : json)('diff', `${root}/a/last.pt`, `${root}/b/last.pt`);
}

test('a run has a row for each save', async () => {
  const flat = (at) => run.full(at, { val_loss: 1000 / at, model: { 'a.weight': tensor([8, 8], () => at / 100) } });
  const { saves } = await json('show', folderInOrder(savesAt('step_#.pt', flat, [100, 200])));
  const row = { status: 'healthy', epoch: null, learningRate: 0.001, parts: ['weights', 'optimizer'] };
  expect(saves).toEqual([
    { ...row, path: 'step_100.pt', step: 100, metrics: { val_loss: 10 }, norm: 1 },
    { ...row, path: 'step_200.pt', step: 200, metrics: { val_loss: 5 }, norm: 2 },
  ]);
});

test('a large config hides no value', async () => {
  const { scalars, tensors } = await json('show', path.join(folder({ 'last.pt': withRate(0.5) }), 'last.pt'));
  expect(scalars).toMatchObject({
    'config.setting_2999': 2999,
    'optimizer.param_groups.0.lr': 0.5,
    'optimizer.state.0.step': 100,
  });
  expect(tensors[0]).toMatchObject({ name: 'model.layers.0.weight', dtype: 'float32', shape: [12, 24] });
  expect(await diff(withRate(0.5), withRate(0.25))).toMatchObject({
    status: 1,
    changed: [],
    scalars: [{ name: 'optimizer.param_groups.0.lr', a: 0.5, b: 0.25 }],
  });
});

test('values that differ far in are not shown alike', async () => {
  const long = (last) => run.full(100, { rate: 0.1 + last / 1e9, yaml: `${'a: 1 '.repeat(2000)}b: ${last}` });
  const { stdout } = await diff(long(1), long(2), 'as text');
  expect(stdout).toMatch(/rate +0.100000001 +0.100000002\d*\nyaml .*b: 1 .*b: 2\n/);
});

test("a folder checkpoint shows every file's values, and compares them", async () => {
  const root = folder(filesOf('trainer'));
  const [first, second] = (await json('show', root)).saves.map((save) => path.join(root, save.path));
  const { scalars, parts } = await json('show', first);
  expect(parts).toEqual(['weights', 'optimizer', 'scheduler', 'random state']);
  expect(Object.keys(scalars)).toEqual(
    expect.arrayContaining(['trainer_state.global_step', 'optimizer.param_groups.0.lr', 'config.vocab_size']),
  );
  expect((await json('diff', first, second)).scalars.map(({ name }) => name)).toContain('trainer_state.global_step');
  expect(await json('diff', first, first)).toMatchObject({ status: 0, same: true });
});

test('tensors that came, went or changed their shape are listed, and a prefix is none of those', async () => {
  const network = run.network(100);
  const other = { ...network, 'layers.1.weight': tensor([20, 12]), 'layers.2.weight': tensor([2, 2]) };
  expect(await diff(torchFile(network), torchFile(other))).toMatchObject({
    onlyInA: [],
    onlyInB: ['layers.2.weight'],
    reshaped: [{ name: 'layers.1.weight', a: { shape: [16, 12] }, b: { shape: [20, 12] } }],
  });
  const doubled = await diff(torchFile(wrapped(network, 'module.')), torchFile(scaled(network, 2)));
  expect(doubled).toMatchObject({
    onlyInA: [],
    onlyInB: [],
    prefixes: { tensors: 3, renames: [{ old: 'module.', new: '' }] },
  });
  expect([doubled.moved.distance, doubled.moved.correlation]).toEqual([expect.closeTo(1), expect.closeTo(1)]);
});

test('a flipped bit under the same checksums is a difference', async () => {
  const whole = torchFile({ 'a.weight': tensor([100, 100]) });
  const flipped = Buffer.from(whole);
  flipped[30_000] ^= 1;
  expect(await diff(whole, whole)).toMatchObject({ status: 0, same: true });
  expect(await diff(whole, flipped)).toMatchObject({ status: 1, changed: ['a.weight'] });
});

test('a run is no save to compare, and one of its saves is named', async () => {
  const root = folderInOrder(savesAt('step_#.pt', run.full));
  expect(await cli(['diff', root, root])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`such as ${root}/step_300.pt`),
  });
});

test("a file's keys stay text in a terminal", async () => {
  const root = folder({ 'last.pt': torchFile({ 'a\x1b[2J.weight': tensor([2, 2]), note: 'x\x1b]0;y\x07' }) });
  expect((await cli(['show', path.join(root, 'last.pt')])).stdout).not.toContain('\x1b');
});
