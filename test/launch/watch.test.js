import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI, cut } from '../support/fixtures.js';
import { date, folder, scratch } from '../support/folders.js';
import { savesAt, scaled, torchFile } from '../support/inputs/trainings.js';
import { FRESH, OLD } from '../support/jobs.js';
import { slowMount, smallDisk } from '../support/mounts/mounts.js';
import { cli, start } from '../support/processes.js';

/** A run that has saved every half hour, last so many minutes ago. */
function runOf(minutesAgo, more = {}, root = path.join(scratch(), 'run07')) {
  const files = { ...savesAt('step_#.pt', OLD.full), ...more };
  folder(files, root);
  for (const [index, name] of Object.keys(files).reverse().entries())
    date(path.join(root, name), 60 * (minutesAgo + 30 * index));
  return root;
}

const once = (root, ...flags) => cli(['watch', root, '--once', ...flags]);
const eventsIn = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const kindsOf = async (root) => eventsIn((await once(root, '--json')).stdout).map(({ kind }) => kind);

function watching(...words) {
  const child = start(process.execPath, [CLI, 'watch', '--json', ...words]);
  return {
    child,
    sees: (...kinds) =>
      expect.poll(() => eventsIn(child.output.stdout).map(({ kind }) => kind), { timeout: 40_000 }).toEqual(kinds),
  };
}

test('a stall is told once, and so is the next save', async () => {
  const root = runOf(240);
  expect(await once(root)).toMatchObject({ status: 1, stdout: 'run07 stalled: no save for 4 h (usually 30 min)\n' });
  expect(await once(root)).toMatchObject({ status: 0, stdout: '' });
  fs.writeFileSync(path.join(root, 'step_400.pt'), OLD.full(400));
  expect(await once(root)).toMatchObject({ status: 1, stdout: 'run07 recovered: Its newest save is step_400.pt.\n' });
  expect((await once(root)).status).toBe(0);
});

const withParts = (model, optimizer) => torchFile({ step: 400, model, optimizer });

test.each([
  [[], 'is on time', 20, {}],
  [[], 'ended weeks ago', 60 * 24 * 30, {}],
  [[], 'has finished', 240, { 'final.pt': OLD.full(400) }],
  [[], 'is saving', 0, { 'step_400.pt': cut(OLD.full(400)) }],
  [['torn'], 'died in a save', 20, { 'step_400.pt': cut(OLD.full(400)) }],
  [['crashed'], 'died in a temp file', 20, { 'step_400.pt.tmp': cut(OLD.full(400)) }],
  [['crashed'], 'ran out of memory', 5, { 'train.log': 'torch.OutOfMemoryError: CUDA out of memory.\n' }],
  [['disk-full'], 'ran out of disk', 5, { 'train.log': 'OSError: [Errno 28] No space left on device\n' }],
  [['started-over'], 'started over', 5, { 'step_50.pt': FRESH.full(50) }],
  [['diverged'], 'diverged', 5, { 'step_400.pt': withParts(scaled(OLD.network(400), NaN), OLD.adam(400)) }],
  [['state-lost'], 'lost its optimizer', 5, { 'step_400.pt': withParts(OLD.network(400), OLD.adam(100)) }],
])('%j is told of a run that %s', async (kinds, _, minutesAgo, more) => {
  expect(await kindsOf(runOf(minutesAgo, more))).toEqual(kinds);
});

test('a disk with no room for the next save of a running job is told', async (context) => {
  const big = { 'step_400.pt': OLD.full(400, { padding: 'x'.repeat(500_000) }) };
  expect(await kindsOf(runOf(5, big, smallDisk(context, 800)))).toEqual(['disk-full']);
});

test('a command gets the event on standard input, never in its text, and again if it fails', async () => {
  const work = scratch();
  const name = `$(touch pwned); 'x"`;
  const parent = path.dirname(runOf(240, {}, path.join(scratch(), name)));
  const look = () => cli(['watch', parent, '--once', '--exec', 'test -e up && cat >> got'], { cwd: work });
  expect(await look()).toMatchObject({ status: 2, stderr: expect.stringContaining('given the event again') });
  fs.writeFileSync(path.join(work, 'up'), '');
  expect([(await look()).stdout, (await look()).status]).toEqual(['', 0]);
  expect(eventsIn(fs.readFileSync(path.join(work, 'got'), 'utf8'))).toMatchObject([{ run: name, kind: 'stalled' }]);
  expect(fs.readdirSync(work)).toEqual(['got', 'up']);
});

test('a path that is not there is named, and the others are still looked at', async () => {
  const { status, stdout, stderr } = await cli(['watch', path.join(scratch(), 'absent'), runOf(240), '--once']);
  expect([status, stdout, stderr]).toEqual([2, expect.stringContaining('stalled'), expect.stringContaining('absent')]);
});

test('left running, it tells of a torn save, its mending and a crash in a log, and ends on a signal', async () => {
  const root = runOf(0);
  const { child, sees } = watching(root, '--quiet-for', '2');
  fs.writeFileSync(path.join(root, 'step_400.pt'), cut(OLD.full(400)));
  await sees('torn');
  fs.writeFileSync(path.join(root, 'step_400.pt'), OLD.full(400));
  await sees('torn', 'recovered');
  fs.writeFileSync(path.join(root, 'train.log'), 'torch.OutOfMemoryError: CUDA out of memory.\n');
  await sees('torn', 'recovered', 'crashed');
  child.kill();
  expect((await child.ended).signal).toBe('SIGTERM');
});

test('it outlives a mount that hangs, and tells nothing twice', async (context) => {
  const backing = runOf(240);
  const mount = slowMount(context, backing, { cacheSeconds: 0 });
  const { sees } = watching(mount.root, '--timeout', '1');
  await sees('stalled');
  mount.fault('hang');
  await sees('stalled', 'unreachable');
  fs.truncateSync(path.join(backing, 'step_100.pt'), 500);
  date(path.join(backing, 'step_100.pt'), 60 * 300);
  mount.fault('none');
  await sees('stalled', 'unreachable', 'recovered', 'torn');
});

test('cron is told once that a folder has gone, and once that it is back', async () => {
  const root = runOf(5);
  const told = [await kindsOf(root)];
  fs.renameSync(root, `${root}.away`);
  told.push(await kindsOf(root), await kindsOf(root));
  fs.renameSync(`${root}.away`, root);
  expect([...told, await kindsOf(root)]).toEqual([[], ['unreachable'], [], ['recovered']]);
});
