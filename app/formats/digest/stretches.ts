import { inWorker, WORKER_COUNT } from '../../workers';
import type { Source } from '../source';
import { combineCrcs } from './crc';
import type { FloatType } from './floats';
import { digestBatch, type Batch, type Digest, type Piece } from './pieces';

const BLOCK_BYTES = 2 ** 22;
/** Each holds a block. Files that are read together share them, but every file gets two. */
const MOST_LANES = Math.max(WORKER_COUNT + 2, 5);
/** Below this, starting workers costs more than it saves. */
const WORTH_WORKERS_BYTES = 2 ** 25;

interface Range {
  offset: number;
  length: number;
}

export interface Stretch extends Range {
  /** With one, its values are searched. Without, it is checksummed. */
  type?: FloatType;
  /** For a stretch with a header: given its first bytes, the part that counts. Nothing if the header is wrong. */
  open?(head: Buffer): Range | undefined;
}

/** One read: several short stretches, or a part of a long one. */
interface Block extends Range {
  members: number[];
}

const spare: SharedArrayBuffer[] = [];
let lanesInUse = 0;

/** A stretch is cut only at multiples of the block's size from its start, so never inside a header or a value. */
function planBlocks(stretches: Stretch[]): Block[] {
  const blocks: Block[] = [];
  for (const [index, { offset, length }] of stretches.entries()) {
    const last = blocks.at(-1);
    if (last && offset >= last.offset && offset + length <= last.offset + BLOCK_BYTES) {
      last.length = Math.max(last.length, offset + length - last.offset);
      last.members.push(index);
      continue;
    }
    for (let done = 0; done < length; done += BLOCK_BYTES) {
      blocks.push({ offset: offset + done, length: Math.min(BLOCK_BYTES, length - done), members: [index] });
    }
  }
  return blocks;
}

/** Reads stretches that lie in file order, several blocks at a time, and digests them on every core. */
export async function digestStretches(source: Source, stretches: Stretch[]): Promise<(Digest | undefined)[]> {
  const blocks = planBlocks(stretches);
  const compute = async (batch: Batch): Promise<Digest[]> =>
    (source.size >= WORTH_WORKERS_BYTES && (await inWorker<Digest[]>(batch, 'all'))) || digestBatch(batch);
  const payloads: (Range | undefined)[] = [...stretches];
  const totals = stretches.map((): Digest => ({ crc: 0, nan: 0, infinite: 0 }));

  const piecesOf = (block: Block, bytes: Buffer): (Piece & { index: number; after: number })[] =>
    block.members.flatMap((index) => {
      const stretch = stretches[index] as Stretch;
      const at = stretch.offset - block.offset;
      if (stretch.open && at >= 0) payloads[index] = stretch.open(bytes.subarray(at, at + stretch.length));
      const { offset = 0, length = 0 } = payloads[index] ?? {};
      const [start, end] = [Math.max(offset, block.offset), Math.min(offset + length, block.offset + block.length)];
      const after = offset + length - end;
      return end > start ? { start: start - block.offset, length: end - start, type: stretch.type, index, after } : [];
    });

  let next = 0;
  let inOrder: Promise<unknown> = Promise.resolve();
  const lane = async (): Promise<void> => {
    const buffer = spare.pop() ?? new SharedArrayBuffer(BLOCK_BYTES);
    for (let block; (block = blocks[next++]);) {
      const [own, bytes] = [block, Buffer.from(buffer, 0, block.length)];
      // A header must have been read before the blocks that follow it are cut into pieces.
      const cutting = Promise.all([inOrder, source.fill(bytes, block.offset)]).then(() => piecesOf(own, bytes));
      inOrder = cutting;
      const pieces = await cutting;
      for (const [place, { crc, nan, infinite }] of (await compute({ buffer, pieces })).entries()) {
        const { index, after } = pieces[place] as (typeof pieces)[number];
        const total = totals[index] as Digest;
        // Each piece's share of the CRC depends only on how much follows it, so they may come in any order.
        total.crc = combineCrcs(crc, total.crc, after);
        total.nan += nan;
        total.infinite += infinite;
      }
    }
    // Not after a failure: a read that has timed out may still write to it.
    spare.push(buffer);
  };
  const lanes = Math.min(blocks.length, Math.max(2, MOST_LANES - lanesInUse));
  lanesInUse += lanes;
  await Promise.all(Array.from({ length: lanes }, lane)).finally(() => (lanesInUse -= lanes));
  return totals.map((total, index) => payloads[index] && total);
}
