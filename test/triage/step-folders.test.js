import { expect, test } from 'vitest';
import { fix, kindsOf, scan } from '../support/engine.js';
import { cut, fixture, step } from '../support/fixtures.js';
import { folderInTurns, has } from '../support/folders.js';

const [weights, optimizer] = ['weights.pt', 'optimizer.pt'].map(fixture);
const under = (name, files) =>
  Object.fromEntries(
    Object.entries(files).flatMap(([path, bytes]) => (bytes === null ? [] : [[`${name}/${path}`, bytes]])),
  );

/** A save of a framework that the tool has never heard of. */
const PARTS = {
  'policy/net/weights.pt': weights,
  'policy/net/adam.pt': optimizer,
  'buffer/ring.dat': Buffer.alloc(8000, 7),
  'progress.json': '{"seen": 12}',
};
const runWith = (change, before = {}) =>
  folderInTurns(
    under('step_100', { ...PARTS, ...before }),
    under('step_200', { ...PARTS, ...before }),
    under('step_300', { ...PARTS, ...change }),
  );

test.each([
  ['a cut part, three folders down', { 'policy/net/adam.pt': cut(optimizer) }],
  ['an absent part', { 'policy/net/adam.pt': null }],
  ['an absent subfolder', { 'buffer/ring.dat': null }],
  ['a part in an unknown format that is shorter than ever before', { 'buffer/ring.dat': Buffer.alloc(5000, 7) }],
  ['an empty file that was never empty', { 'progress.json': '' }],
])('the newest save is torn by %s', async (_, change) => {
  const root = runWith(change);
  const report = await scan(root);
  expect(report.runs).toMatchObject([{ path: '.', resume: 'step_200', state: 'attention' }]);
  expect(report.item('step_300').status).toBe('torn');
  await fix(root);
  expect([has(root, 'step_300'), has(root, 'step_200')]).toEqual([false, true]);
});

test.each([
  ['nothing', {}],
  ['a part that has grown', { 'buffer/ring.dat': Buffer.alloc(9000, 7) }],
  ['a shorter small file', { 'progress.json': '{}' }],
  [
    'its weights in another format',
    { 'policy/net/weights.pt': null, 'policy/net/weights.safetensors': fixture('model.safetensors') },
  ],
  ['a counter that is kept as text', { 'counter.ckpt': '11' }],
  ['a new file', { 'extra.json': '{}' }],
  ['no log, sample or evaluation', {}, { 'train.log': 'x', 'samples/0.png': 'x', 'eval_results.json': '{}' }],
])('the newest save is healthy with %s', async (_, change, before) => {
  const report = await scan(runWith(change, before));
  expect([report.problems, report.fixes]).toEqual([{}, []]);
  expect(report.runs).toMatchObject([{ path: '.', resume: 'step_300', state: 'ready' }]);
});

test('a file that was added to the earlier saves long after is not needed', async () => {
  const root = folderInTurns(under('step_100', PARTS), under('step_200', PARTS), under('step_300', PARTS), {
    'step_100/merged.pt': weights,
    'step_200/merged.pt': weights,
  });
  const report = await scan(root);
  expect([report.problems, kindsOf(report, true), report.run.resume]).toEqual([{}, [], 'step_300']);
});

test('step folders whose files have no telling name are judged by content', async () => {
  const shards = (second) => ({ 'worker0/shard.bin': step(100), 'worker1/shard.bin': second });
  const report = await scan(
    folderInTurns(under('iter_100', shards(step(100))), under('iter_200', shards(cut(step(100))))),
  );
  expect(report.runs).toMatchObject([{ path: '.', resume: 'iter_100', state: 'attention' }]);
});

test('numbered folders that hold saves of their own are runs, not steps', async () => {
  const saves = { 'step_100.pt': step(100), 'last.pt': step(200) };
  const report = await scan(folderInTurns(under('100', saves), under('200', { 'last.pt': step(100) })));
  expect([report.problems, report.runs.map(({ resume }) => resume)]).toEqual([{}, ['100/last.pt', '200/last.pt']]);
});

test('damage to a file that the save before did without is only asked about', async () => {
  const report = await scan(runWith({ 'export/model.safetensors': cut(fixture('model.safetensors')) }));
  expect(report.fixes).toMatchObject([{ kind: 'set-aside', recommended: false, evidence: { basis: 'guessed' } }]);
});

test('in a copy, weights that only the earlier saves have may be exports', async () => {
  const save = (number) => ({ [`step_${number}/ckpt.pt`]: step(number), [`step_${number}/int8.pt`]: weights });
  const report = await scan(folderInTurns({ ...save(100), ...save(200), 'step_300/ckpt.pt': step(300) }));
  expect([report.problems, report.fixes, report.run.evidence.resume.basis]).toEqual([{}, [], 'guessed']);
});

test('a final folder belongs to the steps beside it', async () => {
  const report = await scan(folderInTurns({ 'step_100/model.pt': step(100) }, { 'final/model.pt': step(200) }));
  expect(report.runs).toMatchObject([{ path: '.', resume: 'final' }]);
});

test("a run's first step folder is torn without a shard that its names count", async () => {
  const report = await scan(folderInTurns({ 'step_100/w-00001-of-00002.safetensors': fixture('model.safetensors') }));
  expect(report.problems).toEqual({ step_100: 'torn', 'step_100/w-00002-of-00002.safetensors': 'missing' });
});
