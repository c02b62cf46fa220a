import { isJsonObject, type JsonObject } from '../formats/json';
import { anyJson, jsonReader, readJsonFile } from '../formats/json-file';
import type { Checklist } from '../layout/checklist';
import type { Framework } from '../layout/framework';
import { verdictOf, type RestartRule } from '../model/artifact';
import { groupBy } from '../model/collections';
import { childPath, compareNames, leadsDownwards, ROOT } from '../model/files/paths';
import { excerpt } from '../text/wording';
import { inspectDeepSpeed, isDeepSpeedFolder, isUniversal } from './deepspeed';
import { inspectDistributed, isDistributedCheckpoint } from './distributed-checkpoint';

const STEM = String.raw`(model|pytorch_model|adapter_model|diffusion_pytorch_model|pytorch_model_fsdp|pytorch_lora_weights)(_\d+)?`;
const WEIGHTS = new RegExp(String.raw`^${STEM}\.(safetensors|bin)$`);
export const INDEX = new RegExp(String.raw`^${STEM}\.(safetensors|bin)\.index\.json$`);
export const SHARD = new RegExp(String.raw`^${STEM}-\d+-of-\d+\.(safetensors|bin)$`);
export const CONFIG = /^(adapter_|generation_)?config\.json$/;

const RESTART_RULE: RestartRule = {
  name: 'Hugging Face model folder',
  picks: 'highest',
  guess: true,
  resumeWith: (path) => `from_pretrained(${JSON.stringify(path)})`,
};

function pickShards({ weight_map: map }: JsonObject): string[] | string {
  const shards = isJsonObject(map) ? [...new Set(Object.values(map))] : [];
  if (shards.length === 0 || !shards.every((shard) => typeof shard === 'string'))
    return 'Its weight_map names no shards.';
  const outside = shards.find((shard) => !leadsDownwards(shard));
  return outside === undefined
    ? shards.sort(compareNames)
    : `It names "${excerpt(outside)}", which lies outside the checkpoint.`;
}

const indexReader = jsonReader('index', pickShards);

export const isModelFile = (name: string): boolean => WEIGHTS.test(name) || INDEX.test(name) || SHARD.test(name);

const ONLY_SHARD = /-0*1-of-0*1\.\w+$/;
const indexOf = (shard: string): string => shard.replace(/-\d+-of-\d+(\.\w+)$/, '$1.index.json');

/** Checks what `save_pretrained` wrote in `folder`. Returns whether there are any weights. */
export async function inspectModel(checklist: Checklist, folder: string): Promise<boolean> {
  // A shard that is the only one needs no index: `save_pretrained` never writes such, and torchtune gives it none.
  const isAlone = (path: string): boolean => ONLY_SHARD.test(path) && !checklist.has(indexOf(path));
  const numbered = checklist.matching(SHARD, folder);
  const weights = [...checklist.matching(WEIGHTS, folder), ...numbered.filter(isAlone)];
  // The loader takes a single file before an index, and safetensors before a pickle. The rest is never opened.
  const implied = numbered.filter((path) => !isAlone(path)).map(indexOf);
  const all = [...new Set([...weights, ...checklist.matching(INDEX, folder), ...implied])];
  const isPreferred = (path: string): boolean => /\.safetensors/.test(path) && checklist.has(path);
  const ofFormat = all.some(isPreferred) ? all.filter((path) => path.includes('.safetensors')) : all;
  const loaded = ofFormat.filter(
    (path) => !ofFormat.includes(path.replace(/\.index\.json$/, '')) || weights.includes(path),
  );

  await Promise.all(checklist.matching(CONFIG, folder).map((path) => checklist.check(path, anyJson)));
  for (const path of loaded) {
    if (weights.includes(path)) await checklist.checkAll([path]);
    else await inspectIndex(checklist, folder, path);
  }
  return loaded.length > 0;
}

export async function inspectIndex(checklist: Checklist, folder: string, index: string): Promise<void> {
  const named = await checklist.need(index, indexReader, { why: 'it is written after the shards that it lists.' });
  if (!named) await checklist.checkOptional(checklist.matching(SHARD, folder));
  const why = `${index} names it.`;
  await Promise.all(
    (named ?? []).map((name) => checklist.needTensors(childPath(folder, name), { why, isIndexed: true })),
  );
}

/** Checks the subfolders in which DeepSpeed, FSDP or a pipeline of several models saves. Returns those that hold state. */
export async function inspectSubfolders(checklist: Checklist): Promise<string[]> {
  const found: string[] = [];
  for (const folder of checklist.shapeOf(ROOT).subfolders) {
    const shape = checklist.shapeOf(folder);
    const isEmpty = shape.entries.size === 0;
    if (isUniversal(shape)) {
      // A conversion lies beside the state that it was made from, and a restart reads that.
      const isCopy = checklist.matching(/^global_step\d+$/).some((other) => other !== folder);
      await inspectDeepSpeed(checklist, folder);
      if (isCopy) {
        checklist.makeOptional([...checklist.parts.keys()].filter((path) => path.startsWith(`${folder}/`)));
        continue;
      }
    } else if (isDeepSpeedFolder(shape) || (isEmpty && /^global_step\d+$/.test(folder)))
      await inspectDeepSpeed(checklist, folder);
    else if (isDistributedCheckpoint(shape) || (isEmpty && /^(optimizer|pytorch_model_fsdp)_\d+$/.test(folder))) {
      await inspectDistributed(checklist, folder);
    } else if (!shape.files.some(isModelFile) || !(await inspectModel(checklist, folder))) continue;
    found.push(folder);
  }
  return found;
}

const NUMBERED_SHARD = /-(\d+)-of-(\d{1,5})(?=\.\w+$)/;
/** In PyTorch's export to safetensors, a rank writes only the shards for which it holds tensors. */
const PIECE_OF_RANK = /(^|\/)shard-\d+-model-\d+-of-/;

/** `model-00002-of-00003.safetensors` says how many it is one of. They count from 1, unless one is numbered 0. */
function absentShards(files: readonly string[]): string[] {
  const shards = files.filter((name) => NUMBERED_SHARD.test(name) && !PIECE_OF_RANK.test(name));
  if (shards.length === 0) return [];
  const sets = groupBy(shards, (name) => name.replace(NUMBERED_SHARD, '-#-of-$2'));
  return [...sets.values()].flatMap((names) => {
    const [name = ''] = names;
    const [, digits = '', total = ''] = NUMBERED_SHARD.exec(name) ?? [];
    const present = new Set(names.map((one) => Number(NUMBERED_SHARD.exec(one)?.[1])));
    const numbers = Array.from({ length: Number(total) }, (_, index) => index + Number(!present.has(0)));
    const nameOf = (number: number): string =>
      name.replace(NUMBERED_SHARD, `-${String(number).padStart(digits.length, '0')}-of-${total}`);
    return numbers.filter((number) => !present.has(number)).map(nameOf);
  });
}

/** A model with no training state: a download, or what `save_pretrained` writes. */
export const modelFolder: Framework = {
  // In a folder that is no checkpoint as a whole, the shards are judged as the files of one save.
  auxiliary: {
    path: new RegExp(String.raw`/${STEM}\.(safetensors|bin)\.index\.json$`),
    async inspect(source) {
      const { finding } = await readJsonFile(source, pickShards);
      return finding && verdictOf(finding, 'part', 'Whole index.');
    },
  },
  nested: { recognises: ({ files }) => files.some((name) => INDEX.test(name)), inspect: inspectModel },
  folder: {
    recognises(shape, formats) {
      const { files } = shape;
      const isSharded = files.some((name) => INDEX.test(name));
      const isForeign = (name: string): boolean =>
        /\.bak$/.test(name) ||
        (formats.claimOf(name) !== undefined && !isModelFile(name) && name !== 'training_args.bin');
      if (shape.subfolders.length > 0 || files.some(isForeign)) return false;
      // A lone file needs no verdict on its folder, unless the folder is one of a run's checkpoints.
      const isSettled = shape.siblings !== undefined && !files.some((name) => /\.te?mp\b/.test(name));
      return isSharded || (isSettled && files.some((name) => CONFIG.test(name)) && files.some(isModelFile));
    },
    async inspect(checklist) {
      checklist.restartRule = RESTART_RULE;
      if (await inspectModel(checklist, ROOT)) return;
      await checklist.needTensors('model.safetensors', {
        why: 'the folder holds no weights.',
      });
    },
  },
  absentFiles: absentShards,
  // An adapter is of no use without the model that it was trained on.
  record: { name: 'adapter_config.json', paths: (json) => [json.base_model_name_or_path] },
  ranks: [/-(\d+)-of-\d+\.\w+$/],
  watches: /(config|\.index)\.json$/,
};
