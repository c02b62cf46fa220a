import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { CLI } from '../support/fixtures.js';

export const readProc = (pid, name) => {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
};

export const familyOf = (pid) => [pid, ...readProc(pid, `task/${pid}/children`).split(' ').filter(Boolean)];

/** Of a process and its children so far. */
export function cpuSeconds(pid) {
  const ticks = familyOf(pid).flatMap((one) => readProc(one, 'stat').split(') ')[1]?.split(' ').slice(11, 13) ?? []);
  return ticks.reduce((sum, count) => sum + count / 100, 0);
}

/** With an empty cache and default settings. */
function launch(command, args) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'triage-bench-home-'));
  const child = spawn(command, args, {
    env: { ...process.env, XDG_CACHE_HOME: home, XDG_CONFIG_HOME: home },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  child.on('exit', () => fs.rmSync(home, { recursive: true }));
  return child;
}

/** The whole process's time, and the sum of its own and its children's peak memory. */
export async function timed(command, ...args) {
  const began = performance.now();
  const child = launch(command, args);
  const peaks = new Map();
  let cpu = 0;
  const sampler = setInterval(() => {
    for (const pid of familyOf(child.pid))
      peaks.set(pid, Number(/VmHWM:\s*(\d+)/.exec(readProc(pid, 'status'))?.[1] ?? peaks.get(pid) ?? 0));
    cpu = Math.max(cpu, cpuSeconds(child.pid));
  }, 50);
  child.stdout.resume();
  const [status] = await once(child, 'exit');
  clearInterval(sampler);
  if (status > 1) throw new Error(`${[command, ...args].join(' ')} exited with ${status}.`);
  const megabytes = Math.round([...peaks.values()].reduce((sum, kilobytes) => sum + kilobytes * 1.024, 0) / 1000);
  return { seconds: (performance.now() - began) / 1000, megabytes, cpu, status };
}

export const ours = (...args) => timed(process.execPath, CLI, ...args);

/** Runs the measurements in turn, again and again, and gives the median run of each. */
export async function paired(rounds, ...measurements) {
  const runs = measurements.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, measure] of measurements.entries()) runs[index].push(await measure());
  return runs.map((own) => own.sort((a, b) => a.seconds - b.seconds)[rounds >> 1]);
}

export async function serving(args, use) {
  const child = launch(process.execPath, [CLI, 'serve', ...args]);
  try {
    const [url] = await once(createInterface(child.stdout), 'line');
    return await use(url, child.pid);
  } finally {
    child.kill();
    await once(child, 'exit');
  }
}
