import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, cut, PROJECT, step } from '../support/fixtures.js';
import { folder, folderInOrder, scratch } from '../support/folders.js';
import { start } from '../support/processes.js';
import { findProgram } from '../support/programs.js';

/** Runs the recipes of the manual as they are printed, with stand-ins for `srun`, `mail` and a webhook. */

const MANUAL = fs.readFileSync(path.join(PROJECT, 'docs/clusters.md'), 'utf8');
const lineWith = (text) => MANUAL.split('\n').find((line) => line.includes(text));
const torn = () => folderInOrder({ 'run12/step_200.pt': step(200), 'run12/step_300.pt': cut(step(300)) });
const TOLD = 'run12 torn: step_300.pt is torn. Resume from step_200.pt.';

function shell(line, root, env = {}) {
  const echo = '#!/bin/sh\necho "$(basename "$0") $*"\n';
  const home = folder({
    '.local/bin/ckpt-triage': { link: CLI },
    '.local/bin/srun': echo,
    '.local/bin/mail': `${echo}cat\n`,
  });
  const bin = path.join(home, '.local/bin');
  for (const name of ['srun', 'mail']) fs.chmodSync(path.join(bin, name), 0o755);
  return start('sh', ['-c', line.replace('/scratch/experiments', root)], {
    env: { PATH: `${bin}:${process.env.PATH}`, HOME: home, DIR: root, ...env },
  });
}

test('the batch line mends, says so as the manual shows, and resumes', async () => {
  const root = path.join(torn(), 'run12');
  const { stdout, stderr } = await shell(lineWith('exec ckpt-triage run'), root).ended;
  expect(stdout).toBe(`srun python train.py --resume ${root}/step_200.pt\n`);
  expect(MANUAL).toContain(`text\n${stderr}\`\`\``);
});

test('the cron line prints once', async () => {
  const [root, line] = [torn(), lineWith('*/15').split(' ').slice(5).join(' ')];
  expect([(await shell(line, root).ended).stdout, (await shell(line, root).ended).stdout]).toEqual([`${TOLD}\n`, '']);
});

test('the mail has the event as its body', async () => {
  const { stdout } = await shell(`${lineWith("--exec 'mail")} --once`, torn()).ended;
  const [, command, body] = stdout.split('\n');
  expect([command, JSON.parse(body).text]).toEqual(['mail -s A training needs you me@example.org', TOLD]);
});

test('the webhook gets the line as its text', async (context) => {
  context.skip(!findProgram('curl'), 'needs curl');
  const bodies = [];
  const server = http.createServer(async (request, response) => response.end(void bodies.push(await json(request))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  shell(`exec ${lineWith("--exec 'curl")}`, torn(), {
    WEBHOOK: `http://127.0.0.1:${server.address().port}/`,
    no_proxy: '*',
  });
  await expect.poll(() => bodies, { timeout: 30_000 }).toMatchObject([{ text: TOLD, run: 'run12', kind: 'torn' }]);
});

test('Python gets the save, None or an error', async (context) => {
  context.skip(!findProgram('python3'), 'needs Python');
  const code = `${/```python\n(.*?)```/s.exec(MANUAL)[1]}import os\nprint(resume_point(os.environ["DIR"]))`;
  const ask = (root) => shell('python3 -c "$CODE"', root, { CODE: code }).ended;
  const root = torn();
  expect((await ask(root)).stdout).toBe(`${root}/run12/step_200.pt\n`);
  expect((await ask(scratch())).stdout).toBe('None\n');
  expect((await ask(path.join(root, 'absent'))).stderr).toContain('RuntimeError');
});
