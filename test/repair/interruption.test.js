import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { fix, prune, scan, scanned } from '../support/engine.js';
import { filesOf, PROJECT, step } from '../support/fixtures.js';
import { contentsOf, folder } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { withSums } from '../support/inputs/sums.js';
import { whileIntercepting } from '../support/intercept.js';
import {
  expectEveryErrorRecovers,
  expectEveryStopRecovers,
  expectRecovery,
  SEQUENCES,
} from '../support/interruption.js';
import { cli } from '../support/processes.js';

describe.each(Object.entries(CRASHES))('%s', (_, files) => {
  test.each(SEQUENCES)('%s, stopped at each file operation, is put right by the next %s', (first, next) =>
    expectEveryStopRecovers(files, first, next),
  );

  test('an I/O error at any one operation loses nothing, and no refusal hides a change', () =>
    expectEveryErrorRecovers(files));
});

describe.each([
  [
    'files with a backup',
    () => ({
      'step_100.pt': step(100),
      'step_100.pt.bak': step(100),
      'step_200.pt': step(200),
      'step_300.pt': step(300),
    }),
  ],
  ['sealed folders', () => withSums(filesOf('trainer'))],
  ['sealed saves of several files', () => withSums(filesOf('tensorflow'))],
])('pruning %s', (_, files) => {
  const pruneAll = (root) => prune(root, { keepLast: 1 });
  test.each(SEQUENCES)('%s, stopped at each file operation, is put right by the next %s', (first, next) =>
    expectEveryStopRecovers(files, first, next, undefined, pruneAll),
  );

  test('an I/O error at any one operation loses nothing, and no refusal hides a change', () =>
    expectEveryErrorRecovers(files, undefined, pruneAll));
});

test('a real SIGKILL at each operation of a restore loses nothing, and its lock does not block the next run', async () => {
  const mended = contentsOf(folder({ 'model.pt': CRASHES.restore()['model.pt.bak'] }));
  for (let at = 1; ; at++) {
    const root = folder(CRASHES.restore());
    const original = contentsOf(root);
    const env = { KILL_AT: String(at), NODE_OPTIONS: `--import ${path.join(PROJECT, 'test/support/kill-at.js')}` };
    const { status, stderr } = await cli(['fix', root, '--yes'], { env });
    if (status === 0) return expect(at).toBeGreaterThan(10);
    expect([status, stderr]).toEqual([2, expect.stringContaining('engine stopped')]);
    await expectRecovery(root, 'fix', original, mended);
  }
});

test('between two moves, a scan shows the interrupted fix and "latest" does not guess', async () => {
  const root = folder(CRASHES.replace());
  let dead = false;
  const around = (name, [from], proceed) => {
    dead ||= name === 'link' && from.endsWith('.staged');
    return dead ? Promise.reject(new Error('killed')) : proceed();
  };
  await expect(whileIntercepting(around, () => fix(root))).rejects.toThrow('killed');
  expect((await scan(root)).items).toContainEqual(expect.objectContaining({ kind: 'repair', status: 'torn' }));
  expect((await (await scanned(root)).latest({ deep: false })).found).toBe('interrupted');
});
