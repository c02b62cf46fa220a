import { createHash } from 'node:crypto';
import { LEAD_BYTES } from '../../model/read-buffer';
import type { HashName, Source, WorkerHash } from '../../model/source';
import { BLOCK_BYTES, BlockReader } from '../block-reader';

/** A smaller file is hashed sooner than a worker could be handed it. */
const WORTH_WORKER_BYTES = 2 ** 20;

/** Shared memory is freed only once every thread has collected it, so it is reused instead. */
const spareBlocks: Buffer[] = [];

/** Nothing if the worker has failed. */
async function hashInWorker(source: Source, hash: WorkerHash, prefix: string): Promise<string | undefined> {
  const taken: Buffer[] = [];
  const allocate = (): Buffer => {
    const block = spareBlocks.pop() ?? Buffer.from(new SharedArrayBuffer(LEAD_BYTES + BLOCK_BYTES), LEAD_BYTES);
    taken.push(block);
    return block;
  };
  try {
    if (!(await hash.update(new TextEncoder().encode(prefix)))) return undefined;
    for await (const chunk of new BlockReader(source, allocate).chunks(0, source.size))
      if (!(await hash.update(chunk))) return undefined;
  } catch (error) {
    await hash.finish();
    throw error;
  }
  // Only after success, since a read that has timed out may still write to its block.
  spareBlocks.push(...taken);
  return hash.finish();
}

/** The hash of `prefix` and then the source, in hexadecimal. This thread reads, with its timeouts, and a worker hashes. */
export async function hashOf(source: Source, name: HashName = 'sha256', prefix = ''): Promise<string> {
  const inWorker = source.size >= WORTH_WORKER_BYTES ? source.digester?.startHash(name) : undefined;
  const result = inWorker && (await hashInWorker(source, inWorker, prefix));
  if (result !== undefined) return result;
  const hash = createHash(name).update(prefix);
  for await (const chunk of new BlockReader(source).chunks(0, source.size)) hash.update(chunk);
  return hash.digest('hex');
}
