import path from 'node:path';
import { expect, test } from 'vitest';
import { fix, kindsOf, scan, scanned } from '../support/engine.js';
import { cut, flip, step } from '../support/fixtures.js';
import { contentsOf, date, folder, read } from '../support/folders.js';

test.each([
  {
    name: 'a torn file with an intact backup',
    files: { 'model.pt': cut(step(200)), 'model.pt.bak': step(100) },
    problems: { 'model.pt': 'torn', 'model.pt.bak': 'orphaned' },
    resume: 'model.pt.bak',
    after: { 'model.pt': step(100) },
  },
  {
    name: 'a backup alone',
    files: { 'model.pt.bak': step(100) },
    problems: { 'model.pt': 'missing', 'model.pt.bak': 'orphaned' },
    resume: 'model.pt.bak',
    after: { 'model.pt': step(100) },
  },
  {
    name: 'a whole temp file, which its pointer then follows',
    files: { 'step_100.pt': step(100), 'step_200.pt.tmp.7': step(200), 'latest_checkpoint.txt': 'step_100.pt\n' },
    problems: { 'step_200.pt.tmp.7': 'orphaned' },
    resume: 'step_200.pt.tmp.7',
    after: { 'step_100.pt': step(100), 'step_200.pt': step(200), 'latest_checkpoint.txt': 'step_200.pt\n' },
  },
  {
    name: 'a torn newest save, beside files that are no checkpoints',
    files: { 'step_100.pt': step(100), 'step_1000.pt': cut(step(200)), 'notes.txt.bak': 'x', 'train.bin': '' },
    problems: { 'step_1000.pt': 'torn' },
    resume: 'step_100.pt',
    after: { 'step_100.pt': step(100), 'notes.txt.bak': 'x', 'train.bin': '' },
  },
  {
    name: 'a torn last.pt',
    files: { 'step_200.pt': step(200), 'last.pt': cut(step(300)) },
    problems: { 'last.pt': 'torn' },
    resume: 'step_200.pt',
    after: { 'step_200.pt': step(200), 'last.pt': step(200) },
  },
  {
    name: 'one torn file of a pair',
    files: { 'G_100.pth': step(100), 'D_100.pth': step(100), 'G_200.pth': step(200), 'D_200.pth': cut(step(200)) },
    problems: { 'D_200.pth': 'torn' },
    resume: 'G_100.pth',
    after: { 'G_100.pth': step(100), 'D_100.pth': step(100) },
  },
  {
    name: 'nothing intact, so that nothing is removed',
    files: { 'model.pt': cut(step(100)), 'model.pt.tmp': cut(step(200)) },
    problems: { 'model.pt': 'torn', 'model.pt.tmp': 'orphaned' },
    resume: null,
    after: { 'model.pt': cut(step(100)), 'model.pt.tmp': cut(step(200)) },
  },
])('$name', async ({ files, problems, resume, after }) => {
  const root = folder(files);
  const report = await scan(root);
  expect([report.problems, report.run.resume]).toEqual([problems, resume]);
  await fix(root);
  expect(contentsOf(root)).toEqual(contentsOf(folder(after)));
});

test('a backup beside a healthy file says that the next save dies on it', async () => {
  const report = await scan(folder({ 'model.pt': step(200), 'model.pt.bak': step(100) }));
  expect(report.item('model.pt.bak').reason).toContain('next save dies');
  expect(kindsOf(report, true)).toEqual(['delete']);
});

test('a backup that is further on than its file is only offered, both ways', async () => {
  const report = await scan(folder({ 'model.pt': step(100), 'model.pt.bak': step(200) }));
  expect([kindsOf(report, true), kindsOf(report, false)]).toEqual([[], ['restore', 'delete']]);
});

test('a backup that fails the deep check is not restored', async () => {
  const root = folder({ 'model.pt': cut(step(200)), 'model.pt.bak': flip(step(100)) });
  const before = contentsOf(root);
  expect((await fix(root)).outcomes[0].refusal).toContain('did not pass the deep check');
  expect(contentsOf(root)).toEqual(before);
});

test('a fresh or future file is writing, and is not touched', async () => {
  const root = folder({ 'step_100.pt': step(100), 'step_200.pt': cut(step(200)), 'step_300.pt.tmp': '' });
  date(path.join(root, 'step_200.pt'), 30);
  date(path.join(root, 'step_300.pt.tmp'), -3600);
  const report = await scan(root);
  expect([report.problems, report.fixes]).toEqual([{ 'step_200.pt': 'writing', 'step_300.pt.tmp': 'writing' }, []]);
  expect(report.item('step_300.pt.tmp').reason).toContain('clock may be ahead');
});

test.each([
  ['CRLF', 'step_200.pt\r\n', 'healthy', /^Names step_200/],
  ['white space', '  step_200.pt \n\n', 'healthy', /^Names step_200/],
  ["another machine's path", '/scratch/job/step_200.pt', 'healthy', /^Names step_200/],
  ['a byte order mark', '\ufeffstep_200.pt', 'corrupt', /byte order mark/],
  ['UTF-16', Buffer.from('\ufeffstep_200.pt', 'utf16le'), 'corrupt', /UTF-16/],
  ['nothing', '', 'torn', /^Empty/],
  ['half a name', 'step_2', 'torn', /^Cut short/],
  ['an absent name', 'step_300.pt', 'corrupt', /not there/],
])('a pointer with %s', async (_, text, status, reason) => {
  const root = folder({ 'step_100.pt': step(100), 'step_200.pt': step(200), 'latest_checkpoint.txt': text });
  expect((await scan(root)).item('latest_checkpoint.txt')).toMatchObject({
    status,
    reason: expect.stringMatching(reason),
  });
  await fix(root);
  expect(read(root, 'latest_checkpoint.txt').toString().trim()).toMatch(/(^|\/)step_200\.pt$/);
});

test('a pointer that is behind is moved only when asked', async () => {
  const root = folder({ 'step_100.pt': step(100), 'step_200.pt': step(200), 'latest_checkpoint.txt': 'step_100.pt' });
  const session = await scanned(root);
  const { fixes } = await session.report();
  expect(fixes).toMatchObject([{ kind: 'repoint', recommended: false }]);
  await session.applyFixes({ ids: [fixes[0].id] });
  expect(read(root, 'latest_checkpoint.txt').toString()).toBe('step_200.pt');
});

test('a folder outside PATH is read through its link, and never changed', async () => {
  const outside = folder({ 'model.pt': cut(step(200)), 'model.pt.bak': step(100) });
  const report = await scan(folder({ elsewhere: { link: outside } }));
  expect([report.item('elsewhere/model.pt').status, report.fixes]).toEqual(['torn', []]);
});
