import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openFiles, openPage, textOf } from '../support/browser.js';
import { cut, step } from '../support/fixtures.js';
import { contentsOf, date, folder, has } from '../support/folders.js';
import { jobLog, traceback } from '../support/inputs/logs.js';

const torn = (run) => ({ [`${run}/model.pt`]: cut(step(200)), [`${run}/model.pt.bak`]: step(100) });
const RUNS = { 'a/model.pt': step(300), ...torn('b'), 'c/model.pt': '', ...torn('d') };
const runsOn = (page) => () => page.locator('[data-run]').evaluateAll((rows) => rows.map((row) => row.dataset.run));
const open = (page, run) => page.getByRole('navigation').getByTitle(run, { exact: true }).first().click();
const mend = async (page, run) => {
  await open(page, run);
  await page.button('Make resumable').click();
  await textOf(page.getByRole('status')).toContain(`Done in ${run}:`);
};

test('the table tells the runs apart, counts the unsettled, and sorts', async (context) => {
  const root = folder({ ...RUNS, 'b/slurm-4.out': jobLog('time-limit'), 'e/model.pt': cut(step(100)) });
  date(path.join(root, 'e/model.pt'), 5);
  const page = await openPage(context, [root]);
  await textOf(page.getByRole('heading', { level: 1 })).toBe(
    'Of 5 runs, 1 has nothing intact, 2 can be mended and 1 is not settled yet',
  );
  await expect.poll(runsOn(page)).toEqual(['c', 'b', 'd', 'e', 'a']);
  await textOf(page.locator('[data-run=b]')).toMatch(
    /Can be mended\s+Crashed\s+Time limit\s+100\s+24 hours ago\s+[\d.]+ kB/,
  );
  await textOf(page.locator('[data-run=e]')).toContain('Running');
  await page.button('Step').click();
  await expect.poll(runsOn(page)).toEqual(['a', 'b', 'd', 'c', 'e']);
  await page.getByLabel('Search runs').fill('b');
  await textOf(page.locator('.sidebar .virtual .whole-name')).toBe('b');
});

test("a healthy run's log is read when the run is opened, and the verdict gives the line", async (context) => {
  const { page } = await openFiles(context, { ...RUNS, 'a/job.out': jobLog('preempted') });
  expect(await page.locator('[data-run=a]').innerText()).not.toContain('Pre-empted');
  await page.locator('[data-run=a]').click();
  await textOf(page.region('Verdict')).toContain('can be pre-empted too');
  await page.getByText('Why', { exact: true }).click();
  await textOf(page.region('Verdict')).toMatch(/a\/job.out.*DUE TO PREEMPTION/s);
});

test('Mend all previews the fixes, leaves out what is unticked, and names what failed', async (context) => {
  const { root, page } = await openFiles(context, { ...RUNS, ...torn('e'), 'e/.ckpt-triage': 'in the way' });
  await page.button('Mend all…').click();
  await textOf(page.getByRole('dialog')).toMatch(/b\s+Restore model.pt.*d\s+Restore.*No fix is recommended for c/s);
  await page.getByRole('checkbox', { name: 'd', exact: true }).uncheck();
  await page.button('Apply 2 fixes in 2 runs').click();
  await textOf(page.getByRole('status')).toMatch(
    /Done in b: Restore.*Not done: restore e\/model.pt\. .*cannot be the trash/,
  );
  expect(['b', 'd', 'e'].map((run) => has(root, `${run}/model.pt.bak`))).toEqual([false, true, true]);
});

test("another run neither offers nor makes an undo of this run's change", async (context) => {
  const { root, page } = await openFiles(context, RUNS);
  await mend(page, 'b');
  await open(page, 'd');
  expect(await page.button('Undo').count()).toBe(0);
  await page.keyboard.press('ControlOrMeta+Alt+z');
  await textOf(page.getByRole('status')).toContain('There is nothing to undo in d.');
  expect(has(root, 'b/model.pt.bak')).toBe(false);
});

test('after a reload, the history undoes an earlier change though a later one is blocked', async (context) => {
  const { root, page } = await openFiles(context, { 'b/model.pt.bak': step(100), ...torn('d') });
  await mend(page, 'b');
  await mend(page, 'd');
  fs.writeFileSync(path.join(root, 'd/model.pt'), step(300));
  await page.reload();
  await page.getByRole('button', { name: /^History/ }).click();
  await textOf(page.locator('[data-change=d]')).toContain('d/model.pt has been written since the fix');
  await page.button('Undo this change in b').click();
  await textOf(page.getByRole('status')).toContain('Undid 1 fix in b: Restore');
  expect(has(root, 'b/model.pt.bak')).toBe(true);
});

test('a slow double click acts once, though another button has come under the pointer', async (context) => {
  const { root, page } = await openFiles(context, RUNS);
  await mend(page, 'b');
  await mend(page, 'd');
  await page.getByRole('button', { name: /^History/ }).click();
  await page.button('Undo this change in d').hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await textOf(page.getByRole('status')).toContain('Undid 1 fix in d');
  }
  // Whatever the second click had asked for would have had its turn before this.
  await page.button('Deep check').click();
  await textOf(page.getByRole('status')).toContain('The deep check has ended');
  expect(Object.keys(contentsOf(root)).filter((name) => name.endsWith('.bak'))).toEqual(['d/model.pt.bak']);
});

test('"next run" goes from one broken run to the next, whatever has been mended', async (context) => {
  const { page } = await openFiles(context, RUNS);
  await mend(page, 'b');
  for (const run of ['c', 'd', 'c']) {
    await page.keyboard.press('Alt+ArrowDown');
    await textOf(page.locator('h1 .whole-name')).toBe(run);
  }
});

test('Reload and Back keep the place', async (context) => {
  const { page } = await openFiles(context, RUNS);
  await open(page, 'b');
  await page.row('b/model.pt.bak').click();
  await open(page, 'd');
  await page.row('d/model.pt').click();
  await page.reload();
  await textOf(page.locator('h1 .whole-name, .details h2')).toBe('d\nmodel.pt');
  await page.goBack();
  await textOf(page.locator('h1 .whole-name, .details h2')).toBe('b\nmodel.pt.bak');
  await page.goBack();
  await expect.poll(runsOn(page)).toHaveLength(4);
});

test('a pasted error is still there after its suspect has been opened', async (context) => {
  const { page } = await openFiles(context, RUNS);
  const log = `Loading /gpfs/d/model.pt\n${traceback('RuntimeError: failed finding central directory')}`;
  await page.button('Paste an error').click();
  await page.getByLabel('Traceback or log').fill(log);
  await page.button('d/model.pt').click();
  await page.button('Paste an error').click();
  expect(await page.getByLabel('Traceback or log').inputValue()).toBe(log);
});

test('the picker starts in the open folder, survives a wrong path, and takes ~ and stray spaces', async (context) => {
  const home = folder({ 'one/x.pt': step(100), 'two/y.pt': step(100) });
  const page = await openPage(context, [], {}, { env: { HOME: home } });
  const type = async (text) => {
    await page.getByLabel('Path').fill(text);
    await page.button('Open').click();
  };
  await page.button('Open a folder…').click();
  await type('  ~/one ');
  await page.row('x.pt').waitFor();
  await page.keyboard.press('ControlOrMeta+o');
  expect(await page.getByLabel('Path').inputValue()).toBe(path.join(home, 'one'));
  await type('~/tow');
  await textOf(page.getByRole('dialog').getByRole('alert')).toContain('it does not exist');
  expect(await page.rows()).toEqual(['x.pt']);
  await type('~/two');
  await page.row('y.pt').waitFor();
});

test('an empty window says that an exclude may be why', async (context) => {
  const { page } = await openFiles(context, RUNS, ['--exclude', '*.pt*']);
  await textOf(page.getByRole('main')).toContain('An exclude may be why');
});
