import fs from 'node:fs';
import path from 'node:path';
import AxeBuilder from '@axe-core/playwright';
import { expect, test } from 'vitest';
import { openFiles, openPage, textOf } from '../support/browser.js';
import { cut, filesOf, flip, step } from '../support/fixtures.js';
import { contentsOf, folder, scratch } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { cli } from '../support/processes.js';

const RUN = { 'step_100.pt': step(100), 'step_200.pt': step(200), 'step_300.pt': cut(step(300)), 'step_50.pt.tmp': '' };

test('the timeline marks the pick and the safe save, draws a torn one short, and selects on a click', async (context) => {
  const { page } = await openFiles(context, RUN);
  const [safe, picked] = [/^step_200.pt: healthy.*loss.*safe$/, /^step_300.pt: torn.*job picks$/].map((name) =>
    page.getByRole('button', { name }),
  );
  const [tall, short] = await Promise.all([safe, picked].map((one) => one.locator('.bar').boundingBox()));
  expect(short.height / tall.height).toBeCloseTo(0.6, 1);
  await picked.click();
  expect(await page.row('step_300.pt').getAttribute('aria-selected')).toBe('true');
});

test("a torn file shows its byte map, the loader's message, its contents and its differences", async (context) => {
  const { page } = await openFiles(context, { 'model.pt': cut(step(200)), 'model.pt.bak': step(100) });
  await page.row('model.pt').click();
  const details = page.getByRole('complementary', { name: 'Details' });
  await textOf(details).toMatch(/cut off, from optimizer\.state.*loader will say\s+OSError/s);
  await page.button('Contents').click();
  await textOf(details).toMatch(/weights\s+optimizer\s+scheduler\s+no random state.*step\s+200/s);
  await page.getByLabel('Search tensors and values').fill('2.weight');
  await textOf(page.locator('.leaf')).toMatch(/^model\.2\.weight\s+float32 \[8, 8\] · 256 bytes\s*$/);
  await page.button('Compare').click();
  await textOf(page.getByRole('table')).toMatch(/step\s+200\s+100/);
  await textOf(details).toContain('In A, 6 tensors are cut off');
});

test('a deep check finds a flipped bit, and the map names its tensor', async (context) => {
  const { page } = await openFiles(context, { 'model.pt': flip(step(200), 'data/2') });
  await page.button('Deep check').click();
  await textOf(page.row('model.pt')).toContain('Corrupt');
  await page.row('model.pt').click();
  await textOf(page.region('Byte map')).toContain('failing its checksum, from model.2.weight');
});

test('a sharded checkpoint is one row that expands, with a grid of its ranks', async (context) => {
  const { page } = await openFiles(context, { ...filesOf('dcp'), 'step_200/__1_0.distcp': null });
  expect((await page.rows()).sort()).toEqual(['step_100', 'step_200', 'step_200/__1_0.distcp']);
  await page.row('step_200').getByLabel('Show all its parts').click();
  await expect.poll(page.rows).toContain('step_200/.metadata');
  await page.button('Rank 1: missing').click();
  await textOf(page.getByRole('complementary', { name: 'Details' })).toMatch(/__1_0.distcp.*1 of 2 ranks whole/s);
});

test('a pasted error leads to its file and its fix, or is said not to be damage', async (context) => {
  const { root, page } = await openFiles(context, {
    'a/model.pt': '',
    'b/model.pt': cut(step(200)),
    'b/model.pt.bak': step(100),
  });
  await page.button('Paste an error').click();
  const [log, dialog] = [page.getByLabel('Traceback or log'), page.getByRole('dialog')];
  await log.fill('Unsupported global: GLOBAL argparse.Namespace was not an allowed global by default');
  await textOf(dialog).toContain('This is not damage');
  await log.fill('Loading /gpfs/job/b/model.pt\nRuntimeError: failed finding central directory');
  await textOf(dialog.locator('.suspect .link')).toBe('b/model.pt');
  await dialog.getByRole('button', { name: 'Restore' }).click();
  await expect.poll(() => contentsOf(root)['b/model.pt.bak']).toBeUndefined();
});

test('the report is copied as Markdown and saved as JSON', async (context) => {
  const { page } = await openFiles(context, RUN);
  await page.button('Report').click();
  await page.button('Copy').click();
  await expect
    .poll(page.clipboard)
    .toMatch(/Checked on \d{4}-\d\d-\d\d .*crash: it is torn.\*\* Resume from step_200.pt.*\| step_300.pt \| torn \|/s);
  await page.button('Report').click();
  await page.button('JSON').click();
  const [download] = await Promise.all([page.waitForEvent('download'), page.button('Save…').click()]);
  expect(JSON.parse(fs.readFileSync(await download.path(), 'utf8'))).toMatchObject({
    schema: 1,
    runs: [{ resume: 'step_200.pt' }],
  });
});

test('files are sorted, filtered and searched', async (context) => {
  const { page } = await openFiles(context, RUN);
  await page.button('Name').click();
  await expect.poll(page.rows).toEqual(['step_50.pt.tmp', 'step_100.pt', 'step_200.pt', 'step_300.pt']);
  await page.button('healthy 2').click();
  await expect.poll(page.rows).toEqual(['step_100.pt', 'step_200.pt']);
  await page.getByLabel('Search files').fill('200');
  await expect.poll(page.rows).toEqual(['step_200.pt']);
});

test('the keyboard selects, fixes in bulk, undoes, and lists its shortcuts', async (context) => {
  const { root, page } = await openFiles(context, RUN);
  const original = contentsOf(root);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.button('Status').press('Enter');
  await page.getByRole('treegrid').focus();
  await press('ArrowDown', 'Shift+ArrowDown');
  await textOf(page.getByRole('toolbar', { name: 'Selection' })).toContain('2 selected');
  await page.button('Apply 2 fixes').press('Enter');
  await textOf(page.getByRole('status')).toContain('2 fixes applied');
  await press('ControlOrMeta+Alt+z');
  await textOf(page.getByRole('status')).toContain('Undid 2 fixes');
  expect(contentsOf(root)).toEqual(original);
  await press('ControlOrMeta+Enter');
  await expect.poll(() => contentsOf(root)['step_300.pt']).toBeUndefined();
  await press('F1');
  await textOf(page.getByRole('dialog')).toContain('Make Resumable');
  await press('Escape');
  await textOf(page.getByRole('dialog')).toBe('');
});

test("settings and a pane's width take effect, and are kept for the next launch", async (context) => {
  const { root, page } = await openFiles(context, RUN);
  await page.getByRole('separator').press('ArrowRight');
  await page.button('Settings').click();
  await page.getByLabel('Quiet period').fill('2');
  await page.getByLabel('Notice changes by').selectOption('poll');
  await page.getByLabel('Exclude').fill('*.tmp');
  await page.button('Save').click();
  await textOf(page.getByRole('contentinfo')).toContain('polling');

  const next = await openPage(context, [root]);
  await textOf(next.getByRole('contentinfo')).toContain('polling');
  expect(await next.rows()).not.toContain('step_50.pt.tmp');
  expect((await next.getByRole('complementary', { name: 'Runs' }).boundingBox()).width).toBe(244);
  await next.button('Settings').click();
  expect(await next.getByLabel('Quiet period').inputValue()).toBe('2');
});

test('long names and markup stay text inside a 900 px window', async (context) => {
  const name = `<img src=x onerror=alert(1)>${'very-long-'.repeat(18)}`;
  const root = folder({ [`${name}/${name}.pt`]: cut(step(200)), [`${name}/${name}.pt.bak`]: step(100) });
  const page = await openPage(context, [root], { viewport: { width: 900, height: 600 } });
  await page.locator('[data-path]').first().click();
  await textOf(page.locator('.details h2')).toContain('<img src=x');
  const overflowing = await page
    .locator('html, main, .answer, .details, .verdict')
    .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.className));
  expect([overflowing, await page.locator('img').count()]).toEqual([[], 0]);
});

test('with no folder it offers one, explains a bad path, and says when there is nothing', async (context) => {
  const page = await openPage(context, []);
  const open = async (button, where) => {
    if (button) await page.button(button).click();
    await page.getByLabel('Path').fill(where);
    await page.button('Open').click();
  };
  await open('Open a folder…', path.join(scratch(), 'absent'));
  await textOf(page.getByRole('alert')).toContain('it does not exist');
  await open(undefined, scratch());
  await textOf(page.getByRole('main')).toContain('No checkpoints here');
  await open('Open another folder…', folder(CRASHES.restore()));
  await textOf(page.row('model.pt')).toContain('Torn');
});

test.for(['light', 'dark'])('axe finds nothing on any screen of the sample, in %s', async (colorScheme, context) => {
  const page = await openPage(context, [], { colorScheme, bypassCSP: true });
  const click = (name) => () => page.getByRole('button', { name }).first().click();
  const escape = () => page.keyboard.press('Escape');
  const inspect = (row) => () =>
    page
      .row(row)
      .click()
      .then(() =>
        page
          .region(/Byte map|Ranks/)
          .first()
          .waitFor(),
      );
  const screens = [
    [() => page.button('Try a sample crashed run').waitFor()],
    [click('Try a sample'), page.settled],
    [click('Mend all')],
    [escape],
    [click(/moe-pretrain/), inspect('moe-pretrain/step-600')],
    [click(/vit-b16/), inspect('vit-b16/last.pt')],
    [() => page.getByText('Why', { exact: true }).click(), () => page.getByText('can be undone').click()],
    [click('Contents')],
    [click('Compare')],
    [click('Make resumable'), click(/^Trash .*B/)],
    [click(/ablation-08/), () => page.getByText('size of the weights').waitFor()],
    [click(/^History/)],
    [click('Space'), () => page.getByRole('row', { name: /llama-ft/ }).click()],
    [() => page.getByLabel('Keep the last').fill('1'), () => page.getByRole('listitem').first().waitFor()],
    [click('Settings')],
    [escape, click('Paste an error')],
    [escape, click('Report')],
    [escape, () => page.keyboard.press('Control+o')],
  ];
  for (const steps of screens) {
    for (const one of steps) await one();
    const { violations } = await new AxeBuilder({ page }).analyze();
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
  }
});

test('a saved report opens read-only, and a file that is none is refused', async (context) => {
  const { stdout } = await cli(['scan', folder(RUN), '--json']);
  const root = folder({ 'report.json': stdout, 'cut.json': stdout.slice(0, 200) });
  const page = await openPage(context, [path.join(root, 'report.json')]);
  await textOf(page.region('Verdict')).toContain('Resume from step_200.pt');
  await textOf(page.getByRole('banner')).toMatch(/saved report of \d{4}-/);
  expect(await page.button('Make resumable').isDisabled()).toBe(true);
  expect((await cli(['serve', path.join(root, 'cut.json')])).stderr).toContain('not a whole report');
});
