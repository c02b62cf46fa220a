import fs from 'node:fs';
import path from 'node:path';
import { _electron as electron } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { PROJECT, step } from '../support/fixtures.js';
import { contentsOf, folder, hashOf } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';

/** Importing the package would download the binary. */
function installedBinary() {
  const home = path.join(PROJECT, 'node_modules/electron');
  const note = path.join(home, 'path.txt');
  return fs.existsSync(note) ? path.join(home, 'dist', fs.readFileSync(note, 'utf8').trim()) : undefined;
}

test('real Electron opens a folder and restores a file', async (context) => {
  const executablePath = installedBinary();
  const canRun = executablePath && (process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
  context.skip(!canRun && !process.env.REQUIRE_ELECTRON, "needs Electron's binary and a display");
  const root = folder(CRASHES.restore());
  const app = await electron.launch({ executablePath, args: [PROJECT, root] });
  onTestFinished(() => app.close());
  const page = await app.firstWindow();
  await page.getByRole('button', { name: 'Make resumable' }).click();
  await expect.poll(() => contentsOf(root)).toEqual({ 'model.pt': hashOf(step(100)) });
  expect(await page.evaluate(() => typeof require)).toBe('undefined');
});
