/** What `run` and `watch` cost while nothing happens. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI } from '../support/fixtures.js';
import { familyOf, readProc } from './measure.js';

async function started(args, use) {
  const child = spawn(process.execPath, [CLI, ...args], { stdio: ['ignore', 'pipe', 'ignore'] });
  try {
    return await use(child, once(createInterface(child.stdout), 'line'));
  } finally {
    child.kill();
    await once(child, 'exit');
  }
}

/** The time until the job's first line. */
export function timeToStart(root, ...flags) {
  const began = performance.now();
  return started(['run', root, ...flags, '--', 'sh', '-c', 'echo on; exec sleep 1000'], (_, line) =>
    line.then(() => ({ seconds: (performance.now() - began) / 1000 })),
  );
}

/** While a job runs that `save` plays the part of, every half minute. The engines that have come and gone count too. */
export const costOfGuarding = (root, seconds, save) =>
  started(['run', root, '--no-copy', '--', 'sh', '-c', 'echo on; exec sleep 1000'], async ({ pid }, line) => {
    await line;
    await sleep(2000);
    const ours = () => familyOf(pid).filter((one) => readProc(one, 'comm').trim() !== 'sleep');
    const sum = (read) => ours().reduce((total, one) => total + (read(one) || 0), 0);
    const cpu = () =>
      sum((one) =>
        readProc(one, 'stat')
          .split(') ')[1]
          ?.split(' ')
          .slice(11, 15)
          .reduce((a, b) => a + b / 100, 0),
      );
    const megabytes = () => sum((one) => /^Pss:\s*(\d+)/m.exec(readProc(one, 'smaps_rollup'))?.[1] * 1.024) / 1000;
    const [before, samples] = [cpu(), []];
    for (let tenth = 0; tenth < 10 * seconds; tenth++) {
      if (tenth % 300 === 0) save(tenth / 300);
      samples.push(megabytes());
      await sleep(100);
    }
    samples.sort((a, b) => a - b);
    return { share: (cpu() - before) / seconds, usual: samples[samples.length >> 1], peak: samples.at(-1) };
  });

/** Its first line comes once it has read everything. */
export const operationsOfWatching = ({ root, requests }, seconds) =>
  started(['watch', root], async (_, line) => {
    await line;
    await sleep(10_000);
    const before = requests();
    await sleep(1000 * seconds);
    return (requests() - before) / seconds;
  });

export const dropRecords = (root) => fs.rmSync(`${root}/.ckpt-triage`, { recursive: true, force: true });
