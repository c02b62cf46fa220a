import { describe, expect, test } from 'vitest';
import { fix, kindsOf, scan } from '../support/engine.js';
import { cut, fixture, step } from '../support/fixtures.js';
import { contentsOf, folderInTurns, read } from '../support/folders.js';
import { training } from '../support/inputs/trainings.js';

const [weights, optimizer] = ['weights.pt', 'optimizer.pt'].map(fixture);
const seeds = (number, ...which) => Object.fromEntries(which.map((seed) => [`seed${seed}_${number}.pt`, step(number)]));

describe('a finished folder has no problem and gets no fix', () => {
  test.each([
    {
      name: 'seeds, of which one stopped sooner',
      turns: [seeds(100, 1, 2, 3), seeds(200, 1, 2, 3), seeds(300, 1, 2)],
      series: ['seed1_300.pt', 'seed2_300.pt', 'seed3_200.pt'],
    },
    {
      name: 'a sweep of learning rates',
      turns: [{ 'lr0.1_100.pt': step(100), 'lr0.01_100.pt': step(100) }, { 'lr0.1_200.pt': step(200) }],
      series: ['lr0.01_100.pt', 'lr0.1_200.pt'],
    },
    {
      name: "LoRA's ranks, which are no processes'",
      turns: [{ 'rank8_100.pt': step(100), 'rank16_100.pt': step(100) }, { 'rank8_200.pt': step(200) }],
      series: ['rank8_200.pt', 'rank16_100.pt'],
    },
    {
      name: 'several networks with one optimizer',
      turns: [{ 'depth.pth': weights, 'pose.pth': weights, 'adam.pth': optimizer }],
      resume: 'depth.pth',
    },
    {
      name: 'an average of the last 30 saves',
      turns: [{ '9.pt': weights }, { '10.pt': weights }, { 'avg_30.pt': weights }],
      resume: '10.pt',
    },
    {
      name: 'two callbacks that keep different steps',
      turns: [
        { 'loss-step=100.ckpt': step(100), 'acc-step=100.ckpt': step(100) },
        { 'loss-step=200.ckpt': step(200), 'acc-step=200.ckpt': step(200) },
        { 'acc-step=300.ckpt': step(300) },
      ],
      resume: 'acc-step=300.ckpt',
    },
    {
      name: 'an export that only the earlier saves have',
      turns: [{ 'ckpt_100.pt': step(100), 'ema_100.pt': weights }, { 'ckpt_200.pt': step(200) }],
      resume: 'ckpt_200.pt',
    },
    {
      name: 'old saves whose optimizer was pruned',
      turns: [{ 'model_100.pt': weights }, { 'model_200.pt': weights, 'optim_200.pt': optimizer }],
      resume: 'model_200.pt',
    },
    {
      name: 'a second phase that counts from the start again',
      turns: [{ 'pre_200.pt': step(200) }, { 'pre_300.pt': step(300) }, { 'tune_100.pt': step(100) }],
      resume: 'tune_100.pt',
    },
    {
      name: 'generations, where a higher number is older',
      turns: [{ 'state.pt.2': step(100) }, { 'state.pt.1': step(200) }, { 'state.pt': step(300) }],
      resume: 'state.pt',
    },
    {
      name: 'two slots that are written in turn',
      turns: [{ 'ckpt_1.pt': step(200) }, { 'ckpt_0.pt': step(300) }],
      resume: 'ckpt_0.pt',
    },
  ])('$name', async ({ turns, resume, series }) => {
    const report = await scan(folderInTurns(...turns));
    expect([report.problems, report.fixes, report.runs.length, report.run.state]).toEqual([{}, [], 1, 'ready']);
    if (resume) expect(report.run.resume).toBe(resume);
    else expect(report.run.series.map((one) => one.resume)).toEqual(series);
  });
});

test('a torn save is held only against its own series', async () => {
  const root = folderInTurns(seeds(100, 1, 2), { ...seeds(200, 1), 'seed2_200.pt': cut(step(200)) }, seeds(300, 1));
  expect((await scan(root)).run.state).toBe('attention');
  await fix(root);
  expect(Object.keys(contentsOf(root))).toEqual(['seed1_100.pt', 'seed1_200.pt', 'seed1_300.pt', 'seed2_100.pt']);
});

test('a torn last file is replaced only from its own series', async () => {
  const root = folderInTurns(
    { 'lr0.1_100.pt': step(100), 'lr0.01_100.pt': step(100) },
    { 'lr0.1_300.pt': step(300), 'lr0.01_last.pt': cut(step(200), 0.1) },
  );
  await fix(root);
  expect(read(root, 'lr0.01_last.pt')).toEqual(step(100));
});

test('a fold whose only save is torn is not resumed from the fold before', async () => {
  const { run } = await scan(folderInTurns({ 'fold0.pt': step(300) }, { 'fold1.pt': step(300) }, { 'fold2.pt': '' }));
  expect([run.resume, run.state]).toEqual([null, 'unresumable']);
});

test('an absent rank is missing, where the ranks count from 0', async () => {
  const report = await scan(
    folderInTurns({ 'rank0_100.pt': step(100), 'rank8_100.pt': step(100) }, { 'rank0_200.pt': step(200) }),
  );
  expect(report.problems).toEqual({ 'rank8_200.pt': 'missing' });
});

test('two networks that differ in step and in time are only guessed to be one save', async () => {
  const basisOf = async (...turns) => (await scan(folderInTurns(...turns))).run.evidence.resume.basis;
  expect(await basisOf({ 'D.pth': step(200) }, { 'G.pth': step(300) })).toBe('guessed');
  expect(await basisOf({ 'D.pth': step(200), 'G.pth': step(300) })).toBe('known');
});

test('a part that every earlier save has is known to be missing', async () => {
  const pair = (number) => ({ [`net_${number}.pt`]: weights, [`adam_${number}.pt`]: optimizer });
  const report = await scan(folderInTurns(pair(100), pair(200), { 'net_300.pt': weights }));
  expect(report.problems).toEqual({ 'adam_300.pt': 'missing' });
  expect(report.item('adam_300.pt').evidence).toMatchObject({
    basis: 'known',
    why: expect.stringContaining('Both saves before it'),
  });
  expect([report.run.resume, kindsOf(report, true)]).toEqual(['net_200.pt', ['set-aside']]);
});

test('a part that only some earlier saves have is a question, with the line that settles it', async () => {
  const report = await scan(
    folderInTurns({ 'G_100.pth': weights }, { 'G_200.pth': weights, 'D_200.pth': weights }, { 'G_300.pth': weights }),
  );
  expect([report.problems, kindsOf(report, true), report.run.state]).toEqual([{}, [], 'undecided']);
  expect(report.run.evidence.resume).toMatchObject({
    basis: 'guessed',
    settledBy: 'together = ["D_*.pth", "G_*.pth"]',
  });
});

test('a file with no tensor is no resume point, and is not copied over a torn last.pt', async () => {
  const report = await scan(folderInTurns({ 'config.pt': fixture('config.pt') }, { 'last.pt': cut(step(200)) }));
  expect([report.run.resume, report.run.state, kindsOf(report, true)]).toEqual([null, 'unresumable', []]);
});

test('shards of one name that hold two steps are no save', async () => {
  const shards = (second) => ({ 'ckpt_rank0.pt': step(200), 'ckpt_rank1.pt': second });
  expect((await scan(folderInTurns(shards(step(200))))).run.state).toBe('ready');
  expect((await scan(folderInTurns(shards(step(100))))).run).toMatchObject({ resume: null, state: 'unresumable' });
});

describe('a reused folder', () => {
  const earlier = [{ 'step_200.pt': step(200) }, { 'step_300.pt': step(300) }];

  test('resumes from what was written last, and says why', async () => {
    const { run } = await scan(folderInTurns(...earlier, { 'last.pt': step(100) }));
    expect(run).toMatchObject({
      resume: 'last.pt',
      verdict: expect.stringMatching(/started over.*It is at step 100, and had reached step 300/),
    });
  });

  test('does not get the earlier try copied over its torn last.pt', async () => {
    const report = await scan(folderInTurns(...earlier, { 'last.pt': cut(step(100), 0.9) }));
    expect(kindsOf(report, true)).toEqual([]);
  });

  test('is suspected in a copy whose last.pt is several saves behind, and gets no fix', async () => {
    const report = await scan(folderInTurns({ ...earlier[0], ...earlier[1], 'last.pt': cut(step(100), 0.9) }));
    expect([report.run.evidence.resume.basis, kindsOf(report, true)]).toEqual(['guessed', []]);
  });

  test('is not seen in a copy, whose files all have one time', async () => {
    const { run } = await scan(folderInTurns({ 'step_300.pt': step(300), 'last.pt': step(100) }));
    expect(run.resume).toBe('step_300.pt');
  });
});

test('a torn slot that holds a higher step is set aside, and an empty one is only asked about', async () => {
  const withSlot = (bytes) => scan(folderInTurns({ 'ckpt_1.pt': step(200) }, { 'ckpt_0.pt': bytes }));
  expect(kindsOf(await withSlot(cut(step(300), 0.9)), true)).toEqual(['set-aside']);
  expect((await withSlot('')).fixes).toMatchObject([
    { recommended: false, caution: expect.stringContaining('written later') },
  ]);
});

test("with no step but the optimizer's, that decides and not the time", async () => {
  const job = training();
  const { run } = await scan(
    folderInTurns({ 'model.pt': job.uncounted(200) }, { 'checkpoint.pt': job.uncounted(100) }),
  );
  expect(run).toMatchObject({ resume: 'model.pt', evidence: { resume: { basis: 'known' } } });
});

test('with no step anywhere, the resume point is a guess', async () => {
  const job = training();
  const { run } = await scan(folderInTurns({ 'model.pt': job.weights(200) }, { 'checkpoint.pt': job.weights(100) }));
  expect(run).toMatchObject({
    resume: 'checkpoint.pt',
    evidence: { resume: { basis: 'guessed', settledBy: 'loads = "checkpoint.pt"' } },
  });
});
