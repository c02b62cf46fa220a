import { createHash } from 'node:crypto';
import { LEAD_BYTES } from '../../model/files/read-buffer';
import type { Source, WorkerHash } from '../../model/files/source';
import { BLOCK_BYTES, BlockReader } from '../binary/block-reader';

/** A smaller file is hashed sooner than a worker could be handed it. */
export const WORTH_WORKER_BYTES = 2 ** 20;

/** Shared memory is freed only once every thread has collected it, so it is reused instead. */
const spareBlocks: Buffer[] = [];

/** Nothing if the worker has failed. */
async function hashInWorker(source: Source, hash: WorkerHash): Promise<string | undefined> {
  const taken: Buffer[] = [];
  const allocate = (): Buffer => {
    const block = spareBlocks.pop() ?? Buffer.from(new SharedArrayBuffer(LEAD_BYTES + BLOCK_BYTES), LEAD_BYTES);
    taken.push(block);
    return block;
  };
  try {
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

/** The SHA-256 of a source, in hexadecimal. This thread reads, with its timeouts, and a worker hashes. */
export async function hashOf(source: Source): Promise<string> {
  const inWorker = source.size >= WORTH_WORKER_BYTES ? source.digester?.startHash() : undefined;
  const result = inWorker && (await hashInWorker(source, inWorker));
  if (result !== undefined) return result;
  const hash = createHash('sha256');
  for await (const chunk of new BlockReader(source).chunks(0, source.size)) hash.update(chunk);
  return hash.digest('hex');
}
