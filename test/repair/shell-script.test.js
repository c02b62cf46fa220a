import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { scanned } from '../support/engine.js';
import { cut, step } from '../support/fixtures.js';
import { contentsOf, folder, hashOf, read } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';

const scriptOf = async (root) => (await scanned(root)).script({});
const run = (input) => spawnSync('sh', { input, encoding: 'utf8' });

test('a copy does not overwrite the temp file beside its target', async () => {
  const root = folder({ ...CRASHES.replace(), 'last.pt.tmp': cut(step(300), 0.3) });
  const before = Object.values(contentsOf(root));
  expect(run(await scriptOf(root)).status).toBe(0);
  expect(read(root, 'last.pt')).toEqual(step(200));
  expect(Object.values(contentsOf(root, { trash: true }))).toEqual(expect.arrayContaining(before));
});

test.each([
  ['a file', step(300)],
  ['a folder', {}],
  ['a dangling link', { link: 'nowhere' }],
])('the script stops, and says so, at %s that has taken a name since', async (_, newcomer) => {
  const root = folder({ 'model.pt.bak': step(100) });
  const script = await scriptOf(root);
  const before = contentsOf(folder({ 'model.pt': newcomer }, root));
  expect(run(script)).toMatchObject({ status: 1, stderr: expect.stringContaining('model.pt is in the way') });
  expect(contentsOf(root)).toEqual(before);
});

test('a plain POSIX shell writes the same names and pointer text as the engine', async () => {
  const stem = "it's\n\x1b\u202e''$x";
  const root = folder({ ...CRASHES['promote, with its pointer'](), [`odd/${stem}.pt.bak`]: step(100) });
  const script = await scriptOf(root);
  expect([run(script).status, script.includes('\x1b')]).toEqual([0, false]);
  expect(contentsOf(root)).toMatchObject({
    'latest_checkpoint.txt': hashOf('step_200.pt\n'),
    [`odd/${stem}.pt`]: hashOf(step(100)),
  });
});
