import type { SaveContents, SavedTensor } from '../contents/save-reader';
import { entriesOf, type Value } from '../formats/pickle/values';
import { groupBy } from '../model/collections';
import { countOf, excerpt, listOf, sentences } from '../text/wording';
import type { Save, Scene } from './scene';

/** What the rules ask of a save's contents. */

const MOST_KEYS_LISTED = 12;

/** The tensors of each dictionary that could be given to `load_state_dict`, the weights first. */
export function networksOf({ tensors }: SaveContents): SavedTensor[][] {
  const networks = [...groupBy(tensors, ({ name, key }) => name.slice(0, name.length - key.length)).values()];
  const holds = (own: SavedTensor[], wanted: string): boolean => own.some(({ part }) => part === wanted);
  return [
    ...networks.filter((own) => holds(own, 'weights')),
    ...networks.filter(
      (own) => !holds(own, 'weights') && !own.every(({ part }) => part === 'optimizer' || part === 'random state'),
    ),
  ];
}

export const keysOf = (value: Value | undefined): string[] =>
  entriesOf(value).flatMap(([key]) => (typeof key === 'string' ? key : []));

/** It is one state dict, with nothing around it. */
export const isBareWeights = ({ files, tensors, parts }: SaveContents): boolean =>
  files.length === 1 &&
  tensors.length > 0 &&
  !parts.includes('optimizer') &&
  tensors.every(({ name, key }) => name === key) &&
  keysOf(files[0]?.map?.value).length <= (files[0]?.format === 'safetensors' ? Infinity : tensors.length);

export const listKeys = (keys: string[], most = MOST_KEYS_LISTED): string =>
  listOf(
    keys.map((key) => excerpt(key)),
    most,
  );

/** The value whose name ends so. */
export const valueIn = ({ scalars }: SaveContents, key: string): SaveContents['scalars'][number][1] | undefined =>
  scalars.find(([name]) => name === key || name.endsWith(`.${key}`))?.[1];

/** All that is said of a save when nothing explains the error. */
export function describeHoldings(scene: Scene, { item, contents }: Save): string {
  const { parts, tensors, files } = contents;
  const keys = item.format === 'folder' || isBareWeights(contents) ? [] : keysOf(files[0]?.map?.value);
  const example = networksOf(contents)[0]?.[0];
  return sentences(
    `${scene.nameOf(item.path)} is whole. It holds ${parts.length > 0 ? `${listOf(parts, Infinity)}, in ` : ''}${countOf(tensors.length, 'tensor')}${example ? ` such as ${excerpt(example.key)}` : ''}.`,
    keys.length > 0 && `Its keys are ${listKeys(keys)}.`,
  );
}
