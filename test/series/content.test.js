import { describe, expect, test } from 'vitest';
import { fix, kindsOf, prune, scan } from '../support/engine.js';
import { cut, fixture } from '../support/fixtures.js';
import { contentsOf, date, folder, folderInTurns, read } from '../support/folders.js';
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

  describe('two jobs of different networks that keep nearly in step', () => {
    /** Each job's saves are an hour apart, and the second job is half a minute behind. */
    function race(small, big, change = {}) {
      const files = { ...savesAt('small_#.pt', one.full, small), ...savesAt('big_#.pt', wider.full, big), ...change };
      const [root, now] = [folder(files), Date.now()];
      for (const name of Object.keys(files))
        date(`${root}/${name}`, 90_000 - 36 * /\d+/.exec(name)[0] - (name.startsWith('big') ? 30 : 0), now);
      return root;
    }

    test.each([[[100, 200, 300]], [[100, 200, 300, 400]], [[100, 200, 300, 400, 500]]])(
      'each keep their newest save, with one at %j',
      async (steps) => {
        const root = race(steps, [100, 200, 300]);
        expect([(await scan(root)).fixes, (await cli(['latest', root])).status]).toEqual([[], 2]);
        const left = await leftByPruning(root);
        expect(left).toEqual(expect.arrayContaining(['big_300.pt', `small_${steps.at(-1)}.pt`]));
        expect(left).not.toContain('small_200.pt');
      },
    );

    test("lose nothing to the other's torn save", async () => {
      const root = race([100, 200, 300], [100, 200], { 'big_300.pt': cut(wider.full(300)) });
      await fix(root);
      expect(filesIn(root).filter((name) => name.includes('300'))).toEqual(['small_300.pt']);
    });
  });

  test('pruning keeps the newest weights of a part that the job has stopped writing', async () => {
    const save = (at) => ({ [`main_${at}.pt`]: one.full(at), [`side_${at}.pt`]: wider.weights(at) });
    const root = folderInTurns(save(100), save(200), save(300), { 'main_400.pt': one.full(400) });
    expect(await leftByPruning(root)).toContain('side_300.pt');
  });

  test('where a copy hides whether two networks are one save, setting one aside is only offered', async () => {
    const files = { ...savesAt('forger_#.pt', one.weights), ...savesAt('judge_#.pt', wider.weights) };
    expect((await scan(folder({ ...files, 'judge_300.pt': cut(wider.weights(300)) }))).fixes).toMatchObject([
      { recommended: false, caution: expect.stringContaining('forger_300.pt may be a part') },
    ]);
  });

  test('one optimizer file under a fixed name goes with the weights that it was written with', async () => {
    const newest = { 'net_200.pt': one.weights(200), 'adam.pt': one.optimizer(200) };
    const { run } = await scan(folderInTurns({ 'net_100.pt': one.weights(100) }, newest));
    expect([run.state, run.verdict]).toEqual(['ready', 'Resume from net_200.pt and adam.pt.']);
  });

  test.each([
    [
      'JSON',
      (at) => [`step_${at}.safetensors`, fixture('model.safetensors')],
      (at) => [`step_${at}.json`, JSON.stringify({ step: at, hellaswag: 0.3 })],
    ],
    [
      'a pickle',
      (at) => [`step_${at}.pt`, one.weights(at)],
      (at) => [`bleu_step_${at}.pt`, torchFile({ step: at, bleu: 0.3 })],
    ],
  ])(
    'a newest save that has no scores yet, in %s with their step, is resumed from and left alone',
    async (_, weights, scores) => {
      const scored = [100, 200].map((at) => Object.fromEntries([weights(at), scores(at)]));
      const report = await scan(folderInTurns(...scored, Object.fromEntries([weights(300)])));
      expect([report.problems, report.fixes, report.run.resume]).toEqual([{}, [], weights(300)[0]]);
    },
  );

  describe('a JSON file beside safetensors', () => {
    const WEIGHTS = fixture('model.safetensors');
    const save = (at, json) => ({ [`step-${at}.safetensors`]: WEIGHTS, [`step-${at}.json`]: json });
    const state = (at) => JSON.stringify({ step: at, weights: `step-${at}.safetensors` });

    test('is a part if it holds the step, and no reference to its own save', async () => {
      const earlier = [100, 200].map((at) => save(at, state(at)));
      const killed = await scan(folderInTurns(...earlier, save(300, '{"ste')));
      expect([killed.problems, killed.run.resume]).toEqual([{ 'step-300.json': 'torn' }, 'step-200.safetensors']);
      expect(await leftByPruning(folderInTurns(...earlier))).toEqual(['step-200.json', 'step-200.safetensors']);
    });

    test('is none if it holds only scores', async () => {
      const scored = [100, 200].map((at) => save(at, '{"bleu": 0.3}'));
      const report = await scan(folderInTurns(...scored, { 'step-300.safetensors': WEIGHTS }));
      expect([report.problems, report.run.resume]).toEqual([{}, 'step-300.safetensors']);
    });
  });

  test.each([
    [
      'its scores, under any name',
      (at) => ({ [`step_${at}/model.pt`]: one.weights(at), [`step_${at}/adam.pt`]: one.optimizer(at) }),
    ],
    ['files that one full state has replaced', (at) => ({ [`step_${at}/state.pt`]: one.full(at) })],
  ])('a step folder is not torn for lack of %s', async (_, newest) => {
    const save = (at) => ({
      [`step_${at}/model.pt`]: one.weights(at),
      [`step_${at}/adam.pt`]: one.optimizer(at),
      [`step_${at}/hellaswag.json`]: '{"acc": 0.4}',
    });
    const report = await scan(folderInTurns(save(100), save(200), newest(300)));
    expect([report.problems, report.run.resume]).toEqual([{}, 'step_300']);
  });

  test("a step folder's step is not its configuration's target", async () => {
    const files = {
      'checkpoint-2/model.pt': one.weights(200),
      'checkpoint-2/a.json': '{"steps": 9000}',
      'checkpoint-2/b.json': '{"step": 200}',
    };
    expect((await scan(folder(files))).run.job.step).toBe(200);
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
    ['numbers that keep pace with the step inside', savesAt('ckpt_#.pt', (at) => one.full(70 * at), [1, 2, 3])],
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
    [
      'folds of one seed that stopped at rising steps',
      savesAt('model_#.pt', (fold) => training({ seed: fold, base: 0 }).full([300, 500, 600, 900][fold]), [0, 1, 2, 3]),
    ],
    ['a sweep whose settings double', savesAt('mlp_lrx#.pt', (rate) => one.weights(100 * rate), [1, 2, 4, 8])],
    [
      'data sizes, each trained for ten epochs',
      savesAt(
        'mlp_n#.pt',
        (size) => torchFile({ model: one.network(size), opt: one.adam(size / 2), epoch: 10 }),
        [100, 200, 400, 800],
      ),
    ],
    [
      'one network at rising sparsities',
      savesAt(
        'pruned_#.pt',
        (share) =>
          torchFile({
            'fc.weight': tensor([40, 25], (at) => (Math.abs(Math.sin(at)) < share / 100 ? 0 : Math.sin(at))),
          }),
        [10, 20, 30, 40],
      ),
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
    ['a list', { 'ensemble.json': '{"members": ["run/step_100.pt"]}' }],
    ['quotes, with a path of Windows', { 'run/pick.txt': '"C:\\Users\\My Runs\\step_100.pt"\r\n' }],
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

  test('is one if the times and the path of the weights both say so', async () => {
    const root = inTurns({ ...earlier, ...savesAt('step_#.pt', training({ seed: 5, base: 0 }).full, [100, 200]) });
    expect(await cli(['latest', root])).toMatchObject({ status: 0, stdout: `${root}/step_200.pt\n` });
  });

  test('may be one if only the times say so, so latest does not choose until it is told', async () => {
    const root = inTurns({ ...earlier, ...savesAt('step_#.pt', one.full, [100, 200]) });
    expect(await cli(['latest', root])).toMatchObject({ status: 2, stdout: '' });
    folder({ 'ckpt-triage.toml': 'series = ["step_*.pt"]' }, root);
    expect((await cli(['latest', root])).stdout).toBe(`${root}/step_500.pt\n`);
  });

  test("shows in the weights after a copy, so pruning keeps the new try's newest save", async () => {
    const again = savesAt('step_#.pt', training({ seed: 5, base: 0 }).full, [1000, 1100, 1200]);
    const root = folder({ ...again, ...savesAt('step_#.pt', one.full, [1300, 1400]) });
    expect(await leftByPruning(root)).toEqual(['step_1200.pt', 'step_1400.pt']);
  });

  test('is what a copy leaves of the two saves that a rotation keeps', async () => {
    const root = inTurns(savesAt('step_#.pt', one.full, [1000, 900]));
    expect((await cli(['latest', root])).stdout).toBe(`${root}/step_1000.pt\n`);
  });

  test('is what a slow copy leaves, which goes by the alphabet', async () => {
    const files = savesAt('ep#.pt', (epoch) => one.full(100 * epoch), [1, 10, 11, 12, 2, 3, 4, 5, 6, 7, 8, 9]);
    const root = folder(files);
    Object.keys(files).forEach((name, index) => date(`${root}/${name}`, 9000 - 40 * index));
    expect((await cli(['latest', root])).stdout).toBe(`${root}/ep12.pt\n`);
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
