import path from 'node:path';
import { expect, test } from 'vitest';
import { fieldOf } from '../../app/formats/pickle/values';
import { bufferSource } from '../../app/model/files/source';
import { planSalvage } from '../../app/repair/salvage-plan';
import { builtInFormats } from '../../main/engine/formats';
import { scan } from '../support/engine.js';
import { cut, fixture, flip, step } from '../support/fixtures.js';
import { contentsOf, folder, read } from '../support/folders.js';
import { fillDisk, smallDisk } from '../support/mounts/mounts.js';
import { cli } from '../support/processes.js';
import { checkFile, tensorMapOf } from '../support/registries.js';

async function salvaged(bytes) {
  const plan = await planSalvage(bufferSource(bytes), builtInFormats);
  const parts = plan.segments.map((one) =>
    Buffer.isBuffer(one) ? one : bytes.subarray(one.offset, one.offset + one.length),
  );
  return { ...plan, bytes: Buffer.concat(parts) };
}

/** Each tensor with its data, and where that ends in the file. */
async function tensorsOf(bytes) {
  const { tensors, blocks } = await tensorMapOf(bufferSource(bytes));
  return tensors.map(({ name, dtype, shape, keys }) => {
    const own = keys.map((key) => blocks.find((block) => block.key === key));
    const data = own.map(({ offset, length }) => bytes.toString('hex', offset, offset + length));
    return {
      end: Math.max(...own.map(({ offset, length }) => offset + length)),
      facts: JSON.stringify([name, dtype, shape, data]),
    };
  });
}

const factsOf = (tensors) => tensors.map(({ facts }) => facts).sort();

test.each(['step_200.pt', 'odd.pt', 'protocol4.pt', 'model.safetensors'])(
  '%s, cut at any byte, gives just the tensors before the cut',
  async (name) => {
    const original = fixture(name);
    const all = await tensorsOf(original);
    for (let length = 0; length < original.length; length++) {
      const result = await salvaged(original.subarray(0, length));
      const before = all.filter(({ end }) => end <= length);
      const found = result.whole > 0 ? factsOf(await tensorsOf(result.bytes)) : [];
      // Zeros at the very end cannot be told from data that was never written.
      const certain = before.filter(({ end }) => original.subarray(end - 1, length).some(Boolean));
      if (factsOf(certain).some((one) => !found.includes(one)) || found.some((one) => !factsOf(before).includes(one))) {
        expect(found, `cut at ${length}`).toEqual(factsOf(before));
      }
      if (result.whole === 0 || length % 16 !== 0) continue;
      const finding = await checkFile(bufferSource(result.bytes), 'torch', 'deep');
      expect(finding).toMatchObject(result.lost.length > 0 ? { salvaged: true } : { verdict: 'whole' });
    }
  },
);

test.each([
  ['a flipped bit', flip(step(200), 'data/2'), ['model.2.weight']],
  [
    'an absent record',
    Buffer.from(step(200).toString('latin1').replaceAll('/data/15', '/data/99'), 'latin1'),
    ['optimizer.state.3.exp_avg_sq'],
  ],
])('%s loses just its tensor, and all other values are kept', async (_, damaged, lost) => {
  const result = await salvaged(damaged);
  const [before, after] = await Promise.all([step(200), result.bytes].map((bytes) => tensorMapOf(bufferSource(bytes))));
  expect([result.lost, after.tensors.length]).toEqual([lost, 15]);
  for (const key of ['step', 'loss', 'scheduler'])
    expect(fieldOf(after.value, key)).toEqual(fieldOf(before.value, key));
});

test.each(['step_200.pt', 'no-crc.pt'])('zeros in place of the tail of %s never pass for a tensor', async (name) => {
  const original = fixture(name);
  const all = factsOf(await tensorsOf(original));
  for (let from = 2000; from < original.length; from += 7) {
    const result = await salvaged(Buffer.from(original).fill(0, from));
    if (result.whole > 0) expect(all).toEqual(expect.arrayContaining(factsOf(await tensorsOf(result.bytes))));
  }
});

test('the command says what it has, overwrites nothing, and its partial file is no resume point', async () => {
  const root = folder({ 'step_100.pt': step(100), 'step_200.pt': cut(step(200)), 'empty.pt': '' });
  const salvage = (from, to) => cli(['salvage', from, '--out', to], { cwd: root });
  expect(await salvage('step_200.pt', 'out.pt')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^All 4 model tensors are whole; \d+ of 12 optimizer tensors are lost/),
  });
  const after = contentsOf(root);
  expect(await salvage('step_200.pt', 'out.pt')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('nothing is overwritten'),
  });
  expect(await salvage('step_200.pt', 'step_300.pt')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('A job might take'),
  });
  expect((await salvage('empty.pt', 'other.pt')).status).toBe(1);
  expect([contentsOf(root), read(root, 'step_200.pt')]).toEqual([after, cut(step(200))]);
  const report = await scan(root);
  expect([report.run.resume, report.item('out.pt').warnings]).toEqual(['step_100.pt', ['partial']]);
  expect(report.fixes.flatMap(({ items }) => items)).not.toContain('out.pt');
});

test('free space is checked first', async (context) => {
  const root = folder({ 'model.pt': cut(step(200)) }, smallDisk(context, 64));
  fillDisk(root);
  expect(await cli(['salvage', path.join(root, 'model.pt'), '--out', path.join(root, 'out.pt')])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/needs .* 0 bytes free/),
  });
});

test('a salvaged file that is cut in its turn can be salvaged again', async () => {
  const first = await salvaged(step(200).subarray(0, -200));
  expect(await salvaged(first.bytes.subarray(0, -200))).toMatchObject({ whole: 16, lost: [] });
});
