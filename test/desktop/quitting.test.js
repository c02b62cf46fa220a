import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { applyUpdate, EMPTY_SNAPSHOT } from '../../app/model/protocol/snapshot';
import { CHANNELS } from '../../main/desktop/channels';
import { step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { app, forPreload, isPrevented, seen } from './stand-in.js';

vi.mock('electron', () => import('./stand-in.js'));

test('a logout waits for the engine only during a change, and a launch meanwhile is left to open its own window', async () => {
  const root = folder({ 'step_100.pt': step(100) });
  process.argv = ['ckpt-triage', root];
  await import('../../dist/main.js');
  onTestFinished(() => app.quit());
  await expect.poll(() => seen.windows).toHaveLength(1);
  const [window] = seen.windows;
  let snapshot = EMPTY_SNAPSHOT;
  const { ipcRenderer } = forPreload(window, {});
  ipcRenderer.on(CHANNELS.update, (_event, update) => (snapshot = applyUpdate(snapshot, update)));
  ipcRenderer.send(CHANNELS.subscribe);
  await expect.poll(() => snapshot.watching).toBeTruthy();

  const engine = seen.engines.at(-1);
  const holdsLogoutDuring = (task) => {
    engine.emit('message', { update: { activity: task && { task, files: 0, bytes: 0, elapsed: 0 } } });
    return isPrevented(window, 'query-session-end');
  };
  expect([null, 'deep'].map(holdsLogoutDuring)).toEqual([false, false]);

  // A stopped engine cannot say that it has settled, as one in the middle of a repair cannot.
  const { pid } = engine;
  process.kill(pid, 'SIGSTOP');
  try {
    expect(holdsLogoutDuring('apply')).toBe(true);
    await once(window, 'closed');
    expect(seen.hasLock).toBe(false);
    const engines = seen.engines.length;
    app.emit('second-instance', {}, [], '/', { path: root, options: {} });
    app.quit();
    await new Promise((resolve) => setTimeout(resolve, 200));
    expect([seen.exitCode, seen.engines.length]).toEqual([undefined, engines]);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await expect.poll(() => seen.exitCode).toBe(0);
});
