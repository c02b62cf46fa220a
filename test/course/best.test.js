import fs from 'node:fs';
import { expect, test } from 'vitest';
import { scan } from '../support/engine.js';
import { filesOf } from '../support/fixtures.js';
import { folder, folderInOrder, TRASH } from '../support/folders.js';
import { savesAt, scaled, stepsTo, tensor, training } from '../support/inputs/trainings.js';
import { cli } from '../support/processes.js';

const job = training();
const FALLING = [0.9, 0.5, 0.3, 0.2, 0.1];

/** Five saves. Each metric has a value for each. */
function scored(metrics) {
  const own = (at) => Object.fromEntries(Object.entries(metrics).map(([key, values]) => [key, values[at / 100 - 1]]));
  return folderInOrder(savesAt('step_#.pt', (at) => job.full(at, own(at)), stepsTo(500)));
}

async function keptOf(root, ...flags) {
  expect((await cli(['prune', root, '--keep-best', '1', ...flags, '--yes'])).status).toBe(0);
  return fs.readdirSync(root).flatMap((name) => (name === TRASH ? [] : Number(/\d+/.exec(name))));
}

const bestOf = async (root, ...flags) =>
  Number(/(\d+)(\.pt)?\n$/.exec((await cli(['latest', root, '--best', ...flags])).stdout)?.[1]);

test.each([
  ['a validation loss before the training loss', { loss: FALLING, val_loss: [1, 0.7, 0.9, 1.2, 1.3] }, 200],
  ['the highest accuracy', { loss: FALLING, acc: [0.5, 0.6, 0.9, 0.8, 0.7] }, 300],
  [
    'a validation metric that is a tensor',
    { loss: FALLING, val_loss: [1, 0.75, 2, 2, 2].map((value) => tensor([], () => value)) },
    200,
  ],
  ['the first save to hold the best so far', { best_val_loss: [1, 0.7, 0.7, 0.7, 0.7] }, 200],
  ['the training loss where there is nothing else', { loss: [0.9, 0.5, 0.3, 0.1, 0.2] }, 400],
  ['a metric, and not by a setting', { loss: [0.9, 0.1, 0.3, 0.4, 0.5], val_split: Array(5).fill(0.1) }, 200],
])('the best goes by %s', async (_, metrics, best) => {
  const root = scored(metrics);
  expect([await bestOf(root), await keptOf(root)]).toEqual([best, [best, 500]]);
});

test('where metrics disagree, pruning keeps the best by each, and latest asks', async () => {
  const root = scored({ val_loss: [1, 0.7, 0.9, 1.2, 1.3], val_acc: [0.5, 0.6, 0.9, 0.8, 0.7] });
  expect(await cli(['latest', root, '--best'])).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/step_200.pt .*val_loss.*step_300.pt .*val_acc/s),
  });
  expect(await bestOf(root, '--metric', 'VAL_ACC')).toBe(300);
  expect(await keptOf(root)).toEqual([200, 300, 500]);
});

test('a metric that may be good low or high keeps both ends, until --mode says', async () => {
  const metrics = { val_cider: [3, 1, 9, 4, 5] };
  expect([
    await keptOf(scored(metrics)),
    await keptOf(scored(metrics), '--metric', 'val_cider', '--mode', 'max'),
  ]).toEqual([
    [200, 300, 500],
    [300, 500],
  ]);
});

test('a metric that no save holds is refused, with those that there are', async () => {
  const root = scored({ loss: FALLING });
  for (const command of [
    ['latest', root, '--best'],
    ['prune', root, '--keep-best', '1'],
  ])
    expect(await cli([...command, '--metric', 'val_los'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('They hold loss.'),
    });
});

test('a save that has diverged is never the best, whatever it records', async () => {
  const model = stepsTo(500).map((at) => scaled(job.network(at), at > 300 ? NaN : 1));
  expect(await bestOf(scored({ model, val_loss: [1, 0.7, 0.9, 0, 0] }))).toBe(200);
});

test("a figure in the Trainer's log keeps the step at which it was measured", async () => {
  const log_history = [
    { step: 15, eval_loss: 2.5, eval_runtime: 1 },
    { step: 20, loss: 2 },
  ];
  const state = JSON.stringify({ global_step: 20, log_history });
  const { metrics, metricSteps } = (
    await scan(folder({ ...filesOf('trainer'), 'checkpoint-20/trainer_state.json': state }))
  ).item('checkpoint-20');
  expect([metrics, metricSteps]).toEqual([{ loss: 2, eval_loss: 2.5 }, { eval_loss: 15 }]);
});
