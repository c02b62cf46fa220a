import { describe, expect, test } from 'vitest';
import { kindsOf, scan, scanned, undo } from '../support/engine.js';
import { cut, filesOf, fixture } from '../support/fixtures.js';
import { contentsOf, folder, folderInTurns } from '../support/folders.js';
import { LAID_OUT, TRACKER, under, without } from '../support/inputs/laid-out.js';

const [weights, optimizer, config] = ['weights.pt', 'optimizer.pt', 'config.pt'].map(fixture);
const model = fixture('model.safetensors');
const verdictOf = async (files) => {
  const { problems, run } = await scan(folder(files));
  return [problems, run.resume];
};
const restartOf = async (files) => (await scan(folder(files))).run.restart;
const movesOf = async (files) => kindsOf(await scan(folder(files)), true);
const inBoth = (saves, files) => Object.assign({}, ...saves.map((save) => under(save, files)));

describe('DeepSpeed', () => {
  const universal = {
    'mp_rank_00_model_states.pt': fixture('deepspeed/global_step200/mp_rank_00_model_states.pt'),
    'zero/optimizer_state.pt': optimizer,
    ...inBoth(['zero/a.weight', 'zero/a.bias'], { 'fp32.pt': weights, 'exp_avg.pt': weights }),
  };
  const converted = { ...filesOf('deepspeed'), ...under('global_step200_universal', universal) };

  test('a universal checkpoint needs no optimizer file for each rank, and the plain save is resumed from', async () => {
    const { problems, run } = await scan(
      folderInTurns(filesOf('deepspeed'), under('global_step200_universal', universal)),
    );
    expect([problems, run.resume]).toEqual([{}, 'global_step200']);
  });

  test('a parameter of a universal checkpoint needs the files that the others have', async () => {
    const part = 'global_step200_universal/zero/a.bias/exp_avg.pt';
    const [problems, resume] = await verdictOf({ ...converted, [part]: null });
    expect([problems[part], resume]).toEqual(['missing', 'global_step200']);
  });

  test("a pipeline's layers may leave gaps, but not one that the saves before do not have", async () => {
    const layers = Object.fromEntries(['00', '02', '05'].map((at) => [`layer_${at}-model_states.pt`, weights]));
    const files = { ...filesOf('deepspeed'), ...inBoth(['global_step100', 'global_step200'], layers) };
    expect(await verdictOf(files)).toEqual([{}, 'global_step200']);
    expect((await verdictOf(without(files, /200\/layer_02/)))[1]).toBe('global_step100');
  });
});

describe('Trainer', () => {
  test('with DeepSpeed, a save that lacks only the file called latest crashes a restart, and is not moved', async () => {
    const state = (at) => ({
      ...filesOf('deepspeed/global_step100', `checkpoint-${at}/global_step${at}`),
      [`checkpoint-${at}/latest`]: `global_step${at}`,
    });
    const files = { ...without(filesOf('trainer'), /optimizer\.pt|scheduler\.pt/), ...state(10), ...state(20) };
    expect(await verdictOf(files)).toEqual([{}, 'checkpoint-20']);
    const lacking = without(files, /20\/latest/);
    expect(await restartOf(lacking)).toMatchObject({ outcome: 'crashes', error: expect.stringMatching(/deepspeed/) });
    expect(await movesOf(lacking)).toEqual([]);
  });
});

describe('verl', () => {
  test("the newer Megatron layout is held to its save's own manifest", async () => {
    const contents = { model: { path: 'model/huggingface' }, optimizer: { path: 'optimizer/dist_ckpt' } };
    const role = {
      'model/huggingface/config.json': '{}',
      'model/huggingface/model.safetensors': model,
      ...filesOf('dcp/step_100', 'optimizer/dist_ckpt'),
      'ckpt_contents.json': JSON.stringify({ contents }),
    };
    const files = { ...inBoth(['global_step_100/actor', 'global_step_200/actor'], role), [TRACKER]: '200' };
    expect(await verdictOf(files)).toEqual([{}, 'global_step_200']);
    for (const lost of [/200\/actor\/optimizer/, /200\/actor\/ckpt_contents/])
      expect((await verdictOf(without(files, lost)))[1]).toBe('global_step_100');
  });

  test('a job that saves only the export has whole saves that cannot resume', async () => {
    const exported = { 'huggingface/config.json': '{}', 'huggingface/model.safetensors': model };
    const files = { ...inBoth(['global_step_100/actor', 'global_step_200/actor'], exported), [TRACKER]: '200' };
    const report = await scan(folder(files));
    expect([report.problems, kindsOf(report, true), report.run.restart.outcome]).toEqual([{}, [], 'crashes']);
  });
});

describe('Megatron-LM', () => {
  test('the common state is a file, or in newer releases a key', async () => {
    const files = filesOf('megatron-dist');
    expect((await verdictOf(without(files, /200\/common/)))[1]).toBe('iter_0000100');
    const newer = {
      ...without(files, /200\/(common|__|\.metadata)/),
      ...filesOf('megatron-common-inside', 'iter_0000200'),
    };
    expect(await verdictOf(newer)).toEqual([{}, 'iter_0000200']);
  });

  test('a save made with --no-save-optim is whole, and crashes a restart', async () => {
    const files = {
      'iter_0000300/mp_rank_00/model_optim_rng.pt': fixture('megatron-no-optimizer.pt'),
      [TRACKER]: '300',
    };
    const { problems, run } = await scan(folder(files));
    expect([problems, run.restart]).toMatchObject([{}, { outcome: 'crashes', error: "KeyError: 'optimizer'" }]);
  });
});

describe('torchtitan', () => {
  const exported = {
    ...without(filesOf('sharded-model'), /config/),
    'sharded/shard-00001-model-00002-of-00003.safetensors': model,
  };

  test.each([
    ['distributed', filesOf('torchtitan-model-only')],
    ['exported', exported],
  ])('its last save, %s and of the model alone, is whole and crashes a restart', async (_, last) => {
    const report = await scan(folder({ ...filesOf('torchtitan'), ...under('step-300', last) }));
    expect([report.problems, kindsOf(report, true)]).toEqual([{}, []]);
    expect(report.run.restart).toMatchObject({ picks: 'step-300', outcome: 'crashes' });
  });

  test('is not claimed by the names of the folders alone', async () => {
    expect((await scan(folder(filesOf('dcp/step_100', 'step-100')))).run.framework).not.toBe('torchtitan');
  });
});

test("torchtune's final save has no recipe state, and is the run's result", async () => {
  const [name, state] = ['model-00001-of-00001.bin', { 'recipe_state.pt': optimizer }];
  const files = { ...inBoth(['epoch_0', 'epoch_1'], { [name]: weights, ...state }), [`epoch_2/${name}`]: weights };
  const report = await scan(folder(files));
  expect([report.problems, kindsOf(report, true), report.run.framework]).toEqual([{}, [], 'torchtune']);
});

test('a folder called *-last with plain weights in it is not taken for NeMo', async () => {
  const report = await scan(folder({ 'run-last/weights/best.pt': weights }));
  expect([report.problems, report.runs.map(({ framework }) => framework)]).toEqual([
    {},
    expect.not.arrayContaining(['NeMo']),
  ]);
});

describe('Lightning', () => {
  test('a torn last.ckpt that is a folder can be replaced with a copy, and undo returns it', async () => {
    const files = LAID_OUT['lightning-fsdp'];
    const last = { ...filesOf('dcp/step_200', 'last.ckpt'), 'last.ckpt/meta.pt': cut(config) };
    const root = folder({ ...files, ...last });
    const [before, session] = [contentsOf(root), await scanned(root)];
    const { id } = (await session.report()).fixes.find(({ kind }) => kind === 'replace');
    await session.fix({ selection: { ids: [id] }, forGood: false });
    expect(contentsOf(`${root}/last.ckpt`)).toEqual(contentsOf(`${root}/epoch=0-step=200.ckpt`));
    expect((await scan(root)).run.restart).toMatchObject({ picks: 'last.ckpt', outcome: 'loads' });
    await undo(root);
    expect(contentsOf(root, { trash: true })).toEqual(before);
  });
});

test('Ray Train refuses to start when a save that it lists is gone', async () => {
  const names = ['checkpoint_2026-01-01_10-00-00.000001', 'checkpoint_2026-01-01_11-00-00.000002'];
  const results = names.map((name) => ({ checkpoint_dir_name: name }));
  const snapshot = JSON.stringify({ checkpoint_results: results, latest_checkpoint_result: results[1] });
  const saves = names.map((name, at) => [`${name}/state.pt`, fixture(`step_${100 * (at + 1)}.pt`)]);
  const files = { ...Object.fromEntries(saves), 'checkpoint_manager_snapshot.json': snapshot };
  expect((await verdictOf(files))[0]).toEqual({});
  const { problems, run } = await scan(folder(without(files, /10-00-00/)));
  expect([problems, run.restart.outcome]).toEqual([{ [names[0]]: 'missing' }, 'crashes']);
});

test('an HDF5 file may begin with a user block', async () => {
  const bytes = fixture('model-user-block.h5');
  const whole = await scan(folder({ 'model.weights.h5': bytes }));
  expect([whole.problems, whole.item('model.weights.h5').format]).toEqual([{}, 'hdf5']);
  expect((await scan(folder({ 'model.weights.h5': bytes.subarray(0, -4) }))).problems).toEqual({
    'model.weights.h5': 'torn',
  });
});
