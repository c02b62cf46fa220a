import { expect, test } from 'vitest';
import { fix, prune, scan } from '../support/engine.js';
import { cut } from '../support/fixtures.js';
import { folderInTurns, has } from '../support/folders.js';
import { savesAt, tensor, torchFile, training } from '../support/inputs/trainings.js';

const job = training();
const foldersAt = (numbers, filesAt, ...more) =>
  folderInTurns(
    ...numbers.map((number, index) =>
      Object.fromEntries(
        Object.entries(filesAt(number, index)).map(([name, bytes]) => [`mynet-${number}/${name}`, bytes]),
      ),
    ),
    ...more,
  );
const pathsOf = ({ runs }) => runs.map(({ path }) => path).sort();
const withEpoch = (trained, epoch, more) => ({
  'body.pt': torchFile({ epoch, model: trained.network(100 * epoch), ...more }),
});

test.each([
  ["the optimizer's count", (at) => ({ 'body.pt': job.weights(at), 'wings.pt': job.optimizer(at) })],
  [
    'a step',
    (at) => ({ 'body.pt': torchFile({ step: at, model: job.network(at) }), 'wings.pt': job.optimizer(7 * at) }),
  ],
  ['an epoch that is counted from 0', (at) => ({ ...withEpoch(job, at - 1), 'wings.pt': job.optimizer(7 * at) })],
  [
    'a JSON file',
    (at) => ({ 'body.pt': job.weights(at), 'wings.pt': job.optimizer(7 * at), 'a.json': `{"step": ${at}}` }),
  ],
])('folders under any name are one run, if %s is their number', async (_, filesAt) => {
  const healthy = await scan(foldersAt([100, 200, 300], filesAt));
  expect([pathsOf(healthy), healthy.run.resume, healthy.problems]).toEqual([['.'], 'mynet-300', {}]);

  for (const killed of [() => null, cut]) {
    const root = foldersAt([100, 200, 300], (at) => {
      const files = filesAt(at);
      return at === 300
        ? Object.fromEntries(
            Object.entries({ 'body.pt': files['body.pt'], 'wings.pt': killed(files['wings.pt']) }).filter(
              ([, bytes]) => bytes,
            ),
          )
        : files;
    });
    expect(await scan(root)).toMatchObject({ run: { resume: 'mynet-200' }, problems: { 'mynet-300': 'torn' } });
    await fix(root);
    expect([200, 300].map((at) => has(root, `mynet-${at}`))).toEqual([true, false]);
  }
});

test('a second save that was killed before its count was written is known by its weights', async () => {
  const first = { 'body.pt': job.weights(100), 'wings.pt': job.optimizer(100) };
  const withSecond = (trained) =>
    foldersAt([100, 200], (at) => (at === 100 ? first : { 'body.pt': trained.weights(at) }));
  expect((await scan(withSecond(job))).run.resume).toBe('mynet-100');
  expect(pathsOf(await scan(withSecond(training({ seed: 1 }))))).toEqual(['mynet-100', 'mynet-200']);
});

const tuned = (index) => training({ seed: index + 1, base: 0 });

test.each([
  ['hold no count', [10, 20, 30], (at) => ({ 'body.pt': job.weights(at) })],
  ['all ran as long as one of their numbers', [10, 20, 30], (_, index) => withEpoch(tuned(index), 30)],
  ['stopped at rising epochs', [1, 2, 3], (_, index) => withEpoch(tuned(index), [2, 3, 9][index])],
  ['are two, with small numbers', [1, 2], (at, index) => withEpoch(tuned(index), at)],
  ['have unrelated weights', [10, 20, 30], (at) => withEpoch(training({ seed: at }), at)],
  ['are other networks', [10, 20, 30], (at) => withEpoch(training({ layer: `net${'abc'[at / 10 - 1]}` }), at)],
  ['were each planned to end there', [10, 20, 30], (at) => withEpoch(job, at, { args: { epochs: at } })],
  ['have saves of their own', [10, 20], (at) => ({ 'last.pt': job.full(at) })],
])('numbered folders stay separate runs if they %s', async (_, numbers, filesAt) => {
  const report = await scan(foldersAt(numbers, filesAt));
  expect([pathsOf(report), report.problems]).toEqual([numbers.map((number) => `mynet-${number}`), {}]);
});

test('folders of results that hold their step are no saves', async () => {
  const results = (at) => ({
    'logits.pt': torchFile({ step: at, logits: tensor([8, 8]) }),
    'a.json': `{"step": ${at}}`,
  });
  const report = await scan(foldersAt([100, 200, 300, 400], results, savesAt('step_#.pt', job.full)));
  expect(report.items.filter(({ format }) => format === 'folder')).toEqual([]);
  expect(report.runs.find(({ path }) => path === '.')).toMatchObject({ resume: 'step_300.pt', state: 'ready' });
});

test('a run that is named like such folders, and keeps its saves further down, is not taken for a save', async () => {
  const root = foldersAt(
    [100, 200],
    (at) => ({ 'body.pt': job.full(at) }),
    savesAt('mynet-300/out/step_#.pt', job.full),
  );
  const report = await scan(root);
  expect([pathsOf(report), report.problems, report.fixes]).toEqual([
    ['mynet-100', 'mynet-200', 'mynet-300/out'],
    {},
    [],
  ]);
});

test('a declared series makes one run of folders that hold no count', async () => {
  const root = foldersAt([1, 2], (at) => ({ 'body.pt': job.weights(100 * at) }), {
    'ckpt-triage.toml': 'series = ["mynet-*"]',
  });
  const report = await scan(root);
  expect([pathsOf(report), report.run.resume]).toEqual([['.'], 'mynet-2']);
});

test.each([
  ['the saves of one training', () => job, [false, false, true]],
  ['no fine-tuning that ran for fewer epochs than the next', tuned, [true, true, true]],
])('pruning removes %s', async (_, trainingAt, stay) => {
  const root = foldersAt([10, 20, 30], (at, index) => withEpoch(trainingAt(index), at));
  await prune(root, { keepLast: 1 });
  expect([10, 20, 30].map((at) => has(root, `mynet-${at}`))).toEqual(stay);
});
