import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixtures.js';
import { folder, has } from '../support/folders.js';
import { fillDisk, smallDisk } from '../support/mounts/mounts.js';
import { cli } from '../support/processes.js';

const STATE = fixture('stepless.pt');
const run = (name, count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${name}/step_${500 * (index + 1)}.pt`, STATE]));
const cellsOf = (stdout) => stdout.split('\n').map((line) => line.split(/ {2,}/));

test('a prune of 20 runs has a row for each and a total, and --json has every save', async () => {
  const root = folder(Object.assign(...Array.from({ length: 20 }, (_, index) => run(`run${index}`, 5))));
  const prune = async (...flags) => (await cli(['prune', root, '--keep-last', '2', ...flags])).stdout;
  const freed = `${Math.round((60 * fs.statSync(path.join(root, 'run0/step_500.pt')).blocks * 512) / 1000)} kB`;
  expect(JSON.parse(await prune('--json')).runs.flatMap(({ saves }) => saves)).toHaveLength(100);
  for (const [fate, ...flags] of [['GOES'], ['PRUNED', '--yes']]) {
    const rows = cellsOf(await prune(...flags));
    expect([rows[0], rows[1].slice(0, 4), rows[21]]).toEqual([
      ['RUN', 'SAVES', fate, 'STAYS', 'FREES'],
      ['run0', '5', '3', '2'],
      ['Total of 20 runs', '100', '60', '40', freed],
    ]);
    expect(rows.length).toBeLessThan(30);
  }
});

test('a prune of a few runs goes on to each save, and takes a number as it prints one', async () => {
  const root = folder({ ...run('a', 5), ...run('b', 2) });
  const { stdout } = await cli(['prune', root, '--keep-every', '1,000']);
  expect(stdout).toMatch(/^RUN.*Total of 2 runs.*stays +step_1000.pt[^\n]*multiple of 1,000/s);
  for (const bad of ['0', '1,5', '0,001']) expect((await cli(['prune', root, '--keep-every', bad])).status).toBe(2);
});

test('prune says why it leaves a run behind a link alone', async () => {
  const far = path.join(folder(run('far', 3)), 'far');
  const root = folder({ ...run('a', 3), far: { link: far } });
  const prune = async (...flags) => (await cli(['prune', root, '--keep-last', '1', ...flags])).stdout;
  expect(JSON.parse(await prune('--json')).leftAlone).toEqual([{ path: 'far', reason: expect.stringContaining(far) }]);
  for (const flags of [[], ['--yes']]) expect(await prune(...flags)).toMatch(/far lies behind a link.*left alone/);
  expect([has(root, 'a/step_500.pt'), has(far, 'step_500.pt')]).toEqual([false, true]);
});

test('runs says when the disk is full, or too full for a save', async (context) => {
  const root = folder({ ...run('a', 2), ...run('b', 2) }, smallDisk(context, 256));
  expect((await cli(['runs', root])).stdout).not.toContain('full');
  fillDisk(root);
  expect((await cli(['runs', root])).stdout).toContain('The disk is full');
  const filler = path.join(root, 'filler.log');
  fs.truncateSync(filler, fs.statSync(filler).size - 4096);
  expect((await cli(['runs', root])).stdout).toContain('too full for the next save of a and b: 4.1 kB is free');
});
