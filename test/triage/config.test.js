import path from 'node:path';
import { expect, test } from 'vitest';
import { fix, kindsOf, scan } from '../support/engine.js';
import { cut, fixture, step } from '../support/fixtures.js';
import { folder, read } from '../support/folders.js';
import { cli } from '../support/processes.js';

const CONFIG = 'ckpt-triage.toml';
const weights = fixture('weights.pt');
const bothWays = (files, line) => Promise.all([scan(folder(files)), scan(folder({ ...files, [CONFIG]: line }))]);

test('loads turns an offered replacement into a recommended one', async () => {
  const files = { 'epoch_2.pt': step(200), 'model.pt': cut(step(300)) };
  const offer = (await scan(folder(files))).fixes.find(({ kind }) => kind === 'replace');
  expect(offer).toMatchObject({ recommended: false, evidence: { basis: 'guessed', settledBy: 'loads = "model.pt"' } });
  const root = folder({ ...files, [CONFIG]: offer.evidence.settledBy });
  expect((await scan(root)).run.restart).toMatchObject({ picks: 'model.pt', outcome: 'crashes', guess: false });
  await fix(root);
  expect(read(root, 'model.pt')).toEqual(step(200));
});

test('loads, as a pattern, chooses among series', async () => {
  const files = { 'a_100.pt': step(100), 'a_200.pt': step(200), 'b_100.pt': step(100), 'b_300.pt': step(300) };
  const [before, after] = await bothWays(files, 'loads = "a_*.pt"');
  expect(before.run.evidence.resume).toMatchObject({
    basis: 'guessed',
    settledBy: expect.stringMatching(/^loads = "[ab]_\*\.pt"$/),
  });
  expect(after.run).toMatchObject({
    resume: 'a_200.pt',
    restart: { picks: 'a_200.pt', guess: false },
    evidence: { resume: { basis: 'known' } },
  });
});

test('series parts files whose names would make them one save', async () => {
  const files = { 'G_100.pt': weights, 'D_100.pt': weights, 'G_200.pt': weights };
  const [before, after] = await bothWays(files, 'series = ["G_*", "D_*"]');
  expect([before.problems, after.problems, after.fixes]).toEqual([{ 'D_200.pt': 'missing' }, {}, []]);
});

test('together makes one save of files that only share a number', async () => {
  const files = { 'net_100.pt': step(100), 'buffer_100.pt': step(100), 'net_200.pt': step(200) };
  const [before, after] = await bothWays(files, 'together = ["net_*.pt", "buffer_*.pt"]');
  expect([before.problems, after.problems]).toEqual([{}, { 'buffer_200.pt': 'missing' }]);
  expect(kindsOf(after, true)).toEqual(['set-aside']);
});

test('together holds for a part that has no parameters', async () => {
  const files = { 'net_100.pt': step(100), 'buffer_100.pt': fixture('sample.pt'), 'net_200.pt': step(200) };
  const [before, after] = await bothWays(files, 'together = ["net_*.pt", "buffer_*.pt"]');
  expect([before.run.resume, after.run.resume]).toEqual(['net_200.pt', 'net_100.pt']);
});

test('together joins files only within a series', async () => {
  const save = (seed, number) => ({
    [`${seed}_net_${number}.pt`]: step(number),
    [`${seed}_buf_${number}.pt`]: weights,
  });
  const lines = 'series = ["a_*", "b_*"]\ntogether = ["*_net_*", "*_buf_*"]';
  const report = await scan(folder({ ...save('a', 100), ...save('b', 100), ...save('a', 200), [CONFIG]: lines }));
  expect([report.problems, report.fixes]).toEqual([{}, []]);
});

test('needs tears a step folder that nothing else could fault', async () => {
  const [before, after] = await bothWays({ 'step_100/model.pt': step(100) }, 'needs = ["DONE"]');
  expect([before.run.resume, after.run.resume, after.item('step_100').status]).toEqual(['step_100', null, 'torn']);
});

test('data takes files out of the runs', async () => {
  const files = { 'teachers/t_100.pt': step(100), 'teachers/t_200.pt': cut(step(200)) };
  const [before, after] = await bothWays(files, 'data = ["teachers/**"]');
  expect([before.runs.length, after.runs, after.fixes]).toEqual([1, [], []]);
});

test('the nearest file wins, even above the opened folder', async () => {
  const saves = (run) => ({ [`${run}/last.pt`]: step(200), [`${run}/step_200.pt`]: step(200) });
  const root = folder({ ...saves('a'), ...saves('b'), [CONFIG]: 'loads = "highest"', [`b/${CONFIG}`]: '' });
  expect((await scan(path.join(root, 'a'))).run.restart).toMatchObject({ picks: 'step_200.pt', guess: false });
  expect((await scan(path.join(root, 'b'))).run.restart).toMatchObject({ picks: 'last.pt', guess: true });
});

test('a file from Windows, with a byte order mark and CRLF, is read', async () => {
  const root = folder({ 'step_100.pt': step(100), [CONFIG]: '\ufeff# ours\r\nversion = 1\r\nloads = "highest"\r\n' });
  expect((await scan(root)).run.restart.guess).toBe(false);
});

test.each([
  ['# ours\nload = "last.pt"', /line 2: there is no key "load"/],
  ['loads = "last.pt"\n\nneeds = "DONE"', /line 3: needs takes a list/],
  ['loads = 3', /line 1: loads takes a name/],
  ['loads = "a"\nloads = "b"', /line 2: /],
  ['\nloads = last.pt', /line 2: /],
  ['version = 2', /line 1: .*newer release/],
])('%j is an error that names its line, and nothing is changed', async (text, message) => {
  const root = folder({ 'step_100.pt': step(100), 'step_200.pt': cut(step(200)), [CONFIG]: text });
  expect(await cli(['fix', root, '--yes'])).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  expect(read(root, 'step_200.pt')).toEqual(cut(step(200)));
});
