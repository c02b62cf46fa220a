import path from 'node:path';
import { crc32 } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fix, kindsOf, scan, undo } from '../support/engine.js';
import { cut, filesOf, fixture, step } from '../support/fixtures.js';
import { contentsOf, folder, has, read } from '../support/folders.js';
import { runOf, under, without } from '../support/inputs/laid-out.js';
import { cli } from '../support/processes.js';

const DATA = (number) => `ckpt-${number}.data-00000-of-00001`;

/** Each framework's fixture, the files that a restart loads, and what it should load once those are torn and mended. */
const RUNS = [
  ['MMEngine', 'mmengine', ['epoch_2.pth'], 'epoch_1.pth'],
  ['Detectron2', 'detectron2', ['model_0000199.pth'], 'model_0000099.pth'],
  ['timm', 'timm', ['last.pth.tar'], 'last.pth.tar'],
  ['fairseq', 'fairseq', ['checkpoint_last.pt'], 'checkpoint_last.pt'],
  ['Ultralytics', 'ultralytics', ['weights/last.pt'], 'weights/last.pt'],
  ['Keras', 'keras', ['model-200.keras'], 'model-100.keras'],
  ['Flax', 'flax', ['checkpoint_200'], 'checkpoint_100'],
  ['TensorFlow', 'tensorflow', [DATA(2), 'ckpt-2'], 'ckpt-1'],
  ['TensorFlow', 'tensorflow', ['ckpt-2.index', 'ckpt-2'], 'ckpt-1'],
  ['Stable-Baselines3', 'stable-baselines', ['agent_200_steps.zip'], 'agent_100_steps.zip'],
  [
    'Stable-Baselines3',
    'stable-baselines',
    ['agent_replay_buffer_200_steps.pkl', 'agent_200_steps.zip'],
    'agent_100_steps.zip',
  ],
].map(([framework, name, [file, picks = file], mended]) => ({ framework, name, file, picks, mended }));

test.each(RUNS)('$name is healthy, and with $file cut it is mended and undone', async (run) => {
  const files = runOf(run.name);
  const healthy = await scan(folder(files), { deep: true });
  expect([healthy.problems, healthy.fixes]).toEqual([{}, []]);
  expect(healthy.runs).toMatchObject([
    { framework: run.framework, state: 'ready', restart: { picks: run.picks, outcome: 'loads' } },
  ]);

  const root = folder({ ...files, [run.file]: cut(files[run.file]) });
  const original = contentsOf(root);
  const torn = await scan(root);
  expect([torn.problems[run.file], torn.run.restart.outcome]).toEqual(['torn', 'crashes']);
  await fix(root);
  const after = await scan(root);
  expect([after.problems, after.run.restart]).toEqual([
    {},
    expect.objectContaining({ picks: run.mended, outcome: 'loads' }),
  ]);
  await undo(root);
  expect(contentsOf(root, { trash: true })).toEqual(original);
});

describe("MMEngine's pointer", () => {
  const mended = async (change) => {
    const root = folder({ ...filesOf('mmengine'), ...change });
    await fix(root);
    return [String(read(root, 'last_checkpoint')), root];
  };

  test("keeps the job's own path for the folder", async () => {
    expect((await mended({ 'epoch_2.pth': '' }))[0]).toBe('/work_dirs/net/epoch_1.pth');
  });

  test.each(['', 'epoch_2.pth'])('is given a full path in place of %j', async (text) => {
    const [written, root] = await mended({ last_checkpoint: text });
    expect(written).toBe(path.join(root, 'epoch_2.pth'));
  });

  test('is only offered a path if what is left of it shows another machine', async () => {
    const { fixes } = await scan(folder({ ...filesOf('mmengine'), last_checkpoint: '/work_dirs/ne' }));
    expect(fixes).toMatchObject([{ kind: 'repoint', recommended: false, evidence: { basis: 'guessed' } }]);
  });

  test('may lie in another folder than the saves, with out_dir', async () => {
    const saves = under('out/work', without(filesOf('mmengine'), /last_checkpoint/));
    const pointing = (text) => scan(folder({ ...saves, 'work/last_checkpoint': text }));
    const report = await pointing('out/work/epoch_2.pth');
    expect([report.problems, report.run.state, report.run.restart.guess]).toEqual([{}, 'attention', true]);
    expect((await pointing('out/work/epoch_3.pth')).problems).toEqual({ 'work/last_checkpoint': 'corrupt' });
  });

  test("may be a bare name in someone's own script", async () => {
    expect((await scan(folder({ 'epoch_2.pth': step(200), last_checkpoint: 'epoch_2.pth' }))).problems).toEqual({});
  });
});

describe('TensorFlow', () => {
  const files = filesOf('tensorflow');

  test('latest prints the prefix', async () => {
    const root = folder(files);
    expect((await cli(['latest', root])).stdout).toBe(`${path.join(root, 'ckpt-2')}\n`);
  });

  test.each([DATA(2), 'ckpt-2.index'])('an absent %s is missing, and the pointer goes back', async (name) => {
    const root = folder({ ...files, [name]: null });
    expect((await scan(root)).problems).toMatchObject({ [name]: 'missing', checkpoint: 'corrupt' });
    await fix(root);
    expect(String(read(root, 'checkpoint'))).toBe(
      'model_checkpoint_path: "ckpt-1"\nall_model_checkpoint_paths: "ckpt-1"\n',
    );
  });

  test('an empty pointer starts the job afresh in silence', async () => {
    expect((await scan(folder({ ...files, checkpoint: '' }))).run.restart.outcome).toBe('starts-over');
  });

  test("its scratch folder is removed, and someone's own _temp folder is not", async () => {
    const root = folder({ ...files, 'ckpt-3_temp/part-00000-of-00001.index': '', 'old_temp/model.pt': step(100) });
    await fix(root);
    expect([has(root, 'ckpt-3_temp'), has(root, 'old_temp')]).toEqual([false, true]);
  });

  test('a pointer is mended within its own prefix, where two managers share a folder', async () => {
    const saves = (prefix) =>
      Object.entries(without(files, /^checkpoint$/)).map(([name, bytes]) => [name.replace('ckpt', prefix), bytes]);
    const both = Object.fromEntries([...saves('gen'), ...saves('disc')]);
    const root = folder({ ...both, checkpoint: 'model_checkpoint_path: "disc-2"\n', 'disc-2.index': '' });
    await fix(root);
    expect([String(read(root, 'checkpoint')), has(root, 'gen-2.index')]).toEqual([
      expect.stringContaining('path: "disc-1"'),
      true,
    ]);
  });

  test.each(['saved-model', 'saved-model-empty'])(
    '%s is one checkpoint, which a cut or absent graph tears',
    async (name) => {
      const model = filesOf(name);
      const versions = (change) => scan(folder({ ...under('1', model), ...under('2', { ...model, ...change }) }));
      expect(await versions({})).toMatchObject({ fixes: [], runs: [{ resume: '2', state: 'ready' }] });
      for (const graph of [cut(model['saved_model.pb']), '', null])
        expect((await versions({ 'saved_model.pb': graph })).run.resume).toBe('1');
    },
  );

  test('an export, in a subfolder or among the checkpoints, is not resumed from', async () => {
    for (const exported of [under('1700000000', filesOf('saved-model')), filesOf('saved-model')]) {
      const { runs, fixes } = await scan(folder(under('run', { ...files, ...exported })));
      expect([runs.find(({ path }) => path === 'run').resume, fixes]).toEqual(['run/ckpt-2', []]);
    }
  });

  test("another program's .index file is given no data file", async () => {
    const report = await scan(
      folder({ 'step_100.pt': step(100), 'model.index': Buffer.from('IxF2\x01\x02\x03\x04\x05') }),
    );
    expect(report.problems).toEqual({});
  });
});

test("timm's temp file is promoted in the moment when last.pth.tar is gone", async () => {
  const files = filesOf('timm');
  const root = folder({ ...files, 'last.pth.tar': null, 'tmp.pth.tar': files['last.pth.tar'] });
  expect((await scan(root)).run.restart.outcome).toBe('crashes');
  await fix(root);
  expect(contentsOf(root)).toEqual(contentsOf(folder(files)));
});

test("Flax's temp file is never promoted, since nothing says its number", async () => {
  const withTemp = (bytes) => scan(folder({ checkpoint_100: fixture('flax/checkpoint_100'), checkpoint_tmp: bytes }));
  expect(kindsOf(await withTemp(cut(fixture('flax/checkpoint_200'))), true)).toEqual(['delete']);
  expect((await withTemp(fixture('flax/checkpoint_200'))).fixes).toMatchObject([
    { kind: 'delete', recommended: false },
  ]);
});

describe('an empty file whose name claims no format', () => {
  const zip = fixture('stable-baselines/agent_100_steps.zip');

  test.each(['200.zip', 'best_model.zip'])('is torn if it is named like the saves beside it: %s', async (name) => {
    expect((await scan(folder({ '100.zip': zip, [name]: '' }))).problems).toEqual({ [name]: 'torn' });
  });

  test.each(['200.done', '200', 'code.zip', 'model.ready'])('is passed over if it is not: %s', async (name) => {
    expect((await scan(folder({ '100.zip': zip, [name]: '' }))).problems).toEqual({});
  });
});

test("a slash in a metric's name puts each Lightning save in a folder, and the file is resumed from", async () => {
  const saves = Object.entries(filesOf('lightning')).flatMap(([name, bytes]) =>
    name.startsWith('epoch') ? [bytes] : [],
  );
  const newest = 'epoch=2-val/loss=0.25.ckpt';
  const files = { 'epoch=0-val': {}, 'epoch=1-val/loss=0.50.ckpt': saves[0], [newest]: saves.at(-1) };
  const root = folder(files);
  const report = await scan(root);
  expect([report.problems, report.fixes, report.run.framework]).toEqual([{}, [], 'Lightning']);
  expect(report.run.resumeWith).toContain(`"${root}/${newest}"`);
  expect((await cli(['latest', root])).stdout).toBe(`${path.join(root, newest)}\n`);
  expect((await scan(folder({ ...files, [newest]: '' }))).run.resume).toBe('epoch=1-val/loss=0.50.ckpt');
});

test('a finished Ultralytics run is finished, and nothing is resumed from it', async () => {
  const root = folder({ ...filesOf('ultralytics'), 'weights/last.pt': fixture('ultralytics-finished.pt') });
  const report = await scan(root);
  expect([report.problems, report.fixes]).toEqual([{}, []]);
  expect(report.run).toMatchObject({ finished: true, state: 'ready', resume: null });
  expect(await cli(['latest', root])).toMatchObject({ status: 3, stderr: expect.stringContaining('has finished') });
});

test('fairseq without its last file starts afresh, and a published model is no run of its', async () => {
  const files = filesOf('fairseq');
  expect((await scan(folder(without(files, /last/)))).run.restart.outcome).toBe('starts-over');
  expect((await scan(folder({ 'checkpoint_best.pt': files['checkpoint1.pt'] }))).run.state).toBe('ready');
});

describe("Lightning's last.ckpt, once removed", () => {
  const files = without(filesOf('lightning'), /^last/);
  const newest = 'epoch=1-step=10.ckpt';
  /** The fixture's job saved into "lightning". A path of the same length keeps the pickle whole. */
  const savedIn = (place) => {
    const bytes = Buffer.from(files[newest]);
    const pickleAt = bytes.indexOf('\x80\x02', 0, 'latin1');
    bytes.write(place, bytes.indexOf('lightning/last.ckpt'));
    const entry = bytes.indexOf('PK\x01\x02', 0, 'latin1');
    const crc = crc32(bytes.subarray(pickleAt, pickleAt + bytes.readUInt32LE(entry + 24)));
    bytes.writeUInt32LE(crc, entry + 16);
    return bytes;
  };

  test('is missing from the folder that the job kept it in, and is made again', async () => {
    const root = folder(under('exp/saves', { ...files, [newest]: savedIn('exp/saves') }));
    const report = await scan(root);
    expect([report.problems, report.run.restart.outcome]).toEqual([
      { 'exp/saves/last.ckpt': 'missing' },
      'starts-over',
    ]);
    await fix(root);
    expect(read(root, 'exp/saves/last.ckpt')).toEqual(read(root, `exp/saves/${newest}`));
  });

  test('is only warned of in another folder', async () => {
    const report = await scan(folder(files));
    expect([report.problems, report.fixes]).toEqual([{}, []]);
    expect(report.run).toMatchObject({ state: 'attention', restart: { outcome: 'starts-over', guess: true } });
  });

  test('is not asked of a file that someone has renamed', async () => {
    expect((await scan(folder({ 'model.ckpt': files[newest] }))).run.state).toBe('ready');
  });
});

describe('classes that torch.load refuses by default', () => {
  test('are named, in the item and in the verdict', async () => {
    const report = await scan(folder({ 'last.pt': fixture('megatron-expert.pt') }));
    expect(report.item('last.pt')).toMatchObject({
      status: 'healthy',
      warnings: ['refused-classes'],
      refusedClasses: ['argparse.Namespace'],
    });
    expect(report.run.detail).toContain('torch.load refuses it, for argparse.Namespace');
  });

  test('are not in the verdict where the framework allows them', async () => {
    expect((await scan(folder(filesOf('ultralytics')))).run.detail).not.toContain('torch.load');
  });

  test.each(['step_100.pt', 'legacy.pt', 'values.pt'])('are not found in %s', async (name) => {
    expect((await scan(folder({ 'model.pt': fixture(name) }))).item('model.pt').warnings).not.toContain(
      'refused-classes',
    );
  });
});
