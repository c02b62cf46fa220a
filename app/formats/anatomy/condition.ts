import type { RegionState } from '../../inspection';
import { BlockReader } from '../block-reader';
import { digestStretches } from '../digest/stretches';
import type { Source } from '../source';
import { LONG_ZERO_RUN, startOfZeroTail } from '../zeros';
import type { Anatomy, Block, Tensor } from './anatomy';

const ZERO_SECTOR = Buffer.alloc(512);

export interface Condition {
  state: RegionState;
  /** Of the bytes as they are, if they have been read. */
  crc?: number;
}

export type Conditions = Map<string, Condition>;

/** What shows without reading any tensor. */
export function presenceOf({ blocks }: Anatomy): Conditions {
  return new Map(blocks.map(({ key, present }) => [key, { state: present ? 'whole' : 'cut' }]));
}

async function holdsZeroSector(source: Source, { offset, length }: Block): Promise<boolean> {
  for await (const chunk of new BlockReader(source).chunks(offset, offset + length))
    if (chunk.includes(ZERO_SECTOR)) return true;
  return false;
}

/** Reads every block. With no CRC to go by, one that reaches into the zeros at the file's end is not trusted. */
export async function verifyBlocks(source: Source, anatomy: Anatomy): Promise<Conditions> {
  const conditions = presenceOf(anatomy);
  const present = anatomy.blocks.filter((block) => block.present);
  const [digests, tail] = await Promise.all([digestStretches(source, present), startOfZeroTail(source)]);
  // In a zip a descriptor follows each block, so any zeros that swallow one count. Elsewhere they may be values.
  const zeros = anatomy.format === 'torch' || source.size - tail >= LONG_ZERO_RUN ? tail : Infinity;
  const isZeroed = ({ offset, length }: Block): boolean => length > 0 && offset + length > zeros;

  for (const block of anatomy.blocks) {
    if (!block.present && block.offset + block.length <= source.size && isZeroed(block))
      conditions.set(block.key, { state: 'zeroed' });
  }
  for (const [index, block] of present.entries()) {
    const crc = digests[index]?.crc;
    let state: RegionState = block.crc === undefined && isZeroed(block) ? 'zeroed' : 'whole';
    if (block.crc !== undefined && block.crc !== crc)
      state = (await holdsZeroSector(source, block)) ? 'zeroed' : 'bad-checksum';
    conditions.set(block.key, { state, crc });
  }
  return conditions;
}

export function stateOfTensor({ keys }: Tensor, conditions: Conditions): RegionState {
  return keys.map((key) => conditions.get(key)?.state ?? 'cut').find((state) => state !== 'whole') ?? 'whole';
}
