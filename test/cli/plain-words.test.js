import path from 'node:path';
import { expect, test } from 'vitest';
import { cut, filesOf, fixture, flip, step } from '../support/fixtures.js';
import { date, folder, folderInTurns, read } from '../support/folders.js';
import { cli } from '../support/processes.js';

const printed = async (...args) => (await cli(args)).stdout.replace(/\s+/g, ' ');
const SEEDS = { 'seed1_100.pt': step(100), 'seed1_200.pt': step(200), 'seed2_100.pt': step(100) };

test('a healthy run takes one line', async () => {
  const { stdout } = await cli(['scan', folder({ 'a/step_100.pt': step(100), 'b/step_200.pt': step(200) })]);
  expect(stdout.split('\n').slice(0, 3)).toEqual([
    '✓ a  Resume from step_100.pt.',
    '✓ b  Resume from step_200.pt.',
    '',
  ]);
});

test.each([
  ['an older torn save', { 'step_100.pt': cut(step(100)) }, 'step_100.pt is torn'],
  [
    'a newer save of weights alone',
    { 'step_300.pt': fixture('weights.pt') },
    'step_300.pt with a fresh optimizer: it holds only weights',
  ],
])('there is no tick over %s', async (_, files, words) => {
  const text = await printed('scan', folder({ 'step_200.pt': step(200), ...files }));
  expect(text).toContain(words);
  expect(text).not.toContain('✓');
});

test('a guess is called one, with the line that settles it', async () => {
  const text = await printed('scan', folder({ 'step_100.pt': step(100), 'step_200.pt': cut(step(200)) }));
  expect(text).toMatch(/will probably load.*Does your job load the highest step\? .*toml: loads = "highest"/);
});

test('a deep check claims no more than it has shown', async () => {
  const deep = (files) => printed('scan', '--deep', folder(files));
  expect(await deep({ 'a.pt': step(100) })).toMatch(/Every byte was read\. $/);
  expect(await deep({ 'model.safetensors': fixture('model.safetensors') })).toContain('had no checksum to compare');
  expect(await deep({ 'a.pt': step(100), 'b/last.pt': { link: '/not-mounted/a.pt' } })).not.toContain('Every byte');
});

test('a run that fix leaves broken says so, with a command that mends it', async () => {
  const root = folder({ 'epoch_2.pt': step(200), 'model.pt': cut(step(300)) });
  const { status, stdout } = await cli(['fix', root, '--yes']);
  expect([status, stdout]).toEqual([0, expect.stringContaining('still needs attention')]);
  const [, command] = /Offered: Replace.*?\n +ckpt-triage ([^\n]+)/s.exec(stdout);
  expect((await cli(command.split(' '))).status).toBe(0);
  expect(read(root, 'model.pt')).toEqual(step(200));
});

test('latest lists series that overlap, and --series chooses', async () => {
  const root = folder(SEEDS);
  expect(await cli(['latest', root])).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/--series 'seed1_\*\.pt' +seed1_200.pt\n.*--series 'seed2_\*\.pt' +seed2_100.pt/),
  });
  for (const series of ['seed2_*.pt', 'seed2*', 'seed2'])
    expect((await cli(['latest', root, '--series', series])).stdout).toBe(`${path.join(root, 'seed2_100.pt')}\n`);
  for (const series of ['seed*', 'seed9']) expect((await cli(['latest', root, '--series', series])).status).toBe(2);
});

test('latest --json gives the answer, its evidence and what was passed over', async () => {
  const root = folderInTurns({ 'step_100.pt': step(100) }, { 'step_200.pt': cut(step(200)) });
  expect(JSON.parse((await cli(['latest', root, '--json'])).stdout)).toMatchObject({
    schema: 1,
    found: 'one',
    latest: path.join(root, 'step_100.pt'),
    evidence: { basis: 'known' },
    passedOver: [{ path: 'step_200.pt', why: 'torn' }],
  });
  const { status, stdout } = await cli(['latest', folder({}), '--json']);
  expect([status, JSON.parse(stdout)]).toEqual([4, { schema: 1, found: 'nothing', latest: null }]);
});

test('latest gives no path when a higher step is much older, though it reads only the newest saves', async () => {
  const waits = Array.from({ length: 8 }, () => ({}));
  const root = folderInTurns({ 'step_300.pt': step(300) }, ...waits, { 'step_100.pt': step(100) });
  expect(await cli(['latest', root])).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('may have started over'),
  });
});

test('a search for NaN says which saves it could not search', async () => {
  const search = (files) => printed('scan', '--values', folder(files));
  expect(await search({ 'a/step_100.pt': step(100), 'b/model.npz': fixture('model.npz') })).toContain(
    '1 save could not be searched for NaN.',
  );
  expect(await search(filesOf('orbax'))).toContain('could not be searched for NaN');
  for (const files of [{ 'step_100.pt': step(100) }, filesOf('dcp'), filesOf('trainer'), filesOf('tensorflow')])
    expect(await search(files)).not.toContain('could not be searched');
});

test.each([
  ['a minute ago', 60],
  ['in the future', -7200],
])('a corrupt save that is dated %s is mended once the job is known to be dead', async (_, secondsAgo) => {
  const root = folderInTurns({ 'step_200.pt': step(200) }, { 'step_300.pt': flip(step(300)) });
  date(path.join(root, 'step_300.pt'), secondsAgo);
  expect(await printed('scan', root, '--deep')).toContain(
    `If the job is dead: ckpt-triage scan ${root} --deep --quiet-for 0`,
  );
  expect(await printed('fix', root, '--deep', '--yes')).toContain('If the job is dead, add --quiet-for 0.');
  expect(await printed('scan', root, '--deep', '--quiet-for', '0')).toContain('To mend it (can be undone)');
});
