import { readPickle } from '../pickle/read';
import { startsAsPickle } from '../plain-pickle';
import { HEADER_LENGTH_BYTES, looksLikeSafetensors, readSafetensorsHeader } from '../safetensors';
import type { Source } from '../source';
import { COUNT_BYTES, isLegacyTorch, readLegacyLayout } from '../torch/legacy';
import { readLocalHeader } from '../zip/local-header';
import type { Anatomy } from './anatomy';
import { tensorsIn } from './pickled';
import { anatomyOfTorch } from './torch';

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

async function anatomyOfSafetensors(source: Source): Promise<Anatomy | undefined> {
  const header = await readSafetensorsHeader(source);
  if ('verdict' in header) return undefined;
  const { tensors, dataOffset, metadata } = header;
  return {
    format: 'safetensors',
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

async function anatomyOfLegacy(source: Source): Promise<Anatomy | undefined> {
  const layout = await readLegacyLayout(source);
  if ('verdict' in layout) return undefined;
  const { object, places, end: expectedSize } = layout;
  const blocks = [...places.values()].map(({ key, start, end }) => ({
    key,
    offset: start + COUNT_BYTES,
    length: end - start - COUNT_BYTES,
    present: end <= source.size,
  }));
  return { format: 'torch-legacy', expectedSize, blocks, tensors: tensorsIn(object.value), value: object.value };
}

/** Nothing for a format whose tensors cannot be placed, or a file too torn to say what it held. */
export async function anatomyOf(source: Source): Promise<Anatomy | undefined> {
  const head = await source.read(0, 4096);
  if (isLegacyTorch(head)) return anatomyOfLegacy(source);
  if (looksLikeSafetensors(head, false)) return anatomyOfSafetensors(source);
  const first = await readLocalHeader(source, 0);
  if (first) return anatomyOfTorch(source, first);
  const pickle = startsAsPickle(head) ? await readPickle(source) : undefined;
  if (!pickle || pickle.outcome === 'over-limit') return undefined;
  return {
    format: 'pickle',
    expectedSize: source.size,
    blocks: [],
    tensors: tensorsIn(pickle.value),
    value: pickle.value,
  };
}
