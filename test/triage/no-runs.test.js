import { expect, test } from 'vitest';
import { scan } from '../support/engine.js';
import { cut, fixture, step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { cli } from '../support/processes.js';

const sample = fixture('sample.pt');
const FOREIGN = Buffer.concat([Buffer.from('\x00NEWFORMAT'), Buffer.alloc(9000, 0xa7)]);

test('a project shows its runs, under the names that people know, and nothing else', async () => {
  const report = await scan(
    folder({
      'runs/detect/train3/weights/last.pt': step(200),
      'lm/checkpoints/step_100.pt': step(100),
      'features/0001.pt': sample,
      'features/0002.pt': sample,
      'lists/train.pt': 'a.jpg 0\nb.jpg 1\n',
      'hub/models--org--net/blobs/0a1b': fixture('model.safetensors'),
      'hub/models--org--net/snapshots/9f/model.safetensors': { link: '../../blobs/0a1b' },
    }),
  );
  expect(report.runs.map(({ name }) => name).sort()).toEqual(['lm', 'runs/detect/train3']);
  expect([report.problems, report.fixes]).toEqual([{}, []]);
});

test('a torn sample of a dataset is listed, and is not set aside', async () => {
  const report = await scan(folder({ '1.pt': sample, '2.pt': sample, '3.pt': cut(sample) }));
  expect([report.runs, report.problems, report.fixes]).toEqual([[], { '3.pt': 'torn' }, []]);
});

test('saves that are named like samples are a run, since they hold a model', async () => {
  const { run } = await scan(folder({ '100.pt': step(100), '200.pt': step(200), '300.pt': cut(step(300)) }));
  expect(run.resume).toBe('200.pt');
});

test.each([
  ['saves in an unknown format', { 'ckpt_100.xyz': FOREIGN, 'ckpt_200.xyz': FOREIGN }],
  ['saves that only their extension gives away', { 'yolo_100.weights': FOREIGN, 'yolo_200.weights': FOREIGN }],
  ['step folders in an unknown format', { 'step_100/model.xyz': FOREIGN, 'step_200/model.xyz': FOREIGN }],
  ['a newer save in an unknown format', { 'ckpt_100.pt': step(100), 'ckpt_200.xyz': FOREIGN }],
  ['a link to storage that is not mounted', { 'last.pt': { link: '/not-mounted/run/step_200.pt' } }],
  ['a pointer link to such storage', { 'step_100.pt': step(100), 'latest.pt': { link: '/not-mounted/step_200.pt' } }],
])('%s: no tick, no fix, and no fresh start', async (_, files) => {
  const root = folder(files);
  const report = await scan(root);
  expect(new Set(Object.values(report.problems))).toEqual(new Set(['unreadable']));
  expect([report.fixes, report.runs.filter(({ state }) => state === 'ready')]).toEqual([[], []]);
  expect(await cli(['latest', root])).toMatchObject({ status: 2, stdout: '' });
});

test('an export in an unknown format, beside its save, is no problem', async () => {
  const report = await scan(folder({ 'ckpt_200.pt': step(200), 'model_200.xyz': FOREIGN }));
  expect([report.problems, report.run.state]).toEqual([{}, 'ready']);
});

test('a folder with nothing like a save allows a fresh start', async () => {
  const root = folder({ 'train.log': 'x', 'tokens.dat': FOREIGN, 'features/1.pt': sample, 'features/2.pt': sample });
  expect((await cli(['latest', root])).status).toBe(4);
});
