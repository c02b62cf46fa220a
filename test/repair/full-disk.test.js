import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { fix, undo } from '../support/engine.js';
import { step } from '../support/fixtures.js';
import { contentsOf, folder, has, read, TRASH } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { fillDisk, smallDisk } from '../support/mounts/mounts.js';
import { cli } from '../support/processes.js';

test('on a full disk a fix changes nothing, says why, and works with --no-trash', async (context) => {
  const root = folder(CRASHES.restore(), smallDisk(context, 256));
  fillDisk(root);
  const before = contentsOf(root);
  expect((await cli(['scan', root])).stdout).toContain('The next save will not fit');
  expect(await cli(['fix', root, '--yes'])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/disk is full.*--no-trash/s),
  });
  expect(contentsOf(root, { trash: true })).toEqual(before);

  expect((await cli(['fix', root, '--yes', '--no-trash'])).status).toBe(0);
  expect([read(root, 'model.pt'), has(root, 'model.pt.bak'), has(root, TRASH)]).toEqual([step(100), false, false]);
});

test('on a full disk a prune changes nothing, says why, and works with --no-trash', async (context) => {
  const root = folder({ 'step_100.pt': step(100), 'step_200.pt': step(200) }, smallDisk(context, 256));
  fillDisk(root);
  const prune = (...flags) => cli(['prune', root, '--keep-last', '1', '--yes', ...flags]);
  expect(await prune()).toMatchObject({ status: 1, stdout: expect.stringMatching(/disk is full.*--no-trash/s) });
  expect(has(root, 'step_100.pt')).toBe(true);
  expect([(await prune('--no-trash')).status, has(root, 'step_100.pt'), has(root, TRASH)]).toEqual([0, false, false]);
});

test('a copy that does not fit leaves the old file in place', async (context) => {
  const root = folder(CRASHES.replace(), smallDisk(context, 256));
  fillDisk(root);
  const before = contentsOf(root);
  for (const forGood of [false, true]) {
    expect((await fix(root, { forGood })).outcomes).toMatchObject([{ diskFull: true }]);
    expect(contentsOf(root, { trash: true })).toEqual(before);
  }
});

test('undo and purge need no free space', async (context) => {
  const root = folder(CRASHES.delete(), smallDisk(context, 256));
  await fix(root);
  fillDisk(root);
  expect((await undo(root)).undone).toHaveLength(2);
  execFileSync('rm', [`${root}/filler.log`]);
  await fix(root);
  fillDisk(root);
  expect((await cli(['purge', root, '--yes'])).stdout).toMatch(/^Deleted 2 items/);
});

test('a read-only mount is scanned, and a fix is refused', async (context) => {
  const root = folder(CRASHES.restore(), smallDisk(context, 256));
  execFileSync('mount', ['-o', 'remount,ro', root]);
  expect(await cli(['fix', root, '--yes'])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('the mount is read-only'),
  });
});
