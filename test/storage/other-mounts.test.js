import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fix, scan, scanned } from '../support/engine.js';
import { cut, filesOf, fixture, step } from '../support/fixtures.js';
import { date, folder } from '../support/folders.js';
import { rcloneMount, slowMount } from '../support/mounts/mounts.js';
import { cli } from '../support/processes.js';

describe("on rclone, where a folder's time means nothing", () => {
  test('the watcher shows a new save', async (context) => {
    const backing = folder({ 'step_100.pt': step(100) });
    const session = await scanned(rcloneMount(context, backing, '--dir-cache-time', '1s'), { streaming: true });
    await session.setWatchMode({ mode: 'auto' });
    onTestFinished(() => session.settle());
    for (const number of [200, 300]) {
      folder({ [`step_${number}.pt`]: step(number) }, backing);
      await expect.poll(async () => (await session.report()).runs[0].resume).toBe(`step_${number}.pt`);
    }
  });

  test('old damage in a folder with a fresh time is torn, and fresh damage is still being written', async (context) => {
    const shard = 'step_200/__1_0.distcp';
    const backing = folder({ ...filesOf('dcp'), [shard]: cut(fixture(`dcp/${shard}`)) });
    date(path.join(backing, 'step_200'), 0);
    expect((await scan(backing)).item('step_200').status).toBe('writing');
    expect((await scan(rcloneMount(context, backing))).item('step_200').status).toBe('torn');
    date(path.join(backing, shard), 0);
    expect((await scan(rcloneMount(context, backing))).item('step_200').status).toBe('writing');
  });
});

describe('a large file with almost no blocks', () => {
  function withStubs(...names) {
    const backing = folder({ 'step_100.pt': step(100), ...Object.fromEntries(names.map((name) => [name, ''])) });
    for (const name of names) {
      fs.truncateSync(path.join(backing, name), 2 ** 23);
      date(path.join(backing, name), 86_400);
    }
    return backing;
  }

  test('on a mount is listed and never read, even by a deep check, and nothing is concluded past it', async (context) => {
    const mount = slowMount(context, withStubs('step_200.pt', 'dataset.tar'));
    mount.fault('EIO', 'step_200.pt:read');
    const { items, fixes } = await scan(mount.root, { deep: true });
    expect([items, fixes]).toMatchObject([[{ status: 'healthy' }, { status: 'unreadable', onTape: true }], []]);
    expect((await cli(['scan', mount.root])).stdout).toContain('--recall');
    expect((await cli(['fix', mount.root, '--yes'])).stdout).toContain('1 item that could not be checked');
    expect((await cli(['latest', mount.root])).status).toBe(2);
  });

  test('is not read through a link from a local disk either', async (context) => {
    const mount = slowMount(context, withStubs('step_200.pt'));
    const root = folder({ 'step_200.pt': { link: path.join(mount.root, 'step_200.pt') } });
    expect((await scan(root)).item('step_200.pt').onTape).toBe(true);
  });

  test('is read when that is asked for, for all files or for one', async (context) => {
    const mount = slowMount(context, withStubs('step_200.pt', 'step_300.pt'));
    const { items } = JSON.parse((await cli(['scan', mount.root, '--json', '--recall'])).stdout);
    expect(items.map(({ status }) => status)).toEqual(['healthy', 'torn', 'torn']);
    const session = await scanned(mount.root);
    await session.recall({ item: 'step_200.pt' });
    expect((await session.report()).items.map(({ status }) => status)).toEqual(['healthy', 'torn', 'unreadable']);
  });

  test('is read as usual on a local disk, or when it has just been written', async (context) => {
    const backing = withStubs('step_200.pt');
    expect((await scan(backing)).problems).toEqual({ 'step_200.pt': 'torn' });
    date(path.join(backing, 'step_200.pt'), 0);
    expect((await scan(slowMount(context, backing).root)).problems).toEqual({ 'step_200.pt': 'writing' });
  });
});

test('a drive whose paths the system cannot resolve, as with WinFsp, opens as a network one and is mended', async () => {
  const error = Object.assign(new Error('unknown error'), { code: 'UNKNOWN', errno: -4094, syscall: 'realpath' });
  const spy = vi.spyOn(fs.realpath, 'native').mockImplementation((_, done) => setImmediate(done, error));
  onTestFinished(() => spy.mockRestore());
  const root = folder({ 'model.pt.bak': step(100) });
  expect((await scan(root)).storage).toMatchObject({ type: 'winfsp', network: true });
  await fix(root);
  expect(fs.readdirSync(root)).toContain('model.pt');
});
