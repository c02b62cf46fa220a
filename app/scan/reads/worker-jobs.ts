import { createHash, type Hash } from 'node:crypto';
import { parentPort } from 'node:worker_threads';
import { digestByReading, digestInMemory } from '../../formats/digest/pieces';
import type { FormatRegistry } from '../../formats/registry';
import type { Digest, Piece } from '../../model/files/source';
import { readDirectly } from '../../storage/io/open-file';
import { checkBatch, type CheckAnswers, type CheckRequest } from './check-batch';

/** What a worker thread can be asked to do. */
interface Jobs {
  digestFile: { input: { descriptor: number; pieces: Piece[] }; output: Digest[] | undefined };
  digestMemory: { input: { buffer: ArrayBufferLike; pieces: Piece[] }; output: Digest[] };
  /** Adds bytes to a hash that the worker keeps. Without bytes, ends it and gives its value. */
  hash: { input: { id: number; bytes?: Uint8Array }; output: string };
  checkFiles: { input: CheckRequest[]; output: CheckAnswers };
}

export type JobName = keyof Jobs;
export type JobInput<Name extends JobName> = Jobs[Name]['input'];
export type JobOutput<Name extends JobName> = Jobs[Name]['output'];

export interface Job<Name extends JobName> {
  name: Name;
  input: JobInput<Name>;
}

type JobHandlers = { [Name in JobName]: (input: JobInput<Name>) => JobOutput<Name> | Promise<JobOutput<Name>> };

/**
 * Makes this thread a worker of the pool. `loadFormats` must give the session's own formats. It is called at the first
 * quick check, since a worker that only computes checksums starts sooner without them.
 */
export function serveJobs(loadFormats: () => Promise<FormatRegistry>): void {
  let formats: Promise<FormatRegistry> | undefined;
  const hashes = new Map<number, Hash>();
  const handlers: JobHandlers = {
    digestFile: ({ descriptor, pieces }) =>
      digestByReading((target, offset) => readDirectly(descriptor, target, offset), pieces),
    digestMemory: ({ buffer, pieces }) => digestInMemory(buffer, pieces),
    hash({ id, bytes }) {
      const hash = hashes.get(id) ?? createHash('sha256');
      if (bytes) hashes.set(id, hash.update(bytes));
      else hashes.delete(id);
      return bytes ? '' : hash.digest('hex');
    },
    checkFiles: async (requests) => checkBatch(requests, await (formats ??= loadFormats())),
  };
  const perform = <Name extends JobName>({ name, input }: Job<Name>): unknown => handlers[name](input);
  let inOrder = Promise.resolve();
  parentPort?.on('message', (job: Job<JobName>) => {
    inOrder = inOrder.then(async () => parentPort?.postMessage(await perform(job)));
  });
}
