import os from 'node:os';
import { Worker } from 'node:worker_threads';

/** Eight outrun any storage, and each costs memory. The host asks for fewer where the user's limits are tight. */
export const WORKER_COUNT = Math.min(os.availableParallelism(), Number(process.env.CKPT_TRIAGE_WORKERS) || 8);

/** By default each worker reserves half a gigabyte of address space for compiled code, which `ulimit -v` counts. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 12, codeRangeSizeMb: 32 };

/** A job whose results keep the main thread busy leaves it a core. */
type Cores = 'all' | 'one-fewer';

interface Member {
  worker: Worker;
  /** It answers in order. */
  pending: ((answer: unknown) => void)[];
}

let entry: string | undefined;
let members: Member[] = [];

/** Names the built script that workers run. They read only local disks, so a dead mount cannot hang them. */
export function useWorkers(script: string): void {
  entry = script;
}

function hire(script: string): Member {
  const member: Member = {
    worker: new Worker(script, { resourceLimits: RESOURCE_LIMITS }),
    pending: [],
  };
  member.worker.on('message', (answer) => member.pending.shift()?.(answer));
  member.worker.on('error', () => {
    entry = undefined;
    members = members.filter((other) => other !== member);
    for (const resolve of member.pending.splice(0)) resolve(undefined);
  });
  member.worker.unref();
  return member;
}

/** They take a while to start, so a caller that will need them may ask ahead. */
export function startWorkers(cores: Cores): void {
  const count = cores === 'all' ? WORKER_COUNT : Math.min(WORKER_COUNT - 1, 2);
  try {
    while (entry !== undefined && members.length < count) members.push(hire(entry));
  } catch {
    // The user may start no more threads. Those that have started, or the main thread, do the work.
    entry = undefined;
  }
}

/** Nothing where workers cannot run, and the caller then does the job itself. */
export function inWorker<Answer>(job: object, cores: Cores): Promise<Answer | undefined> {
  startWorkers(cores);
  const [idlest] = members.toSorted((a, b) => a.pending.length - b.pending.length);
  return new Promise((resolve) => {
    if (!idlest) return resolve(undefined);
    idlest.pending.push(resolve as (answer: unknown) => void);
    idlest.worker.postMessage(job);
  });
}
