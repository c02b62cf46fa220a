import fs from 'node:fs';
import { expect, test } from 'vitest';
import { openFiles, openPage, textOf } from '../support/browser.js';
import { cut, filesOf } from '../support/fixtures.js';
import { folder, has, scratch } from '../support/folders.js';
import { tornRun } from '../support/inputs/crashes.js';
import { savesAt, stepsTo, training } from '../support/inputs/trainings.js';

const job = training();
const manyRuns = (names) => Object.assign({}, ...names.map((name) => tornRun(name)));
const currentRow = (page) => page.locator('.row.current').getAttribute('data-path');

test('a Recent entry that has gone leaves the open folder, and can be removed', async (context) => {
  const [gone, kept] = [folder(tornRun()), folder(tornRun())];
  const page = await openPage(context, [], {}, { env: { XDG_CONFIG_HOME: scratch() } });
  await page.button('Open a folder…').waitFor();
  for (const root of [gone, kept]) {
    await page.keyboard.press('Control+o');
    await page.getByLabel('Path').fill(root);
    await page.keyboard.press('Enter');
    await textOf(page.locator('.toolbar .place')).toBe(root);
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  }
  fs.rmSync(gone, { recursive: true });
  await page.keyboard.press('Control+o');
  await page.button(gone).click();
  await textOf(page.getByRole('alert')).toContain('does not exist');
  await page.button(`Forget ${gone}`).click();
  await textOf(page.locator('.recent .whole-name')).toBe(kept);
  await textOf(page.locator('.toolbar .place')).toBe(kept);
});

test('a quiet period of twenty digits is refused, and one that was stored so is cut to 30 days', async (context) => {
  const config = folder({ 'ckpt-triage/settings.json': JSON.stringify({ version: 1, quietSeconds: 1e20 }) });
  const page = await openPage(context, [folder(tornRun())], {}, { env: { XDG_CONFIG_HOME: config } });
  await page.button('Settings').click();
  const field = page.getByLabel(/Quiet period/);
  expect(await field.inputValue()).toBe('43200');
  await field.fill('9'.repeat(20));
  await page.button('Save').click();
  expect(await field.evaluate((input) => input.validity.rangeOverflow)).toBe(true);
});

test('after a fix far down the list, the cursor is on the next row', async (context) => {
  const saves = { ...savesAt('step_#.pt', job.full, stepsTo(20_000)), 'step_5000.pt': cut(job.full(5000)) };
  const { page } = await openFiles(context, saves);
  await page.row('step_20000.pt').click();
  for (let count = 0; count < 15; count++) await page.keyboard.press('PageDown');
  expect(await currentRow(page)).toBe('step_5000.pt');
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').getByRole('button', { name: 'Set aside' }).click();
  await textOf(page.notices()).toContain('Done');
  await expect.poll(() => currentRow(page)).toBe('step_4900.pt');
  await page.keyboard.press('ArrowDown');
  expect(await currentRow(page)).toBe('step_4800.pt');
});

test('the search stays in view over a selection, and Enter fixes no row that it hides', async (context) => {
  const torn = savesAt('step_#.pt', (at) => cut(job.full(at)), [200, 300, 310]);
  const { root, page } = await openFiles(context, { 'step_100.pt': job.full(100), ...torn });
  await page.row('step_310.pt').click();
  await page.keyboard.press('Control+a');
  await page.getByLabel('Search files').fill('step_3');
  await textOf(page.getByRole('toolbar', { name: 'Selection' })).toMatch(/2 selected\s+Apply 2 fixes/);
  await page.getByRole('treegrid').press('Enter');
  await textOf(page.notices()).toContain('2 fixes applied');
  expect(Object.keys(torn).filter((name) => has(root, name))).toEqual(['step_200.pt']);
});

test('the overview takes the keys at once, is one Tab from the top, and remembers its row', async (context) => {
  const { page } = await openFiles(context, manyRuns(['a', 'b', 'c']));
  const current = page.locator('.run-row.current .whole-name');
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await textOf(page.locator('h1 .whole-name')).toBe('b');
  await page.getByRole('button', { name: /^All runs/ }).click();
  await textOf(current).toBe('b');
  await page.locator('.toolbar .place').press('Shift+Tab');
  for (const key of ['Enter', 'ArrowDown']) await page.keyboard.press(key);
  await textOf(current).toBe('c');
});

/** What can be read of each name: the parts that are not cut short. */
const legibleIn = (list) =>
  list.locator('.name').evaluateAll((names) =>
    names.map((name) =>
      [...name.querySelectorAll('[data-text]')]
        .filter((part) => part.scrollWidth <= part.clientWidth + 1)
        .map((part) => part.dataset.text)
        .join(' '),
    ),
  );

test.for([
  ['in the middle', 1280, (rate) => `sweep_llama7b_finetune_alpaca_lr${rate}_bs64_warmup500_cosine_seed42`],
  ['at the end', 900, (rate) => `llama-3-70b-instruct-finetune-on-everything-lr${rate}`],
])('long names that differ only %s can be told apart at %i px', async ([, width, name], context) => {
  const rates = ['0.1', '0.01', '0.001'];
  const page = await openPage(context, [folder(manyRuns(rates.map(name)))], { viewport: { width, height: 700 } });
  await page.settled();
  const ratesIn = async (list) => (await legibleIn(list)).map((text) => /lr([\d.]+)/.exec(text)?.[1]).sort();
  for (const list of [page.getByRole('navigation'), page.getByRole('main')])
    expect(await ratesIn(list)).toEqual(rates.toSorted());
});

test("at 1280 px a framework's name is whole, and Space fills the window with runs", async (context) => {
  const runs = Array.from({ length: 20 }, (_, index) => filesOf('trainer', `run${index}`));
  const { page } = await openFiles(context, Object.assign({}, ...runs));
  const isWhole = (cell) => cell.scrollWidth <= cell.clientWidth && cell.scrollHeight <= cell.clientHeight;
  expect(await page.getByRole('gridcell', { name: 'Hugging Face Trainer' }).first().evaluate(isWhole)).toBe(true);
  await page.button('Space').click();
  const [rows, row] = [page.getByRole('rowgroup'), page.getByRole('row', { name: /run0/ })];
  expect((await rows.boundingBox()).height / (await row.boundingBox()).height).toBeGreaterThan(10);
});
