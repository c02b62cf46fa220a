import type { Part } from '../../model/facts';
import type { Source } from '../../model/files/source';
import { COMPONENTS, type Component, type Inspection, type Region } from '../../model/results/inspection';
import { excerpt } from '../../text/wording';
import { assignParts } from '../facts/parts';
import { scalarOf, type StorageReader } from '../facts/scalars';
import { dottedName, walkValues } from '../facts/tensors';
import type { Format } from '../format';
import { entriesOf, isNode, type Value } from '../pickle/values';
import { presenceOf, stateOfTensor, verifyBlocks, type Conditions } from './condition';
import { surveyPickle } from './pickled';
import type { TensorMap } from './tensor-map';

const MOST_REGIONS = 400;
const MOST_SCALARS = 300;
const MOST_TENSORS = 50_000;
const LONGEST_SCALAR_NAME = 2000;

const COMPONENT_OF: Partial<Record<Part, Component>> = {
  weights: 'model',
  'averaged weights': 'model',
  optimizer: 'optimizer',
  scheduler: 'scheduler',
  'random state': 'random state',
};

/** Nothing for a figure that is kept beside the model, such as a loss. */
export const componentOf = (part: Part | undefined): Component | undefined => part && COMPONENT_OF[part];

/** Each block takes in the header before it. Neighbours too small to see are joined, if they are alike. */
function mapRegions(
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

async function listScalars(
  source: Source,
  { value: root, blocks, readStorage: readOwn }: TensorMap,
  ofParts: ReadonlySet<string>,
): Promise<[string, string][]> {
  const fields: [string, Value][] = [];
  walkValues(root, (node, trail, tensor) => {
    if (tensor || fields.length > 20 * MOST_SCALARS) return;
    for (const [key, value] of entriesOf(node)) {
      if (typeof key === 'string') fields.push([dottedName({ parent: trail, key }), value]);
    }
  });
  const readStorage: StorageReader = async ({ key, bytes = 0 }) => {
    const block = blocks.find((one) => one.key === key);
    return block?.present ? source.read(block.offset, bytes) : undefined;
  };
  const scalars: [string, string][] = [];
  for (const [name, value] of fields) {
    // A model and its optimizer have tensors of one element by the hundred, and each would cost a read.
    const isFigure = !name.includes('.') || !ofParts.has(name);
    const shown = isNode(value) ? await scalarOf(value, isFigure ? (readOwn ?? readStorage) : undefined) : value;
    if (shown === undefined || shown === null || /(^|\.)_metadata\b/.test(name)) continue;
    if (
      scalars.push([
        excerpt(name, LONGEST_SCALAR_NAME),
        excerpt(
          String(typeof shown === 'number' && !Number.isInteger(shown) ? Number(shown.toPrecision(6)) : shown),
          120,
        ),
      ]) === MOST_SCALARS
    )
      break;
  }
  return scalars;
}

/** Says what a file holds and where, as far as it goes. With `verify`, every byte is read. */
export async function inspectSource(
  source: Source,
  format: Format | undefined,
  verify: boolean,
): Promise<Inspection | undefined> {
  const tensorMap = await format?.contents?.(source);
  if (!tensorMap) return undefined;
  const conditions = verify ? await verifyBlocks(source, tensorMap) : presenceOf(tensorMap);
  const parts = assignParts(tensorMap.tensors);
  const held = new Set([...parts.values(), ...surveyPickle(tensorMap.value).parts].map(componentOf));
  return {
    verified: verify,
    regions: mapRegions(tensorMap, conditions, source.size),
    tensors: tensorMap.tensors.slice(0, MOST_TENSORS).map((tensor) => {
      const { name, dtype, shape, bytes } = tensor;
      return { name, dtype, shape, bytes, state: stateOfTensor(tensor, conditions) };
    }),
    scalars: await listScalars(source, tensorMap, new Set([...parts.keys()].map(({ name }) => name))),
    holds: COMPONENTS.filter((component) => held.has(component)),
  };
}
