import { describe, expect, test } from 'vitest';
import { fix, kindsOf, scan } from '../support/engine.js';
import { cut, filesOf, fixture, step } from '../support/fixtures.js';
import { folder, has, read } from '../support/folders.js';
import { LAID_OUT, TRACKER, under, without } from '../support/inputs/laid-out.js';

const config = fixture('config.pt');
const isQuiet = ({ problems, fixes, runs }) => [problems, fixes, runs.map(({ state }) => state)];
const QUIET = [{}, [], ['ready']];

describe('the tracker', () => {
  test.each(['verl', 'bridge', 'megatron-deepspeed'])('of %s is rewritten as a bare number', async (name) => {
    const root = folder({ ...LAID_OUT[name], [TRACKER]: '' });
    await fix(root);
    expect(String(read(root, TRACKER))).toBe('200');
  });

  test('is never made to name what its loader cannot parse', async () => {
    const report = await scan(folder({ 'model.pt': step(100), [TRACKER]: '200' }));
    expect([report.problems, report.fixes]).toEqual([{ [TRACKER]: 'corrupt' }, []]);
  });

  test.each([null, '300'])('of verl, holding %j, starts the job afresh in silence', async (text) => {
    expect((await scan(folder({ ...LAID_OUT.verl, [TRACKER]: text }))).run.restart.outcome).toBe('starts-over');
  });
});

describe('verl', () => {
  test('a step that it has pruned is no problem and no save', async () => {
    const report = await scan(folder(without(LAID_OUT.verl, /^global_step_100\/actor/)));
    expect([isQuiet(report), report.item('global_step_100').kind]).toEqual([QUIET, 'data']);
  });

  test("it resumes without its data loader's state, but not without an optimizer that the save before has", async () => {
    expect((await scan(folder(without(LAID_OUT.verl, /200\/data/)))).run.resume).toBe('global_step_200');
    expect((await scan(folder(without(LAID_OUT.verl, /200\/actor\/optim/)))).run.resume).toBe('global_step_100');
  });
});

describe("Megatron-Bridge's pointer", () => {
  const POINTER = 'latest_train_state.pt';

  test('is read before the tracker, which stands in where it is absent', async () => {
    const picksWith = async (bytes) => (await scan(folder({ ...LAID_OUT.bridge, [POINTER]: bytes }))).run.restart.picks;
    expect([await picksWith(fixture('train_state_100.pt')), await picksWith(null)]).toEqual([
      'iter_0000100',
      'iter_0000200',
    ]);
  });

  test("is mended with a copy of the save's own state", async () => {
    const root = folder({ ...LAID_OUT.bridge, [POINTER]: cut(fixture('train_state_200.pt')) });
    await fix(root);
    expect(read(root, POINTER)).toEqual(fixture('train_state_200.pt'));
  });
});

test.each(['dataloader/', ''])("Energon's state in %j is no checkpoint, and tears none", async (place) => {
  const states = [100, 200].map((at) => [`${place}iter_0000${at}/mp_rank_00/train_dataloader_dprank000.pt`, config]);
  expect(isQuiet(await scan(folder({ ...filesOf('megatron-dist'), ...Object.fromEntries(states) })))).toEqual(QUIET);
});

describe('Accelerate', () => {
  const files = filesOf('accelerate');

  test('a save that lacks only its random state has a warning', async () => {
    const report = await scan(folder(without(files, /checkpoint_1\/random/)));
    expect([isQuiet(report), report.run.resume]).toEqual([QUIET, 'checkpoints/checkpoint_1']);
    expect(report.item(report.run.resume).warnings).toContain('no-random-state');
  });

  test.each(['.DS_Store', 'notes.txt', 'slurm-4711.out'])(
    '%s among its saves crashes a restart, and is not removed unasked',
    async (name) => {
      const report = await scan(folder({ ...files, [`checkpoints/${name}`]: 'x' }));
      expect([report.problems, kindsOf(report, true), kindsOf(report, false)]).toEqual([{}, [], ['delete']]);
      expect(report.run).toMatchObject({ state: 'attention', restart: { outcome: 'crashes' } });
    },
  );

  test('beside saves that a script has named, another file does no harm', async () => {
    expect(isQuiet(await scan(folder({ ...LAID_OUT['accelerate-fsdp'], 'notes.txt': 'x' })))).toEqual(QUIET);
  });
});

describe('Trainer', () => {
  test.each(['checkpoint-is-incomplete.txt', '.DS_Store'])('a folder that holds only %s is torn', async (name) => {
    const alone = { [`checkpoint-30/${name}`]: 'x' };
    expect((await scan(folder(alone))).problems['checkpoint-30']).toBe('torn');
    const root = folder({ ...filesOf('trainer'), ...alone });
    await fix(root);
    expect(has(root, 'checkpoint-30')).toBe(false);
  });

  test('an adapter with no tensor is corrupt, unless DeepSpeed has saved the state beside it', async () => {
    const empty = Buffer.from('\x08\0\0\0\0\0\0\0{}      ');
    const files = { ...filesOf('peft'), 'checkpoint-20/adapter_model.safetensors': empty };
    expect((await scan(folder(files))).run.resume).toBe('checkpoint-10');
    const withState = {
      ...files,
      ...filesOf('deepspeed/global_step100', 'checkpoint-20/global_step20'),
      'checkpoint-20/latest': 'global_step20',
    };
    expect((await scan(folder(withState))).run.resume).toBe('checkpoint-20');
  });
});

describe('Orbax', () => {
  const files = filesOf('orbax');
  const UNCOMMITTED = { '200/_CHECKPOINT_METADATA': '{"commit_timestamp_nsecs": null}' };

  test('an unmarked step is torn without its arrays, and in doubt with them', async () => {
    expect((await scan(folder({ ...without(files, /^200\/default\/[^_]/), ...UNCOMMITTED }))).run.resume).toBe('100');
    const whole = await scan(folder({ ...files, ...UNCOMMITTED }));
    expect([whole.fixes, whole.run.resume, whole.run.evidence.resume.basis]).toEqual([[], '200', 'guessed']);
  });

  test("a flipped bit in the arrays' index is found", async () => {
    const node = Object.keys(files).find((name) => name.startsWith('200/default/d/'));
    const flipped = Buffer.from(files[node]).fill(files[node][50] ^ 1, 50, 51);
    expect((await scan(folder({ ...files, [node]: flipped }))).problems).toEqual({ 200: 'corrupt', [node]: 'corrupt' });
  });

  test.each(['meta/metadata', 'metrics/metrics'])('a cut %s tears its step', async (name) => {
    const resume = async (bytes) => (await scan(folder({ ...files, [`200/${name}`]: bytes }))).run.resume;
    for (const whole of ['{"loss": 1}', '[1, 2]', '7', Buffer.from([8, 0x7b, 0])])
      expect(await resume(whole)).toBe('200');
    for (const torn of ['{"loss', '']) expect(await resume(torn)).toBe('100');
  });

  test('a Zarr folder that is absent, or whose description is cut, tears its step', async () => {
    const zarr = filesOf('orbax-zarr');
    for (const damaged of [without(zarr, /^200.*kernel/), { ...zarr, '200/default/step/.zarray': '{"chunks":[' }])
      expect((await scan(folder(damaged))).run.resume).toBe('100');
    const nested = Object.entries(zarr).map(([name, bytes]) => [name.replace(/default\/(?!_)/, '$&linear/'), bytes]);
    expect(isQuiet(await scan(folder(Object.fromEntries(nested))))).toEqual(QUIET);
  });

  test('arrays in Zarr folders are whole, and torn when emptied', async () => {
    const zarr = filesOf('orbax-zarr');
    expect(isQuiet(await scan(folder(zarr)))).toEqual(QUIET);
    expect((await scan(folder({ ...zarr, '200/default/params.kernel/0.0': '' }))).run.resume).toBe('100');
  });
});

test('a Diffusers pipeline is one checkpoint, which a cut model tears', async () => {
  const weights = fixture('model.safetensors');
  const pipeline = (vae) =>
    under('sd', {
      'model_index.json': '{}',
      'scheduler/scheduler_config.json': '{}',
      'unet/config.json': '{}',
      'unet/diffusion_pytorch_model.fp16.safetensors': weights,
      'vae/config.json': '{}',
      'vae/diffusion_pytorch_model.safetensors': vae,
    });
  expect(isQuiet(await scan(folder(pipeline(weights))))).toEqual(QUIET);
  expect((await scan(folder(pipeline(cut(weights))))).problems.sd).toBe('torn');
});
