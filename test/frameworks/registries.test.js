import os from 'node:os';
import path from 'node:path';
import { build } from 'vite';
import { expect, test } from 'vitest';
import { fix, scan, scanned, undo } from '../support/engine.js';
import { PROJECT } from '../support/fixtures.js';
import { contentsOf, folder, has, read, scratch } from '../support/folders.js';
import { toyFile, toyFrameworks } from '../support/toy.js';
import { CountingPool } from '../support/workers.js';

const TOY = { frameworks: toyFrameworks };
const crashed = () =>
  folder({
    'snap-1/node0.toy.db': toyFile(1),
    'snap-1/node1.toy.db': toyFile(1, [1, NaN]),
    'snap-2/node0.toy.db': toyFile(2),
    'snap-2/node1.toy.db': toyFile(2).subarray(0, 20),
    'HEAD.txt': '2',
  });

test('the built-in registries see nothing in a toy run', async () => {
  expect((await scan(crashed())).items).toEqual([]);
});

test('a format and a framework that are registered from outside are scanned, explained and fixed', async () => {
  const root = crashed();
  const original = contentsOf(root);
  const { run, problems, item } = await scan(root, TOY);
  expect(problems).toEqual({ 'HEAD.txt': 'corrupt', 'snap-2': 'torn', 'snap-2/node1.toy.db': 'torn' });
  expect(run).toMatchObject({
    framework: 'Toy',
    resume: 'snap-1',
    restart: { outcome: 'crashes', error: 'ToyError: short read' },
  });
  expect(item('snap-2/node1.toy.db')).toMatchObject({ format: 'toy', rank: '1', can: ['inspect', 'values'] });
  expect(await (await scanned(root, TOY)).explain({ log: 'ToyError: short read' })).toMatchObject({
    meaning: 'A toy file is cut.',
    suspects: [{ path: 'snap-2/node1.toy.db' }],
  });

  await fix(root, TOY);
  expect([read(root, 'HEAD.txt').toString(), has(root, 'snap-2')]).toEqual(['1', false]);
  await undo(root);
  expect(contentsOf(root, { trash: true })).toEqual(original);
});

test('its files are inspected, and searched for NaN', async () => {
  const session = await scanned(crashed(), { ...TOY, values: true });
  expect((await session.inspect({ item: 'snap-2/node1.toy.db' })).tensors).toMatchObject([
    { name: 'w', shape: [4], state: 'cut' },
  ]);
  expect((await session.report()).items.find(({ path }) => path === 'snap-1/node1.toy.db').nanTensors).toEqual(['w']);
});

test('workers that are given the format judge its files', async (context) => {
  context.skip(os.availableParallelism() < 2, 'needs two cores');
  const outDir = scratch();
  const ssr = path.join(PROJECT, 'test/support/toy-worker.js');
  const rolldownOptions = { output: { entryFileNames: 'worker.mjs' } };
  await build({
    configFile: false,
    logLevel: 'error',
    ssr: { noExternal: true },
    build: { ssr, outDir, rolldownOptions },
  });
  const workers = new CountingPool(path.join(outDir, 'worker.mjs'));
  const files = Array.from({ length: 300 }, (_, step) => [`step_${step}.toy.db`, toyFile(step)]);
  const { items } = await scan(folder(Object.fromEntries(files)), { ...TOY, workers });
  expect(items.filter(({ status, format }) => status === 'healthy' && format === 'toy')).toHaveLength(300);
  expect(workers.judged).toBe(300);
});
