import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { prune, scan, seal, undo, verify } from '../support/engine.js';
import { fixture, step } from '../support/fixtures.js';
import { date, folder, read } from '../support/folders.js';
import { under } from '../support/inputs/laid-out.js';
import { whileIntercepting } from '../support/intercept.js';
import { fillDisk, smallDisk } from '../support/mounts/mounts.js';
import { cli } from '../support/processes.js';

const STEPS = { 'step_100.pt': step(100), 'step_200.pt': step(200), 'step_300.pt': step(300) };
const namesIn = (root) => String(read(root, 'SHA256SUMS')).match(/(?<= {2}).*/g);

test("runs that are pruned at once under one SHA256SUMS lose none of each other's edits", async () => {
  const runs = ['a', 'b', 'c', 'd'];
  const root = folder(Object.assign({}, ...runs.map((run) => under(run, STEPS))));
  execFileSync('sh', ['-c', 'sha256sum */*.pt > SHA256SUMS'], { cwd: root });
  await Promise.all(runs.map((run) => cli(['prune', path.join(root, run), '--keep-last', '1', '--yes'])));
  expect(namesIn(root)).toEqual(runs.map((run) => `${run}/step_300.pt`));
  expect(fs.readdirSync(root).sort()).toEqual(['SHA256SUMS', ...runs]);
});

test('an undo on a full disk says that the sums are not back, and the next one puts them back', async (context) => {
  const root = folder(STEPS, smallDisk(context, 256));
  await seal(root);
  await prune(root, { keepLast: 1 });
  fillDisk(root);
  expect((await undo(root)).refusal).toMatch(/SHA256SUMS.*disk is full/);
  expect(read(root, 'step_100.pt')).toEqual(step(100));
  fs.rmSync(path.join(root, 'filler.log'));
  expect((await undo(root)).refusal).toBeUndefined();
  expect(namesIn(root)).toEqual(Object.keys(STEPS));
});

test('a seal that a full disk refuses leaves nothing', async (context) => {
  const root = folder(STEPS, smallDisk(context, 256));
  fillDisk(root);
  expect(await seal(root)).toMatchObject([{ refusal: expect.stringContaining('disk is full') }]);
  expect(fs.readdirSync(root).sort()).toEqual(['filler.log', ...Object.keys(STEPS)]);
});

const WEIGHTS = fixture('model.safetensors');
const SAVED_AGAIN = Buffer.from(WEIGHTS).fill(1, WEIGHTS.length - 4, WEIGHTS.length - 3);
const problemsOf = async (root) => (await scan(root, { deep: true, quietSeconds: 0 })).problems;

test.each(['lock.', 'SHA256SUMS.new'])(
  'a save made just before seal creates %s is not called corrupt',
  async (name) => {
    const root = folder({ 'step_100.safetensors': WEIGHTS, 'last.safetensors': WEIGHTS });
    let isSaved = false;
    const around = async (call, [file], proceed) => {
      if (call === 'create' && file.includes(name) && !isSaved) {
        isSaved = true;
        // A file's time comes from a coarser clock than ours.
        await new Promise((resolve) => setTimeout(resolve, 30));
        fs.writeFileSync(path.join(root, 'last.safetensors'), SAVED_AGAIN);
      }
      return proceed();
    };
    await whileIntercepting(around, () => seal(root));
    expect([isSaved, await problemsOf(root)]).toEqual([true, {}]);
  },
);

test('nor is a sealed save that a job has just written again, when other sums are added', async () => {
  const root = folder({ 'step_100.safetensors': WEIGHTS, 'last.safetensors': WEIGHTS });
  await seal(root);
  date(path.join(root, 'SHA256SUMS'), 3600);
  folder({ 'step_200.safetensors': WEIGHTS }, root);
  fs.writeFileSync(path.join(root, 'last.safetensors'), SAVED_AGAIN);
  date(path.join(root, 'last.safetensors'), 60);
  await seal(root);
  expect([namesIn(root).includes('step_200.safetensors'), await problemsOf(root)]).toEqual([true, {}]);
});

test("a run's config is sealed with its saves, and its logs and scores are not", async () => {
  const root = folder({ 'step_100.pt': step(100), 'config.yaml': 'lr: 1', 'metrics.json': '{}', 'train.log': 'x' });
  await seal(root);
  expect(namesIn(root)).toEqual(['config.yaml', 'step_100.pt']);
  fs.writeFileSync(path.join(root, 'config.yaml'), 'lr: 2');
  expect((await verify(root)).problems).toMatchObject([{ path: 'config.yaml', status: 'differs' }]);
});

test('a note that is a link keeps the save that it names', async () => {
  const elsewhere = folder({ 'winner.md': 'step_100.pt' });
  const root = folder({ ...STEPS, 'best_ckpt.txt': { link: path.join(elsewhere, 'winner.md') } });
  await prune(root, { keepLast: 1 });
  expect(fs.readdirSync(root).filter((name) => name.endsWith('.pt'))).toEqual(['step_100.pt', 'step_300.pt']);
});
