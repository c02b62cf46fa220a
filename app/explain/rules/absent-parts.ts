import { baseName, parentPath } from '../../model/files/paths';
import { folderOf, type Item } from '../../model/report';
import { excerpt, sentences } from '../../text/wording';
import { isBareWeights, networksOf, valueIn } from '../holdings';
import type { Diagnosis, Rule, Save, Scene } from '../scene';
import { literal, passPath, python, withProgress } from '../steps';
import { OF_ADAPTER, readKeyError } from './state-dict-keys';

/** The save is whole, and less than the job takes it for: an adapter for a model, or weights for a training's state. */

const NO_MODEL =
  /Can't find a (checkpoint index|valid checkpoint)|no file named|does not appear to have a file named|Unrecognized model in|No such file.*(model\.(safetensors|bin)|config\.json)/;
const NO_OPTIMIZER =
  /checkpoint contains only the model|No such file.*\/(optimizer|scheduler|trainer_state)[\w.-]*['"]/;
const NO_ENGINE_STATE = /Can't find a valid checkpoint at|\[deepspeed\] failed to resume/;

export const adapterForModel: Rule = async (scene) => {
  const lacksLayers = readKeyError(scene)?.missing.keys.some((key) => !OF_ADAPTER.test(key));
  if (!lacksLayers && !NO_MODEL.test(scene.text)) return undefined;
  return scene.search(scene.candidates().slice(0, 1), async ({ item, contents }) => {
    const [network = []] = networksOf(contents);
    // An adapter's file may also hold a head, or the embeddings.
    if (network.length === 0 || network.filter(({ key }) => OF_ADAPTER.test(key)).length < network.length / 2)
      return undefined;
    const folder = parentPath(network[0]?.file.path ?? item.path);
    const settings =
      item.format === 'folder'
        ? contents
        : (await scene.open({ ...item, path: `${folder}/adapter_config.json`.replace(/^\.\//, '') }))?.contents;
    const [base, kind] = ['base_model_name_or_path', 'peft_type'].map((key) => settings && valueIn(settings, key));
    const isLora = kind === 'LORA' || network.some(({ key }) => key.includes('lora_'));
    const says = 'Put the adapter on the base model, and then resume or run as before:';
    return {
      path: item.path,
      meaning: `${scene.nameOf(item.path)} is whole, but holds only a ${isLora ? 'LoRA' : 'PEFT'} adapter, and the job loads it as a whole model.`,
      remedy:
        typeof base === 'string' && base
          ? `The rest of the weights are those of its base, ${excerpt(base, 200)}.`
          : 'The rest of the weights are those of its base model, which it does not name.',
      steps: kind
        ? [
            python(
              says,
              'from peft import PeftModel',
              `model = PeftModel.from_pretrained(model, ${literal(scene.jobPath(folder))}, is_trainable=True)`,
            ),
          ]
        : [],
    };
  });
};

/** The newest save of the run that has an optimizer. */
function findFullState(scene: Scene, item: Item): Item | undefined {
  const full = scene.savesIn(folderOf(item)).filter(({ optimizer }) => optimizer);
  return full.find(({ path }) => path === scene.runOf(item)?.latest) ?? full[0];
}

export function explainWeightsOnly(scene: Scene, { item, contents }: Save, wanted: string): Diagnosis {
  const full = findFullState(scene, item);
  const isByChoice = valueIn(contents, 'save_only_model') === true;
  const what = isBareWeights(contents) ? 'bare weights' : 'only weights';
  const isModelFolder = item.format === 'folder' && valueIn(contents, 'transformers_version') !== undefined;
  const load = python(
    'To train on from these weights, do not resume, and start from them:',
    `model = type(model).from_pretrained(${literal(scene.jobPath(item.path))})`,
  );
  return {
    path: item.path,
    meaning: `${scene.nameOf(item.path)} is whole, but holds ${what}, with no optimizer. The job wants ${wanted}.`,
    remedy: sentences(
      isByChoice && 'It was saved with save_only_model=True.',
      full
        ? `${withProgress(full)} holds the full state.`
        : "No save of this run has the optimizer's state, so the training cannot be resumed as it was. It can go on from these weights, with a fresh optimizer.",
    ),
    steps: full ? [passPath(scene, full.path)] : isModelFolder ? [load] : [],
  };
}

export const weightsForState: Rule = async (scene) => {
  const isOfEngine = NO_ENGINE_STATE.test(scene.text) && /deepspeed/i.test([scene.text, ...scene.frames].join());
  if (!isOfEngine && !NO_OPTIMIZER.test(scene.text)) return undefined;
  return scene.search(scene.candidates().slice(0, 1), (save) => {
    const { item, contents } = save;
    if (!contents.parts.includes('weights')) return undefined;
    if (!contents.parts.includes('optimizer'))
      return explainWeightsOnly(scene, save, isOfEngine ? "DeepSpeed's state" : 'a full training state');
    if (!isOfEngine || scene.partsOf(item).some(({ path }) => baseName(path).endsWith('_states.pt'))) return undefined;
    return {
      path: item.path,
      meaning: `${scene.nameOf(item.path)} is whole, but was saved without DeepSpeed, and the job wants DeepSpeed's state.`,
      remedy: 'Resume without DeepSpeed, or start a new training from its weights.',
      steps: [],
    };
  });
};
