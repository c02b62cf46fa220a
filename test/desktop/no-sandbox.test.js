import { expect, test, vi } from 'vitest';
import { app, seen } from './stand-in.js';

vi.mock('electron', () => import('./stand-in.js'));

test("when the AppImage's launcher has dropped the sandbox, the user is asked, and by default no window opens", async () => {
  vi.stubEnv('APPDIR', '/tmp/.mount_triage');
  process.argv = ['ckpt-triage', '--no-sandbox'];
  const quit = vi.spyOn(app, 'quit');
  await import('../../dist/main.js');
  await expect.poll(() => quit.mock.calls).toHaveLength(1);
  expect([seen.question.message, seen.windows]).toEqual([expect.stringContaining('sandbox'), []]);
});
