import { createHash } from 'node:crypto';
import { sliceSource, type Digester, type Source, type WorkerHash } from '../../model/files/source';
import { BLOCK_BYTES, BlockReader } from '../binary/block-reader';
import { hashOf, WORTH_WORKER_BYTES } from './hash';

function hashHere(): WorkerHash {
  const hash = createHash('sha256');
  return {
    update: (bytes) => Promise.resolve(Boolean(hash.update(bytes))),
    finish: () => Promise.resolve(hash.digest('hex')),
  };
}

/**
 * Hashes the bytes that a check reads through it, and reads for itself only those that the check passes over. It has no
 * `digest`, since what a worker reads in place never comes by here.
 */
export class HashingSource implements Source {
  readonly size: number;
  readonly digester?: Digester;
  readonly peek: Source['peek'];
  private hash?: WorkerHash;
  /** Every byte before this is hashed, or waits its turn in `inOrder`. */
  private claimed = 0;
  private inOrder: Promise<void> = Promise.resolve();
  private hasWorkerFailed = false;
  private isClosed = false;

  constructor(private readonly source: Source) {
    this.size = source.size;
    this.digester = source.digester;
    this.peek = source.peek?.bind(source);
  }

  read(offset: number, length: number): Promise<Buffer> {
    return this.source.read(offset, length);
  }

  async fill(target: Buffer, offset: number): Promise<void> {
    const [from, end] = [this.claimed, offset + target.length];
    const filling = this.source.fill(target, offset);
    if (end <= from) return filling;
    this.claimed = end;
    // A short gap is asked for at once, so that a mount's round trips overlap.
    const gap = offset > from && offset - from <= BLOCK_BYTES ? this.source.read(from, offset - from) : undefined;
    const hashed = Promise.all([gap, filling, this.inOrder]).then(async ([skipped]) => {
      await (skipped ? this.update(skipped) : this.hashRange(from, offset));
      await this.update(target.subarray(Math.max(0, from - offset)));
    });
    this.inOrder = hashed;
    // The caller will reuse its buffer. A failure in other bytes is left for `finish`, so that the check has its say first.
    await hashed.catch(() => undefined);
    return filling;
  }

  /** The SHA-256 of the whole source, in hexadecimal. */
  async finish(): Promise<string> {
    const from = this.claimed;
    if (from === 0) return hashOf(this.source);
    this.claimed = this.size;
    await this.inOrder;
    await this.hashRange(from, this.size);
    const hex = await this.close();
    return hex !== undefined && !this.hasWorkerFailed ? hex : hashOf(this.source);
  }

  /** Must be called, so that a worker forgets the hash. */
  async close(): Promise<string | undefined> {
    if (this.isClosed) return undefined;
    this.isClosed = true;
    return this.hash?.finish();
  }

  private async hashRange(start: number, end: number): Promise<void> {
    if (end <= start) return;
    const { source } = this;
    for await (const chunk of new BlockReader(sliceSource(source, start, end - start)).chunks(0, end - start)) {
      if (this.isClosed) return;
      await this.update(chunk);
    }
  }

  private async update(bytes: Buffer): Promise<void> {
    if (this.isClosed || this.hasWorkerFailed) return;
    this.hash ??= (this.size >= WORTH_WORKER_BYTES ? this.digester?.startHash() : undefined) ?? hashHere();
    if (!(await this.hash.update(bytes))) this.hasWorkerFailed = true;
  }
}
