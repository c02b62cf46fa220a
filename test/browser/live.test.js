import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openFiles, openPage, textOf } from '../support/browser.js';
import { cut, step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { FRESH, guarded, OLD } from '../support/jobs.js';
import { slowMount } from '../support/mounts/mounts.js';
import { childrenOf } from '../support/processes.js';

test.for(['events', 'poll'])('by %s, a save shows as it is written, finished and removed', async (mode, context) => {
  const { root, page } = await openFiles(context, { 'step_100.pt': step(100) }, ['--watch', mode]);
  const [temp, final] = [path.join(root, 'step_200.pt.tmp.5'), path.join(root, 'step_200.pt')];
  fs.writeFileSync(temp, cut(step(200)));
  await textOf(page.row('step_200.pt.tmp.5')).toContain('Writing');
  fs.writeFileSync(temp, step(200));
  fs.renameSync(temp, final);
  await expect.poll(page.rows).toEqual(['step_200.pt', 'step_100.pt']);
  fs.rmSync(final);
  await expect.poll(page.rows).toEqual(['step_100.pt']);
});

test('a writing file queues torn by itself, with a notification', async (context) => {
  const { root, page } = await openFiles(context, { 'step_100.pt': step(100) }, ['--quiet-for', '3']);
  await page.evaluate(() => {
    window.shown = [];
    window.Notification = class {
      static permission = 'granted';
      constructor(_title, { body }) {
        window.shown.push(body);
      }
    };
  });
  fs.writeFileSync(path.join(root, 'step_200.pt'), cut(step(200)));
  await textOf(page.row('step_200.pt')).toContain('Writing');
  await textOf(page.row('step_200.pt')).toContain('Torn');
  expect(await page.evaluate(() => window.shown)).toEqual([expect.stringContaining('step_200.pt is torn')]);
});

test("a shared mount is polled, so another node's save and its overwrite in place both show", async (context) => {
  const backing = folder({ 'step_100.pt': step(100), 'step_200.pt': step(200) });
  const page = await openPage(context, [slowMount(context, backing).root]);
  await textOf(page.getByRole('contentinfo')).toContain('polling');
  fs.writeFileSync(path.join(backing, 'step_300.pt'), step(300));
  await textOf(page.row('step_300.pt')).toContain('Healthy');
  fs.truncateSync(path.join(backing, 'step_100.pt'), 100);
  await textOf(page.row('step_100.pt')).toContain('Writing');
});

test('the window outlives a hung mount, says so, and recovers with it', async (context) => {
  const backing = folder({ 'step_100.pt': step(100) });
  const mount = slowMount(context, backing, { cacheSeconds: 0 });
  const page = await openPage(context, [mount.root, '--timeout', '1']);
  await page.settled();
  mount.fault('hang');
  await textOf(page.getByRole('alert')).toContain('not answering');
  fs.writeFileSync(path.join(backing, 'step_200.pt'), step(200));
  await page.row('step_100.pt').click();
  mount.fault('none');
  await textOf(page.row('step_200.pt')).toContain('Healthy');
  await textOf(page.getByRole('alert')).toBe('');
});

test('the window stops speaking of an I/O error once it has passed, though no file has changed', async (context) => {
  const mount = slowMount(context, folder({ 'run/step_100.pt': step(100) }), { cacheSeconds: 0 });
  const page = await openPage(context, [mount.root]);
  await page.settled();
  mount.fault('EIO');
  await textOf(page.getByRole('alert')).toContain('I/O error');
  mount.fault('none');
  await textOf(page.getByRole('alert')).toBe('');
  await textOf(page.row('run/step_100.pt')).toContain('Healthy');
});

test('a folder that hangs alone is named in the overview, with the cause', async (context) => {
  const files = { 'a/step_100.pt': step(100), 'b/step_100.pt': step(100), 'stuck/step_100.pt': step(100) };
  const mount = slowMount(context, folder(files));
  mount.fault('hang', '/stuck');
  const page = await openPage(context, [mount.root, '--timeout', '1']);
  await textOf(page.getByRole('main')).toContain('1 folder could not be read, and may hold more runs.');
  await textOf(page.getByRole('main')).toContain('stuck: Could not be listed: the storage did not answer in 1 second.');
});

test('an engine that is killed is started again', async (context) => {
  const { root, page } = await openFiles(context, { 'step_100.pt': step(100) });
  const [engine] = childrenOf(page.server.pid);
  process.kill(engine, 'SIGKILL');
  folder({ 'step_200.pt': step(200) }, root);
  await textOf(page.row('step_200.pt')).toContain('Healthy');
  expect(childrenOf(page.server.pid)).not.toContain(engine);
});

test('an empty window starts an engine ahead, opens a folder with it, and does without it if it dies', async (context) => {
  const root = folder({ 'step_100.pt': step(100) });
  for (const dies of [false, true]) {
    const page = await openPage(context, []);
    const engines = () => childrenOf(page.server.pid);
    await expect.poll(engines).toHaveLength(1);
    const [spare] = engines();
    if (dies) process.kill(spare, 'SIGKILL');
    await expect.poll(engines).toHaveLength(dies ? 0 : 1);
    await page.request.post(new URL('api/open', page.url()).href, { data: { path: root } });
    await textOf(page.row('step_100.pt')).toContain('Healthy');
    expect(engines().map((pid) => pid === spare)).toEqual([!dies]);
  }
});

test('a job that "run" has stopped shows on its card and in the history', async (context) => {
  const root = folder({ 'last.pt': OLD.full(300) });
  await guarded(root, 'cat $NEW/new > last.pt; idle', { files: { new: FRESH.full(100) } }).ended;
  const page = await openPage(context, [root]);
  await textOf(page.getByRole('main')).toContain('The last job started over, and was stopped.');
  await page.getByRole('button', { name: /^History/ }).click();
  await textOf(page.getByRole('main')).toContain('A job was started from last.pt (step 300). The job started over');
});
