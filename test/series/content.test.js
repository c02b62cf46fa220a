import { describe, expect, test } from 'vitest';
import { fix, kindsOf, prune, scan } from '../support/engine.js';
import { cut } from '../support/fixtures.js';
import { contentsOf, folder, folderInTurns, read } from '../support/folders.js';
import { savesAt, tensor, torchFile, training } from '../support/inputs/trainings.js';
import { cli } from '../support/processes.js';

const [one, otherSeed, wider] = [training(), training({ seed: 1 }), training({ seed: 2, width: 20 })];
const inTurns = (files) => folderInTurns(...Object.entries(files).map(([name, bytes]) => ({ [name]: bytes })));
const filesIn = (root) => Object.entries(contentsOf(root)).flatMap(([name, hash]) => (hash === 'folder' ? [] : name));
const leftByPruning = async (root) => (await prune(root, { keepLast: 1 }), filesIn(root));

describe('what a file holds', () => {
  const warningsOf = async (value) => (await scan(folder({ 'model.pt': torchFile(value) }))).item('model.pt').warnings;

  test('a layer that is named like an optimizer is weights', async () => {
    expect(await warningsOf(training({ layer: 'opt_model' }).network(1))).toEqual(['weights-only']);
  });

  test("an optimizer's state is one under any key", async () => {
    expect(await warningsOf({ net: one.network(1), solver: one.adam(1) })).toEqual([]);
  });

  test('salvage counts the lost tensors of a layer that is named like an optimizer', async () => {
    const bytes = torchFile({ ...one.network(1), ...training({ layer: 'opt_model' }).network(1) });
    const root = folder({ 'model.pt': cut(bytes, 0.6) });
    expect((await cli(['salvage', `${root}/model.pt`])).stdout).toMatch(/3 of (the )?6 model tensors/);
  });
});

describe('a torn file under a fixed name', () => {
  test.each([
    ['another network', { 'vit_last.pt': wider.full(300), 'resnet_last.pt': cut(one.full(200)) }],
    ['another experiment', { 'movielens.pt': otherSeed.full(300), 'lastfm.pt': cut(one.full(200)) }],
    ['another network under the usual names', { 'step_300.pt': wider.full(300), 'last.pt': cut(one.full(400)) }],
  ])('is not replaced by %s', async (_, files) => {
    expect(kindsOf(await scan(inTurns(files)), true)).toEqual([]);
  });

  test('is replaced from its own training, though another is further on', async () => {
    const root = folderInTurns(
      { 'vit_100.pt': wider.full(100), 'resnet_100.pt': one.full(100) },
      { 'vit_900.pt': wider.full(900), 'resnet_last.pt': cut(one.full(200)) },
    );
    await fix(root);
    expect(read(root, 'resnet_last.pt')).toEqual(one.full(100));
  });
});

describe('the parts of a save', () => {
  const LAYOUTS = {
    'a generator, and a discriminator with both optimizers': (at) => ({
      [`g_${at}.pt`]: torchFile({ generator: one.network(at) }),
      [`do_${at}.pt`]: torchFile({ mpd: wider.network(at), a: one.adam(at), b: wider.adam(at), steps: at }),
    }),
    'weights and an optimizer under names that say nothing': (at) => ({
      [`apple_${at}.pt`]: one.weights(at),
      [`pear_${at}.pt`]: one.optimizer(at),
    }),
    'weights, their average and an optimizer': (at) => ({
      [`${at}_G.pth`]: one.weights(at),
      [`${at}_E.pth`]: one.weights(at - 10),
      [`${at}_optimizerG.pth`]: one.optimizer(at),
    }),
    'sibling folders': (at) => ({
      [`models/net_g_${at}.pth`]: one.weights(at),
      [`training_states/${at}.state`]: torchFile({ iter: at, optimizers: [one.adam(at)] }),
    }),
  };

  describe.each(Object.entries(LAYOUTS))('as %s', (_, save) => {
    const last = Object.keys(save(300)).at(-1);
    const namesOf = (...steps) => steps.flatMap((at) => Object.keys(save(at))).sort();

    test('are one healthy run, which is pruned a save at a time', async () => {
      const root = folderInTurns(save(100), save(200), save(300));
      const report = await scan(root);
      expect([report.problems, report.fixes, report.runs.map(({ state }) => state)]).toEqual([{}, [], ['ready']]);
      expect(Object.keys(save(300))).toContain(report.run.resume);
      expect([namesOf(300), namesOf(200, 300)]).toContainEqual((await leftByPruning(root)).sort());
    });

    test.each([
      ['torn', cut(save(300)[last])],
      ['absent', null],
    ])('are set aside together if the last is %s', async (_, bytes) => {
      const newest = Object.entries({ ...save(300), [last]: bytes }).filter(([, content]) => content);
      const root = folderInTurns(save(100), save(200), Object.fromEntries(newest));
      expect(Object.keys(save(200))).toContain((await scan(root)).run.resume);
      await fix(root);
      expect(filesIn(root).sort()).toEqual(namesOf(100, 200));
    });
  });

  test('two jobs that save in step are not one save', async () => {
    const turn = (at) => ({ [`red_${at}.pt`]: one.weights(at), [`blue_${at}.pt`]: otherSeed.weights(at) });
    const root = folderInTurns(turn(100), turn(200), { ...turn(300), 'blue_300.pt': cut(otherSeed.weights(300)) });
    await fix(root);
    expect(filesIn(root)).toContain('red_300.pt');
  });

  test("a step folder's embeddings are a part, if they hold weights", async () => {
    const save = (at) => ({ [`step_${at}/model.pt`]: one.full(at), [`step_${at}/embeddings.pt`]: wider.weights(at) });
    const root = folderInTurns(save(100), save(200), {
      ...save(300),
      'step_300/embeddings.pt': cut(wider.weights(300)),
    });
    expect((await cli(['latest', root])).stdout).toBe(`${root}/step_200\n`);
  });
});

describe('pruning', () => {
  test.each([
    ["bare numbers that are the optimizer's count", savesAt('0000#.pt', one.uncounted)],
    ['bare weights that lie on a path', savesAt('net_#.pt', one.weights)],
    ['two saves of bare weights whose names say step', savesAt('step_#.pt', one.weights, [100, 200])],
  ])('thins out %s', async (_, files) => {
    expect(await leftByPruning(inTurns(files))).toEqual(Object.keys(files).slice(-1));
  });

  test.each([
    ['seeds', savesAt('model_#.pt', (seed) => training({ seed }).full(500), [1, 2, 3])],
    [
      'batch sizes, of which the larger took more steps',
      savesAt('model_#.pt', (seed) => training({ seed }).full(10 * seed), [32, 64, 128]),
    ],
    ['depths', savesAt('resnet_#.pt', (width) => training({ width }).weights(500), [18, 34, 50])],
    [
      'fine-tunings of one base',
      savesAt('task_#.pt', (seed) => training({ seed, base: 0 }).weights(500), [1, 2, 3, 4]),
    ],
    ['two tries under one name', { 'step_100.pt': one.full(100), 'step_200.pt': otherSeed.full(200) }],
  ])('keeps the final models of %s', async (_, files) => {
    expect((await leftByPruning(inTurns(files))).sort()).toEqual(Object.keys(files).sort());
  });
});

describe('a reference', () => {
  const RUN = savesAt('run/step_#.pt', one.full);

  test.each([
    ['a note in another folder', { 'eval/best_checkpoint.txt': 'run/step_100.pt\n' }],
    ['the same with a byte-order mark and blank lines', { 'eval/chosen.txt': '\ufeff\r\n../run/step_100.pt\r\n\r\n' }],
    ["another machine's path", { 'notes/pick.json': '{"best": {"path": "/gpfs/me/run/step_100.pt"}}' }],
    ["an adapter's base", { 'lora/adapter_config.json': '{"base_model_name_or_path": "run/step_100.pt"}' }],
  ])('in %s keeps a save from pruning', async (_, extra) => {
    expect(await leftByPruning(inTurns({ ...RUN, ...extra }))).toContain('run/step_100.pt');
  });

  test.each([
    ['a log', { 'run/out.txt': 'saved step_100.pt\nsaved step_200.pt\n' }],
    ['a table', { 'run/losses.json': '{"step_100.pt": 0.5, "step_200.pt": 0.4}' }],
  ])('%s is none', async (_, extra) => {
    expect(await leftByPruning(inTurns({ ...RUN, ...extra }))).not.toContain('run/step_100.pt');
  });

  test('is not left dangling by a recommended fix', async () => {
    const torn = { ...RUN, 'run/step_300.pt': cut(one.full(300)) };
    expect(kindsOf(await scan(inTurns(torn)), true)).toEqual(['set-aside']);
    expect((await scan(inTurns({ ...torn, 'eval/model.txt': 'run/step_300.pt' }))).fixes).toMatchObject([
      { recommended: false, caution: expect.stringContaining('eval/model.txt refers to step_300.pt') },
    ]);
  });

  test("that is the run's own latest.txt follows the fix", async () => {
    const root = inTurns({ ...RUN, 'run/step_300.pt': cut(one.full(300)), 'run/latest.txt': 'step_300.pt\n' });
    await fix(root);
    expect(String(read(root, 'run/latest.txt')).trim()).toBe('step_200.pt');
  });

  test('to bare weights does not make the restart known', async () => {
    const files = { ...savesAt('step_#.pt', one.full), 'export_300.pt': one.weights(300) };
    const { run } = await scan(folder({ ...files, 'latest.pt': { link: 'export_300.pt' } }));
    expect([run.resume, run.evidence.restart.basis]).toEqual(['step_300.pt', 'guessed']);
  });
});

describe('a lower step that was written after a higher one', () => {
  const earlier = savesAt('step_#.pt', one.full, [300, 400, 500]);

  test('is a new try if its weights are unrelated, and the old one keeps its newest save', async () => {
    const root = inTurns({ ...earlier, ...savesAt('step_#.pt', otherSeed.full, [100, 200]) });
    expect(await cli(['latest', root])).toMatchObject({ status: 0, stdout: `${root}/step_200.pt\n` });
    const left = await leftByPruning(root);
    expect(left.filter((name) => name !== 'step_100.pt')).toEqual(['step_200.pt', 'step_500.pt']);
  });

  test('may be one if the weights are close, so latest does not choose until it is told', async () => {
    const root = inTurns({ ...earlier, ...savesAt('step_#.pt', training({ seed: 5, base: 0 }).full, [100, 200]) });
    expect(await cli(['latest', root])).toMatchObject({ status: 2, stdout: '' });
    folder({ 'ckpt-triage.toml': 'series = ["step_*.pt"]' }, root);
    expect((await cli(['latest', root])).stdout).toBe(`${root}/step_500.pt\n`);
  });

  test('is what a copy leaves of the two saves that a rotation keeps', async () => {
    const root = inTurns(savesAt('step_#.pt', one.full, [1000, 900]));
    expect((await cli(['latest', root])).stdout).toBe(`${root}/step_1000.pt\n`);
  });

  test('does not keep a fix from setting aside the torn newest save', async () => {
    const root = inTurns({ 'step_400.pt': cut(one.full(400)), ...savesAt('step_#.pt', one.full, [200, 300, 100]) });
    await fix(root);
    expect(filesIn(root)).toEqual(['step_100.pt', 'step_200.pt', 'step_300.pt']);
  });
});

test("within one epoch, the optimizer's count says which save is further on", async () => {
  const adam = (step) => ({ state: { 0: { step, exp_avg: tensor([12, 24]) } }, param_groups: [{ lr: 0.1 }] });
  const save = (epoch, step) => torchFile({ model: one.network(step), optimizer: adam(step), cur_epoch: epoch });
  const root = inTurns({
    ...{ 'epoch-1.pt': save(1, 70), 'checkpoint-80.pt': save(2, 80), 'epoch-2.pt': save(2, 140) },
    ...{ 'checkpoint-160.pt': save(3, 160), 'epoch-3.pt': cut(save(3, 210), 0.9) },
  });
  const report = await scan(root);
  expect([report.run.resume, kindsOf(report, true)]).toEqual(['checkpoint-160.pt', ['set-aside']]);
});

test('lost steps are counted in the unit of the names, where the files keep the epoch as their iteration', async () => {
  const save = (at) => torchFile({ model: one.network(at), optimizer: one.adam(at), iteration: at / 200 });
  const { run } = await scan(
    inTurns({ ...savesAt('G_#.pth', save, [1000, 2000]), 'G_3000.pth': cut(save(3000), 0.9) }),
  );
  expect(run.detail).toContain('You lose 1,000 steps');
});
