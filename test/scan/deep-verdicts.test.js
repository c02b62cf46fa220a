import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { fix, open, scan, scanned, undo } from '../support/engine.js';
import { flip, step } from '../support/fixtures.js';
import { folder, has } from '../support/folders.js';
import { slowMount, sshfsMount, unmount } from '../support/mounts/mounts.js';

const cacheFiles = () => {
  const home = path.join(process.env.XDG_CACHE_HOME, 'ckpt-triage/deep-verdicts');
  return fs.readdirSync(home).map((name) => path.join(home, name));
};

test('a deep verdict outlasts its scan, with its date, until the file is written again', async () => {
  const root = folder({ 'a.pt': flip(step(100)), 'b.pt': step(100) });
  const file = path.join(root, 'a.pt');
  fs.utimesSync(file, 1e9, 1e9);
  const { verified } = (await scan(root, { deep: true })).item('b.pt');
  const later = await scan(root);
  expect([later.problems, later.item('b.pt')]).toMatchObject([{ 'a.pt': 'corrupt' }, { check: 'deep', verified }]);
  expect((await scan(root, { deep: true })).item('b.pt').verified).not.toBe(verified);

  // As `cp -p` would: the same inode, size and time.
  fs.writeFileSync(file, step(100));
  fs.utimesSync(file, 1e9, 1e9);
  expect((await scan(root)).problems).toEqual({});
});

test('a damaged cache is dropped quietly', async () => {
  const root = folder({ 'a.pt': step(100) });
  await scan(root, { deep: true });
  for (const file of cacheFiles()) fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('whole', 'wh"le'));
  expect((await scan(root)).item('a.pt')).toMatchObject({ status: 'healthy', check: 'quick' });
});

test('a fix reads again what it relies on, whatever is remembered', async () => {
  const root = folder({ 'model.pt': step(200), 'model.pt.bak': step(100) });
  const { verified } = (await scan(root, { deep: true })).item('model.pt');
  await fix(root);
  expect(has(root, 'model.pt.bak')).toBe(false);
  expect((await scan(root)).item('model.pt').verified > verified).toBe(true);
});

test('a deep check shows its progress, and is cancelled in the middle', async () => {
  const files = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`step_${index}.pt`, step(100)]));
  let activity;
  const session = await open(folder(files), { bytesPerSecond: 100_000 }, (update) => {
    if (!update.activity?.bytes) return;
    activity = update.activity;
    session.cancel();
  });
  await session.rescan();
  await expect(session.deepCheck({})).rejects.toThrow('Cancelled.');
  expect(activity).toMatchObject({ task: 'deep', totalBytes: 40 * step(100).length });
});

test.for([
  ['opening', 'step_200.pt'],
  ['reading', 'step_200.pt:read'],
])('a corrupt file stays corrupt after a second deep check hangs in %s it', async ([, part], context) => {
  const mount = slowMount(context, folder({ 'step_100.pt': step(100), 'step_200.pt': flip(step(200)) }));
  const session = await scanned(mount.root, { deep: true, timeoutSeconds: 1 });
  mount.fault('hang', part);
  await session.deepCheck({});
  expect((await session.report()).runs[0].resume).toBe('step_100.pt');
  mount.fault('none');
  await expect.poll(() => session.rescan().then(async () => (await session.report()).items[1].status)).toBe('corrupt');
  expect((await scan(mount.root)).problems).toEqual({ 'step_200.pt': 'corrupt' });
});

test('a corrupt file stays corrupt after a remount, which numbers the files anew', async (context) => {
  const backing = folder({ 'step_100.pt': step(100), 'step_200.pt': flip(step(200)), 'other.log': '' });
  const root = sshfsMount(context, backing);
  const inode = fs.statSync(path.join(root, 'step_200.pt')).ino;
  await scan(root, { deep: true });
  unmount(root);
  sshfsMount(context, backing, root);
  fs.statSync(path.join(root, 'other.log'));
  expect(fs.statSync(path.join(root, 'step_200.pt')).ino).not.toBe(inode);
  expect((await scan(root)).problems).toEqual({ 'step_200.pt': 'corrupt' });
});

test('a good copy that sshfs cannot tell from the corrupt file before it is not removed on the old verdict', async (context) => {
  const backing = folder({ 'step_100.pt': step(100), 'step_200.pt': flip(step(200)) });
  const file = path.join(backing, 'step_200.pt');
  fs.utimesSync(file, 1e9, 1e9);
  const root = sshfsMount(context, backing);
  await scan(root, { deep: true });
  fs.writeFileSync(file, step(200));
  fs.utimesSync(file, 1e9, 1e9);
  await fix(root, { forGood: true });
  expect(has(backing, 'step_200.pt')).toBe(true);
});

test('a corrupt file stays corrupt after a chmod, and after a fix and its undo', async () => {
  const root = folder({ 'model.pt': flip(step(200)), 'model.pt.bak': step(100) });
  await scan(root, { deep: true });
  fs.chmodSync(path.join(root, 'model.pt'), 0o664);
  expect((await scan(root)).item('model.pt').status).toBe('corrupt');
  await fix(root);
  await undo(root);
  expect((await scan(root)).item('model.pt').status).toBe('corrupt');
});
