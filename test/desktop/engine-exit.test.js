import { expect, onTestFinished, test, vi } from 'vitest';
import { spawnUtilityEngine } from '../../main/desktop/utility-engine';
import { Engine } from '../../main/engine/client';
import { decodeExitCode } from '../../main/engine/exit-cause';
import { seen } from './stand-in.js';

vi.mock('electron', () => import('./stand-in.js'));
vi.mock('../../main/built-files', async () => ({
  ENGINE_ENTRY: `${(await import('../support/fixtures.js')).PROJECT}/dist/engine.cjs`,
}));

/** Starts the built engine, and resolves with the cause that is given once it has been killed. */
async function causeAfter(prepare) {
  let engine;
  const crash = new Promise((resolve) => (engine = new Engine(spawnUtilityEngine, undefined, resolve)));
  onTestFinished(() => engine.kill());
  await engine.call('settle');
  const child = seen.engines.at(-1);
  prepare?.(child);
  process.kill(child.pid, 'SIGKILL');
  return crash;
}

test('an engine that is killed is said to have been', async () => {
  expect(await causeAfter()).toContain('it was killed (SIGKILL)');
});

test.each([
  [JSON.stringify({ header: { event: 'JavaScript heap out of memory' } }, null, 2), 'JavaScript heap out of memory'],
  ['', 'v8::ToLocalChecked'],
])('a fatal error in V8 does not throw in the main process, and is given as the cause', async (report, cause) => {
  expect(await causeAfter((child) => child.emit('error', 'FatalError', 'v8::ToLocalChecked', report))).toContain(
    `fatal error in V8: ${cause}.`,
  );
});

test('what the engine printed last is the cause, even if it arrives after the exit', async () => {
  const printLate = (child) => {
    const { stderr } = child;
    const end = stderr.end.bind(stderr);
    stderr.end = () => undefined;
    child.on('exit', () => setTimeout(end, 20, 'RangeError: last words\n'));
  };
  expect(await causeAfter(printLate)).toContain('RangeError: last words');
});

test('a pipe that never ends does not hide the exit', async () => {
  expect(await causeAfter(({ stderr }) => (stderr.end = () => undefined))).toContain('SIGKILL');
});

test.each([
  [9, 'linux', { signal: 'SIGKILL' }],
  [128 + 11, 'darwin', { signal: 'SIGSEGV' }],
  [1, 'linux', { status: 1 }],
  [9 << 8, 'linux', { status: 9 }],
  [9, 'win32', { status: 9 }],
  [0xc0000005, 'win32', { status: 0xc0000005 }],
])('the exit code %i on %s is %o', (code, platform, exit) => expect(decodeExitCode(code, platform)).toEqual(exit));
