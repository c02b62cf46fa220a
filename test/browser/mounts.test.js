import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openPage, textOf } from '../support/browser.js';
import { step } from '../support/fixtures.js';
import { contentsOf, date, folder, hashOf } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { rcloneMount, slowMount } from '../support/mounts/mounts.js';

test('on rclone the window asks before a fix and before its undo, and Cancel changes nothing', async (context) => {
  const backing = folder(CRASHES.restore());
  const original = contentsOf(backing);
  const page = await openPage(context, [rcloneMount(context, backing)]);
  await page.settled();
  await textOf(page.getByRole('contentinfo')).toContain('can take minutes to show');
  await page.button('Make resumable').click();
  await textOf(page.getByRole('dialog')).toContain('caches its listings');
  await page.button('Cancel').click();
  expect(contentsOf(backing, { trash: true })).toEqual(original);

  await page.button('Make resumable').click();
  await page.button('Go ahead').click();
  await page.getByRole('status').getByRole('button', { name: 'Undo' }).click();
  await page.button('Go ahead').waitFor();
  expect(contentsOf(backing)).toEqual({ 'model.pt': hashOf(step(100)) });
  await page.button('Go ahead').click();
  await expect.poll(() => contentsOf(backing, { trash: true })).toEqual(original);
});

test('a file on tape is checked when the user asks for it', async (context) => {
  const backing = folder({ 'step_100.pt': step(100), 'step_200.pt': '' });
  fs.truncateSync(path.join(backing, 'step_200.pt'), 2 ** 23);
  date(path.join(backing, 'step_200.pt'), 86_400);
  const page = await openPage(context, [slowMount(context, backing).root]);
  await page.settled();
  await page.row('step_200.pt').click();
  await page.button('Recall and check').click();
  await textOf(page.row('step_200.pt')).toMatch(/torn/i);
});
