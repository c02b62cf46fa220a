import { crc32 } from '../digest/crc';
import { parameterOfState } from '../facts/parts';
import type { Remains, Segment } from '../format';
import { PARTIAL_LABEL } from '../partial';
import { prunePickle, type Losses } from '../pickle/prune';
import { layOutZip, type NewRecord } from './zip-writer';

/** A new `torch.save` zip, with the whole storages and a pickle that no longer names the lost ones. */
export async function rebuildTorchArchive(remains: Remains): Promise<Segment[] | undefined> {
  const { tensorMap, structure, kept, conditions, label } = remains;
  const ofOptimizer = new Set(tensorMap.tensors.flatMap(({ name, keys }) => (parameterOfState(name) ? keys : [])));
  const losses: Losses = {
    isLost: (key) => conditions.get(key)?.state !== 'whole',
    isOptimizerState: (key) => ofOptimizer.has(key),
  };
  const pickle = label ? await prunePickle(structure, losses) : structure;
  if (!pickle) return undefined;
  const record = (name: string, content: Buffer): NewRecord => ({
    name: `archive/${name}`,
    content,
    crc: crc32(content),
  });
  return layOutZip([
    record('data.pkl', pickle),
    record('byteorder', Buffer.from(tensorMap.bigEndian ? 'big' : 'little')),
    ...kept.map((block) => ({
      name: `archive/data/${block.key}`,
      content: block,
      crc: conditions.get(block.key)?.crc ?? 0,
    })),
    ...(label ? [record(PARTIAL_LABEL, Buffer.from(label))] : []),
    record('version', Buffer.from('3\n')),
  ]);
}
