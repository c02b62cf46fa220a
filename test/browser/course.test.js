import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openFiles, openPage, textOf } from '../support/browser.js';
import { filesOf } from '../support/fixtures.js';
import { folderInOrder, has } from '../support/folders.js';
import { under } from '../support/inputs/laid-out.js';
import { savesAt, scaled, stepsTo, training } from '../support/inputs/trainings.js';

const [job, otherSeed] = [training(), training({ seed: 1 })];

test('a run that started over is named in the overview, drawn as two lines, and moved apart', async (context) => {
  const saves = {
    ...savesAt('step_#.pt', job.full, stepsTo(600, 300)),
    ...savesAt('step_#.pt', otherSeed.full, [100, 200]),
  };
  const root = folderInOrder(under('run', saves), under('other', savesAt('step_#.pt', job.full)));
  const page = await openPage(context, [root]);
  await page.getByRole('row', { name: /^.*run Started over/ }).click();
  await textOf(page.region('Verdict').getByRole('heading')).toMatch(/^This job started over/);
  await textOf(page.region('Course of the training')).toMatch(
    /size of the weights.*Started over by step 100.*step_200.pt.*step_600.pt/s,
  );
  await page.button('Move away').click();
  await textOf(page.region('Verdict').getByRole('heading')).toBe('Resume from step_200.pt.');
  expect(fs.readdirSync(path.join(root, fs.readdirSync(root).at(-1)))).toHaveLength(4);
});

test('a run that blew up shows where, and the warning ends once that was meant', async (context) => {
  const save = (at) =>
    job.full(at, { model: scaled(job.network(at), at > 300 ? 1e4 : 1), loss: at > 300 ? 9000 : 2, val_loss: at / 100 });
  const { page } = await openFiles(context, savesAt('step_#.pt', save, stepsTo(500)));
  await textOf(page.region('Course of the training')).toMatch(
    /^loss between 2 and 9,000, log.*val_loss between 1 and 5.*learning rate 0.001.*size of the weights.*log.*Diverged by step 400/s,
  );
  expect(await page.getByRole('button', { name: /^step_\d+.pt:.*diverged/ }).count()).toBe(2);
  await textOf(page.row('step_400.pt')).toContain('diverged');
  await textOf(page.row('step_300.pt')).not.toContain('diverged');
  await page.button('That was meant').click();
  await textOf(page.region('Verdict')).toContain('Resume from step_500.pt.');
  await page.region('Verdict').getByRole('button', { name: 'Undo' }).click();
  await textOf(page.region('Verdict')).toContain('The last sound save is step_300.pt.');
});

test('any save of the timeline can be gone back to', async (context) => {
  const { root, page } = await openFiles(context, savesAt('step_#.pt', job.full));
  await page.getByRole('button', { name: /^step_100.pt:/ }).click();
  await page.button('Go back to step_100.pt…').click();
  await textOf(page.getByRole('dialog')).toContain('move step_300.pt and step_200.pt to the trash');
  await page.getByRole('dialog').getByRole('button', { name: 'Roll back' }).click();
  await textOf(page.region('Verdict')).toContain('Resume from step_100.pt.');
  expect(has(root, 'step_200.pt')).toBe(false);
});

test('a figure that a save carries from an earlier step is drawn at that step', async (context) => {
  const state = (global_step, step) => ({
    [`checkpoint-${global_step}/trainer_state.json`]: JSON.stringify({
      global_step,
      log_history: [{ step, eval_loss: 30 - step }],
    }),
  });
  const { page } = await openFiles(context, { ...filesOf('trainer'), ...state(10, 10), ...state(20, 15) });
  const line = page.locator('.chart', { hasText: 'eval_loss' }).locator('.line');
  expect(await line.getAttribute('d')).toBe('M0,0L50,100');
});
