import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openFiles, textOf } from '../support/browser.js';
import { cut, fixture, flip } from '../support/fixtures.js';
import { contentsOf, has, read } from '../support/folders.js';
import { withFourBytesChanged } from '../support/inputs/sums.js';

const STATE = fixture('stepless.pt');
const run = (name, count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${name}/step_${100 * (index + 1)}.pt`, STATE]));

async function openSpace(context, files, args) {
  const opened = await openFiles(context, files, args);
  await opened.page.button('Space').click();
  return opened;
}

test('the table puts the largest run first, and its bars are to scale', async (context) => {
  const { page } = await openSpace(context, { ...run('a', 2), ...run('b', 5), 'a/step_300.pt': cut(STATE) });
  await textOf(page.getByRole('rowgroup')).toMatch(/^b\n[\s\S]*\na\n/);
  const widthOf = async (row, kind) =>
    (await page.getByRole('rowgroup').getByRole('row').nth(row).locator(`[data-kind=${kind}]`).boundingBox()).width;
  const one = await widthOf(0, 'resume');
  expect((await widthOf(0, 'older')) / one).toBeCloseTo(4, 1);
  expect((await widthOf(1, 'older')) / one).toBeCloseTo(1, 1);
  expect([await widthOf(0, 'damage'), (await widthOf(1, 'damage')) > 0]).toEqual([0, true]);
});

test('the preview follows the rules on the timeline, and a bad rule allows nothing', async (context) => {
  const { page } = await openSpace(context, run('a', 5));
  const leaving = () => page.getByRole('button', { name: /would be pruned/ }).count();
  await page.getByLabel('Keep the last').fill('2');
  await expect.poll(leaving).toBe(3);
  await page.getByLabel('One every').fill('200');
  await expect.poll(leaving).toBe(2);
  await textOf(page.getByRole('listitem').filter({ hasText: 'step_200' })).toMatch(/Stays.*multiple of 200/s);
  await page.getByLabel('All within').fill('3m');
  await textOf(page.region(/^Prune/)).toContain('Give an age such as');
  expect([await leaving(), await page.button('Move to the trash').isDisabled()]).toEqual([0, true]);
});

test('pruning touches only the chosen run, can be undone, and leads on to emptying the trash', async (context) => {
  const { page, root } = await openSpace(context, { ...run('a', 4), ...run('b', 3) });
  const original = contentsOf(root);
  await page.getByRole('rowgroup').getByRole('row').first().click();
  await page.getByLabel('Keep the last').fill('1');
  await page.button('Move 3 saves to the trash').click();
  await textOf(page.getByRole('status')).toContain('Pruned 3 saves in a.');
  expect([has(root, 'a/step_300.pt'), has(root, 'b/step_100.pt')]).toEqual([false, true]);
  await page.button('Undo').click();
  await expect.poll(() => contentsOf(root, { trash: true })).toEqual(original);

  await page.button('Move 3 saves to the trash').click();
  await page.button('Empty the trash…').click();
  await page.getByRole('button', { name: /^Delete .* for good$/ }).click();
  await expect.poll(() => fs.readdirSync(path.join(root, 'a'))).toEqual(['step_400.pt']);
});

test('a survivor that fails its check is told of, and the save before it stays', async (context) => {
  const { page, root } = await openSpace(context, { ...run('a', 3), 'a/step_300.pt': flip(STATE) });
  await page.getByLabel('Keep the last').fill('1');
  await page.button('Move 2 saves to the trash').click();
  await textOf(page.getByRole('status')).toContain('The deep check changed the plan, and 1 more save stayed.');
  await textOf(page.getByRole('listitem').filter({ hasText: 'step_300' })).toContain('It is damaged');
  expect([has(root, 'a/step_100.pt'), has(root, 'a/step_200.pt')]).toEqual([false, true]);
});

test('Verify names a file that has changed since Seal, and sealing again asks first', async (context) => {
  const tensors = fixture('model.safetensors');
  const { page, root } = await openSpace(context, { 'model.safetensors': tensors });
  await page.button('Seal').click();
  await textOf(page.getByRole('status')).toContain('SHA256SUMS: 1 file added.');
  const sums = read(root, 'SHA256SUMS');
  fs.writeFileSync(path.join(root, 'model.safetensors'), withFourBytesChanged(tensors));
  await page.button('Verify').click();
  await textOf(page.getByRole('status')).toContain('model.safetensors (differs)');
  await page.button('Seal').click();
  await page.getByRole('dialog', { name: 'Did a job save these again?' }).getByText('Cancel').click();
  expect(read(root, 'SHA256SUMS')).toEqual(sums);
});
