import type { Source } from '../../model/files/source';
import type { TensorMap } from '../tensors/tensor-map';
import { HEADER_LENGTH_BYTES, readSafetensorsHeader } from './check';
import { torchNameOf } from './types';

export async function mapSafetensors(source: Source): Promise<TensorMap | undefined> {
  const header = await readSafetensorsHeader(source);
  if ('verdict' in header) return undefined;
  const { tensors, dataOffset, metadata } = header;
  return {
    structureName: 'the header',
    expectedSize: Math.max(source.size, dataOffset + (tensors.at(-1)?.end ?? 0)),
    blocks: tensors.map(({ name, begin, end }) => ({
      key: name,
      offset: dataOffset + begin,
      length: end - begin,
      present: dataOffset + end <= source.size,
    })),
    tensors: tensors.map(({ name, dtype, shape, begin, end }) => ({
      name,
      dtype: torchNameOf(dtype),
      shape,
      bytes: end - begin,
      keys: [name],
      reach: { start: 0, end: end - begin },
    })),
    value: {
      kind: 'dict',
      pairs: Object.entries(metadata).flatMap(([key, value]) => (typeof value === 'string' ? [key, value] : [])),
    },
    structure: { offset: HEADER_LENGTH_BYTES, length: dataOffset - HEADER_LENGTH_BYTES },
  };
}
