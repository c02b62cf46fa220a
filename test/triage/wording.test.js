import { expect, test } from 'vitest';
import { bufferSource } from '../../app/model/files/source';
import { scan, scanned } from '../support/engine.js';
import { cut, step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { checkFile } from '../support/registries.js';

test('a cut in the zip directory is never blamed on data that did not reach the disk', async () => {
  const bytes = step(100);
  const blamed = [];
  for (let lost = 1; lost < 1000; lost++) {
    const { reason } = await checkFile(bufferSource(bytes.subarray(0, -lost)), 'torch', 'quick');
    if (reason.includes('zeros')) blamed.push(lost);
  }
  expect(blamed).toEqual([]);
});

test('a run with nothing intact is told of salvage, if there is anything to salvage', async () => {
  expect((await scan(folder({ 'model.pt': cut(step(100)) }))).run.detail).toContain('can be salvaged');
  expect((await scan(folder({ 'model.pt': '' }))).run.detail).not.toContain('salvage');
});

test('a pointer to a torn save is not spoken of as damaged itself', async () => {
  const files = { 'step_100.pt': step(100), 'step_200.pt': cut(step(200)), 'latest_checkpoint.txt': 'step_200.pt' };
  expect((await scan(folder(files))).run).toMatchObject({
    verdict: 'A restart will load step_200.pt and crash: it is torn.',
    detail: 'Resume from step_100.pt. You lose 100 steps.',
  });
});

test('a record that a closed zip lacks is a gap in its byte map, with whole tensors after it', async () => {
  const renamed = Buffer.from(step(100).toString('latin1').replaceAll('/data/3', '/data/x'), 'latin1');
  const { regions } = await (await scanned(folder({ 'model.pt': renamed }))).inspect({ item: 'model.pt' });
  const states = regions.map(({ state }) => state);
  expect(states.filter((state, index) => state !== states[index - 1])).toEqual(['whole', 'cut', 'whole']);
});

test('a log leads to no file that it rules out', async () => {
  const session = await scanned(folder({ 'a/model.pt': '', 'b/model.pt': cut(step(100)), 'c/last.pt.bak': step(100) }));
  const suspects = async (log) => (await session.explain({ log })).suspects.map(({ path }) => path);
  const absent = (name) => `FileNotFoundError: [Errno 2] No such file or directory: '/gpfs/run/${name}'`;
  expect(await suspects('EOFError: Ran out of input')).toEqual(['a/model.pt']);
  expect(await suspects(absent('step_400.pt'))).toEqual([]);
  expect(await suspects(absent('last.pt'))).toEqual(['c/last.pt']);
});
