import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import vm from 'node:vm';
import { expect, onTestFinished, test, vi } from 'vitest';
import { applyUpdate, EMPTY_SNAPSHOT } from '../../app/model/protocol/snapshot';
import { step } from '../support/fixtures.js';
import { contentsOf, folder, hashOf } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { app, forPreload, seen } from './stand-in.js';

vi.mock('electron', () => import('./stand-in.js'));

function loadPreload(window, url) {
  const world = {};
  const require = (name) =>
    name === 'electron' ? forPreload(window, world, url) : expect.fail(`A sandboxed preload cannot require ${name}.`);
  vm.runInNewContext(fs.readFileSync(window.options.webPreferences.preload, 'utf8'), { require });
  return world.ckptTriage;
}

test('the built main and preload open a folder, scan it and restore a file', async () => {
  const [first, second] = [folder(CRASHES.restore()), folder({ 'step_100.pt': step(100) })];
  process.argv = ['ckpt-triage', pathToFileURL(first).href];
  await import('../../dist/main.js');
  onTestFinished(() => app.quit());
  await expect.poll(() => seen.windows).toHaveLength(1);
  const [window] = seen.windows;

  // The stand-in never says `ready-to-show`, as Wayland may not.
  expect(window.options.show).not.toBe(false);
  expect(window.options.webPreferences).toMatchObject({
    sandbox: true,
    contextIsolation: true,
    nodeIntegration: false,
  });
  expect((await seen.fetch({ url: window.url })).headers.get('Content-Security-Policy')).toContain("script-src 'self'");
  const preventDefault = vi.fn();
  window.webContents.emit('will-navigate', { preventDefault });
  expect([preventDefault.mock.calls.length, window.onOpen()]).toEqual([1, { action: 'deny' }]);
  expect(await loadPreload(window, 'https://other.example/').request('rescan', {})).toMatchObject({ ok: false });

  const bridge = loadPreload(window);
  let snapshot = EMPTY_SNAPSHOT;
  bridge.subscribe((update) => (snapshot = applyUpdate(snapshot, update)));
  await expect.poll(() => snapshot.folders.get('.')?.fixes).toMatchObject([{ kind: 'restore' }]);
  expect(await bridge.request('applyFixes', { ids: [snapshot.folders.get('.').fixes[0].id] })).toMatchObject({
    ok: true,
  });
  expect(contentsOf(first)).toEqual({ 'model.pt': hashOf(step(100)) });
  expect(snapshot.folders.get('.').items).toMatchObject([{ path: 'model.pt', status: 'healthy' }]);

  for (const item of ['model.pt', '../elsewhere']) await bridge.request('reveal', { item });
  expect(seen.revealed).toEqual([path.join(first, 'model.pt')]);

  const commands = [];
  bridge.onCommand((command) => commands.push(command));
  const menuItem = (label) => seen.menu.flatMap(({ submenu = [] }) => submenu).find((item) => item.label === label);
  menuItem('Deep Check').click();
  expect(commands).toEqual(['deep-check']);

  seen.chosenFolder = second;
  await bridge.request('chooseFolder', {});
  expect(menuItem('Open Recent').submenu.map(({ label }) => label)).toEqual([second, first]);
  app.emit('second-instance', {}, [], '/', { path: first, options: {} });
  await expect.poll(() => snapshot.place).toMatchObject({ phase: 'open', path: first });

  window.emit('close');
  const settings = JSON.parse(
    fs.readFileSync(path.join(process.env.XDG_CONFIG_HOME, 'ckpt-triage/settings.json'), 'utf8'),
  );
  expect(settings).toMatchObject({ version: 1, window: { width: 1000, height: 700 } });
  app.emit('window-all-closed');
  await expect.poll(() => seen.exitCode).toBe(0);
});
