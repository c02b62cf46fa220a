import fs from 'node:fs';
import { expect, test } from 'vitest';
import { openFiles, textOf } from '../support/browser.js';
import { cut, step } from '../support/fixtures.js';
import { has } from '../support/folders.js';
import { diverged, tornRun } from '../support/inputs/crashes.js';
import { jobLog } from '../support/inputs/logs.js';
import { cli } from '../support/processes.js';

/** The window, while other processes change the folder. */

const RUNS = { ...tornRun('a'), ...tornRun('b') };
const CONFIG = 'ckpt-triage.toml';
const changedRuns = (page) =>
  page.locator('[data-change]').evaluateAll((all) => all.map((one) => one.dataset.change).sort());

test.for(['events', 'poll'])(
  'History and Trash follow a fix, a rename and a purge in a shell, by %s',
  async (mode, context) => {
    const { root, page } = await openFiles(context, RUNS, ['--watch', mode]);
    await page.button('History').click();
    await cli(['fix', root, '--yes']);
    await expect.poll(() => changedRuns(page)).toEqual(['a', 'b']);
    fs.renameSync(`${root}/a`, `${root}/c`);
    await expect.poll(() => changedRuns(page)).toEqual(['b', 'c']);
    await page.getByRole('button', { name: /^Trash/ }).click();
    await textOf(page.getByRole('main')).toContain('c/step_200.pt');
    await cli(['purge', root, '--yes']);
    await textOf(page.getByRole('main')).toContain('The trash is empty');
    await page.button('History').click();
    await textOf(page.getByRole('main')).toContain('No change is on record');
  },
);

test('a warning that is accepted in a shell, which moves no file, ends in the window', async (context) => {
  const { root, page } = await openFiles(context, diverged());
  const { offered } = JSON.parse((await cli(['fix', root, '--json'])).stdout);
  await textOf(page.region('Verdict').getByRole('heading')).toContain('diverged');
  await cli(['fix', root, '--id', offered.find(({ kind }) => kind === 'accept').id, '--yes']);
  await textOf(page.region('Verdict').getByRole('heading')).not.toContain('diverged');
  await cli(['undo', root]);
  await textOf(page.region('Verdict').getByRole('heading')).toContain('diverged');
});

test('a log that appears shows in the overview', async (context) => {
  const { root, page } = await openFiles(context, RUNS);
  await textOf(page.locator('[data-run=a]')).toContain('During a save');
  fs.writeFileSync(`${root}/a/job.out`, jobLog('time-limit'));
  await textOf(page.locator('[data-run=a]')).toContain('Time limit');
});

test.for(['Verdict', 'notice'])(
  'Undo in the %s takes back the run that it names, and not a copy of it',
  async (where, context) => {
    const { root, page } = await openFiles(context, RUNS);
    await page.goTo('a');
    await page.button('Make resumable').click();
    await textOf(page.notices()).toContain('Done in a');
    fs.cpSync(`${root}/a`, `${root}/copy`, { recursive: true, preserveTimestamps: true });
    await textOf(page.getByRole('button', { name: /^History/ })).toMatch(/2$/);
    await (where === 'notice' ? page.notices() : page.region(where)).getByRole('button', { name: 'Undo' }).click();
    await textOf(page.notices()).toContain('Undid 1 fix in a');
    expect([has(root, 'a/step_200.pt'), has(root, 'copy/step_200.pt')]).toEqual([true, false]);
  },
);

test.for(['events', 'poll'])(
  'Mend all goes on past a file that has gone, names it, and keeps its ticks, by %s',
  async (mode, context) => {
    const { root, page } = await openFiles(context, { ...RUNS, ...tornRun('c'), 'a/step_300.pt.tmp': cut(step(300)) }, [
      '--watch',
      mode,
    ]);
    await page.button('Mend all…').click();
    await page.getByRole('checkbox', { name: 'c' }).uncheck();
    fs.rmSync(`${root}/a/step_300.pt.tmp`);
    if (mode === 'events') await textOf(page.getByRole('main')).toContain('3 problems');
    await page.button('Apply 3 fixes in 2 runs').click();
    await textOf(page.notices()).toMatch(/Done in a and b.*Not done: delete a\/step_300.pt.tmp.*has changed/s);
    expect(['a', 'b', 'c'].map((run) => has(root, `${run}/step_200.pt`))).toEqual([false, false, true]);

    await page.goTo('a');
    await textOf(page.notices()).toContain('Not done');
    expect(await page.button('Undo').count(), 'only the run has an Undo').toBe(1);
    await page.getByRole('button', { name: /^All runs/ }).click();
    await page.button('Mend all…').click();
    expect(await page.getByRole('checkbox', { name: 'c' }).isChecked()).toBe(false);
  },
);

test.for([
  ['loads = "highest', /line 1/],
  ['lods = "highest"', /there is no key "lods"/],
])('%s flags its own run, which is left alone until it is corrected', async ([text, fault], context) => {
  const { root, page } = await openFiles(context, { ...RUNS, [`a/${CONFIG}`]: text });
  await textOf(page.locator('[data-run=a]')).toMatch(fault);
  await page.button('Mend all…').click();
  await page.button('Apply 1 fix in 1 run').click();
  await textOf(page.notices()).toContain('Done in b');
  await page.goTo('a');
  await textOf(page.region('Verdict')).not.toMatch(/Make resumable|Add to/);
  fs.writeFileSync(`${root}/a/${CONFIG}`, 'loads = "highest"');
  await textOf(page.region('Verdict')).toMatch(/A restart will load step_200.pt.*Make resumable/s);
});
