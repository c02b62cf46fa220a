import os from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Digest, Digester, Piece, WorkerHash } from '../../model/files/source';
import type { Job, JobInput, JobName, JobOutput } from './worker-jobs';

/** Eight outrun any storage, and each costs memory. The host asks for fewer where the user's limits are tight. */
const MOST_WORKERS = Math.min(os.availableParallelism(), Number(process.env.CKPT_TRIAGE_WORKERS) || 8);

/** Quick checks give the main thread so much to do that it needs a core of its own. */
const WORKERS_FOR: Record<JobName, number> = {
  digestFile: MOST_WORKERS,
  digestMemory: MOST_WORKERS,
  hash: MOST_WORKERS,
  checkFiles: Math.min(MOST_WORKERS - 1, 2),
};

/** By default each worker reserves half a gigabyte of address space for compiled code, which `ulimit -v` counts. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 12, codeRangeSizeMb: 32 };

interface PooledWorker {
  thread: Worker;
  /** One callback for each job that it has been sent. It answers in order. */
  pending: ((answer: unknown) => void)[];
  /** How many unfinished hashes it keeps. */
  hashes: number;
}

/** Runs jobs on other cores. Workers read only local disks, so a dead mount cannot hang them. */
export class WorkerPool implements Digester {
  private workers: PooledWorker[] = [];
  private hashesStarted = 0;

  /** `script` is a built file that calls `serveJobs`. Without one, every job is left to the caller. */
  constructor(private script?: string) {}

  /** Workers take a while to start, so a caller that will need them may ask ahead. */
  start(name: JobName): void {
    try {
      while (this.script !== undefined && this.workers.length < WORKERS_FOR[name]) this.add(this.script);
    } catch {
      // The user may start no more threads. Those that have started, or the main thread, do the work.
      this.script = undefined;
    }
  }

  /** Nothing where workers cannot run, and the caller then does the job itself. */
  run<Name extends JobName>(name: Name, input: JobInput<Name>): Promise<JobOutput<Name> | undefined> {
    this.start(name);
    const [idlest] = this.workers.toSorted((a, b) => a.pending.length - b.pending.length);
    return this.send(idlest, name, input);
  }

  /** A hash cannot be split or moved, so all of its bytes go to one worker. */
  startHash(): WorkerHash | undefined {
    this.start('hash');
    const [worker] = this.workers.toSorted((a, b) => a.hashes - b.hashes);
    if (!worker) return undefined;
    worker.hashes++;
    const id = this.hashesStarted++;
    return {
      update: async (bytes) => (await this.send(worker, 'hash', { id, bytes })) !== undefined,
      finish: () => this.send(worker, 'hash', { id }).finally(() => worker.hashes--),
    };
  }

  digestFile(descriptor: number, pieces: Piece[]): Promise<Digest[] | undefined> {
    return this.run('digestFile', { descriptor, pieces });
  }

  digestMemory(buffer: ArrayBufferLike, pieces: Piece[]): Promise<Digest[] | undefined> {
    return this.run('digestMemory', { buffer, pieces });
  }

  private send<Name extends JobName>(
    worker: PooledWorker | undefined,
    name: Name,
    input: JobInput<Name>,
  ): Promise<JobOutput<Name> | undefined> {
    return new Promise((resolve) => {
      if (!worker || !this.workers.includes(worker)) return resolve(undefined);
      worker.pending.push(resolve as (answer: unknown) => void);
      worker.thread.postMessage({ name, input } satisfies Job<Name>);
    });
  }

  private add(script: string): void {
    const worker: PooledWorker = {
      thread: new Worker(script, { resourceLimits: RESOURCE_LIMITS }),
      pending: [],
      hashes: 0,
    };
    worker.thread.on('message', (answer) => worker.pending.shift()?.(answer));
    worker.thread.on('error', () => {
      this.script = undefined;
      this.workers = this.workers.filter((other) => other !== worker);
      for (const resolve of worker.pending.splice(0)) resolve(undefined);
    });
    worker.thread.unref();
    this.workers.push(worker);
  }
}
