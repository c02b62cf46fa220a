import { expect, test } from 'vitest';
import { globOf, nameAtSameStep, parseName } from '../../app/names/name';
import { parseNames } from '../../app/names/neighbours';

test.each([
  ['step_100.pt', { pattern: 'step_#.pt', numbers: [100], step: 100, subject: [] }],
  ['checkpoint-1500', { pattern: 'checkpoint-#', numbers: [1500], extension: '', hasCheckpointStem: true }],
  ['iter_0000200', { numbers: [200], step: 200 }],
  ['global_step20', { step: 20, subject: [] }],
  ['0050000.pt', { pattern: '#.pt', numbers: [50000], step: undefined }],
  ['epoch=3-step=400.ckpt', { pattern: 'epoch=#-step=#.ckpt', numbers: [3, 400], epoch: 3, step: 400 }],
  ['epoch=3-val_loss=0.25.ckpt', { pattern: 'epoch=#-val_loss=#.ckpt', numbers: [3], subject: [] }],
  ['ep1-ba500-rank0.pt', { epoch: 1, step: 500, ranks: [0] }],
  ['agent_200_steps.zip', { step: 200, subject: ['agent'] }],
  ['model_500k.pt', { numbers: [500_000] }],
  ['model_1M.pt', { numbers: [1_000_000] }],
  ['llama_7b_step_10.pt', { pattern: 'llama_7b_step_#.pt', step: 10 }],
  ['resnet50.pth', { numbers: [], subject: ['resnet50'] }],
  ['checkpoint.pth.tar', { extension: '.pth.tar', numbers: [], subject: [] }],
  ['cnn.weights.h5', { extension: '.weights.h5', hasCheckpointStem: true }],
  ['seed1_step_100.pt', { pattern: 'seed1_step_#.pt', settings: 'seed1', step: 100 }],
  ['lr0.01_100.pt', { pattern: 'lr0.01_#.pt', numbers: [100] }],
  ['fold_2.pt', { numbers: [], settings: 'fold2' }],
  ['state.pt.2', { pattern: 'state.pt.#', numbers: [2], counts: 'generation' }],
  ['model_20260301.pt', { counts: 'time' }],
  ['model-00001-of-00002.safetensors', { numbers: [], ranks: [1, 2] }],
  ['last.ckpt', { standing: 'last', subject: [] }],
  ['last-v1.ckpt', { standing: 'last', numbers: [] }],
  ['checkpoint_latest.pt', { standing: 'last', subject: [] }],
  ['vit_last.pt', { standing: 'last', subject: ['vit'] }],
  ['lastfm.pt', { standing: undefined, subject: ['lastfm'] }],
  ['bestiary_100.pt', { standing: undefined }],
  ['ModelBest.PT', { standing: 'best', extension: '.PT' }],
  ['G_200.pth', { role: 'g', isHelper: false, experiment: '' }],
  ['5_net_D_A.pth', { numbers: [5], role: 'd a', isHelper: true, experiment: '' }],
  ['ema_0.9999_000400.pt', { tag: '0.9999', numbers: [400], isHelper: true }],
  ['opt000400.pt', { numbers: [400], suggests: 'optimizer' }],
  ['rng_state_0.pth', { suggests: 'state' }],
  ['samples_100.pt', { suggests: 'sample', soundsLikeSave: false }],
  ['模型_step_100.pt', { step: 100, subject: ['模型'] }],
])('%s', (name, expected) => {
  const parsed = parseName(name);
  expect(Object.fromEntries(Object.keys(expected).map((key) => [key, parsed[key]]))).toEqual(expected);
});

test.each([
  ['a number that is run into a word counts, if others do', ['unet100.pt', 'unet200.pt'], { numbers: [100] }],
  ['but not by itself', ['resnet50.pt', 'last.pt'], { numbers: [] }],
  ["LoRA's ranks are settings", ['rank8_100.pt', 'rank16_100.pt'], { ranks: [], settings: 'rank8' }],
  ['millions count after thousands', ['policy_1.2M.pt', 'policy_900k.pt'], { numbers: [1_200_000] }],
  ["or else are a model's size", ['gpt_125M.pt', 'gpt_350M.pt'], { numbers: [] }],
  ['ranks from 0 are not', ['rank1_100.pt', 'rank0_100.pt'], { ranks: [1] }],
  ['a word that every save has is no standing', ['final_100.pt', 'final_200.pt'], { standing: undefined }],
  ['one that only some have is', ['final_200.pt', 'step_100.pt'], { standing: 'final' }],
  [
    "a job's id names a training, if the steps begin again under another",
    ['4711_step_1.pt', '4711_step_2.pt', '4712_step_1.pt'],
    { pattern: '4711_step_#.pt' },
  ],
  ['but not if they go on', ['4711_step_1.pt', '4712_step_2.pt'], { pattern: '#_step_#.pt' }],
])('beside its neighbours, %s', (_, names, expected) => {
  const parsed = parseNames(names).get(names[0]);
  expect(Object.fromEntries(Object.keys(expected).map((key) => [key, parsed[key]]))).toEqual(expected);
});

test('a glob matches the other saves of a file, and takes its brackets as text', () => {
  expect(['seed0_step100.pt', '[a]_100.pt'].map(parseName).map(globOf)).toEqual(['seed0_step*.pt', '\\[a\\]_*.pt']);
});

test("a partner's name at another step keeps its own numbers", () => {
  expect(nameAtSameStep('ema_0.99_0100.h5', 'net_0100.h5', 'net_0200.h5')).toBe('ema_0.99_0200.h5');
});
