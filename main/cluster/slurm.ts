import { spawnSync, type SpawnSyncReturns } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../app/failure';
import { shellQuote } from '../../app/text/printable';
import { CLI_ENTRY } from '../built-files';
import type { PartsFolder, Plan } from './parts-folder';

const COMMAND_TIMEOUT_MS = 60_000;
const LOOK_MS = 1000;
/** The controller serves everyone, so it is asked less and less often. */
const LONGEST_QUEUE_PAUSE_MS = 30_000;
/** A result that another node has written may take this long to show here. */
const LATE_RESULT_MS = 5000;

const run = (command: string, args: string[], input?: string): SpawnSyncReturns<string> =>
  spawnSync(command, args, { input, encoding: 'utf8', timeout: COMMAND_TIMEOUT_MS });

function submit(folder: PartsFolder, count: number, extra: string[]): string {
  const task = [process.execPath, CLI_ENTRY, 'part', folder.path].map(shellQuote).join(' ');
  const log = `${folder.path.replaceAll('%', '%%')}/part-%a.log`;
  const own = ['--parsable', '--job-name=ckpt-triage', `--output=${log}`];
  const { error, status, stdout, stderr } = run(
    'sbatch',
    [...own, ...extra, `--array=0-${count - 1}`],
    `#!/bin/bash\nexec ${task} "$SLURM_ARRAY_TASK_ID"\n`,
  );
  const job = status === 0 ? /^\d+/m.exec(stdout)?.[0] : undefined;
  if (job) return job;
  folder.remove();
  const isAbsent = error !== undefined && 'code' in error && error.code === 'ENOENT';
  throw new Failure(
    isAbsent
      ? 'There is no sbatch here. "ckpt-triage split" makes parts for any scheduler.'
      : `sbatch refused the job: ${stderr.trim() || error?.message}`,
  );
}

/** If the controller does not answer, the job may well be there still. */
function isQueued(job: string): boolean {
  const { status, stdout, stderr } = run('squeue', ['--noheader', '--format=%i', `--jobs=${job}`]);
  return status === 0 ? stdout.trim() !== '' : !/Invalid job id/.test(stderr ?? '');
}

/** Runs the parts as a job array, until each has reported or the array has ended. It is cancelled if we are stopped. */
export async function runOnSlurm(
  folder: PartsFolder,
  plan: Plan,
  sbatchOptions: string[],
  listener: { onSubmitted(job: string): void; onProgress(progress: (number | 'done')[]): void },
): Promise<void> {
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  const cancel = (signal: NodeJS.Signals): void => {
    run('scancel', [job]);
    process.kill(process.pid, signal);
  };
  for (const signal of signals) process.once(signal, cancel);
  const job = submit(folder, plan.parts.length, sbatchOptions);
  listener.onSubmitted(job);

  const began = Date.now();
  for (let [askAt, giveUpAt] = [began, Infinity]; Date.now() < giveUpAt; await sleep(LOOK_MS)) {
    const progress = folder.progress(plan);
    listener.onProgress(progress);
    if (progress.every((one) => one === 'done')) break;
    if (Date.now() < askAt) continue;
    askAt = Date.now() + Math.min(LONGEST_QUEUE_PAUSE_MS, (Date.now() - began) / 4);
    if (!isQueued(job)) [askAt, giveUpAt] = [Infinity, Date.now() + LATE_RESULT_MS];
  }
  for (const signal of signals) process.off(signal, cancel);
}
