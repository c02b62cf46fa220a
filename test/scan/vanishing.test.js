import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { open, scan, scanned } from '../support/engine.js';
import { filesOf, step } from '../support/fixtures.js';
import { folder, scratch } from '../support/folders.js';
import { slowMount, sshfsMount, unmount } from '../support/mounts/mounts.js';

/** Scans over a mount that holds back the paths with `part` in them until `change` has been made behind it. */
async function scanWhile(context, files, opened, part, change) {
  const backing = folder(files);
  const mount = slowMount(context, backing, { cacheSeconds: 0 });
  const session = await open(path.join(mount.root, opened));
  mount.fault('hang', part);
  const scanning = session.rescan();
  await expect.poll(() => mount.hung()).toBeGreaterThan(0);
  change((from, to) => fs.renameSync(path.join(backing, from), path.resolve(backing, to)), mount);
  mount.fault('none');
  await scanning;
  return (await session.report()).items.map(({ path }) => path);
}

const FILES = () => ({ 'a/step_100.pt': step(100), 'b/step_100.pt': step(100), ...filesOf('dcp', 'c') });

test.for([
  ['the opened run', 'b', 'b/step_', 'b'],
  ['a run below, while its files are read', '.', 'b/step_', 'b'],
  ['a run below, before it is listed', '.', '/b', 'b'],
  ['a run of folder checkpoints', '.', '.distcp', 'c'],
])('a scan fails if %s is renamed', async ([, opened, part, run], context) => {
  const scanning = scanWhile(context, FILES(), opened, part, (rename) => rename(run, path.join(scratch(), 'moved')));
  await expect(scanning).rejects.toThrow(new RegExp(`/${run}( was renamed|: it does not exist)`));
});

test.for(['exp-2024', 'template-ablation'])('so it does if the run is named %s', async (run, context) => {
  const move = (rename) => rename(run, path.join(scratch(), 'moved'));
  await expect(scanWhile(context, { [`${run}/step_100.pt`]: step(100) }, '.', 'step_', move)).rejects.toThrow(
    'was renamed',
  );
});

test('a scan fails if the folder is unmounted, though the empty mount point can be read', async (context) => {
  const scanning = scanWhile(context, FILES(), '.', 'step_', (_, mount) => unmount(mount.root));
  await expect(scanning).rejects.toThrow('has been unmounted');
});

test('a scan fails if sshfs still lists a run that has been renamed', async (context) => {
  const backing = folder(FILES());
  const root = sshfsMount(context, backing);
  await scan(root);
  fs.renameSync(path.join(backing, 'c'), path.join(backing, 'moved'));
  await expect(scan(root)).rejects.toThrow(/\/c was renamed/);
});

test('a save that a job renames during the scan is found under its new name', async (context) => {
  const rename = (move) => move('step_100.pt.tmp', 'step_100.pt');
  expect(await scanWhile(context, { 'step_100.pt.tmp': step(100) }, '.', 'step_', rename)).toEqual(['step_100.pt']);
});

test('an old save that a job removes during the scan is no error', async (context) => {
  const remove = (move) => move('step_100', path.join(scratch(), 'gone'));
  const paths = await scanWhile(context, filesOf('dcp'), '.', 'step_100/', remove);
  expect(paths.filter((one) => !one.includes('/'))).toEqual(['step_200']);
});

test('a window keeps its report when the folder is unmounted, and drops a run that is only removed', async (context) => {
  const backing = folder(FILES());
  const mount = slowMount(context, backing, { cacheSeconds: 0 });
  const session = await scanned(mount.root, { streaming: true });
  fs.rmSync(path.join(backing, 'c'), { recursive: true });
  await session.rescan();
  unmount(mount.root);
  await expect(session.scanner.refresh(['a'])).rejects.toThrow('has been unmounted');
  expect((await session.report()).runs.map(({ path }) => path)).toEqual(['a', 'b']);
});
