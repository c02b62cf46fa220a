import os from 'node:os';
import { Worker } from 'node:worker_threads';
import { digestBatch, type Batch, type Digest } from './pieces';

/** Eight outrun any storage, and each costs memory. */
export const WORKER_COUNT = Math.min(os.availableParallelism(), 8);

interface Member {
  worker: Worker;
  /** It answers in order. */
  pending: { batch: Batch; resolve(digests: Digest[]): void }[];
}

let entry: string | undefined;
let members: Member[] = [];

/** Names the built script that workers run. They only compute, so a dead mount cannot hang one. */
export function useWorkers(script: string): void {
  entry = script;
}

function hire(script: string): Member {
  const member: Member = { worker: new Worker(script), pending: [] };
  member.worker.on('message', (digests: Digest[]) => member.pending.shift()?.resolve(digests));
  // Where a worker cannot start, the work is only slower.
  member.worker.on('error', () => {
    entry = undefined;
    members = members.filter((other) => other !== member);
    for (const job of member.pending.splice(0)) job.resolve(digestBatch(job.batch));
  });
  member.worker.unref();
  return member;
}

/** The buffer must be a shared one. */
export function digestElsewhere(batch: Batch): Promise<Digest[]> | Digest[] {
  while (entry !== undefined && members.length < WORKER_COUNT) members.push(hire(entry));
  const [idlest] = members.toSorted((a, b) => a.pending.length - b.pending.length);
  if (!idlest) return digestBatch(batch);
  return new Promise((resolve) => {
    idlest.pending.push({ batch, resolve });
    idlest.worker.postMessage(batch);
  });
}
