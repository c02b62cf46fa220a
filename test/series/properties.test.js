import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prune, scan } from '../support/engine.js';
import { cut } from '../support/fixtures.js';
import { date, folder, folderInTurns, has } from '../support/folders.js';
import { training } from '../support/inputs/trainings.js';

const SETTINGS = { seed: Number(process.env.PROPERTY_SEED ?? 23), numRuns: Number(process.env.PROPERTY_RUNS ?? 100) };

/** Most of these also mean something in a checkpoint's name. */
const WORDS =
  `random init sample embeddings features test eval val train final best last latest lastfm opt optim optimizer
  ema teacher student generator critic policy value encoder replay class vocab logits results history base pretrained tmp
  temp backup old new state args scheduler seed fold rank loss model resnet baseline ablation debug export avg`.split(
    /\s+/,
  );

/** Each gives the files of a save in the order in which they are written. The first stands for the save. */
const STYLES = {
  'a full state': (prefix, at, job) => [[`${prefix}_step_${at}.pt`, job.full(at)]],
  'a bare number': (prefix, at, job) => [[`${prefix}_${at}.pt`, job.uncounted(at)]],
  'bare weights': (prefix, at, job) => [[`${prefix}_step_${at}.pt`, job.weights(at)]],
  'two files': (prefix, at, job) => [
    [`${prefix}_model_${at}.pt`, job.weights(at)],
    [`${prefix}_optimizer_${at}.pt`, job.optimizer(at)],
  ],
};
const style = fc.constantFrom(...Object.keys(STYLES));
const stepsOf = (count) => Array.from({ length: count }, (_, index) => 100 * (index + 1));

/** Cuts the last file of the newest save. */
const killed = (saves) => saves.with(-1, saves.at(-1).with(-1, [saves.at(-1).at(-1)[0], cut(saves.at(-1).at(-1)[1])]));

test('an experiment has the same verdict under any ordinary word', async () => {
  const job = training();
  for (const [index, word] of WORDS.entries()) {
    for (const [kind, filesAt] of Object.entries(STYLES)) {
      const isKilled = (index + kind.length) % 2 === 0;
      const whole = stepsOf(3).map((at) => filesAt(word, at, job));
      const report = await scan(folderInTurns(...(isKilled ? killed(whole) : whole).map(Object.fromEntries)));
      const { resume, state } = report.run ?? {};
      const fixes = report.fixes.map(({ kind, recommended, items }) => [kind, recommended, items.toSorted()]);
      const newest = whole[2].map(([name]) => name);
      expect.soft({ resume, state, problems: report.problems, fixes }, `${word}, as ${kind}`).toEqual({
        resume: whole[isKilled ? 1 : 2][0][0],
        state: isKilled ? 'attention' : 'ready',
        problems: isKilled ? { [newest.at(-1)]: 'torn' } : {},
        fixes: isKilled ? [['set-aside', true, newest]] : [],
      });
    }
  }
});

const times = fc.array(fc.integer({ min: 3600, max: 400_000 }), { minLength: 16, maxLength: 16 });

function laidOutAt(files, secondsAgo) {
  const root = folder(Object.fromEntries(files));
  files.forEach(([name], index) => date(path.join(root, name), secondsAgo[index]));
  return root;
}

test("however a copy shuffles the times of one training's files, its resume point stays", async () => {
  const count = fc.integer({ min: 3, max: 6 });
  const property = fc.asyncProperty(style, count, fc.boolean(), times, async (kind, length, isKilled, secondsAgo) => {
    const whole = stepsOf(length).map((at) => STYLES[kind]('run', at, training()));
    const report = await scan(laidOutAt((isKilled ? killed(whole) : whole).flat(), secondsAgo));
    expect(report.run.resume).toBe(whole.at(isKilled ? -2 : -1)[0][0]);
    expect(report.fixes.filter(({ recommended }) => recommended).map(({ kind }) => kind)).toEqual(
      isKilled ? ['set-aside'] : [],
    );
  });
  await fc.assert(property, SETTINGS);
});

test('the saves of a training have one order, its own, whichever counter each file shows', async () => {
  const job = training();
  const KINDS = [
    (at) => [`step_${at}.pt`, job.full(at)],
    (at) => [`epoch_${at / 100}.pt`, job.full(at, { epoch: at / 100 })],
    (at) => [`checkpoint-${at}.pt`, job.uncounted(at)],
    (at) => [`best_${at}.pt`, job.full(at)],
  ];
  const kinds = fc.array(fc.constantFrom(...KINDS), { minLength: 2, maxLength: 8 });
  const property = fc.asyncProperty(kinds, async (makers) => {
    const files = makers.map((make, index) => make(100 * (index + 1)));
    const report = await scan(folderInTurns(...files.map((file) => Object.fromEntries([file]))));
    expect(files.map(([name]) => report.item(name).order)).toEqual([...files.keys()]);
  });
  await fc.assert(property, SETTINGS);
});

test('pruning a mix of several trainings keeps the newest save of each', async () => {
  const member = fc.record({
    kind: style,
    prefix: fc.constantFrom('run', 'run', 'run', 'seed1', 'seed2', 'bs32', 'vit', 'final'),
    width: fc.constantFrom(12, 12, 20),
    first: fc.integer({ min: 0, max: 7 }),
    count: fc.integer({ min: 1, max: 4 }),
  });
  let pruned = 0;
  const property = fc.asyncProperty(
    fc.array(member, { minLength: 2, maxLength: 4 }),
    fc.boolean(),
    async (members, atOnce) => {
      // Each training saves at steps of its own, so that none overwrites another's files.
      const trainings = members.map(({ kind, prefix, width, first, count }, seed) =>
        stepsOf(count).map((at) => STYLES[kind](prefix, 100 * first + at + 10 * seed, training({ seed, width }))),
      );
      const turns = atOnce
        ? stepsOf(4).map((_, turn) => trainings.flatMap((saves) => saves[turn] ?? []))
        : trainings.flat();
      const root = folderInTurns(...turns.map(Object.fromEntries));
      pruned += Number((await prune(root, { keepLast: 1 })).outcomes.length > 0);
      expect(trainings.flatMap((saves) => saves.at(-1).flatMap(([name]) => (has(root, name) ? [] : name)))).toEqual([]);
    },
  );
  await fc.assert(property, SETTINGS);
  expect(pruned).toBeGreaterThan(SETTINGS.numRuns / 2);
});
