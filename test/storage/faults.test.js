import { describe, expect, test } from 'vitest';
import { scanned } from '../support/engine.js';
import { step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { slowMount } from '../support/mounts/mounts.js';
import { cli } from '../support/processes.js';

const RUNS = () => ({
  'a/step_100.pt': step(100),
  'a/step_200.pt': step(200),
  'b/step_100.pt': step(100),
  'b/step_200.pt': '',
});

async function statusesOf(root, ...flags) {
  const { items } = JSON.parse((await cli(['scan', root, '--json', '--timeout', '1', ...flags])).stdout);
  return Object.fromEntries(items.map(({ path, status }) => [path, status]));
}

describe('a mount that hangs, even for a killed process', () => {
  test.for(['--all', '--deep'])('costs only the file that is stuck, with %s', async (flag, context) => {
    const mount = slowMount(context, folder(RUNS()));
    mount.fault('hang', 'a/step_200.pt');
    expect(await statusesOf(mount.root, flag)).toEqual({
      'a/step_100.pt': 'healthy',
      'a/step_200.pt': 'unreadable',
      'b/step_100.pt': 'healthy',
      'b/step_200.pt': 'torn',
    });
  });

  test('costs only the file whose data does not come, though it opens', async (context) => {
    const mount = slowMount(context, folder(RUNS()));
    mount.fault('hang', 'a/step_200.pt:read');
    expect(await statusesOf(mount.root)).toMatchObject({ 'a/step_100.pt': 'healthy', 'a/step_200.pt': 'unreadable' });
  });

  test('costs only the folder that is stuck', async (context) => {
    const mount = slowMount(context, folder(RUNS()));
    mount.fault('hang', '/a');
    expect(await statusesOf(mount.root)).toEqual({
      a: 'unreadable',
      'b/step_100.pt': 'healthy',
      'b/step_200.pt': 'torn',
    });
  });

  test('as a whole ends the command with the cause', async (context) => {
    const mount = slowMount(context, folder(RUNS()), { cacheSeconds: 0 });
    mount.fault('hang');
    expect(await cli(['scan', mount.root, '--timeout', '1'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('did not answer in 1 second'),
    });
  });

  test('lets "latest" answer past an older save, but stops it guessing about a newer one', async (context) => {
    const mount = slowMount(context, folder(RUNS()));
    const latest = async (timeout) => (await cli(['latest', `${mount.root}/a`, '--timeout', timeout])).stdout;
    // An older save's time is asked for, since it may show a reused folder. Its data is not.
    mount.fault('hang', 'step_100.pt');
    expect(await latest('1')).toBe(`${mount.root}/a/step_200.pt\n`);
    mount.fault('hang', 'step_100.pt:read');
    expect(await latest('3600')).toBe(`${mount.root}/a/step_200.pt\n`);
    mount.fault('hang', 'step_200.pt');
    expect((await cli(['latest', `${mount.root}/a`, '--timeout', '1'])).status).toBe(2);
  });
});

test.for(['EIO', 'ESTALE', 'EBUSY'])(
  '%s is retried, and if it lasts the file is unreadable, never torn',
  async (code, context) => {
    const mount = slowMount(context, folder(RUNS()), { cacheSeconds: 0 });
    mount.fault(code, 'a/step_200.pt', 2);
    expect((await statusesOf(mount.root))['a/step_200.pt']).toBe('healthy');
    mount.fault(code, 'a/step_200.pt');
    expect((await statusesOf(mount.root))['a/step_200.pt']).toBe('unreadable');
  },
);

test.for(['hang', 'EIO', 'ENOTCONN', 'ECONNRESET'])(
  '%s on a whole mount takes no run out of the report, though a folder below the root shows it first',
  async (fault, context) => {
    const mount = slowMount(context, folder(RUNS()));
    const session = await scanned(mount.root, { timeoutSeconds: 1 });
    mount.fault(fault);
    await expect(session.scanner.refresh(['a'])).rejects.toThrow('Cannot read');
    expect((await session.report()).runs.map(({ path }) => path)).toEqual(['a', 'b']);
  },
);

test('a dataset costs only its listing, and tools, environments and what is excluded are not entered', async (context) => {
  const images = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`data/${index}.jpg`, 'x']));
  const skipped = {
    '.git/model.pt': '',
    '.snapshot/model.pt': '',
    'env/pyvenv.cfg': '',
    'env/lib/model.pt': '',
    'wandb/model.pt': '',
  };
  const mount = slowMount(context, folder({ ...images, ...skipped, 'model.pt': step(100) }));
  expect(await statusesOf(mount.root, '--exclude', 'wandb', '--jobs', '2', '--max-rate', '5')).toEqual({
    'model.pt': 'healthy',
  });
  expect(mount.requests()).toBeLessThan(30);
});
