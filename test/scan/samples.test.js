import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scanned } from '../support/engine.js';
import { cut, fixture, step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { cli } from '../support/processes.js';

const sample = (index) => fixture(`unlike/sample_${index % 3}.pt`);
const dataset = () =>
  Object.fromEntries(Array.from({ length: 1100 }, (_, index) => [`data_${index}.pt`, sample(index)]));

async function reportOf(root, quickOnly) {
  const report = await (await scanned(root, { quickOnly })).report();
  return JSON.stringify({ ...report, time: undefined, space: undefined });
}

test('a dataset is reported the same whether or not its samples are kept', async () => {
  const name = fc.oneof(
    fc.nat(1099).map((index) => `data_${index}.pt`),
    fc.nat(1099).map((index) => `data_${index}.pt.bak`),
    fc.constantFrom('last.pt', 'latest.txt', 'data_x.pt', 'data_5000.pt'),
  );
  const content = fc.constantFrom('', 'data_7.pt', cut(sample(1)), step(100), fixture('odd.pt'), sample(2));
  const property = fc.asyncProperty(fc.dictionary(name, content, { maxKeys: 5 }), async (odd) => {
    const root = folder({ ...dataset(), ...odd });
    expect(await reportOf(root, true)).toBe(await reportOf(root, false));
  });
  await fc.assert(property, { seed: 3, numRuns: 10 });
});

test('the JSON of a long report is whole, and laid out as one object', async () => {
  const { stdout } = await cli(['scan', folder({ ...dataset(), 'data_501.pt': '' }), '--json']);
  const report = JSON.parse(stdout);
  expect([report.items.length, report.items[501].status]).toEqual([1100, 'torn']);
  expect(stdout).toBe(`${JSON.stringify(report, null, 2)}\n`);
});

test('latest finds a checkpoint beside a dataset, and does not take many saves for one', async () => {
  expect((await cli(['latest', folder(dataset())])).status).toBe(4);
  expect((await cli(['latest', folder({ ...dataset(), 'last.pt': step(100) })])).stdout).toMatch(/last.pt\n$/);
  const saves = Object.fromEntries(Object.keys(dataset()).map((name) => [name, fixture('model.safetensors')]));
  expect((await cli(['latest', folder(saves)])).stdout).toMatch(/data_1099.pt\n$/);
});
