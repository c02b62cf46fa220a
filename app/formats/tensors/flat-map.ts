import type { Source } from '../../model/files/source';
import type { Value } from '../pickle/values';
import type { TensorMap } from './tensor-map';

/** A tensor whose data is one run of bytes. */
export interface PlacedTensor {
  name: string;
  /** As PyTorch would name it, where it has such a type. */
  dtype: string;
  shape: number[];
  bytes: number;
  /** Absent if its data is not in one place in this file. */
  offset?: number;
}

export const countElements = (shape: number[]): number => shape.reduce((product, length) => product * length, 1);

/** The map of a file that is a list of tensors, beside some named numbers and strings. */
export function flatMap(
  { size }: Pick<Source, 'size'>,
  tensors: PlacedTensor[],
  scalars: [string, Value][] = [],
): TensorMap {
  const blocks = tensors
    .flatMap(({ name, offset, bytes }) =>
      offset === undefined ? [] : { key: name, offset, length: bytes, present: offset + bytes <= size },
    )
    .sort((a, b) => a.offset - b.offset);
  return {
    structureName: 'the header',
    endName: 'the rest of the file',
    expectedSize: blocks.reduce((end, { offset, length }) => Math.max(end, offset + length), size),
    blocks,
    tensors: tensors.map(({ name, dtype, shape, bytes, offset }) => ({
      name,
      dtype,
      shape,
      bytes,
      ...(offset === undefined ? { keys: [] } : { keys: [name], reach: { start: 0, end: bytes } }),
    })),
    value: { kind: 'dict', pairs: scalars.flat() },
  };
}

/** A file that lies inside another, such as a stored record of a zip. */
export interface InnerMap {
  /** Goes before its tensors' names. */
  prefix: string;
  offset: number;
  map: TensorMap;
}

/** The map of a file that holds other files. */
export function joinMaps(source: Source, inner: InnerMap[], scalars: [string, Value][] = []): TensorMap {
  const blocks = inner.flatMap(({ prefix, offset, map }) =>
    map.blocks.map((block) => ({ ...block, key: prefix + block.key, offset: offset + block.offset })),
  );
  return {
    ...flatMap(source, [], scalars),
    expectedSize: inner.reduce((end, { offset, map }) => Math.max(end, offset + map.expectedSize), source.size),
    blocks: blocks.sort((a, b) => a.offset - b.offset),
    tensors: inner.flatMap(({ prefix, map }) =>
      map.tensors.map((one) => ({ ...one, name: prefix + one.name, keys: one.keys.map((key) => prefix + key) })),
    ),
  };
}
