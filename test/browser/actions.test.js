import { expect, test } from 'vitest';
import { openFiles, openPage, textOf } from '../support/browser.js';
import { cut, filesOf, flip, step } from '../support/fixtures.js';
import { contentsOf, folder, has, hashOf } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { slowMount } from '../support/mounts/mounts.js';

const press = async (page, ...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};

test('whole temp files of one name are one question, the newest first, and cannot be applied together', async (context) => {
  const files = {
    'last.pt': step(200),
    'last.pt.tmp.1': step(100),
    'last.pt.tmp.2': step(300),
    'last.pt.tmp.3': step(100),
  };
  const { root, page } = await openFiles(context, files);
  const question = page.region('Which of these should become last.pt?');
  await textOf(question).toMatch(/tmp.2 \(step 300\).*\(step 100\).*\(step 100\)/s);
  await page.getByRole('treegrid').press('ControlOrMeta+a');
  await page.button('Apply 3 fixes').click();
  await textOf(page.getByRole('status')).toContain('Only one of these can become last.pt');
  await question.getByRole('button', { name: 'Promote' }).first().click();
  await expect.poll(() => contentsOf(root)['last.pt']).toBe(hashOf(step(300)));
});

test('rows that lie apart are selected by keyboard, and Enter fixes them all', async (context) => {
  const { root, page } = await openFiles(context, {
    'a.pt': step(100),
    'a.pt.tmp.1': '',
    'a.pt.tmp.2': '',
    'a.pt.tmp.3': '',
  });
  await page.button('Name').click();
  await page.row('a.pt.tmp.1').click();
  await press(page, 'ControlOrMeta+ArrowDown', 'ControlOrMeta+ArrowDown', 'Space', 'Enter');
  await textOf(page.getByRole('status')).toContain('2 fixes applied');
  expect(Object.keys(contentsOf(root))).toEqual(['a.pt', 'a.pt.tmp.2']);
});

test('a fix waits for a deep check, which then says what it found', async (context) => {
  const root = folder({ ...CRASHES.restore(), 'old_1.pt': flip(step(100)), 'old_2.pt': step(100) });
  const page = await openPage(context, [root, '--max-rate', '0.03']);
  await page.settled();
  await page.button('Deep check').click();
  await page.row('model.pt').getByRole('button', { name: 'Restore' }).click();
  await textOf(page.getByRole('contentinfo')).toContain('1 waiting');
  await textOf(page.getByRole('status')).toMatch(
    /The deep check has ended. It found damage in old_1.pt.*Done in .*Restore/s,
  );
});

test.for(['Deep check', 'Make resumable'])(
  '%s is cancelled at once in a hang, and changes nothing afterwards',
  async (button, context) => {
    const backing = folder(CRASHES.restore());
    const mount = slowMount(context, backing, { cacheSeconds: 0 });
    const page = await openPage(context, [mount.root, '--timeout', '600']);
    await page.settled();
    mount.fault('hang');
    await page.button(button).click();
    await page.button('Cancel').click();
    await page.getByRole('progressbar').waitFor({ state: 'detached' });
    mount.fault('none');
    await page.button('Verify the resume point').click();
    await textOf(page.getByRole('status')).toContain('The deep check has ended');
    expect(contentsOf(backing, { trash: true })).toEqual(contentsOf(folder(CRASHES.restore())));
  },
);

test('what an outage has failed goes with it', async (context) => {
  const mount = slowMount(context, folder({ 'run/step_100.pt': step(100) }), { cacheSeconds: 0 });
  const page = await openPage(context, [mount.root]);
  await page.settled();
  mount.fault('EIO');
  await page.button('Check again').click();
  await page.row('run/step_100.pt').click();
  await textOf(page.getByRole('status')).toContain('I/O error');
  await textOf(page.getByRole('alert')).toContain('I/O error');
  mount.fault('none');
  await page.region('Byte map').waitFor();
  await textOf(page.locator('body')).not.toContain('I/O error');
});

test('a NaN loss is drawn and labelled, and Compare has a loss that is a tensor and each long key', async (context) => {
  const { page } = await openFiles(context, filesOf('figures'));
  await page.getByRole('button', { name: /^step_3.pt: .* loss NaN/ }).click();
  await textOf(page.region('Timeline')).toContain('NaN');
  await textOf(page.region('Course of the training')).toContain('loss between 1.5 and 2.5');
  expect(await page.locator('.not-finite').count()).toBe(1);
  await textOf(page.locator('.details dl')).toMatch(/loss\s+NaN/);
  await page.button('Compare').click();
  await textOf(page.getByRole('table')).toMatch(
    /\nloss\s+NaN\s+1.5.*best_model_score\s+0.75\s+0.5.*best_model_path\s+3.pt\s+2.pt/s,
  );
});

test('with hundreds of saves, the safe one is in view, and the list is a few Tabs away', async (context) => {
  const saves = Array.from({ length: 300 }, (_, index) => [
    `step_${index + 1}.pt`,
    index < 150 ? step(100) : cut(step(100)),
  ]);
  const { page } = await openFiles(context, Object.fromEntries(saves));
  const [bars, safe] = [
    page.getByRole('toolbar', { name: 'Saves' }),
    page.getByRole('button', { name: /^step_150.pt:.*safe/ }),
  ];
  const [outer, inner] = [await bars.boundingBox(), await safe.boundingBox()];
  expect(inner.x >= outer.x && inner.x + inner.width <= outer.x + outer.width).toBe(true);

  let tabs = 0;
  for (; tabs < 99 && !(await page.getByRole('treegrid').evaluate((list) => list === document.activeElement)); tabs++)
    await press(page, 'Tab');
  expect(tabs).toBeLessThan(32);
  await bars.press('Home');
  await page.getByRole('button', { name: /^step_1.pt:/, pressed: true }).waitFor();
});

test.for([1280, 900])('at %i px, opening the details moves no row', async (width, context) => {
  const page = await openPage(context, [folder(CRASHES.restore())], { viewport: { width, height: 900 } });
  await page.settled();
  const top = async () => Math.round((await page.row('model.pt').boundingBox()).y);
  const before = await top();
  await page.row('model.pt').click({ position: { x: 60, y: 10 } });
  await page.region('Byte map').waitFor();
  expect(Math.abs((await top()) - before)).toBeLessThanOrEqual(1);
});

test('the focus stays near a button that has gone with its action', async (context) => {
  const { root, page } = await openFiles(context, CRASHES.restore());
  const focused = () => page.evaluate(() => document.activeElement.getAttribute('aria-label'));
  await page.button('Make resumable').press('Enter');
  await textOf(page.getByRole('status')).toContain('Done');
  expect([await focused(), has(root, 'model.pt.bak')]).toEqual(['Verdict', false]);
  await page.row('model.pt').click();
  await page.button('Close the details').press('Enter');
  await expect.poll(focused).toBe('Files');
});

test('a shortcut that is pressed straight after Escape is not lost', async (context) => {
  const page = await openPage(context, [folder({ 'step_100.pt': step(100) })]);
  await page.settled();
  await page.keyboard.press('Control+o');
  for (let round = 0; round < 20; round++) {
    await page.getByLabel('Path').fill('x');
    await Promise.all(['Escape', 'Control+o'].map((key) => page.keyboard.press(key)));
    await expect.poll(() => page.getByLabel('Path').inputValue()).not.toBe('x');
  }
  await page.keyboard.press('Escape');
  await expect.poll(() => page.getByRole('dialog').count()).toBe(0);
});
