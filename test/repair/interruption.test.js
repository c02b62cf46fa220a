import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { CRASHES } from '../support/crashes.js';
import { fix, refusalsOf, scan, scanned, undo } from '../support/engine.js';
import { PROJECT } from '../support/fixtures.js';
import { contentsOf, folder } from '../support/folders.js';
import { systemError, whileIntercepting } from '../support/intercept.js';
import { cli } from '../support/processes.js';

/** From the Nth change on, none reaches the disk, as if the process had died. Returns whether it got that far. */
async function interrupt(at, work) {
  let count = 0;
  const death = new Error('killed');
  const around = (_name, _args, proceed) => (++count >= at ? Promise.reject(death) : proceed());
  await whileIntercepting(around, work).catch((error) => expect(error).toBe(death));
  return count >= at;
}

function expectNothingLost(root, original) {
  expect(Object.values(contentsOf(root, { trash: true }))).toEqual(expect.arrayContaining(Object.values(original)));
}

/** The next run, whichever it is, must end as if nothing had happened. */
async function expectRecovery(root, next, original, mended) {
  expectNothingLost(root, original);
  if (next === 'fix') {
    expect(refusalsOf(await fix(root))).toEqual([]);
    expect(contentsOf(root)).toEqual(mended);
  }
  expect((await undo(root)).refusal).toBeUndefined();
  expect(contentsOf(root, { trash: true })).toEqual(original);
}

describe.each(Object.entries(CRASHES))('%s', (_, files) => {
  async function outcomes() {
    const root = folder(files());
    const original = contentsOf(root);
    await fix(root);
    expect((await scan(root)).problems).toEqual({});
    return [original, contentsOf(root)];
  }

  test.each([
    ['fix', 'fix'],
    ['fix', 'undo'],
    ['undo', 'fix'],
    ['undo', 'undo'],
  ])('%s, stopped at each file operation, is put right by the next %s', async (first, next) => {
    const [original, mended] = await outcomes();
    for (let at = 1; ; at++) {
      const root = folder(files());
      if (first === 'undo') await fix(root);
      if (!(await interrupt(at, () => ({ fix, undo })[first](root)))) return expect(at).toBeGreaterThan(5);
      await expectRecovery(root, next, original, mended);
    }
  });

  test('an I/O error at any one operation loses nothing', async () => {
    const [original, mended] = await outcomes();
    for (let at = 1, count = 1; count >= at; at++) {
      const root = folder(files());
      count = 0;
      const around = (_name, _args, proceed) => (++count === at ? Promise.reject(systemError('EIO')) : proceed());
      await whileIntercepting(around, () => fix(root));
      await expectRecovery(root, 'fix', original, mended);
    }
  });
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
  expect((await (await scanned(root)).latest({ deep: false })).found).toBe('unreadable');
});
