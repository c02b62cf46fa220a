import type { Source } from '../../model/source';
import type { TensorMap } from '../tensors/tensor-map';
import { HEADER_LENGTH_BYTES, readSafetensorsHeader } from './check';

const SAFETENSORS_TYPES: Record<string, string> = {
  F8_E4M3: 'float8_e4m3fn',
  F8_E5M2: 'float8_e5m2',
  F8_E8M0: 'float8_e8m0fnu',
  F8_E4M3FNUZ: 'float8_e4m3fnuz',
  F8_E5M2FNUZ: 'float8_e5m2fnuz',
};
const SAFETENSORS_KINDS: Record<string, string> = { F: 'float', BF: 'bfloat', I: 'int', U: 'uint', C: 'complex' };

const torchNameOf = (dtype: string): string =>
  SAFETENSORS_TYPES[dtype] ?? dtype.replace(/^[A-Z]+/, (kind) => SAFETENSORS_KINDS[kind] ?? kind).toLowerCase();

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
