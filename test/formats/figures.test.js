import { expect, test } from 'vitest';
import { scan, scanned } from '../support/engine.js';
import { filesOf, fixture } from '../support/fixtures.js';
import { folder } from '../support/folders.js';

test("a loss keeps its key, and one that is NaN is not replaced by another key's", async () => {
  const { item, run } = await scan(folder(filesOf('figures')));
  expect(run.detail).toContain('Its loss is NaN');
  expect(item('step_2.pt')).toMatchObject({ loss: 1.5, lossKey: 'loss' });
  expect(item('step_3.pt')).toMatchObject({ loss: undefined, nonFiniteLoss: 'NaN', lossKey: 'loss' });
});

test("the NaN in a Trainer's log of losses is its loss", async () => {
  const state = '{"global_step": 20, "log_history": [{"loss": 1.5}, {"loss": NaN}]}';
  const { item } = await scan(folder({ ...filesOf('trainer'), 'checkpoint-20/trainer_state.json': state }));
  expect(item('checkpoint-20')).toMatchObject({ status: 'healthy', nonFiniteLoss: 'NaN' });
});

test('a sparse tensor has its type, its shape, and the bytes of its indices and values', async () => {
  const { tensors } = await (await scanned(folder(filesOf('figures')))).inspect({ item: 'step_1.pt' });
  expect(tensors.filter(({ dtype }) => dtype.startsWith('sparse'))).toMatchObject([
    { name: 'model.mask', dtype: 'sparse float32', shape: [4, 4], bytes: 2 * 4 * 8 + 4 * 4 },
    { name: 'model.rows', dtype: 'sparse float32', shape: [4, 4], bytes: 5 * 8 + 4 * 8 + 4 * 4 },
  ]);
});

test('a lost loss is no lost part of the model', async () => {
  const bytes = fixture('figures/step_1.pt');
  const session = await scanned(folder({ 'last.pt': bytes.subarray(0, bytes.indexOf('/data/7FB')) }));
  expect(await session.assessSalvage({ item: 'last.pt' })).toMatchObject({
    lost: ['loss'],
    summary: expect.stringMatching(/all 3 model tensors are whole/i),
  });
});
