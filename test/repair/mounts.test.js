import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { fix, open, refusalsOf, scan, scanned, undo } from '../support/engine.js';
import { cut, filesOf, fixture, step } from '../support/fixtures.js';
import { contentsOf, folder, hashOf, read, scratch, TRASH } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { systemError, whileIntercepting } from '../support/intercept.js';
import { fillDisk, rcloneMount, smallDisk, sshfsMount, unmount } from '../support/mounts/mounts.js';
import { cli } from '../support/processes.js';

const RESTORED = { 'model.pt': hashOf(step(100)) };
const failing = (operation, code) => (name, _args, proceed) =>
  name === operation ? Promise.reject(systemError(code)) : proceed();

describe('on rclone, whose cache hides a new save', () => {
  test('no command changes anything unasked, and each says why and what to do', async (context) => {
    const backing = folder({ 'a/model.pt.bak': step(100), 'b/model.pt': cut(step(200), 0.9) });
    await fix(folder(CRASHES.delete(), path.join(backing, 'c')));
    const root = rcloneMount(context, backing);
    await scan(root);
    fs.writeFileSync(path.join(backing, 'a/model.pt'), step(300));
    const before = contentsOf(backing, { trash: true });
    for (const args of [
      ['fix', root, '--yes'],
      ['fix', root, '--yes', '--no-trash'],
      ['fix', root, '--shell'],
      ['undo', root],
      ['purge', root, '--yes'],
      ['salvage', `${root}/b/model.pt`, '--out', `${root}/b/rescued.pt`],
    ]) {
      const { status, stdout, stderr } = await cli(args);
      expect([args, status, stdout + stderr]).toEqual([
        args,
        1,
        expect.stringMatching(/caches its listings.*--trust-mount/s),
      ]);
    }
    expect(contentsOf(backing, { trash: true })).toEqual(before);
  });

  test('with --trust-mount, a fix, its undo and a purge all work', async (context) => {
    const backing = folder(CRASHES.restore());
    const original = contentsOf(backing);
    const root = rcloneMount(context, backing);
    const run = async (...args) => expect(await cli([...args, root, '--trust-mount'])).toMatchObject({ status: 0 });
    await run('fix', '--yes');
    await run('undo');
    expect(contentsOf(backing, { trash: true })).toEqual(original);
    await run('fix', '--yes');
    await run('purge', '--yes');
    expect(contentsOf(backing, { trash: true })).toEqual(RESTORED);
  });

  test('a healthy folder needs no trust, and made-up free space is not reported', async (context) => {
    const root = rcloneMount(context, folder({ 'model.pt': step(100) }));
    for (const args of [['fix', '--yes'], ['undo'], ['purge', '--yes']])
      expect((await cli([...args, root])).status).toBe(0);
    expect(await scan(root)).toMatchObject({
      space: undefined,
      storage: { type: 'fuse.rclone', freshListings: false },
    });
  });
});

describe('on sshfs', () => {
  test.for([false, true])(
    'a file that was saved again behind the cache is kept (no trash: %s)',
    async (forGood, context) => {
      const backing = folder(CRASHES.restore());
      const root = sshfsMount(context, backing);
      const session = await scanned(root);
      const around = (name, [file], proceed) => {
        if (name === 'create' && file.includes('lock.')) fs.writeFileSync(path.join(backing, 'model.pt'), step(300));
        return proceed();
      };
      const result = await whileIntercepting(around, () => session.fix({ selection: {}, forGood }));
      expect(refusalsOf(result)).toEqual([expect.stringContaining('model.pt has changed')]);
      expect(contentsOf(backing)).toEqual({ 'model.pt': hashOf(step(300)), 'model.pt.bak': hashOf(step(100)) });
    },
  );

  test('a folder that has become whole behind the cache is not deleted for good', async (context) => {
    const backing = folder({ ...filesOf('dcp'), 'step_200/.metadata': null });
    const session = await scanned(sshfsMount(context, backing));
    const before = contentsOf(folder({ 'step_200/.metadata': fixture('dcp/step_200/.metadata') }, backing));
    const { outcomes } = await session.fix({ selection: {}, forGood: true });
    expect(outcomes.filter(({ refusal, unfinished }) => !refusal || unfinished)).toEqual([]);
    expect(contentsOf(backing, { trash: true })).toEqual(before);
  });

  test('a fix and a purge say so when the folder is unmounted under them', async (context) => {
    const files = Object.fromEntries(
      ['a', 'b', 'c'].flatMap((run) => [
        [`${run}/model.pt`, ''],
        [`${run}/model.pt.bak`, step(100)],
      ]),
    );
    const unmountingAfterA =
      (root) =>
      (name, [file], proceed) =>
        proceed().finally(() => name === 'rmdir' && file.endsWith(`a/${TRASH}`) && unmount(root));
    const root = sshfsMount(context, folder(files));
    const { outcomes } = await whileIntercepting(unmountingAfterA(root), () => fix(root));
    expect(outcomes.map(({ refusal = 'done' }) => /done|unmounted/.exec(refusal)?.[0])).toEqual([
      'done',
      'unmounted',
      'unmounted',
    ]);

    const mended = folder(files);
    await fix(mended);
    const session = await open(sshfsMount(context, mended));
    const { purged, left } = await whileIntercepting(unmountingAfterA(session.describe().root), () =>
      session.purge({}),
    );
    expect(purged.length + left.length).toBe(3);
    expect(left.at(-1).kept).toContain('unmounted');
  });

  test('undo keeps a save that has the size and time of the trashed file, but other bytes', async (context) => {
    const backing = folder({ 'step_100.pt': step(100), 'step_200.pt': cut(step(200)) });
    const file = path.join(backing, 'step_200.pt');
    fs.utimesSync(file, 1e9, 1e9);
    await fix(backing);
    fs.writeFileSync(file, Buffer.alloc(cut(step(200)).length, 1));
    fs.utimesSync(file, 1e9, 1e9);
    const before = contentsOf(backing, { trash: true });
    expect((await undo(sshfsMount(context, backing))).refusal).toContain('has been written since');
    expect(contentsOf(backing, { trash: true })).toEqual(before);
  });

  test('a full disk is called one, and --no-trash then works', async (context) => {
    const backing = folder(CRASHES.restore(), smallDisk(context, 256));
    fillDisk(backing);
    const root = sshfsMount(context, backing);
    expect((await cli(['fix', root, '--yes'])).stdout).toMatch(/disk is full.*--no-trash/s);
    expect((await cli(['fix', root, '--yes', '--no-trash'])).status).toBe(0);
    expect(read(backing, 'model.pt')).toEqual(step(100));
  });

  test('a refused write on a disk with room may be a quota, but on a local disk it is only an error', async (context) => {
    const around = failing('writeFile', 'EPERM');
    const remote = await whileIntercepting(around, () => fix(sshfsMount(context, folder(CRASHES.restore()))));
    expect(remote.outcomes).toMatchObject([{ diskFull: true, refusal: expect.stringContaining('quota') }]);
    const local = await whileIntercepting(around, () => fix(folder(CRASHES.restore())));
    expect(local.outcomes[0].diskFull).toBeUndefined();
  });

  test('a shared mount with no hard links takes trust too', async (context) => {
    const backing = folder(CRASHES.restore());
    const original = contentsOf(backing);
    const root = sshfsMount(context, backing);
    const withoutLinks = (options) => whileIntercepting(failing('link', 'ENOSYS'), () => fix(root, options));
    expect((await withoutLinks()).outcomes).toMatchObject([{ untrustedMount: true }]);
    expect(contentsOf(backing, { trash: true })).toEqual(original);
    await withoutLinks({ trustMount: true });
    expect(contentsOf(backing)).toEqual(RESTORED);
  });
});

test('a mount with no rename gets a plain sentence, and is left as it was', async () => {
  const root = folder(CRASHES.restore());
  const original = contentsOf(root);
  const result = await whileIntercepting(failing('rename', 'ENOSYS'), () => fix(root));
  expect(refusalsOf(result)).toEqual([expect.stringContaining('this mount cannot rename files')]);
  expect(contentsOf(root, { trash: true })).toEqual(original);
});

test('a save that takes the name just as the old file is trashed gets its name back', async () => {
  const root = folder(CRASHES.restore());
  const save = path.join(scratch(), 'new');
  fs.writeFileSync(save, step(300));
  const around = (name, [from, to], proceed) => {
    if (name === 'rename' && to.endsWith('.trashed')) fs.renameSync(save, from);
    return proceed();
  };
  expect(refusalsOf(await whileIntercepting(around, () => fix(root)))).toEqual([
    expect.stringContaining('has changed'),
  ]);
  expect(contentsOf(root, { trash: true })).toEqual({
    'model.pt': hashOf(step(300)),
    'model.pt.bak': hashOf(step(100)),
  });
  expect(fs.existsSync(path.join(root, TRASH))).toBe(false);
});
