import type { SaveContents, SavedTensor } from '../../contents/save-reader';
import { folderOf, type Item, type Step } from '../../model/report';
import { formatShape } from '../../text/contents';
import { countOf, formatNumber, listOf, sentences } from '../../text/wording';
import { listKeys, networksOf } from '../holdings';
import type { Diagnosis, Rule, Save, Scene } from '../scene';
import { findLoadCall, literal, passPath, python, mergeStep, withProgress } from '../steps';

/** A tensor has another shape in the save than in the model: by design, or because it was saved ungathered. */

const SIZE = String.raw`torch\.Size\(\[([\d, ]*)\]\)`;
const MISMATCHES: [pattern: RegExp, order: ('key' | 'saved' | 'wanted')[]][] = [
  [
    new RegExp(String.raw`size mismatch for (\S+): copying a param with shape ${SIZE}.*?${SIZE}`, 'g'),
    ['key', 'saved', 'wanted'],
  ],
  [
    new RegExp(String.raw`Size mismatch between saved ${SIZE} and current: ${SIZE} for (\S+)`, 'g'),
    ['saved', 'wanted', 'key'],
  ],
  [
    new RegExp(String.raw`set a tensor of shape ${SIZE} in "(\S+)" \(which has shape ${SIZE}`, 'g'),
    ['saved', 'key', 'wanted'],
  ],
  [
    new RegExp(String.raw`^(\S+)\s*\|\s*MISMATCH\s*\|.*?ckpt: ${SIZE} vs model:\s*${SIZE}`, 'gm'),
    ['key', 'saved', 'wanted'],
  ],
];
const OF_FLAT_WEIGHTS = /'weight' must be 2-D|_flat_param|mat2 must be a matrix, got 1-D/;

interface Mismatch {
  key: string;
  saved: number[];
  wanted: number[];
}

function readMismatches({ error, text }: Scene): Mismatch[] {
  // Transformers prints its table of them before it raises.
  const all = /ignore_mismatched_sizes/.test(text) ? [...error.before.map((line) => line.text), text].join('\n') : text;
  const found = MISMATCHES.flatMap(([pattern, order]) =>
    [...all.matchAll(pattern)].map((match) => {
      const field = (name: (typeof order)[number]): string => match[order.indexOf(name) + 1] ?? '';
      const shapeOf = (list: string): number[] => (list.match(/\d+/g) ?? []).map(Number);
      return { key: field('key'), saved: shapeOf(field('saved')), wanted: shapeOf(field('wanted')) };
    }),
  );
  return [...new Map(found.map((one) => [`${one.key} ${String(one.saved)}`, one])).values()];
}

/** A loader may name a tensor from its own module, or with a prefix or an adapter's name that it has added. */
function findTensor(contents: SaveContents, key: string, shape: number[]): SavedTensor | undefined {
  const asSaved = key.replace(/(?<=\.lora_\w+)\.\w+(?=\.weight$)/, '');
  const isNamed = ({ key: own }: SavedTensor): boolean =>
    own === key || own === asSaved || own.endsWith(`.${key}`) || key.endsWith(`.${own}`);
  return networksOf(contents)
    .flat()
    .find((tensor) => isNamed(tensor) && String(tensor.shape) === String(shape));
}

/** A tied weight is saved once and reported twice, so most will do. */
function findAll(contents: SaveContents, mismatches: Mismatch[], side: 'saved' | 'wanted'): SavedTensor[] | undefined {
  const some = mismatches.slice(0, 50);
  const found = some.flatMap((one) => findTensor(contents, one.key, one[side]) ?? []);
  return found.length > 0 && found.length >= some.length / 2 ? found : undefined;
}

/** What a dimension usually is, by the tensor's key and the axis. The first that fits counts. */
const DIMENSIONS: [key: RegExp, axis: number | undefined, meaning: string][] = [
  [/lora_A/, 0, "the adapter's rank"],
  [/lora_B/, 1, "the adapter's rank"],
  [/pos(ition(al)?)?_?emb|wpe/i, undefined, 'the longest sequence, or the number of image patches'],
  [
    /wte|embed_tokens|word_emb|tok_emb|token_emb|lm_head|(^|\.)(embed(ding)?|shared)\.weight/,
    0,
    'the size of the vocabulary, which grows when tokens are added',
  ],
  [/(^|\.)(head|fc|classifier|score|cls|out(put)?)(\.\w+)?\.(weight|bias)$/, 0, 'the number of classes, or of outputs'],
  [/^(\w+\.)?(conv1|conv_in|stem\.\w+|patch_embed\.proj)\.weight$/, 1, 'the number of input channels'],
];

function describeDimension(
  contents: SaveContents,
  mismatches: Mismatch[],
  tensors: SavedTensor[],
): { text: string; isVocabulary: boolean; size: number } {
  const [{ saved, wanted }] = mismatches as [Mismatch];
  const axis = saved.findIndex((length, at) => length !== wanted[at]);
  const size = saved[axis] ?? 0;
  if (saved.length !== wanted.length)
    return {
      text: 'They differ in their number of dimensions, so that is another kind of layer.',
      isVocabulary: false,
      size,
    };
  if (saved.length === 2 && String(saved.toReversed()) === String(wanted))
    return { text: 'One is the other transposed, as between a Linear and a Conv1D layer.', isVocabulary: false, size };
  const meaningOf = (one: Mismatch): string | undefined => {
    const own = one.saved.findIndex((length, at) => length !== one.wanted[at]);
    const key = tensors.find((tensor) => tensor.key.endsWith(one.key))?.key ?? one.key;
    return DIMENSIONS.find(([pattern, where = own]) => pattern.test(key) && where === own)?.[2];
  };
  const [meaning, other] = new Set(mismatches.map(meaningOf));
  const usual =
    other !== undefined || mismatches.some((one) => !meaningOf(one))
      ? mismatches.length > 3
        ? "the model's width"
        : "that layer's width"
      : meaning;
  const settings = contents.scalars.filter(
    ([name, value]) =>
      value === size &&
      /size|dim|num_|n_|classes|channels|rank|width|len|(^|\.)r$/i.test(name) &&
      !/batch|world/.test(name),
  );
  const text = sentences(
    `That dimension is usually ${usual}.`,
    settings.length > 0 &&
      settings.length <= 3 &&
      `The save has ${listOf(settings.map(([name]) => name))} = ${formatNumber(size)}.`,
  );
  return { text, isVocabulary: usual?.includes('vocabulary') === true, size };
}

async function explainChange(
  scene: Scene,
  save: Save,
  mismatches: Mismatch[],
  tensors: SavedTensor[],
): Promise<Diagnosis> {
  const [{ saved, wanted }, first] = [mismatches[0] as Mismatch, tensors[0] as SavedTensor];
  const { text, isVocabulary, size } = describeDimension(save.contents, mismatches, tensors);
  const fitting = await scene.search(
    scene.neighboursOf(save.item),
    (other) => findAll(other.contents, mismatches, 'wanted') && other.item,
  );
  const steps: Step[] = [];
  if (isVocabulary && save.contents.scalars.some(([name]) => name.endsWith('transformers_version')))
    steps.push(
      python(
        'Add the same tokens to the tokenizer as the first job did, and before resuming:',
        `model.resize_token_embeddings(${size})`,
      ),
    );
  if (fitting)
    steps.push(passPath(scene, fitting.path, 'If the model is right and the save is not, give the job this:'));
  const call = findLoadCall(scene, tensors);
  if (call?.isOwn && mismatches.length <= 4) {
    const keys = mismatches.map(({ key }) => literal(key)).join(', ');
    const says = 'If the change is meant, leave out the optimizer, and load all but those tensors, which start afresh:';
    steps.push(
      python(
        says,
        `${call.model}.load_state_dict({k: v for k, v in ${call.state}.items() if k not in {${keys}}}, strict=False)`,
      ),
    );
  }
  return {
    path: save.item.path,
    meaning: `${scene.nameOf(save.item.path)} is whole, but its ${first.key} is ${formatShape(saved)}, where the job's model has ${formatShape(wanted)}.`,
    remedy: sentences(
      mismatches.length > 1 &&
        `${countOf(mismatches.length - 1, 'more tensor differs', 'more tensors differ')}: ${listKeys(
          mismatches.slice(1).map(({ key }) => key),
          2,
        )}.`,
      text,
      saved.length === wanted.length && `To resume from it, build the model with ${formatNumber(size)} there.`,
      fitting
        ? `${withProgress(fitting)} has the model's shapes.`
        : scene.neighboursOf(save.item).length > 0 && "No save that was looked at nearby has the model's shapes.",
    ),
    steps,
  };
}

const isUngathered = ({ warnings }: Item): boolean => warnings.includes('no-usable-weights');

function explainUngathered(scene: Scene, item: Item, how: string): Diagnosis {
  const saves = scene.savesIn(folderOf(item));
  const isFolder = item.format === 'folder';
  const holders = isFolder ? [item, ...saves] : saves;
  const shards = holders
    .map((one) => scene.frameworks.findShards(scene.partsOf(one).map(({ path }) => path)))
    .find(Boolean);
  const sound = saves.find(
    (one) =>
      one !== item &&
      ![one, ...scene.partsOf(one)].some(isUngathered) &&
      !scene.frameworks.findShards(scene.partsOf(one).map(({ path }) => path)),
  );
  const steps: Step[] = [];
  if (shards)
    steps.push(mergeStep(scene, 'Merge the shards with their own converter, and load what it writes:', item, shards));
  else if (sound) steps.push(passPath(scene, sound.path));
  return {
    path: item.path,
    meaning: `${scene.nameOf(item.path)} holds no usable weights: its tensors are ${how}, since one rank saved them without gathering them from the others, under ZeRO-3 or FSDP.`,
    remedy: shards
      ? `The real values are in ${shards.sharding.noun}, in ${scene.nameOf(shards.folder)}.`
      : sentences(
          'No shards lie here from which they could be put together.',
          sound && `${withProgress(sound)} has whole weights.`,
          "Have the job gather them when it saves: with DeepSpeed's stage3_gather_16bit_weights_on_model_save, or FSDP's full state dict.",
        ),
    steps,
  };
}

export const changedShapes: Rule = async (scene) => {
  const mismatches = readMismatches(scene);
  if (mismatches.length === 0) {
    const isOfLoad = OF_FLAT_WEIGHTS.test(scene.text);
    const item = isOfLoad ? [...scene.candidates(), ...scene.report.items].find(isUngathered) : undefined;
    return item && explainUngathered(scene, scene.saveAround(item.path) ?? item, 'empty or flattened');
  }
  const flat = mismatches.filter(({ saved, wanted }) => saved.length === 1 && (saved[0] === 0 || wanted.length > 1));
  const explain = (save: Save): Promise<Diagnosis> | Diagnosis | undefined => {
    const tensors = findAll(save.contents, mismatches, 'saved');
    if (!tensors) return undefined;
    if (flat.length < mismatches.length / 2) return explainChange(scene, save, mismatches, tensors);
    return explainUngathered(scene, save.item, flat.every(({ saved }) => saved[0] === 0) ? 'empty' : 'flattened');
  };
  return scene.identify(explain);
};
