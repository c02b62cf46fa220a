import path from 'node:path';
import { expect, test } from 'vitest';
import { scan } from '../support/engine.js';
import { cut, fixture, step } from '../support/fixtures.js';
import { date, folder } from '../support/folders.js';

const [weights, sample] = ['weights.pt', 'sample.pt'].map(fixture);

test.each([
  {
    name: 'one network is never copied over another',
    files: {
      'G_100.pth': step(100),
      'D_100.pth': step(100),
      'latest_D.pth': step(200),
      'latest_G.pth': cut(step(200)),
    },
    resume: 'G_100.pth',
    recommended: [],
  },
  {
    name: 'what training began from is not resumed',
    files: { 'pretrained.pt': step(300), 'step_100.pt': step(100), 'last.pt': cut(step(100)) },
    resume: 'step_100.pt',
    recommended: ['Replace last.pt with a copy of step_100.pt and move the torn file to the trash.'],
  },
  {
    name: 'an earlier stage does not replace last.pt unasked',
    files: { 'stage1_step300.pt': step(300), 'stage2_step100.pt': step(100), 'last.pt': cut(step(200)) },
    resume: 'stage2_step100.pt',
    recommended: [],
  },
  {
    name: 'torn or absent samples do not cost a checkpoint',
    files: {
      'ckpt_100.pt': step(100),
      'samples_100.pt': weights,
      'preds_100.pt': weights,
      'ckpt_200.pt': step(200),
      'samples_200.pt': '',
    },
    resume: 'ckpt_200.pt',
    recommended: [],
  },
  {
    name: 'nor does a torn file that the save before did without',
    files: { 'ckpt_100.pt': step(100), 'ckpt_200.pt': step(200), 'ckpt_200_ema.pt': cut(weights) },
    resume: 'ckpt_200.pt',
    recommended: [],
  },
  {
    name: 'class weights and embeddings are no checkpoints',
    files: { 'best.pt': weights, 'class_weights.pt': sample, 'embeddings_50000.pt': sample },
    resume: 'best.pt',
    recommended: [],
  },
  {
    name: 'a model, its average and its optimizer go by their step',
    files: Object.fromEntries(
      ['001000', '002000'].flatMap((at) => [
        [`model${at}.pt`, weights],
        [`ema_0.9999_${at}.pt`, weights],
        [`opt${at}.pt`, at === '001000' ? step(100) : ''],
      ]),
    ),
    resume: 'model001000.pt',
    recommended: [
      'Move ema_0.9999_002000.pt, model002000.pt and opt002000.pt to the trash, so that model001000.pt is the newest.',
    ],
  },
  {
    name: 'a folder for each step is one run',
    files: { 'step_100/state.pt': step(100), 'step_200/state.pt': step(200), 'step_300/state.pt': cut(step(300)) },
    resume: 'step_200',
    recommended: ['Move step_300 to the trash, so that step_200 is the newest.'],
  },
])('$name', async ({ files, resume, recommended }) => {
  const root = folder(files);
  Object.keys(files).forEach((file, index) => date(path.join(root, file), 86_400 - 30 * index));
  const { runs, fixes } = await scan(root);
  expect(runs).toMatchObject([{ resume }]);
  expect(fixes.filter((fix) => fix.recommended).map(({ summary }) => summary)).toEqual(recommended);
});

test('a torn checkpoint_last.pt is what a restart loads, so the run is not ready', async () => {
  const { run, fixes } = await scan(folder({ 'checkpoint3.pt': step(300), 'checkpoint_last.pt': '' }));
  expect([run, fixes[0]]).toMatchObject([
    { state: 'attention', restart: { picks: 'checkpoint_last.pt' } },
    { kind: 'replace', recommended: true },
  ]);
});
