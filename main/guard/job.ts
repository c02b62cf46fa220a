import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../app/model/failure';
import type { JobExit, ProcessMark } from '../../app/model/launch';
import { isRunning, markOf, statusOf } from '../../app/storage/processes';
import { JOB_SIGNALS } from './signals';

/** A scheduler signals a job's processes one by one. */
const WITNESS_MS = 100;
const LONGEST_ANSWER_MS = 5000;
const GRACE_MS = 10_000;
const START_ERRORS: Record<string, string> = { ENOENT: 'there is no such command', EACCES: 'it may not be run' };

async function findDescendants(pid: number): Promise<ProcessMark[]> {
  const pids = (await fs.readdir('/proc').catch(() => [])).map(Number).filter(Number.isInteger);
  const all = await Promise.all(pids.map(async (one) => ({ pid: one, ...(await statusOf(one)) })));
  const below = (parent: number): ProcessMark[] =>
    all.filter((one) => one.parent === parent).flatMap((one) => [one, ...below(one.pid)]);
  return below(pid);
}

async function signalAll(processes: ProcessMark[], signal: NodeJS.Signals): Promise<void> {
  for (const { pid, started } of processes) {
    try {
      if (await isRunning(pid, started)) process.kill(pid, signal);
    } catch {
      // It has just ended, or is another user's.
    }
  }
}

/** Waits until the witness has echoed a line or died. With a signal pending it cannot echo, however busy the machine is. */
async function question(witness: ChildProcess | undefined): Promise<void> {
  if (!witness?.pid || !witness.stdout || (witness.signalCode ?? witness.exitCode) !== null) return;
  const asked = new AbortController();
  const { signal } = asked;
  witness.stdin?.write('\n');
  await Promise.race([
    once(witness.stdout, 'data', { signal }),
    once(witness, 'exit', { signal }),
    sleep(LONGEST_ANSWER_MS, undefined, { signal }),
  ]).catch(() => undefined);
  asked.abort();
}

/** The user's command, with our own streams and terminal. Each signal that we get reaches it once. */
export class Job {
  readonly ended: Promise<JobExit>;
  isSignalled = false;
  private readonly child: ChildProcess;
  private isOver = false;
  /**
   * Ctrl-C and a scheduler signal every process, and a second SIGTERM can cut a job's last save short. Node cannot tell
   * who else got a signal, so this idle process shows it by dying.
   */
  private witness?: ChildProcess;

  static async start([command = '', ...args]: string[], env: NodeJS.ProcessEnv): Promise<Job> {
    const job = new Job(command, args, env);
    await once(job.child, 'spawn').catch(({ code = '', message }: NodeJS.ErrnoException) => {
      job.dismissWitness();
      throw new Failure(`Cannot start ${command}: ${START_ERRORS[code] ?? message}.`);
    });
    return job;
  }

  private constructor(command: string, args: string[], env: NodeJS.ProcessEnv) {
    // First, so that no signal can end us and leave the job behind.
    for (const signal of JOB_SIGNALS) process.on(signal, () => void this.passOn(signal));
    this.child = spawn(command, args, { stdio: 'inherit', env });
    this.callWitness();
    this.ended = new Promise((resolve) =>
      this.child.on('exit', (status, signal) => {
        this.dismissWitness();
        // A signal that came to all may be noticed after the exit that it caused.
        setImmediate(() =>
          resolve({
            status: status ?? undefined,
            signal: signal ?? undefined,
            wasSignalled: this.isSignalled || undefined,
          }),
        );
      }),
    );
  }

  mark(): Promise<ProcessMark> {
    return markOf(this.child.pid as number);
  }

  /** Ends it and all that it has started. A shell would leave its children running. */
  async stop(): Promise<void> {
    if (this.isOver) return;
    const own = await this.mark();
    const all = [own, ...(await findDescendants(own.pid))];
    const isAtWork = async (): Promise<boolean> =>
      (await Promise.all(all.map(({ pid, started }) => isRunning(pid, started)))).includes(true);
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      await signalAll(all, signal);
      for (const end = Date.now() + GRACE_MS; Date.now() < end && (await isAtWork());) await sleep(50);
    }
  }

  private callWitness(): void {
    if (process.platform === 'win32' || this.isOver) return;
    this.witness = spawn('cat', { stdio: ['pipe', 'pipe', 'ignore'], cwd: '/' }).on('error', () => undefined);
    this.witness.stdin?.on('error', () => undefined);
  }

  private dismissWitness(): void {
    this.isOver = true;
    this.witness?.kill('SIGKILL');
  }

  private async passOn(signal: NodeJS.Signals): Promise<void> {
    this.isSignalled = true;
    const { witness, child } = this;
    await sleep(WITNESS_MS);
    await question(witness);
    const [ours, its] = await Promise.all([statusOf(process.pid), statusOf(child.pid as number)]);
    const hasHadIt = process.platform === 'win32' || (witness?.signalCode === signal && ours?.group === its?.group);
    if (!hasHadIt) child.kill(signal);
    if (this.witness === witness && witness?.signalCode) this.callWitness();
  }
}
