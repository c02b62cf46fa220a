import { LIMITS } from '../limits';
import { readPickle } from '../pickle/read';
import type { Value } from '../pickle/values';
import { checkpointReader, type Reader } from '../reader';
import { bufferSource, type Source } from '../source';
import type { StorageReader } from '../training/scalars';
import { unlessZipFault } from '../zip/archive';
import { readDirectory } from '../zip/directory';
import { readRecord } from '../zip/records';

export interface TorchObject {
  value: Value;
  readStorage: StorageReader;
}

/** What a `torch.save` zip that has been found whole holds, as inert values. */
export async function readTorchObject(source: Source): Promise<TorchObject | undefined> {
  const directory = await readDirectory(source);
  if (directory.outcome !== 'found') return undefined;
  const data = directory.records.find(({ name }) => /^[^/]*\/data\.pkl$/.test(name));
  if (!data || data.size > LIMITS.inflatedBytes) return undefined;
  const reading = await readPickle(bufferSource(await readRecord(source, directory, data)));
  const readStorage: StorageReader = async ({ key }) => {
    const record = directory.records.find(({ name }) => name.endsWith(`/data/${key}`));
    return record && readRecord(source, directory, record, 16).catch(unlessZipFault);
  };
  return reading.outcome === 'whole' ? { value: reading.value, readStorage } : undefined;
}

/** Checks a `torch.save` file, and takes what `pick` wants from a whole one. */
export function torchReader<Data>(key: string, pick: (value: Value) => Data): Reader<Data> {
  return {
    key,
    async read(source, depth) {
      const { finding } = await checkpointReader('torch').read(source, depth);
      const object = finding?.verdict === 'whole' ? await readTorchObject(source) : undefined;
      return { finding, data: object && pick(object.value) };
    },
  };
}
