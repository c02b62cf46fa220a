import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openFiles, openPage, textOf } from '../support/browser.js';
import { cut, filesOf, fixture, step } from '../support/fixtures.js';
import { contentsOf, date, folder, has, hashOf, read, TRASH } from '../support/folders.js';
import { CRASHES, divergedUnseen } from '../support/inputs/crashes.js';
import { savesAt, training } from '../support/inputs/trainings.js';
import { fillDisk, smallDisk } from '../support/mounts/mounts.js';

test('one click restores a torn file, and Undo takes that back', async (context) => {
  const { root, page } = await openFiles(context, CRASHES.restore());
  const original = contentsOf(root);
  await page.row('model.pt').getByRole('button', { name: 'Restore' }).click();
  await textOf(page.row('model.pt')).toContain('Healthy');
  expect(contentsOf(root)).toEqual({ 'model.pt': hashOf(step(100)) });
  await page.getByRole('status').getByRole('button', { name: 'Undo' }).click();
  await expect.poll(() => contentsOf(root, { trash: true })).toEqual(original);
  await textOf(page.row('model.pt')).toContain('Torn');
});

test('temp files are deleted singly or all at once, and the trash gives one back and is emptied', async (context) => {
  const temps = { 'a.pt.tmp.1': cut(step(100)), 'a.pt.tmp.2': Buffer.alloc(1000), 'a.pt.tmp.3': Buffer.alloc(2000) };
  const { root, page } = await openFiles(context, { 'a.pt': step(100), ...temps });
  await page.row('a.pt.tmp.1').getByRole('button', { name: 'Delete' }).click();
  await page.button(/^Delete 2 stale temp files/).click();
  await expect.poll(() => Object.keys(contentsOf(root))).toEqual(['a.pt']);

  await page.getByRole('button', { name: /^Trash/ }).click();
  await textOf(page.getByRole('main')).toMatch(/3 items.*counts against your quota/);
  await page.locator('.line', { hasText: 'a.pt.tmp.1' }).getByRole('button').click();
  await textOf(page.getByRole('main')).toContain('2 items');
  await page.button('Empty the trash…').click();
  await page.button(/^Delete [\d.]+ kB for good/).click();
  await expect.poll(() => Object.keys(contentsOf(root, { trash: true }))).toEqual(['a.pt', 'a.pt.tmp.1']);
});

test('the verdict says what a restart will do, and one click makes the run resumable', async (context) => {
  const files = {
    ...filesOf('trainer'),
    'checkpoint-20/optimizer.pt': cut(fixture('trainer/checkpoint-20/optimizer.pt')),
  };
  const { root, page } = await openFiles(context, files);
  const verdict = page.region('Verdict');
  await page.getByText('1 step, can be undone').click();
  await textOf(verdict).toMatch(
    /load checkpoint-20 and crash: optimizer.pt is torn.*Resume from checkpoint-10.*lose 10 steps.*Move checkpoint-20 to the trash/s,
  );
  await page.button('Verify the resume point').click();
  await textOf(verdict).toContain('Every byte of it was read');
  await page.button('Make resumable').click();
  await textOf(verdict.getByRole('heading')).toBe('Resume from checkpoint-10.');
  await page.button('Copy how to resume').click();
  await expect.poll(page.clipboard).toBe(`--resume_from_checkpoint ${root}/checkpoint-10`);
  await verdict.getByRole('button', { name: 'Undo' }).click();
  await expect.poll(() => has(root, 'checkpoint-20')).toBe(true);
});

test('a backup that is further on than its file is put as a question, with both sides', async (context) => {
  const { root, page } = await openFiles(context, { 'model.pt': step(100), 'model.pt.bak': step(200) });
  const question = page.region('Should the job load model.pt.bak?');
  await textOf(question).toMatch(/Restore model.pt from model.pt.bak \(step 200\).*Move model.pt.bak.*leave it/s);
  await question.getByRole('button', { name: 'Restore' }).click();
  await expect.poll(() => contentsOf(root)).toEqual({ 'model.pt': hashOf(step(200)) });
});

test('"The job is dead" ends the quiet period', async (context) => {
  const root = folder(CRASHES.restore());
  date(path.join(root, 'model.pt'), 30);
  const page = await openPage(context, [root]);
  await textOf(page.row('model.pt')).toContain('Writing');
  await page.button('The job is dead').click();
  await textOf(page.row('model.pt')).toMatch(/Torn.*Restore/s);
});

test('a full disk is named as the cause, and deleting for good is confirmed with its bytes', async (context) => {
  const root = folder(CRASHES.restore(), smallDisk(context, 256));
  fillDisk(root);
  const page = await openPage(context, [root]);
  await textOf(page.region('Verdict')).toMatch(/The disk probably filled up.*next save will not fit.*Free some space/s);
  await page.button('Make resumable').click();
  await page.getByRole('button', { name: /^Delete [\d.]+ kB for good$/ }).click();
  await expect.poll(() => has(root, 'model.pt.bak') || has(root, TRASH)).toBe(false);
  expect(read(root, 'model.pt')).toEqual(step(100));
});

test('with --read-only, no fix can be clicked', async (context) => {
  const { page } = await openFiles(context, CRASHES.restore(), ['--read-only']);
  expect(await page.button('Make resumable').isDisabled()).toBe(true);
});

test('a file that lost only its directory is salvaged, and the result takes its place', async (context) => {
  const { root, page } = await openFiles(context, { 'model.pt': step(200).subarray(0, -200) });
  await page.button('Salvage…').click();
  await textOf(page.getByRole('dialog')).toContain(
    'All 4 model tensors are whole; all 12 optimizer tensors are whole.',
  );
  await page.button('Write the new file').click();
  await page.button('Make resumable').click();
  await textOf(page.row('model.pt')).toMatch(/step 200.*Healthy/s);
  expect(fs.readdirSync(root).sort()).toEqual([TRASH, 'model.pt']);
});

test('the last finite checkpoint is found and marked, and the rollback waits to be asked for', async (context) => {
  const { root, page } = await openFiles(context, divergedUnseen());
  await page.button('Search for NaN').click();
  await page.getByRole('button', { name: /^step_500.pt:.*last sound/ }).waitFor();
  await textOf(page.region('Verdict')).toContain('holds NaN');
  expect(has(root, 'step_800.pt')).toBe(true);
  await page
    .region(/before the training diverged/)
    .getByRole('button', { name: 'Roll back' })
    .click();
  await textOf(page.region('Verdict')).toContain('Resume from step_500.pt.');
  expect([has(root, 'step_600.pt'), read(root, 'latest_checkpoint.txt').toString()]).toEqual([false, 'step_500.pt\n']);
});

test('a save in two folders is set aside whole, and its weights are deleted only when they are named', async (context) => {
  const job = training();
  const { root, page } = await openFiles(context, {
    ...savesAt('models/net_#.pth', job.weights),
    ...savesAt('states/#.state', (at) => (at < 300 ? job.optimizer(at) : cut(job.optimizer(at)))),
  });
  await textOf(page.row('states/300.state')).toContain('states/300.state');
  await page.button('Make resumable').click();
  await expect.poll(() => has(root, 'models/net_300.pth')).toBe(false);

  await page.getByRole('button', { name: /^Trash/ }).click();
  await textOf(page.getByRole('main')).toMatch(/2 items[^]*may be a final model/);
  expect(await page.button('Empty the trash…').isDisabled()).toBe(true);
  await page.locator('.line', { hasText: 'net_300.pth' }).getByRole('button', { name: 'Delete…' }).click();
  await page.button('Delete it for good').click();
  await textOf(page.getByRole('main')).toContain('1 item');
  expect(Object.values(contentsOf(root, { trash: true }))).not.toContain(hashOf(job.weights(300)));
  await expect.poll(() => page.button('Empty the trash…').isDisabled()).toBe(false);
});
