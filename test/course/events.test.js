import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scan } from '../support/engine.js';
import { filesOf } from '../support/fixtures.js';
import { date, folder, folderInOrder, folderInTurns } from '../support/folders.js';
import { savesAt, scaled, stepsTo, tensor, torchFile, training } from '../support/inputs/trainings.js';
import { cli } from '../support/processes.js';

const [job, otherSeed] = [training(), training({ seed: 1 })];
const runOf = async (...groups) => (await scan(folderInOrder(...groups))).run;
const kindsIn = ({ events }) => events.map(({ kind }) => kind);
/** A save at every hundredth step, one for each value, which `more` turns into what it holds besides the usual. */
const savesWith = (values, more) =>
  savesAt('step_#.pt', (at) => job.full(at, more(values[at / 100 - 1], at)), stepsTo(100 * values.length));

describe('low steps after high ones', () => {
  const old = savesAt('step_#.pt', job.full, stepsTo(600, 300));

  test('are a job that started over, and the verdict says what it will overwrite', async () => {
    const root = folderInOrder(old, savesAt('step_#.pt', otherSeed.full, [100, 200]));
    fs.readdirSync(root).forEach((name) => {
      const at = Number(/\d+/.exec(name)) / 100;
      const hour = Date.UTC(2026, 2, 14, at > 2 ? at : 10 + at, 10) / 1000;
      fs.utimesSync(path.join(root, name), hour, hour);
    });
    expect((await scan(root)).run).toMatchObject({
      state: 'attention',
      resume: 'step_200.pt',
      verdict:
        'This job started over around 2026-03-14 10:10 UTC. It is at step 200, and had reached step 600. Its next save overwrites step_300.pt.',
      events: [{ kind: 'started-over', save: 'step_100.pt', evidence: { basis: 'known' } }],
    });
    expect(await cli(['latest', root])).toMatchObject({
      status: 0,
      stdout: `${root}/step_200.pt\n`,
      stderr: expect.stringContaining('started over'),
    });
    expect((await cli(['runs', root])).stdout).toMatch(/EVENT\n.*started over\n/);
  });

  test('are a guess where only the times show them', async () => {
    expect(await runOf(old, savesAt('step_#.pt', job.full, [100, 200]))).toMatchObject({
      state: 'attention',
      job: { step: 200 },
      events: [{ kind: 'started-over', summary: expect.stringContaining('may have'), evidence: { basis: 'guessed' } }],
    });
  });

  test('are a rollback if an older save leads up to them', async () => {
    const run = await runOf(
      savesAt('step_#.pt', job.full, [100, 200, 500, 600]),
      savesAt('step_#.pt', job.full, [300]),
    );
    expect(run.events).toMatchObject([
      {
        kind: 'rolled-back',
        summary: expect.stringMatching(/back to step 200.*overwrites step_500.pt when it gets that far/),
      },
    ]);
  });

  test('show when a job has started over twice', async () => {
    const run = await runOf(
      ...[
        [500, 600, 700],
        [300, 400],
        [100, 200],
      ].map((steps) => savesAt('step_#.pt', job.full, steps)),
    );
    expect(run.verdict).toMatch(/started over.*step 200.*reached step 700/);
  });

  test('show in a job that saves every second, if it paused between the two', async () => {
    const root = folder(savesAt('step_#.pt', job.full, stepsTo(600)));
    const dateAll = (ages) =>
      ages.forEach((age, index) => date(path.join(root, `step_${100 * (index + 1)}.pt`), 9000 + age));
    dateAll([1, 0, 33, 32, 31, 30]);
    expect(kindsIn((await scan(root)).run)).toEqual(['started-over']);
    dateAll([5, 0, 25, 20, 15, 10]);
    expect(kindsIn((await scan(root)).run)).toEqual([]);
  });

  test('show in bare weights under bare numbers', async () => {
    const run = await runOf(
      savesAt('model-#.pt', job.weights, stepsTo(600, 300)),
      savesAt('model-#.pt', otherSeed.weights, [100, 200]),
    );
    expect([kindsIn(run), run.resume]).toEqual([['started-over'], 'model-200.pt']);
  });

  test('are no event under names of their own', async () => {
    expect(await runOf(old, savesAt('second_step_#.pt', otherSeed.full, [100, 200]))).toMatchObject({
      state: 'ready',
      events: [],
    });
  });

  test('are a counter that was reset if the optimizer went on, and a restart then misses the newest', async () => {
    const at = (offset) => (epoch) =>
      torchFile({ epoch, model: job.network(50 * (epoch + offset)), optimizer: job.adam(50 * (epoch + offset)) });
    const run = await runOf(savesAt('epoch_#.pt', at(0), [3, 4, 5, 6]), savesAt('epoch_#.pt', at(6), [1, 2]));
    expect([kindsIn(run), run.resume, run.restart.picks]).toEqual([['counter-reset'], 'epoch_2.pt', 'epoch_6.pt']);
  });
});

describe("an optimizer's count", () => {
  const counting = (counts) => savesWith(counts, (count) => ({ optimizer: job.adam(count) }));

  test.each([
    ['falls', [100, 200, 300, 100], 'step_400.pt', 'known'],
    ['falls at a quarter of the pace', [25, 50, 75, 25, 50], 'step_400.pt', 'known'],
    ['begins again and has caught up', [100, 100, 200, 300], 'step_200.pt', 'known'],
    ['holds just the steps since the only other save', [100, 100], 'step_200.pt', 'guessed'],
  ])('shows lost state where it %s', async (_, counts, save, basis) => {
    expect((await runOf(counting(counts))).events).toMatchObject([{ kind: 'state-lost', save, evidence: { basis } }]);
  });

  test.each([
    ['steps once in four batches', [25, 50, 75, 100]],
    ['skips some steps', [83, 181, 280, 376]],
    ['slows down', [100, 200, 225, 250]],
    ['speeds up', [25, 50, 75, 100, 200, 300]],
    ['doubles its pace', [50, 100, 200, 300]],
    ['began late, as after filling a replay buffer', [10, 110, 210]],
    ['stands still, as that of a layer that was frozen', [100, 200, 200, 200]],
  ])('is healthy where it %s', async (_, counts) => {
    expect(await runOf(counting(counts))).toMatchObject({ state: 'ready', events: [] });
  });

  test('that began again is placed, wherever that was and whatever its pace', () =>
    fc.assert(
      fc.asyncProperty(
        fc.integer({ min: 2, max: 20 }),
        fc.integer({ min: 1, max: 20 }),
        fc.constantFrom(25, 97, 100, 500),
        async (before, after, pace) => {
          const counts = [...stepsTo(100 * before), ...stepsTo(100 * after)].map((at) => (at / 100) * pace);
          expect((await runOf(counting(counts))).events).toMatchObject([{ save: `step_${100 * before + 100}.pt` }]);
        },
      ),
      { seed: 24, numRuns: 20 },
    ));

  test('shows lost state in a file of its own, under bare numbers', async () => {
    const pair = (at) => ({
      [`model_${at}.pt`]: job.weights(at),
      [`optimizer_${at}.pt`]: job.optimizer(at > 400 ? at - 400 : at),
    });
    const { run } = await scan(folderInTurns(...stepsTo(600).map(pair)));
    expect(run.events).toMatchObject([{ kind: 'state-lost', save: 'model_500.pt' }]);
  });

  test('that begins again at a lower rate is a new stage', async () => {
    const adam = (count, lr) => ({ ...job.adam(count), param_groups: [{ lr, params: [0, 1, 2] }] });
    const staged = (rate) =>
      savesWith([100, 200, 100], (count, at) => ({ optimizer: adam(count, at > 200 ? rate : 0.001) }));
    expect([kindsIn(await runOf(staged(0.0001))), kindsIn(await runOf(staged(0.01)))]).toEqual([[], ['state-lost']]);
  });
});

describe('a scheduler', () => {
  const scheduler = (count, more) => ({ scheduler: { last_epoch: count, base_lrs: [0.001], T_max: 1000, ...more } });

  test('whose count falls was not loaded', async () => {
    expect((await runOf(savesWith([100, 200, 300, 100], (count) => scheduler(count)))).verdict).toBe(
      "This job lost its scheduler after step 300: the scheduler's count began again (300, then 100).",
    );
  });

  test.each([
    ['has run its length', (count) => scheduler(count, { T_max: 300 })],
    ['is followed by another kind', (count, at) => scheduler(count, at > 300 && { gamma: 0.5 })],
  ])('that %s may count from the start', async (_, more) => {
    expect(kindsIn(await runOf(savesWith([100, 200, 300, 100], more)))).toEqual([]);
  });

  test('that is no longer saved is named, unless it is saved only now and then', async () => {
    const keeping = (flags) => runOf(savesWith(flags, (isKept, at) => (isKept ? scheduler(at) : {})));
    expect((await keeping([1, 1, 0, 0])).verdict).toContain('stopped saving its scheduler after step 200');
    expect([kindsIn(await keeping([1, 0, 1, 0])), kindsIn(await keeping([0, 1, 0]))]).toEqual([[], []]);
  });
});

describe('weights', () => {
  const growing = (factors, losses = []) =>
    savesWith(factors, (factor, at) => ({ model: scaled(job.network(at), factor), loss: losses[at / 100 - 1] ?? 1 }));

  test.each([
    ['turn to NaN', [1, 1, 1, NaN, NaN], 'step_300.pt'],
    ['turn infinite', [1, 1, Infinity], 'step_200.pt'],
    ['grow, and then turn to NaN', [1, 1, 3, 40, 1e5, NaN], 'step_200.pt'],
    ['leap and level off', [1, 1, 1, 500, 510, 505], 'step_300.pt'],
    ['leap, level off, and then turn to NaN', [1, 1, 500, 510, 505, NaN], 'step_200.pt'],
    [
      'grow slowly all along, and then turn to NaN',
      [0.1, 0.14, 0.2, 0.28, 0.4, 0.56, 0.8, 1.1, 1.5, NaN],
      'step_900.pt',
    ],
    ['are NaN in every save', [NaN, NaN], undefined],
    ['were huge already in the oldest save', [1e4, NaN], undefined],
  ])('that %s have diverged', async (_, factors, lastSound) => {
    const root = folderInOrder(growing(factors));
    const { run } = await scan(root);
    expect([kindsIn(run), run.state, run.lastSound, run.latest]).toEqual([['diverged'], 'attention', lastSound, null]);
    expect(await cli(['latest', root])).toMatchObject({
      status: 3,
      stdout: '',
      stderr: expect.stringContaining(lastSound ?? 'No save is known to be sound'),
    });
  });

  test('are not sound in a save whose loss has already leapt', async () => {
    expect((await runOf(growing([1, 1, 1, NaN], [3, 2, 11_636, NaN]))).lastSound).toBe('step_200.pt');
  });

  test('that grow tenfold have diverged only if the loss did so too', async () => {
    const factors = [1, 1, 20, 20];
    expect([kindsIn(await runOf(growing(factors, [2, 2, 90, 80]))), kindsIn(await runOf(growing(factors)))]).toEqual([
      ['diverged'],
      [],
    ]);
  });

  test.each([
    ['start near zero', [1e-6, 1e-3, 0.5]],
    ['have always been large', [300, 301, 302]],
    ['grow by a third at every save', stepsTo(2000).map((at) => 1.33 ** (at / 100))],
    ['were NaN once, in a save that the job has got past', [1, NaN, 1]],
  ])('that %s are sound', async (_, factors) => {
    expect(await runOf(growing(factors))).toMatchObject({ state: 'ready', events: [] });
  });

  test.each([-Infinity, -1e9])('beside a mask of %d are judged without it', async (hidden) => {
    const mask = tensor([40, 40], (at) => (at % 40 > at / 40 ? hidden : 0));
    const masked = (factors) =>
      runOf(savesWith(factors, (factor, at) => ({ model: { mask, ...scaled(job.network(at), factor) } })));
    expect([
      kindsIn(await masked([1])),
      kindsIn(await masked([1, 1, 1])),
      (await masked([1, 1, 1e4])).lastSound,
    ]).toEqual([[], [], 'step_200.pt']);
  });

  test('that have diverged in one of two seeds keep only that one from latest', async () => {
    const second = (at) => otherSeed.full(at, at > 100 && { model: scaled(otherSeed.network(at), NaN) });
    const root = folder({ ...savesAt('seed0_step#.pt', job.full), ...savesAt('seed1_step#.pt', second) });
    const statusOf = async (series) => (await cli(['latest', root, '--series', series])).status;
    expect([await statusOf('seed0_*'), await statusOf('seed1_*'), kindsIn((await scan(root)).run)]).toEqual([
      0,
      3,
      ['diverged'],
    ]);
  });
});

describe('the end of a training', () => {
  test("is told from the Trainer's state, also to explain a job that did nothing", async () => {
    const files = filesOf('trainer');
    const state = (max_steps) => ({
      'checkpoint-20/trainer_state.json': JSON.stringify({ global_step: 20, max_steps }),
    });
    const root = folder({ ...files, ...state(20) });
    expect((await scan(root)).run).toMatchObject({
      state: 'ready',
      verdict: expect.stringContaining('step 20 of 20, so a resume has nothing left to do'),
    });
    expect(await cli(['explain', root], { input: 'train_runtime: 0.0005\n' })).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('has finished'),
    });
    expect((await scan(folder({ ...files, ...state(30) }))).run.events).toEqual([]);
  });

  test('comes an epoch sooner for a script that counts from 0', async () => {
    const save = (epoch) =>
      torchFile({ epoch, args: { epochs: 3 }, model: job.network(epoch), optimizer: job.adam(50 + 50 * epoch) });
    const kindsAfter = async (epochs) => kindsIn(await runOf(savesAt('epoch_#.pt', save, epochs)));
    expect([await kindsAfter([0, 1, 2]), await kindsAfter([1, 2])]).toEqual([['finished'], []]);
  });

  test("is a guess from a script's settings, and none from a count of the steps so far", async () => {
    const planned = await runOf(savesWith([0, 0], () => ({ args: { total_steps: 200 } })));
    expect([planned.events[0].evidence.basis, planned.job.state]).toEqual(['guessed', 'idle']);
    expect(kindsIn(await runOf(savesWith([0, 0], (_, at) => ({ total_steps: at }))))).toEqual([]);
  });
});

test('a newer save that the Trainer passes over, since it was renamed, denies the run its tick', async () => {
  const renamed = Object.entries(filesOf('trainer')).map(([name, bytes]) => [
    name.replace('checkpoint-20', 'checkpoint-20-keep'),
    bytes,
  ]);
  const { stdout } = await cli(['scan', folder(Object.fromEntries(renamed))]);
  expect(stdout.replace(/\s+/g, ' ')).toMatch(
    /^! .*load checkpoint-10, and miss a newer save.*passes it over under that name/,
  );
});
