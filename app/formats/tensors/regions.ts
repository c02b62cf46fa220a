import type { Region } from '../../model/results/inspection';
import { excerpt } from '../../text/wording';
import type { Conditions } from './condition';
import type { TensorMap } from './tensor-map';

const MOST_REGIONS = 400;

/** Each block takes in the header before it. Neighbours too small to see are joined, if they are alike. */
export function mapRegions(
  { blocks, tensors, expectedSize, structureName = 'the pickle', endName = 'the zip directory' }: TensorMap,
  conditions: Conditions,
  size: number,
): Region[] {
  if (blocks.length === 0) return [];
  const names = new Map(tensors.toReversed().flatMap(({ keys, name }) => keys.map((key) => [key, name])));
  const regions: Region[] = [];
  let [offset, first] = [0, ''];
  const extend = (end: number, state: Region['state'], label: string): void => {
    const [last, length] = [regions.at(-1), end - offset];
    if (length <= 0) return;
    if (last?.state === state && last.length + length < expectedSize / MOST_REGIONS) {
      Object.assign(last, { length: last.length + length, label: first === label ? label : `${first} to ${label}` });
    } else regions.push({ offset, length, state, label: (first = label) });
    offset = end;
  };
  extend(Math.min(blocks[0]?.offset ?? 0, size), 'whole', structureName);
  // A block that was left out is drawn where it belongs, and moves the rest along.
  let shift = 0;
  for (const { key, offset: start, length, isLeftOut } of blocks) {
    if (isLeftOut) shift += length;
    const label = excerpt(names.get(key) ?? `storage ${key}`, 120);
    extend(isLeftOut ? offset + length : start + length + shift, conditions.get(key)?.state ?? 'cut', label);
  }
  extend(
    expectedSize + shift,
    expectedSize > size ? 'cut' : regions.at(-1)?.state === 'zeroed' ? 'zeroed' : 'whole',
    endName,
  );
  return regions;
}
