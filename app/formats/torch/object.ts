import type { Source } from '../../model/files/source';
import type { StorageReader } from '../facts/scalars';
import type { Value } from '../pickle/values';
import type { Reader } from '../reader';
import { TORCH_CLAIM } from './index';
import { TorchArchive } from './open';

export interface TorchObject {
  value: Value;
  readStorage: StorageReader;
}

/** What a `torch.save` zip that has been found whole holds, as inert values. */
export async function readTorchObject(source: Source): Promise<TorchObject | undefined> {
  const archive = await TorchArchive.open(source);
  if (!archive?.directory) return undefined;
  const reading = (await archive.readPickle())?.reading;
  return reading?.outcome === 'whole' ? { value: reading.value, readStorage: archive.readStorage } : undefined;
}

/** Checks a `torch.save` file, and takes what `pick` wants from a whole one. */
export function torchReader<Data>(key: string, pick: (value: Value) => Data): Reader<Data> {
  return {
    key,
    async read(source, depth, formats) {
      const finding = await formats.check(source, TORCH_CLAIM, depth);
      const object = finding?.verdict === 'whole' ? await readTorchObject(source) : undefined;
      return { finding, data: object && pick(object.value) };
    },
  };
}
