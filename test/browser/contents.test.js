import { AxeBuilder } from '@axe-core/playwright';
import { expect, test } from 'vitest';
import { openFiles, textOf } from '../support/browser.js';
import { filesOf } from '../support/fixtures.js';
import { has } from '../support/folders.js';
import { PREFIX_ERROR } from '../support/inputs/logs.js';
import { savesAt, training, wrapped } from '../support/inputs/trainings.js';

const run = training();
const WRAPPED = savesAt('step_#.pt', (at) => run.full(at, { model: wrapped(run.network(at), 'module.') }));
const violationsOn = async (page) => (await new AxeBuilder({ page }).analyze()).violations.map(({ id }) => id);

test('a pasted error about a prefix is mended with one button', async (context) => {
  const { root, page } = await openFiles(context, WRAPPED);
  await page.keyboard.press('Control+e');
  await page.getByLabel('Traceback or log').fill(PREFIX_ERROR);
  await page.button('Write the copy').click();
  await textOf(page.getByRole('dialog')).toMatch(/DataParallel.*Wrote .*3 renamed/s);
  expect([has(root, 'ckpt-triage-exports/step_300.pt'), await violationsOn(page)]).toEqual([true, []]);
});

test("the job's own log gives the card the same answer", async (context) => {
  const { page } = await openFiles(context, { ...WRAPPED, 'job.out': PREFIX_ERROR });
  await textOf(page.region('Verdict')).toMatch(/^step_300.pt is whole.*In the script, load it so/s);
  await textOf(page.region('Verdict')).not.toContain('Resume from');
  await page.getByText('Why, and other ways').click();
  await page.button('Write the copy').waitFor();
  expect(await violationsOn(page)).toEqual([]);
});

test('a changed learning rate shows behind a large config', async (context) => {
  const config = Object.fromEntries(Array.from({ length: 1000 }, (_, at) => [`setting_${at}`, at]));
  const save = (at) => run.full(at, { config, optimizer: { ...run.adam(at), param_groups: [{ lr: 1 / at }] } });
  const { page } = await openFiles(context, savesAt('step_#.pt', save, [100, 200]));
  await page.row('step_200.pt').click();
  await page.button('Compare').click();
  await textOf(page.locator('.comparison')).toMatch(/param_groups.0.lr\s+0.005\s+0.01/);
  await page.button('Contents').click();
  await page.getByRole('button', { name: /Show the other/ }).click();
  await textOf(page.locator('.scalars')).toMatch(/setting_999.*param_groups.0.lr/s);
});

test('a folder checkpoint is looked into, compared and exported', async (context) => {
  const { root, page } = await openFiles(context, filesOf('trainer'));
  const [save] = await page.rows();
  await page.row(save).click();
  await page.button('Contents').click();
  await textOf(page.locator('.scalars')).toContain('config.vocab_size');
  await page.button('Compare').click();
  await textOf(page.locator('.comparison')).toContain('trainer_state.global_step');
  await page.button('Export').click();
  expect(await violationsOn(page)).toEqual([]);
  await page.button('Write the new file').click();
  await expect.poll(() => has(root, `ckpt-triage-exports/${save}.safetensors`)).toBe(true);
});
