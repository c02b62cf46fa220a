import type { Source } from '../../model/files/source';
import type { RegionState } from '../../model/results/inspection';
import { BlockReader } from '../binary/block-reader';
import { LONG_ZERO_RUN, startOfZeroTail } from '../binary/zeros';
import { digestStretches } from '../digest/stretches';
import type { Block, Tensor, TensorMap } from './tensor-map';

const ZERO_SECTOR = Buffer.alloc(512);

export interface Condition {
  state: RegionState;
  /** The CRC-32 of the block's bytes as they are now, if they have been read. */
  crc?: number;
}

export type Conditions = Map<string, Condition>;

/** What shows without reading any tensor. */
export function presenceOf({ blocks }: TensorMap): Conditions {
  return new Map(blocks.map(({ key, present }) => [key, { state: present ? 'whole' : 'cut' }]));
}

async function holdsZeroSector(source: Source, { offset, length }: Block): Promise<boolean> {
  for await (const chunk of new BlockReader(source).chunks(offset, offset + length))
    if (chunk.includes(ZERO_SECTOR)) return true;
  return false;
}

async function checksumsOf(source: Source, { inflate }: TensorMap, blocks: Block[]): Promise<(number | undefined)[]> {
  if (!inflate) return (await digestStretches(source, blocks)).map((digest) => digest?.crc);
  const crcs = [];
  for (const block of blocks) crcs.push(await inflate(block));
  return crcs;
}

/** Reads every block. With no CRC to go by, one that reaches into the zeros at the file's end is not trusted. */
export async function verifyBlocks(source: Source, tensorMap: TensorMap): Promise<Conditions> {
  const conditions = presenceOf(tensorMap);
  const present = tensorMap.blocks.filter((block) => block.present);
  const [crcs, tail] = await Promise.all([checksumsOf(source, tensorMap, present), startOfZeroTail(source)]);
  // Without trailers, a short run of zeros at the end may be values.
  const zeros = tensorMap.hasTrailers || source.size - tail >= LONG_ZERO_RUN ? tail : Infinity;
  const isZeroed = ({ offset, length }: Block): boolean => length > 0 && offset + length > zeros;

  for (const block of tensorMap.blocks) {
    if (!block.present && block.offset + block.length <= source.size && isZeroed(block))
      conditions.set(block.key, { state: 'zeroed' });
  }
  for (const [index, block] of present.entries()) {
    const crc = crcs[index];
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
