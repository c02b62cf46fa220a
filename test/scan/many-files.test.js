import os from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bytesOf, checkpointOf } from '../bench/checkpoints.js';
import { scanned } from '../support/engine.js';
import { cut, fixture, step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { CHECKPOINTS, mutantsOf } from '../support/inputs/mutations.js';
import { slowMount } from '../support/mounts/mounts.js';
import { cli } from '../support/processes.js';
import { CountingPool } from '../support/workers.js';

function mixedTree() {
  const contents = [
    ...CHECKPOINTS.flatMap((name) => [fixture(name), cut(fixture(name))]),
    ...fc.sample(mutantsOf(CHECKPOINTS), { seed: 7, numRuns: 600 }).map((bytes) => Buffer.from(bytes)),
    // Of sizes about those at which a file's head and tail are read as one, as two, and in several goes.
    ...Array.from({ length: 60 }, (_, at) => bytesOf(checkpointOf({ tensors: 1 + 15 * at, floats: 16, step: at + 1 }))),
  ];
  const endings = ['.pt', '.pt', '.safetensors', '.ckpt', '.pt.bak', '.pt.tmp', '.bin'];
  return folder({
    ...Object.fromEntries(contents.map((bytes, at) => [`run-${at % 20}/step_${at}${endings[at % 7]}`, bytes])),
    'elsewhere/model.pt': step(100),
    'run-0/linked.pt': { link: '../elsewhere/model.pt' },
    'run-0/paths.pth': '/opt/site\n',
  });
}

const scan = async (root, ...flags) => JSON.parse((await cli(['scan', root, '--json', ...flags])).stdout);

test('workers judge a large local tree as the main thread does', async (context) => {
  context.skip(os.availableParallelism() < 2, 'needs two cores');
  const root = mixedTree();
  const workers = new CountingPool();
  const [shared, alone] = [await (await scanned(root, { workers })).report(), await (await scanned(root)).report()];
  expect(workers.judged).toBeGreaterThan(400);
  expect({ ...shared, space: undefined, time: undefined }).toEqual({ ...alone, space: undefined, time: undefined });
  expect(shared.items.map(({ status }) => status)).toEqual(expect.arrayContaining(['healthy', 'torn', 'corrupt']));
});

test('on a mount, where many files are read at once into reused memory, each is judged as on a local disk', async (context) => {
  const root = mixedTree();
  const mount = slowMount(context, root, { delay: 1 });
  expect((await scan(mount.root)).items).toEqual((await scan(root, '--jobs', '1')).items);
});

test("fixes are listed in the order of their runs' names, whichever run is read first", async () => {
  const runs = ['a/deep/down', 'run-9', 'run-10'];
  const files = runs.flatMap((run) => [
    [`${run}/step_100.pt`, step(100)],
    [`${run}/step_200.pt.tmp`, cut(step(200))],
  ]);
  const session = await scanned(folder(Object.fromEntries(files)));
  expect(session.plan({}).map((fix) => fix.folder)).toEqual(runs);
});
