import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { cut, filesOf, fixture, step } from '../support/fixtures.js';
import { date, folder, folderInOrder, has } from '../support/folders.js';
import { CRASHES, diverged } from '../support/inputs/crashes.js';
import { under } from '../support/inputs/laid-out.js';
import { jobLog } from '../support/inputs/logs.js';
import { savesAt, stepsTo, training } from '../support/inputs/trainings.js';
import { cli, pasteSuggestion } from '../support/processes.js';

const printed = async (...args) => (await cli(['scan', ...args])).stdout;
const countWords = (text) => text.split(/\s+/).filter(Boolean).length;
const TORN = { 'step_100.pt': step(100), 'step_200.pt': cut(step(200)) };
const [job, otherSeed] = [training(), training({ seed: 1 })];

const ONE_FAULT = {
  ...Object.fromEntries(Object.entries(CRASHES).map(([name, files]) => [name, () => folder(files())])),
  'a torn save and a log': () => folderInOrder({ ...TORN, 'job.out': jobLog('time-limit') }),
  'a torn Trainer save': () =>
    folder({ ...filesOf('trainer'), 'checkpoint-20/optimizer.pt': cut(fixture('trainer/checkpoint-20/optimizer.pt')) }),
  'nothing intact': () => folder({ 'model.pt': cut(step(100)) }),
  'a divergence': () => folder(diverged()),
  'a start from zero': () =>
    folderInOrder(savesAt('step_#.pt', job.full, stepsTo(600, 300)), savesAt('step_#.pt', otherSeed.full, [100, 200])),
};

test.each(Object.entries(ONE_FAULT))('one fault takes at most 90 words, and ends in a command: %s', async (_, make) => {
  const text = await printed(make());
  expect(countWords(text), text).toBeLessThanOrEqual(90);
  expect(text.match(/ckpt-triage (fix|salvage) /g), text).toHaveLength(1);
});

test('a verdict says what is wrong, what is safe, what it costs and what to do, and names each file once', async () => {
  const root = folder(TORN);
  const text = await printed(root);
  expect(text.split('\n').slice(1, 6)).toEqual([
    '  A restart will probably load step_200.pt and crash: it is torn.',
    '  Resume from step_100.pt. You lose 100 steps.',
    `  To mend it (can be undone): ckpt-triage fix ${root} --yes`,
    '  Does your job load the highest step?',
    '    If so, add to ckpt-triage.toml: loads = "highest"',
  ]);
  expect(text.match(/step_\d+.pt/g)).toEqual(['step_200.pt', 'step_100.pt']);
  pasteSuggestion(text);
  expect((await printed(root)).split('\n')[0]).toMatch(/^✓ \S+ {2}Resume from step_100.pt.$/);
});

test("--why adds the grounds, the loader's message, the log's line and each file's reason", async () => {
  const root = folderInOrder({ ...TORN, 'job.out': jobLog('time-limit') });
  const grounds = ['The resume point is known', 'The loader will say', 'DUE TO TIME LIMIT', 'Resume with', 'Ends at'];
  const [short, long] = [await printed(root), await printed(root, '--why')];
  expect(grounds.filter((one) => short.includes(one))).toEqual([]);
  expect(grounds.filter((one) => long.includes(one))).toEqual(grounds);
});

test('the command after a divergence goes back to the last sound save', async () => {
  const root = folder(diverged());
  pasteSuggestion(await printed(root));
  expect([has(root, 'step_500.pt'), has(root, 'step_600.pt')]).toEqual([true, false]);
});

test('just after a divergence, the command says to stop the job, and then shows the way back', async () => {
  const root = folder(diverged());
  stepsTo(800).forEach((at) => date(`${root}/step_${at}.pt`, 300 - at / 10));
  const text = await printed(root);
  expect(text).toContain('Stop the job');
  expect(pasteSuggestion(text)).toContain('Roll back to step_500.pt');
});

test('a torn low step is a sign of starting over only if it was written after the higher ones', async () => {
  const [low, high] = [{ 'step_100.pt': cut(job.full(100)) }, savesAt('step_#.pt', job.full, [200, 300])];
  expect(await printed(folderInOrder(high, low))).toContain('The job may have started over');
  expect(await printed(folderInOrder(low, high))).toContain('a resume does not need it');
});

test('among several runs, one that needs nothing is a row, and no command changes them all unseen', async () => {
  const oldDamage = { 'step_100.pt': cut(step(100)), 'step_200.pt': step(200) };
  const text = await printed(folder({ ...under('a', TORN), ...under('b', oldDamage), 'c/step_100.pt': step(100) }));
  expect(text).toMatch(/^! b {2}Resume from step_200.pt. step_100.pt is torn, but a resume does not need it.$/m);
  expect(text).toMatch(/^✓ c {2}Resume from step_100.pt.$/m);
  expect(text).toMatch(/^! a\n {2}A restart will/m);
  expect(text).not.toContain('--yes');
});

test('a torn file that a job may load by its name is never called harmless', async () => {
  const { runs } = JSON.parse(await printed(folder({ 'epoch_2.pt': step(200), 'model.pt': cut(step(100)) }), '--json'));
  expect([runs[0].state, runs[0].resumesAsItIs]).toEqual(['attention', undefined]);
});

describe('a run whose ckpt-triage.toml is wrong', () => {
  const make = () =>
    folder({
      ...under('a', TORN),
      'a/step_50.pt': step(100),
      ...under('b', TORN),
      'a/ckpt-triage.toml': 'loads = "last.pt',
    });

  test('is flagged with the line, and the runs beside it are mended', async () => {
    const root = make();
    expect(await cli(['scan', root])).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/a\/ckpt-triage.toml, line 1/),
    });
    await cli(['fix', root, '--yes']);
    expect([has(root, 'a/step_200.pt'), has(root, 'b/step_200.pt')]).toEqual([true, false]);
  });

  test('is not pruned, rolled back or handed to a job', async () => {
    const root = folder({ ...savesAt('a/step_#.pt', job.full), 'a/ckpt-triage.toml': 'lods = "highest"' });
    await cli(['prune', root, '--keep-last', '1', '--yes']);
    expect((await cli(['fix', root, '--back-to', 'a/step_100.pt', '--yes'])).status).not.toBe(0);
    expect(await cli(['latest', root])).toMatchObject({ status: 2, stdout: '' });
    expect(fs.readdirSync(`${root}/a`)).toHaveLength(4);
  });
});

test('just after a divergence, each form of fix says how to get the way back', async () => {
  const root = folder(under('checkpoints', diverged()));
  stepsTo(800).forEach((at) => date(`${root}/checkpoints/step_${at}.pt`, 300 - at / 10));
  expect((await cli(['fix', root])).stdout).toContain('Stop the job, and add --quiet-for 0.');
  expect((await cli(['fix', root, '--id', '1111aaaa1111aaaa', '--yes'])).stderr).toContain('add --quiet-for 0');
  const back = ['fix', root, '--back-to', 'step_500.pt', '--yes'];
  expect(await cli(back)).toMatchObject({ status: 1, stderr: expect.stringContaining('add --quiet-for 0') });
  expect((await cli([...back, '--quiet-for', '0'])).status).toBe(0);
  expect([500, 600].map((at) => has(root, `checkpoints/step_${at}.pt`))).toEqual([true, false]);
});

test('--back-to refuses a name that several runs have', async () => {
  const root = folder({ ...savesAt('a/step_#.pt', job.full), ...savesAt('b/step_#.pt', job.full) });
  const { status, stderr } = await cli(['fix', root, '--back-to', 'step_100.pt', '--yes']);
  expect([status, stderr]).toEqual([2, expect.stringContaining('Several saves are called step_100.pt')]);
});
