import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { isRunning } from '../../app/storage/processes';
import { fix, scan, undo } from '../support/engine.js';
import { CLI, cut, PROJECT, step } from '../support/fixtures.js';
import { contentsOf, folder, has, TRASH } from '../support/folders.js';
import { systemError, whileIntercepting } from '../support/intercept.js';
import { childrenOf, start } from '../support/processes.js';

const RUNS = Array.from({ length: 60 }, (_, index) => `run-${index}`);
const NEVER = new Promise(() => undefined);

const crashedRuns = () =>
  folder(
    Object.fromEntries(
      RUNS.flatMap((run) => [
        [`${run}/step_100.pt`, step(100)],
        [`${run}/step_200.pt`, cut(step(200))],
      ]),
    ),
  );
const countTorn = (root) => RUNS.filter((run) => has(root, `${run}/step_200.pt`)).length;
const countTrashes = (root) => RUNS.filter((run) => has(root, `${run}/${TRASH}`)).length;

/** Starts a command in a process group of its own, and resolves once `hasBegun` holds. */
async function underWay(args, hasBegun) {
  const env = { NODE_OPTIONS: `--import ${path.join(PROJECT, 'test/support/mounts/slow-changes.js')}` };
  const child = start(process.execPath, [CLI, ...args], { env, detached: true });
  await expect.poll(hasBegun, { interval: 10 }).toBe(true);
  return child;
}

test.each([
  ['SIGINT', 'the group', ({ pid }) => -pid],
  ['SIGTERM', 'the group', ({ pid }) => -pid],
  ['SIGHUP', 'the command', ({ pid }) => pid],
  ['SIGTERM', 'the engine', ({ pid }) => childrenOf(pid)[0]],
])('after %s to %s, a fix finishes its run, stops, and says what it did', async (signal, whom, targetOf) => {
  const root = crashedRuns();
  const original = contentsOf(root);
  const child = await underWay(['fix', root, '--yes'], () => countTorn(root) < RUNS.length);
  process.kill(targetOf(child), signal);
  const { stdout, ...end } = await child.ended;
  const left = countTorn(root);
  expect(end).toMatchObject(whom === 'the engine' ? { status: 1 } : { signal });
  expect(left).toBeGreaterThan(0);
  expect([stdout.match(/^Done/gm).length, stdout]).toEqual([
    RUNS.length - left,
    expect.stringContaining(`${left} fixes. Not begun`),
  ]);
  expect((await scan(root)).items.filter(({ kind }) => kind === 'repair')).toEqual([]);
  await undo(root);
  expect(contentsOf(root, { trash: true })).toEqual(original);
});

test('a stopped purge says how much went and how much is left', async () => {
  const root = crashedRuns();
  await fix(root);
  const child = await underWay(['purge', root, '--yes'], () => countTrashes(root) < RUNS.length - 1);
  process.kill(-child.pid, 'SIGINT');
  const { stdout } = await child.ended;
  expect(stdout).toMatch(
    new RegExp(`^Deleted ${RUNS.length - countTrashes(root)} items.*Kept ${countTrashes(root)} items`, 's'),
  );
});

test('a stopped undo says what it took back, and the next takes back the rest', async () => {
  const root = crashedRuns();
  const original = contentsOf(root);
  await fix(root);
  const child = await underWay(['undo', root], () => countTorn(root) > 0);
  process.kill(-child.pid, 'SIGINT');
  const { stdout, stderr } = await child.ended;
  expect([stdout.match(/^Undone/gm).length, stderr]).toEqual([
    countTorn(root),
    expect.stringContaining('takes back the rest'),
  ]);
  await undo(root);
  expect(contentsOf(root, { trash: true })).toEqual(original);
});

test('an engine whose command is killed finishes its run, and ends', async () => {
  const root = crashedRuns();
  const child = await underWay(['fix', root, '--yes'], () => countTorn(root) < RUNS.length);
  const [engine] = childrenOf(child.pid);
  child.kill('SIGKILL');
  await expect.poll(() => isRunning(engine)).toBe(false);
  expect(countTorn(root)).toBeGreaterThan(0);
  expect((await scan(root)).items.filter(({ kind }) => kind === 'repair')).toEqual([]);
});

test('an engine that is killed during a fix is reported with the cause, and with what to do', async () => {
  const root = crashedRuns();
  const child = await underWay(['fix', root, '--yes'], () => countTorn(root) < RUNS.length);
  process.kill(childrenOf(child.pid)[0], 'SIGKILL');
  expect(await child.ended).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/SIGKILL.*memory.*may have been made/),
  });
});

test.each([
  ['is disconnected', () => Promise.reject(systemError('ENOTCONN'))],
  ['hangs', () => NEVER],
])('when the mount %s during a fix, the result says what is done, half done and not begun', async (_, fail) => {
  const root = crashedRuns();
  const original = contentsOf(root);
  const around = (_name, _args, proceed) => (countTorn(root) <= RUNS.length - 3 ? fail() : proceed());
  const { outcomes, batch } = await whileIntercepting(around, () => fix(root, { timeoutSeconds: 1 }));
  const states = outcomes.map(({ refusal, unfinished, notBegun }) =>
    unfinished ? 'half' : notBegun ? 'left' : (refusal ?? 'done'),
  );
  expect(states).toEqual(['done', 'done', 'half', ...Array(RUNS.length - 3).fill('left')]);
  expect(fs.readdirSync(path.join(root, 'run-0', TRASH))[0]).toContain(batch);
  await undo(root);
  expect(contentsOf(root, { trash: true })).toEqual(original);
});
