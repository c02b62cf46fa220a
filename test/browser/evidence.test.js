import { expect, test } from 'vitest';
import { openFiles, textOf } from '../support/browser.js';
import { cut, step } from '../support/fixtures.js';
import { has, read } from '../support/folders.js';

const CONFIG = 'ckpt-triage.toml';
const FILES = { 'step_100.pt': step(100), 'step_200.pt': cut(step(200)) };

test('the window shows a guess, and writes the line that settles it only when asked', async (context) => {
  const { root, page } = await openFiles(context, { ...FILES, [CONFIG]: '# our notes' });
  const verdict = page.region('Verdict');
  await textOf(verdict).toMatch(/will probably load step_200.pt.*Guessed.*loads = "highest"/is);
  await page.button(`Add to ${CONFIG}…`).click();
  await textOf(page.getByRole('dialog')).toMatch(/^Does your job load the highest step\?.*If so, add this line/s);
  expect(String(read(root, CONFIG))).toBe('# our notes');
  await page.button('Add the line').click();
  await textOf(verdict).toContain('A restart will load step_200.pt');
  expect(String(read(root, CONFIG))).toBe('# our notes\nloads = "highest"\n');
});

test('the window writes no file that would hide one above it', async (context) => {
  const files = { 'run/step_100.pt': step(100), 'run/step_200.pt': cut(step(200)), [CONFIG]: 'data = ["x/**"]' };
  const { root, page } = await openFiles(context, files);
  await page.button(`Add to ${CONFIG}…`).click();
  await page.button('Add the line').click();
  await textOf(page.locator('body')).toContain('would hide');
  expect(has(root, `run/${CONFIG}`)).toBe(false);
});
