import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { fix, scan, scanned, seal, undo, verify } from '../support/engine.js';
import { cut, filesOf, step } from '../support/fixtures.js';
import { contentsOf, folder, has, TRASH } from '../support/folders.js';
import { interrupt } from '../support/interruption.js';
import { sshfsMount } from '../support/mounts/mounts.js';
import { cli } from '../support/processes.js';

const STEPS = { 'step_100.pt': step(100), 'step_200.pt': step(200), 'step_300.pt': step(300) };
const pruneForGood = async (root) => (await scanned(root)).prune({ rules: { keepLast: 1 }, forGood: true });
const purge = async (root) => (await scanned(root)).purge({});

test.each([
  ['files', STEPS, /^step_300/],
  ['folders', filesOf('trainer'), /^checkpoint-20/],
])('a deletion of %s that is killed anywhere leaves no husk, and can be finished', async (_, files, stays) => {
  const kept = Object.fromEntries(Object.entries(files).filter(([name]) => stays.test(name)));
  for (let at = 1; ; at++) {
    const root = folder(files);
    await seal(root);
    if (!(await interrupt(at, () => pruneForGood(root)))) return expect(at).toBeGreaterThan(10);
    const { items } = await scan(root);
    expect(items.filter(({ kind, status }) => kind !== 'repair' && status !== 'healthy')).toEqual([]);

    await pruneForGood(root);
    await purge(root);
    const { SHA256SUMS, ...rest } = contentsOf(root, { trash: true });
    expect([rest, SHA256SUMS]).toEqual([contentsOf(folder(kept)), expect.any(String)]);
    expect((await verify(root)).problems).toEqual([]);
  }
});

const DOOMED = '.20260101T120000000Z-abcdef.trashed';

test.each([
  ['file', { [DOOMED]: step(100) }],
  ['folder', filesOf('trainer/checkpoint-10', DOOMED)],
])('the %s that a deletion with no journal has left is no save, and a fix removes it', async (_, left) => {
  const root = folder({ 'step_200.pt': step(200), ...left });
  const report = await scan(root);
  expect([report.item(DOOMED).status, report.runs.map(({ resume }) => resume)]).toEqual(['orphaned', ['step_200.pt']]);
  await fix(root, { forGood: true });
  expect(Object.keys(contentsOf(root, { trash: true }))).toEqual(['step_200.pt']);
});

describe('while a reader has a file open on a mount that hides it', () => {
  function withReader(context, files, name) {
    const backing = folder(files);
    const root = sshfsMount(context, backing);
    let handle = fs.openSync(path.join(root, name));
    const close = () => void (handle &&= void fs.closeSync(handle));
    onTestFinished(close);
    return { root, backing, close };
  }

  test.for([
    [filesOf('trainer'), 'checkpoint-10/model.safetensors'],
    [{ 'step_100.pt': step(100), 'step_200.pt': step(200) }, 'step_100.pt'],
  ])('purge says so, and counts nothing as freed', async ([files, name], context) => {
    const { root } = withReader(context, files, name);
    await cli(['prune', root, '--keep-last', '1', '--yes']);
    const { purged, left } = await purge(root);
    expect([purged, left]).toMatchObject([[], [{ kept: expect.stringMatching(/still has a file of it open/) }]]);
    expect((await undo(root)).refusal).toBeUndefined();
    expect(has(root, name.split('/')[0])).toBe(false);
  });

  test('a deletion puts no husk back', async (context) => {
    const { root, backing, close } = withReader(context, filesOf('trainer'), 'checkpoint-10/model.safetensors');
    const { outcomes } = await pruneForGood(root);
    expect([outcomes[0].refusal, has(backing, 'checkpoint-10')]).toEqual([expect.stringMatching(/open/), false]);
    close();
    await expect.poll(() => purge(root).then(() => has(backing, TRASH))).toBe(false);
  });

  test('an undo does not block the next', async (context) => {
    const { root, backing } = withReader(context, { ...STEPS, 'step_400.pt': cut(step(300)) }, 'step_400.pt');
    await cli(['prune', root, '--keep-last', '2', '--yes']);
    await fix(root);
    for (const name of ['step_400.pt', 'step_100.pt']) {
      expect(has(backing, name)).toBe(false);
      await undo(root);
      expect(has(backing, name)).toBe(true);
    }
  });
});
