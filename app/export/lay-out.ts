import type { SaveContents, SavedTensor, SaveFile } from '../contents/save-reader';
import type { Segment } from '../formats/format';
import { recordPickle } from '../formats/pickle/rewrite';
import { layOutSafetensors } from '../formats/safetensors/rebuild';
import { safetensorsNameOf } from '../formats/safetensors/types';
import { countElements } from '../formats/tensors/flat-map';
import { isDense } from '../formats/tensors/tensor-bytes';
import type { Block } from '../formats/tensors/tensor-map';
import { pickleStateDict, torchHasType } from '../formats/torch/write/state-dict';
import { layOutTorchArchive } from '../formats/torch/write/zip-writer';
import { Refusal } from '../model/failure';
import { baseName } from '../model/files/paths';
import type { Copier } from './copier';
import { planEdits } from './pickle-edits';
import { holderOf, type Selection } from './selection';

/** Lays out an exported file in each of the formats that can be written. */

export interface Job {
  save: SaveContents;
  selection: Selection;
  copier: Copier;
  /** It is to be a state dict, whose keys leave out what held it. */
  isBare: boolean;
}

/** Each tensor with its key in a flat file, and its block. */
function flatten(
  { selection, isBare }: Job,
  format: string,
  hasType: (dtype: string) => unknown,
): [string, SavedTensor, Block][] {
  return [...selection.kept].map(([tensor, key]) => {
    if (isDense(tensor, tensor.block) && hasType(tensor.dtype))
      return [isBare ? key : holderOf(tensor) + key, tensor, tensor.block];
    const kind = tensor.inline
      ? 'a NumPy array'
      : tensor.reach && !tensor.isSpecial
        ? `of type ${tensor.dtype}`
        : 'no plain tensor';
    throw new Refusal(
      `${tensor.name} is ${kind}, and cannot be copied to ${format}. Leave it out with --drop${isBare ? '' : ' or --weights'}.`,
    );
  });
}

/** Tied weights and views each get bytes of their own, since the format lets no two tensors share any. */
export function layOutAsSafetensors(job: Job): Segment[] {
  const itemBytes = ({ bytes, shape }: SavedTensor): number => bytes / countElements(shape) || 0;
  // The widest types go first, so that each tensor lies at a multiple of its own width.
  const tensors = flatten(job, 'safetensors', safetensorsNameOf).sort(([, a], [, b]) => itemBytes(b) - itemBytes(a));
  const { format, scalars = [] } = tensors[0]?.[1].file ?? {};
  return layOutSafetensors(
    tensors.map(([name, tensor, block]) => ({
      name,
      fields: { dtype: safetensorsNameOf(tensor.dtype), shape: tensor.shape },
      content: job.copier.values(tensor, block),
    })),
    format === 'safetensors' && scalars.length > 0 ? Object.fromEntries(scalars) : { format: 'pt' },
  );
}

/** Tensors that share a block go on sharing it. */
export function layOutAsStateDict(job: Job): Segment[] {
  const storages = new Map<Block, { name: string; file: SaveFile }>();
  const entries = flatten(job, "PyTorch's format", torchHasType).map(([key, tensor, block]) => {
    const storage = storages.get(block) ?? { name: String(storages.size), file: tensor.file };
    storages.set(block, storage);
    return { key, tensor, storage: { key: storage.name, bytes: block.length } };
  });
  const records = [...storages].map(([block, { name, file }]) => ({
    name,
    content: job.copier.block(file, block),
    crc: block.crc,
  }));
  return layOutTorchArchive(pickleStateDict(entries), records);
}

/** All that is no tensor keeps its own opcodes. */
export async function layOutAsEdited({ save, selection, copier, isBare }: Job, file: SaveFile): Promise<Segment[]> {
  const { structure, blocks = [], bigEndian } = file.map ?? {};
  const pickle =
    structure && (await recordPickle(await copier.sourceOf(file).read(structure.offset, structure.length)));
  if (!pickle) throw new Refusal(`The pickle in ${baseName(file.path)} cannot be written again.`);
  const { bytes, storages } = pickle.write(planEdits(pickle.value, save.tensors, selection, isBare));
  const byKey = new Map(blocks.map((block) => [block.key, block]));
  // In the order in which the pickle names them, as PyTorch writes them, so that a cut copy can be salvaged.
  const records = [...storages].map((key) => {
    const block = byKey.get(key);
    if (!block?.present) throw new Refusal(`${baseName(file.path)} lacks its storage ${key}.`);
    return { name: key, content: copier.block(file, block), crc: block.crc };
  });
  return layOutTorchArchive(bytes, records, { byteorder: bigEndian ? 'big' : 'little' });
}
