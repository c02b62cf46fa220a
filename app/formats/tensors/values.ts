import { groupBy } from '../../model/collections';
import type { FloatType, Source } from '../../model/files/source';
import type { Values } from '../../model/finding';
import { bytesOfFloat, isFloatType } from '../digest/floats';
import { digestStretches } from '../digest/stretches';
import type { Format } from '../format';
import type { Block } from './tensor-map';

const MOST_NAMED = 20;

const HALVES: Record<string, FloatType> = { complex64: 'float32', complex128: 'float64' };

/** Looks for NaN in a whole file's floating-point tensors. Nothing if its format does not allow that. */
export async function searchValues(source: Source, format: Format | undefined): Promise<Values | undefined> {
  const tensorMap = format?.values && (await format.contents?.(source));
  if (!tensorMap || tensorMap.inflate || tensorMap.bigEndian) return undefined;
  const blocks = new Map(tensorMap.blocks.map((block): [string, Block] => [block.key, block]));
  const views = tensorMap.tensors.flatMap(({ name, dtype, keys: [key = ''], reach }) => {
    const [block, type] = [blocks.get(key), HALVES[dtype] ?? dtype];
    if (!block?.present || !reach || !isFloatType(type)) return [];
    const length = Math.min(reach.end, block.length) - reach.start;
    const isSound =
      reach.start >= 0 && Number.isInteger(reach.start) && length > 0 && length % bytesOfFloat(type) === 0;
    return isSound ? { name, type, offset: block.offset + reach.start, length } : [];
  });
  // Tied weights are read once.
  const groups = [...groupBy(views, ({ offset, length, type }) => `${offset} ${length} ${type}`).values()];
  const stretches = groups.flatMap((group) => (group[0] ? { ...group[0], names: group.map(({ name }) => name) } : []));
  stretches.sort((a, b) => a.offset - b.offset);
  const digests = await digestStretches(source, stretches);
  const names = stretches.flatMap(({ names }, index) => (digests[index]?.nan ? names : []));
  const infinite = digests.reduce((sum, digest) => sum + (digest?.infinite ?? 0), 0);
  return { nanTensors: names.length, names: names.slice(0, MOST_NAMED), infinite };
}

/** The findings of a checkpoint's parts as one. Nothing if none could be searched. */
export function mergeValues(parts: (Values | undefined)[]): Values | undefined {
  return parts.reduce(
    (all, part) =>
      all && part
        ? {
            nanTensors: all.nanTensors + part.nanTensors,
            names: [...all.names, ...part.names].slice(0, MOST_NAMED),
            infinite: all.infinite + part.infinite,
          }
        : (all ?? part),
    undefined,
  );
}
