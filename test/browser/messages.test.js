import fs from 'node:fs';
import { expect, test } from 'vitest';
import { openFiles, openPage, textOf } from '../support/browser.js';
import { cut, filesOf, fixture, flip, step } from '../support/fixtures.js';
import { date, folder, folderInOrder, has } from '../support/folders.js';
import { diverged, tornRun } from '../support/inputs/crashes.js';
import { under } from '../support/inputs/laid-out.js';
import { jobLog, traceback } from '../support/inputs/logs.js';
import { savesAt, stepsTo, training } from '../support/inputs/trainings.js';
import { slowMount } from '../support/mounts/mounts.js';

const job = training();
const THREE_TORN = {
  'step_100.pt': job.full(100),
  ...savesAt('step_#.pt', (at) => cut(job.full(at)), [200, 300, 400]),
};
const open = async (page, typed) => {
  await page.keyboard.press('Control+o');
  await page.getByLabel('Path').fill(typed);
  await page.keyboard.press('Enter');
};

test('the card of a torn run has at most 90 words, and its grounds are one click away', async (context) => {
  const page = await openPage(context, [folderInOrder({ ...tornRun(), 'job.out': jobLog('time-limit') })]);
  const card = page.region('Verdict');
  await textOf(card).toMatch(/probably load step_200.pt.*time limit.*Does your job load the highest step/s);
  const text = await card.innerText();
  expect(text.split(/\s+/).length).toBeLessThanOrEqual(90);
  expect(text.match(/step_\d+.pt|Known/g)).toEqual(['step_200.pt', 'step_100.pt']);
  await page.getByText('Why', { exact: true }).click();
  await textOf(card).toMatch(/Known.*No intact save has a higher step.*DUE TO TIME LIMIT/s);
});

test('a run with only an old torn save is ready, and one that needs the user asks something', async (context) => {
  const old = { 'old/step_100.pt': cut(step(100)), 'old/step_200.pt': step(200) };
  const { page } = await openFiles(context, {
    ...old,
    'named/epoch_2.pt': step(200),
    'named/model.pt': cut(step(300)),
  });
  await textOf(page.locator('[data-run=old]')).toMatch(/Ready.*step_100.pt is torn, but a resume does not need it/s);
  await textOf(page.locator('[data-run=named]')).toContain('Needs you');
  await page.goTo('named');
  await page.region('Does the job resume from model.pt?').waitFor();
});

test('just after a divergence, the card says how to get the way back', async (context) => {
  const root = folder(diverged());
  stepsTo(800).forEach((at) => date(`${root}/step_${at}.pt`, 300 - at / 10));
  const page = await openPage(context, [root]);
  await textOf(page.region('Was this meant?')).toContain('To go back instead, stop the job');
  await page.button('The job is dead').click();
  await page.button('Roll back').click();
  await textOf(page.region('Verdict').getByRole('heading')).toBe('Resume from step_500.pt.');
});

test('a save that has just been written, and is corrupt, waits for the job to be called dead', async (context) => {
  const root = folderInOrder({ 'step_200.pt': step(200), 'step_300.pt': flip(step(300)) });
  date(`${root}/step_300.pt`, 30);
  const page = await openPage(context, [root]);
  await page.settled();
  await page.button('Deep check').click();
  await textOf(page.region('Verdict')).toContain('it is corrupt');
  await textOf(page.region('Verdict')).not.toContain('No fix is needed');
  await page.button('The job is dead').click();
  await page.button('Make resumable').click();
  await expect.poll(() => has(root, 'step_300.pt')).toBe(false);
});

test('setting one of three torn saves aside claims nothing of the others, and History follows Put back', async (context) => {
  const { page } = await openFiles(context, THREE_TORN);
  await page.row('step_300.pt').getByRole('button', { name: 'Set aside' }).click();
  await textOf(page.notices()).toMatch(/: Move step_300.pt to the trash\.\s+Undo$/);
  await page.button('Make resumable').click();
  await textOf(page.notices()).toContain('2 fixes applied');
  await page.getByRole('button', { name: /^Trash/ }).click();
  await page.locator('.line', { hasText: 'step_400.pt' }).getByRole('button', { name: 'Put back' }).click();
  await textOf(page.notices()).toContain('Put back');
  await page.getByRole('button', { name: /^History/ }).click();
  await textOf(page.locator('[data-change]').first()).toContain('step_400.pt is no longer in the trash');
  await textOf(page.getByRole('main')).not.toContain('Move step_400.pt');
});

test('a part that was salvaged is called so, and a second salvage is refused before it asks', async (context) => {
  const part = 'checkpoint-20/optimizer.pt';
  const { page } = await openFiles(context, {
    ...filesOf('trainer'),
    [part]: fixture(`trainer/${part}`).subarray(0, -200),
  });
  await page.row(part).click();
  await page.button('Salvage…').click();
  await page.button('Write the new file').click();
  await textOf(page.row('checkpoint-20')).toContain('salvaged with nothing lost');
  await textOf(page.getByRole('main')).not.toMatch(/stopped before|temp file/);
  await page.button('Salvage…').click();
  await textOf(page.notices()).toContain('has been salvaged before');
  expect(await page.getByRole('dialog').count()).toBe(0);
});

test('a question lists every fix that it would apply', async (context) => {
  const torn = savesAt('step_#.pt', (at) => cut(job.full(at)), stepsTo(1300));
  const { page } = await openFiles(context, { ...torn, 'step_600.pt': job.full(600) });
  await page.getByRole('button', { name: /^torn/i }).click();
  await page.row('step_1300.pt').click();
  await page.keyboard.press('Control+a');
  await page.button('Apply 12 fixes').click();
  await expect.poll(() => page.getByRole('dialog').getByRole('listitem').count()).toBe(12);
});

test('the files behind "and 4 more" can be listed', async (context) => {
  const saves = {
    ...savesAt('step_#.pt', job.full, stepsTo(900, 300)),
    ...savesAt('step_#.pt', training({ seed: 1 }).full, [100, 200]),
  };
  const page = await openPage(context, [folderInOrder(under('run', saves))]);
  await textOf(page.locator('.choice')).toContain('and 4 more');
  await page.getByText('All 7 files').click();
  await textOf(page.locator('.choice .entries')).toBe(
    stepsTo(900, 300)
      .map((at) => `step_${at}.pt`)
      .join('\n'),
  );
});

test('a notice names its run, and goes when another is opened', async (context) => {
  const { page } = await openFiles(context, { ...tornRun('a'), ...tornRun('b') });
  await page.goTo('a');
  await page.button('Verify the resume point').click();
  await textOf(page.notices()).toMatch(/^In a: The deep check has ended/);
  await page.goTo('b');
  await textOf(page.notices()).toBe('');
});

test('damage that a deep check had found is told when the check is cancelled', async (context) => {
  const mount = slowMount(context, folder({ 'a/step_100.pt': flip(step(100)), 'b/step_200.pt': step(200) }));
  const page = await openPage(context, [mount.root]);
  await page.settled();
  mount.fault('hang', 'step_200.pt');
  await page.button('Deep check').click();
  await textOf(page.locator('[data-run=a]')).toContain('corrupt');
  await page.button('Cancel').click();
  await textOf(page.notices()).toContain('It had found damage in a/step_100.pt');
  mount.fault('none');
});

test('a Markdown report is refused for what it is, and the open folder stays', async (context) => {
  const { root, page } = await openFiles(context, tornRun());
  await page.button('Report').click();
  await page.getByRole('dialog').getByRole('button', { name: /^Copy/ }).first().click();
  await expect.poll(page.clipboard).toContain('step_200.pt');
  fs.writeFileSync(`${root}/report.md`, await page.clipboard());
  await page.keyboard.press('Escape');
  await open(page, `${root}/report.md`);
  await textOf(page.getByRole('alert')).toMatch(/report in Markdown.*save it as JSON/);
  expect(await page.rows()).toContain('step_200.pt');
});

test('a server says that it may not read the log above its folder', async (context) => {
  const root = folderInOrder({ ...tornRun('proj/checkpoints'), 'proj/job.out': jobLog('time-limit') });
  const inner = await openPage(context, [`${root}/proj/checkpoints`]);
  await textOf(inner.region('Verdict')).toContain('Its log may lie above the folder that is served');
  const outer = await openPage(context, [root]);
  await outer.settled();
  await open(outer, `${root}/proj/checkpoints`);
  await textOf(outer.locator('.toolbar .place')).toContain('checkpoints');
  await textOf(outer.region('Verdict')).toContain('time limit');
  await textOf(outer.region('Verdict')).not.toContain('may lie above');
});

test('Paste an error has the button for a dead job, and then the fix', async (context) => {
  const root = folder(tornRun());
  date(`${root}/step_200.pt`, 30);
  const page = await openPage(context, [root]);
  await page.settled();
  await page.button('Paste an error').click();
  await page
    .getByLabel('Traceback or log')
    .fill(`Loading ${root}/step_200.pt\n${traceback('RuntimeError: failed finding central directory')}`);
  const dialog = page.getByRole('dialog');
  await dialog.getByRole('button', { name: 'The job is dead' }).click();
  await dialog.getByRole('button', { name: 'Set aside' }).click();
  await expect.poll(() => has(root, 'step_200.pt')).toBe(false);
});
