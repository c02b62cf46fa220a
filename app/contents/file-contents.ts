import { assignParts } from '../formats/facts/parts';
import type { StorageReader } from '../formats/facts/scalars';
import type { Format } from '../formats/format';
import { presenceOf, stateOfTensor, verifyBlocks } from '../formats/tensors/condition';
import { surveyPickle } from '../formats/tensors/pickled';
import { mapRegions } from '../formats/tensors/regions';
import type { Block, Tensor, TensorMap } from '../formats/tensors/tensor-map';
import type { Part } from '../model/facts';
import type { Source } from '../model/files/source';
import type { Region, RegionState } from '../model/results/inspection';
import { blankDigits } from '../names/name';
import { scalarsOfPickle, type ScalarReaders, type Scalars } from './scalars';

export interface ListedTensor extends Tensor {
  /** Its key in the dictionary that holds it, which is what `load_state_dict` goes by. */
  key: string;
  state: RegionState;
  /** Absent unless its data lies as it is in one block of this file. */
  block?: Block;
}

/** What one file holds. */
export interface FileContents {
  tensors: ListedTensor[];
  scalars: Scalars;
  parts: Part[];
  regions: Region[];
  /** Absent for JSON, and for a distributed checkpoint's metadata. */
  map?: TensorMap;
  omission?: string;
}

/** As far as the file goes. With `verify`, every byte is read. Nothing if too little is left. */
export async function readFileContents(
  source: Source,
  format: Format | undefined,
  verify = false,
): Promise<FileContents | undefined> {
  const map = await format?.contents?.(source);
  if (!map) return undefined;
  const conditions = verify ? await verifyBlocks(source, map) : presenceOf(map);
  const [parts, blocks] = [assignParts(map.tensors), new Map(map.blocks.map((block) => [block.key, block]))];
  const tensors = map.tensors.map((tensor) => ({
    ...tensor,
    key: tensor.key ?? tensor.name,
    part: parts.get(tensor),
    state: stateOfTensor(tensor, conditions),
    block: map.inflate || map.bigEndian ? undefined : blocks.get(tensor.keys[0] ?? ''),
  }));

  const readStorage: StorageReader = async ({ key, bytes = 0 }) => {
    const block = blocks.get(key);
    return block?.present ? source.read(block.offset, bytes) : undefined;
  };
  const pickleStart = map.structure?.offset ?? (map.hasTrailers || map.inflate ? undefined : 0);
  const readers: ScalarReaders = {
    readStorage: map.readStorage ?? readStorage,
    readPayload: pickleStart === undefined ? undefined : (offset, length) => source.read(pickleStart + offset, length),
  };
  // A model and its optimizer have tensors of one element by the hundred, so the first of each kind stands for the rest.
  const ofParts = tensors.filter(({ part }) => part);
  const firsts = new Set(new Map(ofParts.toReversed().map(({ name }) => [blankDigits(name), name])).values());
  const skipped = new Set(ofParts.map(({ name }) => name).filter((name) => !firsts.has(name)));
  return {
    tensors,
    scalars: await scalarsOfPickle(map.value, readers, (name) => !skipped.has(name)),
    parts: [...new Set([...parts.values(), ...surveyPickle(map.value).parts])],
    regions: mapRegions(map, conditions, source.size),
    map,
  };
}
