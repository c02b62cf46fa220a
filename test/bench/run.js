/** `npm run bench -- [NAME…]`: the figures of docs/performance.md. It needs Linux, and 15 GB in the temp folder. */
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { CLI, step } from '../support/fixtures.js';
import { mountSlowly, SLOW_MOUNT_NEEDS } from '../support/mounts/slow-mount.js';
import { findChromium, findProgram } from '../support/programs.js';
import { checkpointOf, writeCheckpoint } from './checkpoints.js';
import { cpuSeconds, ours, paired, serving, timed } from './measure.js';
import { hugeFile, LARGE_JOBS, largeFiles, longRun, manyRuns, pastLimits, writtenByPyTorch } from './trees.js';
import { costOfGuarding, dropRecords, operationsOfWatching, timeToStart } from './unattended.js';

const home = fs.mkdtempSync(path.join(os.tmpdir(), 'triage-bench-'));
const PEER = path.join(import.meta.dirname, 'peer.py');
/** Long enough that the one collection which follows a scan is neither missed nor taken for the rule. */
const IDLE_SECONDS = 120;

/** On a mount, a sparse file looks like one that has been released to tape. */
const RECALL = '--recall';

class Lacking extends Error {}

function need(thing, name) {
  if (!thing) throw new Lacking(name);
  return thing;
}

/** The interpreter itself, since a version manager's wrapper would slow the peer down. */
const python = () =>
  execFileSync(need(findProgram('python3'), 'python3'), ['-c', 'import sys; print(sys.executable)'])
    .toString()
    .trim();
function pythonWithTorch() {
  const program = process.env.TORCH_PYTHON ?? python();
  return need(
    spawnSync(program, ['-c', 'import torch']).status === 0 && program,
    'PyTorch, in python3 or in TORCH_PYTHON',
  );
}
const seconds = (value) => `${value.toFixed(2)} s`;
const against = (mine, theirs, peer) =>
  `${seconds(mine.seconds)}, ${(mine.seconds / theirs.seconds).toPrecision(mine.seconds < theirs.seconds ? 2 : 3)}× ${peer} (${seconds(theirs.seconds)})`;

async function mounted(backing, delay, use) {
  const mount = need(mountSlowly(backing, { delay }), SLOW_MOUNT_NEEDS);
  try {
    return await use(mount);
  } finally {
    mount.unmount();
  }
}

async function withPage(use) {
  const browser = await chromium.launch({ executablePath: need(findChromium(), 'Chromium') });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(300_000);
    return await use(page);
  } finally {
    await browser.close();
  }
}

/** The system may drop a file from its cache at any time, so it is read just before each measurement. */
const warm = (root, measure) => () => timed('sh', '-c', 'cat "$0"/* >/dev/null', root).then(measure);

/** A fast answer counts only if it is the right one. */
async function passing(measuring) {
  const result = await measuring;
  if (result.status !== 0) throw new Error('A healthy tree did not pass.');
  return result;
}

const settled = (page) => page.getByRole('button', { name: /watching|polling/ }).waitFor();

const BENCHMARKS = {
  async network() {
    const cold = (measure) => () =>
      mounted(manyRuns(home, 100), 10, async ({ root, requests }) => ({
        ...(await measure(root)),
        requests: requests(),
      }));
    const [mine, theirs] = await paired(
      5,
      cold((root) => ours('scan', root)),
      cold((root) => timed(python(), PEER, root, '32')),
    );
    return `2,000 checkpoints at 10 ms: ${against(mine, theirs, 'Python on 32 threads')}; ${(mine.requests / 2000).toFixed(1)} operations each`;
  },

  'first-verdict': () =>
    withPage(async (page) => {
      const verdict = () => page.waitForFunction(() => /Resume from|A restart will/.test(document.body?.textContent));
      const cold = (measure) => () => mounted(manyRuns(home, 100), 10, ({ root }) => measure(root));
      const since = (began) => ({ seconds: (performance.now() - began) / 1000 });
      const [opened, launched] = await paired(
        5,
        cold((root) =>
          serving([], async (url) => {
            await page.goto(url);
            await page.getByRole('button', { name: /sample/ }).waitFor();
            const began = performance.now();
            await Promise.all([page.request.post(`${url}api/open`, { data: { path: root } }), verdict()]);
            return since(began);
          }),
        ),
        cold((root) => {
          const began = performance.now();
          return serving([root], async (url) => {
            await page.goto(url, { waitUntil: 'commit' });
            await verdict();
            return since(began);
          });
        }),
      );
      return `on screen ${seconds(opened.seconds)} after a window opens the folder, ${seconds(launched.seconds)} after the serve command`;
    }),

  async local() {
    const [large, small] = [manyRuns(home, 1000), manyRuns(home, 100)];
    const [mine, theirs, tenth] = await paired(
      9,
      () => ours('scan', large, '--json'),
      () => timed(python(), PEER, large, '1'),
      () => ours('scan', small, '--json'),
    );
    return `20,000 checkpoints, as JSON: ${against(mine, theirs, 'Python')}; ${mine.megabytes} MB; ${(mine.seconds / tenth.seconds).toFixed(1)}× the time of 2,000`;
  },

  async course() {
    const torch = pythonWithTorch();
    const backing = writtenByPyTorch(home, torch, 'diverging', 300);
    const cold = (measure) => () =>
      mounted(backing, 10, async ({ root, bytesRead }) => ({ ...(await measure(root)), bytes: bytesRead() }));
    const inWindow = (root) => {
      const began = performance.now();
      return serving([root, RECALL], async (url) => {
        const ask = async (method, body) =>
          (
            await (
              await fetch(`${url}api/${method}`, {
                method: 'POST',
                headers: { 'content-type': 'application/json' },
                body: JSON.stringify(body),
              })
            ).json()
          ).value;
        while (!(await ask('report', {}))?.runs[0]) await sleep(50);
        if ((await ask('weighSaves', { run: '.' })).length !== 300) throw new Error('Not every save was weighed.');
        return { seconds: (performance.now() - began) / 1000 };
      });
    };
    const { lastSound } = JSON.parse(execFileSync(process.execPath, [CLI, 'scan', backing, '--json'])).runs[0];
    if (lastSound !== 'step_20000.pt') throw new Error('The divergence was not placed rightly.');
    const [events, curves] = await paired(
      3,
      cold((root) => passing(ours('scan', root, RECALL))),
      cold(inWindow),
    );
    // Python takes seconds for each save, so it reads one in thirty, and what that adds to its start-up is multiplied.
    const [some, one] = await paired(
      1,
      ...[30, 300].map((every) => cold((root) => timed(torch, LARGE_JOBS, 'course', root, String(every)))),
    );
    const theirs = { seconds: one.seconds + (299 * (some.seconds - one.seconds)) / 9 };
    const tell = (mine) =>
      `${against(mine, theirs, 'Python')}, ${((100 * mine.bytes) / 300e9).toFixed(3)}% of the bytes`;
    return `300 saves of 1 GB at 10 ms: the events in ${tell(events)}; with every curve of the timeline, ${tell(curves)}`;
  },

  async ranks() {
    const torch = pythonWithTorch();
    const root = writtenByPyTorch(home, torch, 'ranks', 1024, 20, 20);
    const [mine, theirs] = await paired(
      3,
      () => passing(ours('scan', root)),
      () => timed(torch, LARGE_JOBS, 'unpickle', root, '20'),
    );
    return `20 saves of 1,024 ranks: ${against(mine, theirs, "Python's unpickling")}; ${mine.megabytes} MB`;
  },

  async 'many-ranks'() {
    const torch = pythonWithTorch();
    const root = writtenByPyTorch(home, torch, 'ranks', 8192, 20, 1);
    const [mine, theirs] = await paired(
      3,
      () => ours('latest', root),
      () => timed(torch, LARGE_JOBS, 'unpickle', root, '1'),
    );
    const deep = await ours('latest', root, '--deep');
    return `latest of 20 saves of 8,192 ranks: ${against(mine, theirs, 'Python on one save')}; ${mine.megabytes} MB. With --deep: ${seconds(deep.cpu)} of CPU; ${deep.megabytes} MB`;
  },

  async lightning() {
    const trees = [1, 0].map((hasOwnPaths) =>
      writtenByPyTorch(home, pythonWithTorch(), 'lightning', 2000, hasOwnPaths),
    );
    const [own, alike] = await paired(5, ...trees.map((root) => () => passing(ours('scan', root))));
    return `2,000 files, each with paths of its own: ${against(own, alike, '2,000 alike')}`;
  },

  async dataset() {
    const root = writtenByPyTorch(home, pythonWithTorch(), 'dataset', 100_000);
    const [mine, json, theirs] = await paired(
      5,
      () => passing(ours('scan', root)),
      () => ours('scan', root, '--json'),
      () => timed(python(), PEER, root, '1'),
    );
    return `100,000 samples: ${against(mine, theirs, 'Python')}; ${mine.megabytes} MB. As JSON: ${against(json, theirs, 'Python')}; ${json.megabytes} MB`;
  },

  async limits() {
    const results = [];
    for (const name of fs.readdirSync(pastLimits(home))) {
      const command = [process.execPath, CLI, 'scan', path.join(pastLimits(home), name)];
      const [run] = await paired(3, () => timed('sh', '-c', 'ulimit -d 1000000 && exec "$@"', 'sh', ...command));
      if (run.status !== 1) throw new Error(`The ${name} were not refused.`);
      results.push(`${name} ${seconds(run.seconds)}, ${run.megabytes} MB`);
    }
    return `refused under a cap of 1 GB: ${results.join('; ')}`;
  },

  async deep() {
    const [root, sevenZip] = [largeFiles(home), need(findProgram('7zz'), '7zz')];
    const checks = ['--deep', '--values'].map((flag) => warm(root, () => ours('scan', root, flag)));
    const [mine, values, theirs] = await paired(
      9,
      ...checks,
      warm(root, () => timed(sevenZip, 't', path.join(root, '*.pt'))),
    );
    fs.rmSync(root, { recursive: true });
    return `4.5 GB: ${against(mine, theirs, '7zz t')}; ${mine.megabytes} MB. With --values: ${against(values, mine, 'that')}`;
  },

  async remote() {
    const [root, ssh] = [largeFiles(home), need(process.env.SSH, 'an ssh server')];
    const log = path.join(home, 'ssh.log');
    const overSsh = () => ours('scan', `cluster:${root}`, '--deep', '--ssh', `${ssh} -v -E ${log}`);
    await overSsh();
    const [mine, there] = await paired(
      9,
      warm(root, overSsh),
      warm(root, () => ours('scan', root, '--deep')),
    );
    if (mine.status !== there.status) throw new Error('The check over ssh gave another result.');
    // ssh counts its bytes when it ends.
    const totals = [...fs.readFileSync(log, 'utf8').matchAll(/Transferred: sent (\d+), received (\d+)/g)];
    const [first, later] = [totals[0], totals.at(-1)].map(([, sent, received]) =>
      Math.round((+sent + +received) / 1000),
    );
    fs.rmSync(root, { recursive: true });
    return `deep check of 4.5 GB over ssh: ${against(mine, there, 'the same on the host')}; ${later} kB on the wire, and ${first} kB with the engine`;
  },

  async sums() {
    const [root, sha256sum] = [largeFiles(home), need(findProgram('sha256sum'), 'sha256sum')];
    const sums = path.join(root, 'SHA256SUMS');
    const [sealing, verifying, theirs] = await paired(
      3,
      warm(root, () => (fs.rmSync(sums, { force: true }), ours('seal', root))),
      warm(root, () => ours('verify', root)),
      warm(root, () => timed('sh', '-c', 'cd "$1" && exec "$0" -c SHA256SUMS', sha256sum, root)),
    );
    if ([sealing, verifying, theirs].some(({ status }) => status !== 0)) throw new Error('The sums did not match.');
    fs.rmSync(root, { recursive: true });
    return `4.5 GB verified: ${against(verifying, theirs, 'sha256sum')}; ${verifying.megabytes} MB. Checked and sealed: ${against(sealing, theirs, 'sha256sum')}; ${sealing.megabytes} MB`;
  },

  async huge() {
    const [root, out] = [hugeFile(home), path.join(home, 'out.pt')];
    const file = path.join(root, 'model.pt');
    const [deep] = await paired(
      3,
      warm(root, () => ours('scan', root, '--deep')),
    );
    if (deep.status !== 0) throw new Error('The file over 4 GiB did not pass.');
    const fresh = (measure) => warm(root, () => measure().finally(() => fs.rmSync(out)));
    const copy = (script) => fresh(() => timed('sh', '-c', script, file, out));
    fs.truncateSync(file, fs.statSync(file).size - 1e6);
    const [mine, synced, plain] = await paired(
      3,
      fresh(() => ours('salvage', file, '--out', out)),
      copy('cp "$0" "$1" && sync "$1"'),
      copy('cp "$0" "$1"'),
    );
    fs.rmSync(root, { recursive: true });
    const checked = `deep check ${seconds(deep.seconds)} on ${(deep.cpu / deep.seconds).toFixed(1)} cores, ${deep.megabytes} MB`;
    return `one file of 5 GB: ${checked}. Salvage ${against(mine, synced, 'cp and sync')}, ${(mine.seconds / plain.seconds).toFixed(2)}× cp alone; ${mine.megabytes} MB`;
  },

  async contents() {
    const torch = pythonWithTorch();
    const root = writtenByPyTorch(home, torch, 'large_saves');
    execFileSync('sync');
    const [a, b] = [100, 200].map((at) => path.join(root, `step_${at}.pt`));
    const [shown, listed, compared, theirs] = await paired(
      5,
      () => passing(ours('show', a)),
      () => timed(torch, LARGE_JOBS, 'look', root, '100'),
      () => ours('diff', a, b),
      () => timed(torch, LARGE_JOBS, 'look', root, '100', '200'),
    );
    fs.rmSync(b);
    const fresh = (name, measure) =>
      warm(root, () =>
        measure(path.join(home, name)).finally(() => (fs.rmSync(path.join(home, name)), execFileSync('sync'))),
      );
    const [renamed, converted, plain, synced] = await paired(
      3,
      fresh('out.pt', (out) => passing(ours('export', a, '--out', out, '--rename', 'module.='))),
      fresh('out.safetensors', (out) => passing(ours('export', a, '--out', out))),
      ...['', '&& sync "$1"'].map((more) => fresh('copy', (out) => timed('sh', '-c', `cp "$0" "$1" ${more}`, a, out))),
    );
    fs.rmSync(root, { recursive: true });
    const tell = (mine) =>
      `${against(mine, plain, 'cp')}, ${(mine.seconds / synced.seconds).toFixed(2)}× cp and sync; ${mine.megabytes} MB`;
    return `saves of 5 GB: show ${against(shown, listed, 'Python')}; diff ${against(compared, theirs, 'Python')}; export ${tell(renamed)}; to safetensors ${tell(converted)}`;
  },

  watch: () =>
    withPage((page) =>
      mounted(manyRuns(home, 1000), 2, ({ root, requests }) =>
        serving([root], async (url, pid) => {
          await page.goto(url);
          await settled(page);
          await sleep(10_000);
          const [asked, used] = [requests(), cpuSeconds(pid)];
          await sleep(IDLE_SECONDS * 1000);
          const idle = `${Math.round((requests() - asked) / IDLE_SECONDS)} operations a second, ${((100 * (cpuSeconds(pid) - used)) / IDLE_SECONDS).toFixed(1)}% of a core`;
          let slowest = 0;
          for (const run of [3, 333, 666, 999]) {
            const [folder, began] = [`project-${Math.floor(run / 25)}/run-${run}/checkpoints`, performance.now()];
            await page.getByLabel('Search runs').fill(folder);
            await page.getByRole('navigation').getByTitle(folder).first().click();
            fs.writeFileSync(path.join(manyRuns(home, 1000), folder, 'step_9000.pt'), step(300));
            await page.locator('[data-path$="step_9000.pt"]').waitFor();
            slowest = Math.max(slowest, performance.now() - began);
          }
          return `20,000 checkpoints at 2 ms: ${idle}; the slowest of four new saves showed in ${seconds(slowest / 1000)}`;
        }),
      ),
    ),

  async run() {
    const root = largeFiles(home);
    const [start, check] = await paired(
      5,
      warm(root, () => timeToStart(root, '--no-copy').finally(() => dropRecords(root))),
      warm(root, () => ours('latest', root, '--deep')),
    );
    fs.rmSync(root, { recursive: true });
    const job = fs.mkdtempSync(path.join(home, 'job-'));
    const saveAt = (at) => writeCheckpoint(path.join(job, `step_${at}.pt`), checkpointOf({ step: at }));
    const save = (count) => saveAt(200 + 100 * count);
    save(-1);
    const { share, usual, peak } = await costOfGuarding(job, IDLE_SECONDS, save);
    return `a job starts from a save of 1.5 GB after ${against(start, check, 'latest --deep')}. While it saves every 30 s: ${(100 * share).toFixed(2)}% of a core; ${Math.round(usual)} MB, and ${Math.round(peak)} MB during a look`;
  },

  alarms: () =>
    mounted(manyRuns(home, 1000), 10, async (mount) => {
      return `watch on 1,000 runs at 10 ms: ${Math.round(await operationsOfWatching(mount, IDLE_SECONDS))} operations a second`;
    }),

  window: () =>
    withPage((page) =>
      serving([longRun(home, 100_000), '--watch', 'poll'], async (url) => {
        await page.goto(url);
        await settled(page);
        await sleep(5000);
        await page.evaluate(() => {
          window.tasks = [];
          new PerformanceObserver((list) =>
            window.tasks.push(...list.getEntries().map(({ duration }) => duration)),
          ).observe({ type: 'longtask' });
        });
        await page.locator('[role=treegrid]').hover();
        for (let turn = 0; turn < 30; turn++) await page.mouse.wheel(0, 100_000);
        for (const name of ['.head .name-cell', '.chip:nth-child(2)', '.head .size-cell', '.chip'])
          await page.locator(name).first().click({ delay: 500 });
        await page.locator('#file-search').pressSequentially('step_77', { delay: 150 });
        const longest = await page.evaluate(() => Math.max(0, ...window.tasks));
        return `100,000 items scrolled, sorted, filtered and searched: the longest task took ${longest ? Math.round(longest) : 'under 50'} ms`;
      }),
    ),

  hang: () =>
    mounted(manyRuns(home, 100), 0, async ({ root, fault }) => {
      const times = [];
      for (const part of ['run-7/checkpoints/step_300', 'run-7/', '.pt', ':read']) {
        fault('hang', part);
        times.push(seconds((await ours('scan', root, '--timeout', '5')).seconds));
      }
      return `with --timeout 5 and a file, a run, every checkpoint, or every read of data hung, the scan ended in ${times.join(', ')}`;
    }),
};

console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, Node ${process.versions.node}`);
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS)) {
    try {
      console.log(`${name}: ${await BENCHMARKS[name]()}`);
    } catch (error) {
      if (!(error instanceof Lacking)) throw error;
      console.log(`${name}: skipped, since it needs ${error.message}`);
    }
  }
} finally {
  fs.rmSync(home, { recursive: true });
}
