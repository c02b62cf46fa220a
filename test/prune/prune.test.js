import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { open, prune, refusalsOf, scan, scanned, undo, verify } from '../support/engine.js';
import { cut, filesOf, fixture, flip, step } from '../support/fixtures.js';
import { contentsOf, date, folder, folderInTurns, has, read } from '../support/folders.js';
import { runOf } from '../support/inputs/laid-out.js';
import { withSums } from '../support/inputs/sums.js';
import { savesAt, training } from '../support/inputs/trainings.js';
import { cli } from '../support/processes.js';

const STATE = fixture('stepless.pt');
const saves = (numbers, name = (number) => `step_${number}.pt`) =>
  Object.fromEntries(numbers.map((number) => [name(number), STATE]));
const FIVE = saves([100, 200, 300, 400, 500]);
const namesIn = (root) => Object.keys(contentsOf(root)).filter((name) => !name.includes('/'));
const stepsIn = (root) => namesIn(root).flatMap((name) => /^step_(\d+)\.pt$/.exec(name)?.slice(1).map(Number) ?? []);

async function pruned(files, rules) {
  const root = typeof files === 'string' ? files : folder(files);
  const result = await prune(root, rules);
  expect(refusalsOf(result)).toEqual([]);
  const why = (name) =>
    result.runs
      .flatMap((run) => run.saves)
      .find((save) => save.path === name)
      .reasons.join(' ');
  return { root, steps: stepsIn(root), names: namesIn(root), why };
}

describe('the rules', () => {
  test.each([
    [{ keepLast: 1 }, [500]],
    [{ keepLast: 3 }, [300, 400, 500]],
    [{ keepLast: 9 }, [100, 200, 300, 400, 500]],
    [{ keepEvery: 200 }, [200, 400, 500]],
    [{ keepEvery: 350 }, [300, 500]],
    [{ keepLast: 2, keepEvery: 300 }, [300, 400, 500]],
  ])('%j keeps %j', async (rules, steps) => expect((await pruned(FIVE, rules)).steps).toEqual(steps));

  test('an age counts back from the newest save', async () => {
    const root = folderInTurns(...Object.entries(FIVE).map(([name, bytes]) => ({ [name]: bytes })));
    expect((await pruned(root, { keepWithin: 2.5 * 3600 })).steps).toEqual([300, 400, 500]);
  });

  test('the best are those with the lowest loss', async () => {
    const losses = { 1: 0.5, 2: 0.1, 3: 1.5, 4: 0.2, 5: 2.5 };
    const files = savesAt('step_#.pt', (at) => training().full(at, { loss: losses[at] }), [1, 2, 3, 4, 5]);
    expect((await pruned(files, { keepBest: 2 })).steps).toEqual([2, 4, 5]);
  });

  test('a rule keeps what it cannot judge', async () => {
    const { steps, why } = await pruned(FIVE, { keepBest: 1 });
    expect([steps.length, why('step_100.pt')]).toEqual([5, 'It has no metric of its own to rank it by.']);
    const epochs = saves([1, 2, 3], (epoch) => `epoch_${epoch}.pt`);
    expect((await pruned(epochs, { keepEvery: 1000 })).names).toHaveLength(3);
  });

  test('each series is counted by itself, and so are exports', async () => {
    const { names } = await pruned(
      {
        ...saves([100, 200, 300], (number) => `seed0_step_${number}.pt`),
        ...saves([100, 200], (number) => `seed1_step_${number}.pt`),
        'export_400.pt': fixture('weights.pt'),
      },
      { keepLast: 1 },
    );
    expect(names).toEqual(['export_400.pt', 'seed0_step_300.pt', 'seed1_step_200.pt']);
  });
});

describe('what always stays', () => {
  test.each([
    ['a text pointer', { 'run/latest_checkpoint.txt': 'step_200.pt\n' }],
    ['a link beside it', { 'run/chosen.pt': { link: 'step_200.pt' } }],
    ['a link with no telling name', { 'run/keep': { link: 'step_200.pt' } }],
    ['a link in another folder', { 'eval/model': { link: '../run/step_200.pt' } }],
    ['a link above the opened folder', { 'paper.pt': { link: 'run/step_200.pt' } }, 'run'],
    ['a note', { 'run/best.json': '{"path": "/scratch/run/step_200.pt"}' }],
  ])('a save that %s names', async (_, extra, opened = '.') => {
    const root = folder({ ...saves([100, 200, 300, 2000], (number) => `run/step_${number}.pt`), ...extra });
    await prune(path.join(root, opened), { keepLast: 1 });
    expect(stepsIn(path.join(root, 'run'))).toEqual([200, 2000]);
  });

  test('a folder that a later save links into, but not one that only links within itself', async () => {
    const files = Object.assign(...[1, 2, 3].map((at) => ({ [`step_${at}/state.pt`]: STATE })));
    const links = { 'step_3/base.txt': { link: '../step_1/notes.txt' }, 'step_2/own.txt': { link: 'notes.txt' } };
    const notes = { 'step_1/notes.txt': 'a', 'step_2/notes.txt': 'b', 'step_3/notes.txt': 'c', 'step_3/own.txt': 'd' };
    expect((await pruned({ ...files, ...notes, ...links }, { keepLast: 1 })).names).toEqual(['step_1', 'step_3']);
  });

  test("the Trainer's best save", async () => {
    const files = filesOf('trainer');
    const [first, last] = [...new Set(Object.keys(files).map((name) => name.split('/')[0]))].filter((name) =>
      name.startsWith('checkpoint-'),
    );
    const state = { ...JSON.parse(files[`${last}/trainer_state.json`]), best_model_checkpoint: `/out/${first}` };
    const recorded = { ...files, [`${last}/trainer_state.json`]: JSON.stringify(state) };
    expect((await pruned(recorded, { keepLast: 1 })).why(first)).toBe('Its framework records it as the best.');
    expect((await pruned(files, { keepLast: 1 })).names).not.toContain(first);
  });

  test('saves that are called best, last or final', async () => {
    const named = ['best_100.pt', 'best_200.pt', 'final_100.pt', 'final_200.pt', 'last_100.pt', 'last_200.pt'];
    const files = { ...FIVE, ...Object.fromEntries(named.map((name) => [name, STATE])) };
    expect((await pruned(files, { keepLast: 1 })).names).toEqual([...named, 'step_500.pt']);
  });

  test('what is damaged or being written, which also counts for nothing', async () => {
    const root = folder({ ...FIVE, 'step_400.pt': cut(STATE), 'step_600.pt': cut(STATE) });
    date(path.join(root, 'step_600.pt'), 1);
    expect((await pruned(root, { keepLast: 2 })).steps).toEqual([300, 400, 500, 600]);
  });

  test('a whole save that has changed within the quiet period', async () => {
    const root = folder(FIVE);
    for (const name of ['step_400.pt', 'step_500.pt']) date(path.join(root, name), 60);
    expect((await pruned(root, { keepLast: 1 })).steps).toEqual([400, 500]);
  });

  test('the save before a survivor that fails the deep check', async () => {
    const files = { ...FIVE, 'step_500.pt': flip(STATE), 'step_300.pt': flip(STATE) };
    expect((await pruned(files, { keepLast: 2 })).steps).toEqual([200, 300, 400, 500]);
  });

  test('the last save that holds no NaN, though nobody had looked', async () => {
    const diverged = fixture('values.pt');
    const { steps, why } = await pruned({ ...FIVE, 'step_400.pt': diverged, 'step_500.pt': diverged }, { keepLast: 1 });
    expect(steps).toContain(300);
    expect(steps).not.toContain(200);
    expect(why('step_300.pt')).toMatch(/no NaN|newest of its series|resume point/);
  });

  test('data, and a series whose times contradict its steps', async () => {
    const samples = Object.fromEntries([1, 2, 3].map((at) => [`00000${at}.pt`, fixture('sample.pt')]));
    expect((await pruned(samples, { keepLast: 1 })).names).toHaveLength(3);
    const root = folder(FIVE);
    date(path.join(root, 'step_200.pt'), 3600);
    expect((await pruned(root, { keepLast: 1 })).steps).toEqual(expect.arrayContaining([200, 500]));
  });

  const WEIGHTS = fixture('model.safetensors');
  const numbered = (name, bytes, numbers = [0, 1, 2]) =>
    Object.fromEntries(numbers.map((at) => [name.replace('#', at), bytes]));

  test.each([
    ['shards', numbered('consolidated.0#.pth', fixture('weights.pt'))],
    ['shards called model', numbered('model_#.safetensors', WEIGHTS)],
    ['patients', numbered('patient_#.safetensors', WEIGHTS, [120, 345, 901])],
    ['copies whose numbers only rise as steps do', numbered('ckpt_#.pt', STATE, [500, 1000, 1500])],
    ['clients', numbered('client_#.pt', STATE)],
    ['ranks at one step', numbered('checkpoint_#.pt', step(300))],
    [
      'ranks in step folders',
      { ...numbered('step_100/#.pt', step(100)), ...numbered('step_200/#.pt', step(200), [0, 1, 2]) },
      /step_200/,
    ],
    [
      'folds that stopped at different steps',
      { 'model_0.pt': step(300), 'model_1.pt': step(100), 'model_2.pt': step(200) },
    ],
    ['clients at different steps', { 'client1_step_100.pt': step(100), 'client2_step_200.pt': step(200) }],
    ['a step that only one rank has got past', { ...numbered('step_100-#.pt', STATE, [0, 1]), 'step_200-0.pt': STATE }],
    [
      'the same in a folder for each rank',
      { ...numbered('rank#/step_100.pt', STATE, [0, 1]), 'rank0/step_200.pt': STATE },
    ],
    [
      'models whose optimizers lie next door',
      {
        ...numbered('models/model_step#.pt', fixture('weights.pt'), [100, 200]),
        'optim/optimizer_step100.pt': fixture('optimizer.pt'),
      },
    ],
    ['a step that a note gives', { ...saves([100, 200]), 'best_step.txt': '100\n' }],
  ])('what may be no older save: %s', async (_, files, needed = /./) => {
    const { root } = await pruned(files, { keepLast: 1 });
    expect(Object.keys(files).filter((name) => needed.test(name) && !has(root, name))).toEqual([]);
  });

  test.each([
    ["are the files' own epochs", { 'mine_1.pt': step(100), 'mine_2.pt': step(200), 'mine_3.pt': step(300) }],
    ['are of a declared series', { ...numbered('ckpt_#.pt', STATE), 'ckpt-triage.toml': 'series = ["ckpt_*.pt"]' }],
  ])('but not saves with bare numbers that %s', async (_, files) => {
    expect((await pruned(files, { keepLast: 1 })).names.filter((name) => name.endsWith('.pt'))).toHaveLength(1);
  });

  test('the save before one that has lost a sealed file', async () => {
    const files = withSums(filesOf('trainer'));
    const lost = Object.keys(files).findLast((name) => name.endsWith('rng_state.pth'));
    expect((await prune(folder({ ...files, [lost]: null }), { keepLast: 1 })).outcomes).toEqual([]);
  });

  test('enough saves to show that the newest lacks a part', async () => {
    const pair = (at) => ({
      [`step_${at}/model.pt`]: fixture('weights.pt'),
      [`step_${at}/optim.pt`]: fixture('optimizer.pt'),
    });
    const root = folder({ ...pair(1), ...pair(2), ...pair(3), ...pair(4), 'step_5/model.pt': fixture('weights.pt') });
    const before = await scan(root);
    await prune(root, { keepLast: 1 });
    const after = await scan(root);
    expect([after.run.resume, after.problems]).toEqual(['step_4', before.problems]);
    expect(has(root, 'step_1')).toBe(false);
  });

  test('a save that the user was not shown as going', async () => {
    const root = folder(FIVE);
    const session = await scanned(root);
    const [run] = await session.previewPrune({ rules: { keepLast: 2 } });
    folder({ 'step_600.pt': STATE }, root);
    await session.prune({ rules: { keepLast: 2 }, ids: run.saves.flatMap(({ id }) => id ?? []) });
    expect(stepsIn(root)).toEqual([400, 500, 600]);
  });
});

test.each([
  'trainer',
  'accelerate',
  'deepspeed',
  'megatron',
  'dcp',
  'orbax',
  'tensorflow',
  'lightning',
  'verl',
  'mmengine',
  'flax',
  'fairseq',
])('a run of %s loses saves whole, stays healthy, and is put back by undo', async (name) => {
  const root = folder(withSums(runOf(name)));
  const [original, before] = [contentsOf(root), await scan(root)];
  const { outcomes } = await prune(root, { keepLast: 1 });
  const after = await scan(root, { deep: true });
  expect([outcomes.length > 0, refusalsOf({ outcomes })]).toEqual([true, []]);
  expect([after.problems, after.runs.map(({ resume }) => resume)]).toEqual([
    {},
    before.runs.map(({ resume }) => resume),
  ]);
  expect((await verify(root)).problems).toEqual([]);
  await undo(root);
  expect(contentsOf(root, { trash: true })).toEqual(original);
});

test('a save that is put back by itself gets its sum again', async () => {
  const root = folder(withSums(FIVE));
  await prune(root, { keepLast: 1 });
  const session = await open(root);
  await session.putBack({ id: (await session.listTrash()).find(({ from }) => from === 'step_200.pt').id });
  expect(
    String(read(root, 'SHA256SUMS'))
      .match(/step_\d+/g)
      .sort(),
  ).toEqual(['step_200', 'step_500']);
});

test('space counts a hard-linked file once, and says what removing it would free', async () => {
  const root = folder({
    'step_100.pt': step(100),
    'step_200.pt': step(200),
    'step_300.pt': cut(step(300)),
    'step_50.pt.tmp': 'PK',
  });
  fs.linkSync(path.join(root, 'step_100.pt'), path.join(root, 'best.pt'));
  const blocks = (name) => fs.statSync(path.join(root, name)).blocks * 512;
  const all = (name) => ({ diskBytes: blocks(name), freedBytes: blocks(name) });
  const [{ kinds }] = await (await scanned(root)).space();
  expect(kinds).toMatchObject({
    resume: all('step_200.pt'),
    older: { diskBytes: blocks('best.pt'), freedBytes: 0 },
    damage: all('step_300.pt'),
    leftovers: all('step_50.pt.tmp'),
    trash: { diskBytes: 0 },
  });
});

describe('the command', () => {
  test.each([
    [[]],
    [['--keep-last', '0']],
    [['--keep-last', '1.5']],
    [['--keep-within', '30m']],
    [['--keep-within', '7']],
    [['--keep-every', 'x', '--keep-last', '1']],
  ])('with the rules %j is an error that changes nothing', async (rules) => {
    const root = folder(FIVE);
    const { status, stderr } = await cli(['prune', root, ...rules, '--yes']);
    expect([status, stderr, stepsIn(root).length]).toEqual([2, expect.stringContaining('--keep-'), 5]);
  });

  test('previews, prunes with --yes, leads on to purge, and is refused when read-only', async () => {
    const root = folder(FIVE);
    const preview = await cli(['prune', root, '--keep-last', '2']);
    expect(preview.stdout).toMatch(/goes +step_300\.pt +300 +[\d.]+ kB +No rule keeps it\.\nstays +step_400\.pt/);
    expect((await cli(['prune', root, '--keep-last', '2', '--yes', '--read-only'])).status).toBe(1);
    expect(stepsIn(root)).toHaveLength(5);
    const done = await cli(['prune', root, '--keep-last', '2', '--yes']);
    expect([done.status, done.stdout, stepsIn(root)]).toEqual([
      0,
      expect.stringContaining('ckpt-triage purge'),
      [400, 500],
    ]);
  });

  test('with --no-trash leaves no trash, and still keeps the sums current', async () => {
    const root = folder(withSums(FIVE));
    expect((await cli(['prune', root, '--keep-last', '1', '--yes', '--no-trash'])).status).toBe(0);
    expect(contentsOf(root, { trash: true })).toEqual(contentsOf(folder(withSums(saves([500])))));
  });
});
