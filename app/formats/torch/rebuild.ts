import { parameterOfState } from '../facts/parts';
import type { Remains, Segment } from '../format';
import { PARTIAL_LABEL } from '../partial';
import { recordPickle, type Losses } from '../pickle/rewrite';
import { layOutTorchArchive } from './write/zip-writer';

/** A new `torch.save` zip, with the whole storages and a pickle that no longer names the lost ones. */
export async function rebuildTorchArchive(remains: Remains): Promise<Segment[] | undefined> {
  const { tensorMap, structure, kept, conditions, label } = remains;
  const ofOptimizer = new Set(tensorMap.tensors.flatMap(({ name, keys }) => (parameterOfState(name) ? keys : [])));
  const losses: Losses = {
    isLost: (key) => conditions.get(key)?.state !== 'whole',
    isOptimizerState: (key) => ofOptimizer.has(key),
  };
  const pickle = label ? (await recordPickle(structure, losses))?.write().bytes : structure;
  if (!pickle) return undefined;
  return layOutTorchArchive(
    pickle,
    kept.map((block) => ({ name: block.key, content: block, crc: conditions.get(block.key)?.crc ?? 0 })),
    { byteorder: tensorMap.bigEndian ? 'big' : 'little', ...(label && { [PARTIAL_LABEL]: label }) },
  );
}
