import { expect, test } from 'vitest';
import { openFiles, textOf } from '../support/browser.js';
import { cut, step } from '../support/fixtures.js';
import { contentsOf, folder, has } from '../support/folders.js';
import { tornRun } from '../support/inputs/crashes.js';

const CONFIG = 'ckpt-triage.toml';
const TEMP = { 'step_300.pt.tmp': cut(step(300)) };

test.for([
  ['a new file', {}],
  ['a file that is there', { [CONFIG]: '# our notes' }],
])('a line that is added to %s is the last change, and is undone alone', async ([, config], context) => {
  const { root, page } = await openFiles(context, { ...tornRun(), ...TEMP, ...config });
  await page.getByRole('button', { name: /^Delete 1 stale/ }).click();
  await textOf(page.notices()).toContain('Done');
  const before = contentsOf(root);
  await page.button(`Add to ${CONFIG}…`).click();
  await page.button('Add the line').click();
  await textOf(page.locator('.last-change')).toContain(`Add the line loads = "highest" to ${CONFIG}`);
  await page.keyboard.press('Control+Alt+z');
  await textOf(page.notices()).toContain('Undid');
  expect(contentsOf(root)).toEqual(before);
  await textOf(page.region('Verdict')).toContain('will probably load');
});

test("Enter, held on the card's Undo, takes back one change", async (context) => {
  const { root, page } = await openFiles(context, { ...tornRun(), ...TEMP });
  await page.getByRole('button', { name: /^Delete 1 stale/ }).click();
  await textOf(page.notices()).toContain('Done');
  await page.button('Make resumable').click();
  await textOf(page.locator('.last-change')).toContain('step_200.pt');
  await page.region('Verdict').getByRole('button', { name: 'Undo' }).focus();
  await page.keyboard.down('Enter');
  await textOf(page.locator('.last-change')).toContain('step_300.pt.tmp');
  for (let repeat = 0; repeat < 10; repeat++) await page.keyboard.down('Enter').then(() => page.waitForTimeout(50));
  await page.keyboard.up('Enter');
  expect([has(root, 'step_200.pt'), has(root, 'step_300.pt.tmp')]).toEqual([true, false]);
});

test('a double click on Apply does not reach the row under the dialog', async (context) => {
  const { page } = await openFiles(context, Object.assign({}, ...[...'abcdefgh'].map((run) => tornRun(run))));
  await page.button('Mend all…').click();
  await page.getByRole('button', { name: /^Apply 8/ }).dblclick({ delay: 60 });
  await textOf(page.notices()).toContain('Done');
  expect(await page.getByRole('grid', { name: 'Runs' }).isVisible()).toBe(true);
});

test('a double click on Deep check asks for one check', async (context) => {
  const { page } = await openFiles(context, tornRun());
  const asked = [];
  page.on('request', (request) => request.url().endsWith('/deepCheck') && asked.push(request));
  await page.button('Deep check').dblclick({ delay: 100 });
  await textOf(page.notices()).toContain('has ended');
  expect(asked).toHaveLength(1);
});

test('the card offers no Undo that would be refused', async (context) => {
  const { root, page } = await openFiles(context, tornRun());
  await page.button('Make resumable').click();
  await page.locator('.last-change').waitFor();
  folder({ 'step_200.pt': step(200) }, root);
  await page.locator('.last-change').waitFor({ state: 'detached' });
  await page.getByRole('button', { name: /^History/ }).click();
  await textOf(page.getByRole('main')).toContain('step_200.pt has been written since');
});
