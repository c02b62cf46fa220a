import os from 'node:os';
import { LEAD_BYTES } from '../../model/files/read-buffer';
import type { Digest, FloatType, Piece, Source } from '../../model/files/source';
import { combineCrcs } from './crc';
import { digestInMemory } from './pieces';

const BLOCK_BYTES = 2 ** 22;
/** A worker that reads for itself needs no buffer of this size, and each hand-over costs. */
const IN_PLACE_BYTES = 4 * BLOCK_BYTES;
/** A lane reads and digests one block at a time. Files that are read together share the lanes, but each gets two. */
const MOST_LANES = Math.max(Math.min(os.availableParallelism(), 8) + 2, 5);
/** Below this, starting workers costs more than it saves. */
export const WORTH_WORKERS_BYTES = 2 ** 25;

const MOST_HEADERS_READ_SINGLY = 8;
/** A read of this size holds a record's header, with any name that a file system allows. */
const HEADER_BYTES = 8192;

interface Range {
  offset: number;
  length: number;
}

export interface Stretch extends Range {
  /** With a type, the stretch is searched for NaN. Without one, it is checksummed. */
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
function planBlocks(stretches: Stretch[], longest: number): Block[] {
  const blocks: Block[] = [];
  for (const [index, { offset, length }] of stretches.entries()) {
    const last = blocks.at(-1);
    if (last && offset >= last.offset && offset + length <= last.offset + BLOCK_BYTES) {
      last.length = Math.max(last.length, offset + length - last.offset);
      last.members.push(index);
      continue;
    }
    for (let done = 0; done < length; done += longest) {
      blocks.push({ offset: offset + done, length: Math.min(longest, length - done), members: [index] });
    }
  }
  return blocks;
}

/** Reads stretches that lie in file order, several blocks at a time, and digests them on every core. */
export async function digestStretches(source: Source, stretches: Stretch[]): Promise<(Digest | undefined)[]> {
  const isLarge = source.size >= WORTH_WORKERS_BYTES;
  const blocks = planBlocks(stretches, isLarge && source.digest ? IN_PLACE_BYTES : BLOCK_BYTES);
  const payloads: (Range | undefined)[] = [...stretches];
  const totals = stretches.map((): Digest => ({ crc: 0, nan: 0, infinite: 0 }));

  const open = (index: number, head: Buffer): void => {
    const stretch = stretches[index] as Stretch;
    if (stretch.open) payloads[index] = stretch.open(head.subarray(0, stretch.length));
  };
  const headersIn = ({ members, offset }: Block): { index: number; offset: number }[] =>
    members.flatMap((index) => {
      const stretch = stretches[index] as Stretch;
      return stretch.open && stretch.offset >= offset ? { index, offset: stretch.offset } : [];
    });
  const piecesOf = (block: Block): (Piece & { index: number; after: number })[] =>
    block.members.flatMap((index) => {
      const { offset = 0, length = 0 } = payloads[index] ?? {};
      const [start, end] = [Math.max(offset, block.offset), Math.min(offset + length, block.offset + block.length)];
      return end > start
        ? { start, length: end - start, type: stretches[index]?.type, index, after: offset + length - end }
        : [];
    });

  let next = 0;
  let inOrder: Promise<unknown> = Promise.resolve();
  const lane = async (): Promise<void> => {
    let buffer: SharedArrayBuffer | undefined;
    const fetch = async ({ offset, length }: Block): Promise<Buffer> => {
      buffer ??= spare.pop();
      if (!buffer || buffer.byteLength < LEAD_BYTES + length)
        buffer = new SharedArrayBuffer(LEAD_BYTES + Math.max(length, BLOCK_BYTES));
      const bytes = Buffer.from(buffer, LEAD_BYTES, length);
      await source.fill(bytes, offset);
      return bytes;
    };
    const digestFetched = async (block: Block, pieces: Piece[], fetched?: Buffer): Promise<Digest[]> => {
      const memory = (fetched ?? (await fetch(block))).buffer;
      const shifted = pieces.map((one) => ({ ...one, start: LEAD_BYTES + one.start - block.offset }));
      return (isLarge && (await source.digester?.digestMemory(memory, shifted))) || digestInMemory(memory, shifted);
    };

    for (let block; (block = blocks[next++]);) {
      const [own, headers] = [block, headersIn(block)];
      const digestInPlace = isLarge && headers.length <= MOST_HEADERS_READ_SINGLY ? source.digest : undefined;
      const reading = digestInPlace
        ? Promise.all(
            headers.map(async ({ index, offset }) => open(index, await source.read(offset, HEADER_BYTES))),
          ).then(() => undefined)
        : fetch(own).then(
            (bytes) => (
              headers.forEach(({ index, offset }) => open(index, bytes.subarray(offset - own.offset))),
              bytes
            ),
          );
      // A header must have been read before the blocks that follow it are cut into pieces.
      inOrder = Promise.all([inOrder, reading]).then(() => undefined);
      await inOrder;
      const pieces = piecesOf(own);
      const digests = (await digestInPlace?.(pieces)) ?? (await digestFetched(own, pieces, await reading));
      for (const [place, { crc, nan, infinite }] of digests.entries()) {
        const { index, after } = pieces[place] as (typeof pieces)[number];
        const total = totals[index] as Digest;
        // Each piece's share of the CRC depends only on how much follows it, so they may come in any order.
        total.crc = combineCrcs(crc, total.crc, after);
        total.nan += nan;
        total.infinite += infinite;
      }
    }
    // The memory is reused only after success, since a read that has timed out may still write to it.
    if (buffer) spare.push(buffer);
  };
  const lanes = Math.min(blocks.length, Math.max(2, MOST_LANES - lanesInUse));
  lanesInUse += lanes;
  await Promise.all(Array.from({ length: lanes }, lane)).finally(() => (lanesInUse -= lanes));
  return totals.map((total, index) => payloads[index] && total);
}
