import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { CLI } from './fixtures.js';

/** Starts a process that ends with the test at the latest. */
export function start(command, args, options = {}) {
  const child = spawn(command, args, { ...options, env: { ...process.env, ...options.env } });
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].on('data', (chunk) => (output[name] += chunk));
  const ended = once(child, 'close').then(([status, signal]) => ({ status, signal, ...output }));
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  return Object.assign(child, { ended, output });
}

export function cli(args, { input = '', ...options } = {}) {
  const child = start(process.execPath, [CLI, ...args], options);
  child.stdin.on('error', () => undefined).end(input);
  return child.ended;
}

export async function serve(args, options) {
  const child = start(process.execPath, [CLI, 'serve', ...args], options);
  const line = once(createInterface(child.stdout), 'line');
  const [url] = await Promise.race([line, child.ended.then(({ stderr }) => [new Error(stderr)])]);
  if (url instanceof Error) throw url;
  return { url, child };
}

export const childrenOf = (pid) =>
  spawnSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' })
    .stdout.split('\n')
    .filter(Boolean)
    .map(Number);

/** Runs the last command that an output suggests, as a user who pastes it into a shell would. */
export function pasteSuggestion(output, more = '') {
  const words = [...output.matchAll(/ckpt-triage ((?:fix|purge) .*)/g)].at(-1)[1];
  return execFileSync('bash', ['-c', `"$0" "$1" ${words} ${more}`, process.execPath, CLI], { encoding: 'utf8' });
}
