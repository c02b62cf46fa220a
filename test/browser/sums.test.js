import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { bytesOf, checkpointOf } from '../bench/checkpoints.js';
import { openFiles, textOf } from '../support/browser.js';
import { cut, filesOf, fixture, flip } from '../support/fixtures.js';
import { has, read } from '../support/folders.js';
import { rot, sha256, withFourBytesChanged, withSums } from '../support/inputs/sums.js';
import { cli } from '../support/processes.js';

const [STATE, TENSORS] = [fixture('stepless.pt'), fixture('model.safetensors')];
const NEWEST = 'checkpoint-20/model.safetensors';
/** It takes four seconds to read at the rate below. */
const LARGE = bytesOf(checkpointOf({ tensors: 4, floats: 1_000_000 }));
const SLOWLY = ['--max-rate', '4'];

async function openSpace(context, files, args) {
  const { page, root } = await openFiles(context, files, args);
  await page.button('Space').click();
  return { page, root, sealed: page.region('Result of Seal'), verified: page.region('Result of Verify') };
}

async function openSealedTrainer(context) {
  const opened = await openSpace(context, filesOf('trainer', 'run'));
  await opened.page.button('Seal').click();
  await textOf(opened.sealed).toContain('16 files added');
  await opened.sealed.getByLabel('Dismiss').click();
  return { ...opened, run: path.join(opened.root, 'run') };
}

test('a file that Verify finds changed makes its save corrupt, also after a reload and for latest', async (context) => {
  const { page, run, verified } = await openSealedTrainer(context);
  rot(run, NEWEST);
  await page.button('Verify').click();
  await textOf(verified).toContain(`${NEWEST} (differs)`);
  await page.getByRole('navigation').getByText('run', { exact: true }).click();
  for (let look = 0; look < 2; look++) {
    await textOf(page.row('run/checkpoint-20')).toMatch(/corrupt/i);
    await textOf(page.row('run/checkpoint-10')).toMatch(/resume/i);
    await page.reload();
  }
  expect((await cli(['latest', run])).stdout.trim()).toBe(path.join(run, 'checkpoint-10'));
});

test('a changed file comes before a save that was rotated away, whose sums a button drops', async (context) => {
  const { page, run, verified, sealed } = await openSealedTrainer(context);
  const kept = String(read(run, 'SHA256SUMS')).replace(/^.*checkpoint-10.*\n/gm, '');
  fs.rmSync(path.join(run, 'checkpoint-10'), { recursive: true });
  rot(run, NEWEST);
  await page.button('Verify').click();
  await textOf(verified).toMatch(
    /model\.safetensors \(differs\)\s+1 older save \(8 files\) is gone.*: run\/checkpoint-10\./,
  );
  expect(await verified.getByRole('listitem').count()).toBe(1);

  await page.button('Drop their sums').click();
  await textOf(sealed).toContain(`Changed since sealing: run/${NEWEST}`);
  await expect.poll(() => verified.count()).toBe(0);
  expect(String(read(run, 'SHA256SUMS'))).toBe(kept);
  expect((await cli(['scan', run])).stdout).toContain('corrupt');
});

test('every finding is listed, and the sum of a missing newest save is not dropped unasked', async (context) => {
  const saves = (bytes) => Array.from({ length: 40 }, (_, index) => [`step_${index + 1}.safetensors`, bytes]);
  const { page, root, verified } = await openSpace(context, {
    ...withSums(Object.fromEntries(saves(TENSORS))),
    ...Object.fromEntries(saves(withFourBytesChanged(TENSORS))),
    'step_1.safetensors': null,
    'step_40.safetensors': null,
  });
  const sums = read(root, 'SHA256SUMS');
  await page.button('Verify').click();
  await expect.poll(() => verified.getByRole('listitem').count()).toBe(39);
  await verified.getByText('step_40.safetensors (absent)').click();
  await page.button('Drop their sums').click();
  const question = page.getByRole('dialog', { name: 'Drop the sums of these too?' });
  await textOf(question).toContain('step_40.safetensors');
  await question.getByText('Cancel').click();
  expect(read(root, 'SHA256SUMS')).toEqual(sums);
});

test('a seal of many runs names the saves that it left out', async (context) => {
  const runs = Array.from({ length: 11 }, (_, index) => [`run${index + 1}/step_100.pt`, STATE]);
  const { page, sealed } = await openSpace(context, {
    ...Object.fromEntries(runs),
    'run8/step_200.pt': cut(STATE),
    'run11/step_200.pt': flip(STATE),
  });
  await page.button('Seal').click();
  await textOf(sealed).toContain(
    '11 files added to 11 SHA256SUMS files. 2 saves were left out: run8/step_200.pt and run11/step_200.pt.',
  );
  await textOf(sealed.getByRole('listitem')).toMatch(/^run8.*\nLeft out: run8.*\nrun11.*\nLeft out: run11/);
  expect(await sealed.getAttribute('class')).toContain('failed');
});

test('Verify goes on through a reload, and its result stays until it is dismissed', async (context) => {
  const files = { ...withSums({ 'step_1.pt': LARGE, 'notes.txt': 'a' }), 'notes.txt': 'b' };
  const { page, verified } = await openSpace(context, files, SLOWLY);
  await page.button('Verify').click();
  await page.button('Cancel').waitFor();
  await page.reload();
  await page.button('Cancel').waitFor();
  await verified.getByText('notes.txt (differs)').waitFor();
  await page.reload();
  await verified.getByLabel('Dismiss').click();
  await verified.waitFor({ state: 'detached' });
  await page.reload();
  await page.settled();
  expect(await verified.count()).toBe(0);
});

test('a Verify that is cancelled says so', async (context) => {
  const { page, verified } = await openSpace(context, withSums({ 'step_1.pt': LARGE }), SLOWLY);
  await page.button('Verify').click();
  await page.button('Cancel').click();
  await textOf(verified).toContain('Verify was stopped before it had finished.');
});

test('Seal goes on when Settings are saved, which then take effect', async (context) => {
  const { page, root, sealed } = await openSpace(context, { 'big/step_1.pt': LARGE, 'old/step_1.pt': STATE }, SLOWLY);
  await page.button('Seal').click();
  await page.button('Cancel').waitFor();
  await page.keyboard.press('Control+,');
  await page.getByLabel('Exclude').fill('old');
  await page.button('Save').click();
  expect(has(root, 'big/SHA256SUMS')).toBe(false);
  await page.getByRole('navigation').getByText('old', { exact: true }).waitFor({ state: 'detached' });
  await page.settled();
  await textOf(sealed).toContain('2 files added');
  expect(String(read(root, 'big/SHA256SUMS'))).toBe(`${sha256(LARGE)}  step_1.pt\n`);
});
