import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { folder } from '../support/folders.js';
import { app, seen } from './stand-in.js';

vi.mock('electron', () => import('./stand-in.js'));

test("when the AppImage's launcher has dropped the sandbox, the user is asked, and by default no window opens", async () => {
  // Extracted, so with nothing in the environment to tell of it.
  const { execPath } = process;
  process.execPath = path.join(folder({ AppRun: '#!/usr/bin/env bash' }), 'ckpt-triage-desktop');
  onTestFinished(() => void (process.execPath = execPath));
  process.argv = ['ckpt-triage', '--no-sandbox'];
  const quit = vi.spyOn(app, 'quit');
  await import('../../dist/main.js');
  await expect.poll(() => quit.mock.calls).toHaveLength(1);
  expect([seen.question.message, seen.windows]).toEqual([expect.stringContaining('sandbox'), []]);
});
