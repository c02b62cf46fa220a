import { spawnSync, type SpawnSyncReturns } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../app/model/failure';
import { shellQuote } from '../../app/text/printable';
import { CLI_ENTRY } from '../built-files';
import { STOP_SIGNALS } from '../engine/protocol';
import type { PartsFolder, Plan } from './parts-folder';

const COMMAND_TIMEOUT_MS = 60_000;
const LOOK_MS = 1000;
/** The controller serves everyone, so it is asked less and less often. */
const LONGEST_QUEUE_PAUSE_MS = 30_000;
/** A result that another node has written may take this long to show here. */
const LATE_RESULT_MS = 5000;

/** A user's defaults for these commands, such as one partition or state, would hide our job from them. */
const environment = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(SQUEUE|SCANCEL)_/.test(name)),
);

const run = (command: string, args: string[], input?: string): SpawnSyncReturns<string> =>
  spawnSync(command, args, { input, encoding: 'utf8', timeout: COMMAND_TIMEOUT_MS, env: environment });

interface Job {
  id: string;
  /** The flags that lead a command to the job's cluster. Elsewhere, its id may be someone else's. */
  where: string[];
}

function submit(folder: PartsFolder, count: number, extra: string[]): Job {
  const task = [process.execPath, CLI_ENTRY, 'part', folder.path].map(shellQuote).join(' ');
  const log = `${folder.path.replaceAll('%', '%%')}/part-%a.log`;
  const own = ['--parsable', '--job-name=ckpt-triage', `--output=${log}`];
  const { error, status, stdout, stderr } = run(
    'sbatch',
    [...own, ...extra, `--array=0-${count - 1}`],
    `#!/bin/bash\nexec ${task} "$SLURM_ARRAY_TASK_ID"\n`,
  );
  const [, id, cluster] = (status === 0 && /^(\d+)(?:;(\S+))?\s*$/m.exec(stdout)) || [];
  if (id) return { id, where: cluster ? [`--clusters=${cluster}`] : [] };
  folder.remove();
  const isAbsent = error !== undefined && 'code' in error && error.code === 'ENOENT';
  throw new Failure(
    isAbsent
      ? 'There is no sbatch here. "ckpt-triage split" makes parts for any scheduler.'
      : `sbatch refused the job: ${stderr.trim() || error?.message}`,
  );
}

/** If the controller does not answer, the job may well be there still. */
function isQueued({ id, where }: Job): boolean {
  const { status, stdout, stderr } = run('squeue', [...where, '--noheader', '--format=%F', `--jobs=${id}`]);
  // With --clusters, a line that names the cluster is printed whether or not there is a job.
  return status === 0 ? stdout.split(/\s+/).includes(id) : !/Invalid job id/.test(stderr ?? '');
}

/** Runs the parts as a job array, until each has reported or the array has ended. It is cancelled if we are stopped. */
export async function runOnSlurm(
  folder: PartsFolder,
  plan: Plan,
  sbatchOptions: string[],
  listener: {
    onSubmitted(job: string): void;
    onNotCancelled(command: string): void;
    onProgress(progress: (number | 'done')[]): void;
  },
): Promise<void> {
  const cancel = (signal: NodeJS.Signals): void => {
    const args = [...job.where, job.id];
    if (run('scancel', args).status !== 0) listener.onNotCancelled(['scancel', ...args].map(shellQuote).join(' '));
    process.kill(process.pid, signal);
  };
  for (const signal of STOP_SIGNALS) process.once(signal, cancel);
  const job = submit(folder, plan.parts.length, sbatchOptions);
  listener.onSubmitted(job.id);

  const began = Date.now();
  for (let [askAt, giveUpAt] = [began, Infinity]; Date.now() < giveUpAt; await sleep(LOOK_MS)) {
    const progress = folder.progress(plan);
    listener.onProgress(progress);
    if (progress.every((one) => one === 'done')) break;
    if (Date.now() < askAt) continue;
    askAt = Date.now() + Math.min(LONGEST_QUEUE_PAUSE_MS, (Date.now() - began) / 4);
    if (!isQueued(job)) [askAt, giveUpAt] = [Infinity, Date.now() + LATE_RESULT_MS];
  }
  for (const signal of STOP_SIGNALS) process.off(signal, cancel);
}
