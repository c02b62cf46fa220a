import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { folderInOrder, TRASH } from '../support/folders.js';
import { savesAt } from '../support/inputs/trainings.js';
import { guarded, OLD } from '../support/jobs.js';
import { sshfsMount } from '../support/mounts/mounts.js';
import { childrenOf } from '../support/processes.js';

const run = () => folderInOrder(savesAt('step_#.pt', OLD.full, [100]));

test("the job's streams and status are its own", async () => {
  const job = guarded(run(), 'cat; echo mine >&2; exit 42');
  job.stdin.end('typed\n');
  expect(await job.ended).toMatchObject({
    status: 42,
    stdout: 'typed\n',
    stderr: 'ckpt-triage: Resuming from step_100.pt (step 100).\nmine\n',
  });
});

test('a job that dies of a signal shows as a shell would show it', async () => {
  expect((await guarded(run(), 'kill -TERM $$').ended).signal).toBe('SIGTERM');
  expect((await guarded(run(), 'ulimit -c 0; kill -SEGV $$').ended).status).toBe(139);
});

test.each(
  ['TERM', 'USR1', 'USR2', 'INT', 'HUP'].flatMap((name) => [
    [name, 'its guard', 1],
    [name, 'the whole group', -1],
  ]),
)('SIG%s to %s reaches the job once, and it may save', async (name, _, sign) => {
  const root = run();
  const script = `trap 'echo got; left=8' ${name}; sleep 0.5; echo on; while [ "$left" != 0 ]; do sleep 0.1; [ -n "$left" ] && left=$((left - 1)); done; cp $NEW/next step_200.pt`;
  const job = guarded(root, script, { files: { next: OLD.full(200) }, detached: true });
  await job.hears('on');
  process.kill(sign * job.pid, `SIG${name}`);
  expect(await job.ended).toMatchObject({
    status: 0,
    stdout: 'on\ngot\n',
    stderr: expect.not.stringMatching(/Debugger|cannot be watched/),
  });
  expect(fs.existsSync(path.join(root, 'step_200.pt'))).toBe(true);
});

test('a signal to the whole group reaches the job once, though the machine is slow to deliver it', async ({ skip }) => {
  skip(process.platform !== 'linux', 'needs Linux');
  const script = `trap 'echo got' INT; echo on; until [ -e done ]; do sleep 0.1; done`;
  const root = run();
  const job = guarded(root, script, { detached: true });
  await job.hears('on');
  const findWitness = () => Number(spawnSync('pgrep', ['-x', 'cat', '-P', String(job.pid)]).stdout);
  const witness = await vi.waitUntil(findWitness, { timeout: 20_000 });
  process.kill(witness, 'SIGSTOP');
  await vi.waitUntil(() => fs.readFileSync(`/proc/${witness}/stat`, 'utf8').includes(') T'), { timeout: 20_000 });
  process.kill(-job.pid, 'SIGINT');
  await sleep(600);
  process.kill(witness, 'SIGCONT');
  await sleep(600);
  fs.writeFileSync(path.join(root, 'done'), '');
  expect((await job.ended).stdout).toBe('on\ngot\n');
});

test('the job outlives the death of all that watches it, and the loss of its record', async () => {
  const root = run();
  const job = guarded(root, 'echo $$ on; read line; exit 5');
  await job.hears('on');
  for (const pid of childrenOf(job.pid)) if (pid !== parseInt(job.output.stdout)) process.kill(pid, 'SIGKILL');
  fs.rmSync(path.join(root, TRASH), { recursive: true });
  job.stdin.end('\n');
  expect((await job.ended).status).toBe(5);
});

test('a mount that hangs holds up neither the job, nor a signal, nor for long its exit', async (context) => {
  const root = sshfsMount(context, run());
  const job = guarded(root, "cd /; trap 'exit 9' TERM; echo on; idle", {
    flags: ['--timeout', '1', '--trust-mount'],
  });
  await job.hears('on');
  const client = Number(execFileSync('pgrep', ['-f', `^sshfs .* ${root}$`]));
  process.kill(client, 'SIGSTOP');
  onTestFinished(() => void process.kill(client, 'SIGCONT'));
  job.kill('SIGTERM');
  expect(await job.ended).toMatchObject({ status: 9, stderr: expect.stringContaining('could not be put on record') });
});
