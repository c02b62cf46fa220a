import { isJsonObject } from '../formats/json';
import { anyJson, jsonReader } from '../formats/json-file';
import { childPath, compareNames, leadsDownwards, ROOT } from '../text/paths';
import { excerpt } from '../text/wording';
import { verdictOf } from './artifact';
import { tensorReader, type Assembly } from './assembly';
import { inspectDeepSpeed, isDeepSpeedFolder } from './deepspeed';
import { inspectDistributed, isDistributedCheckpoint } from './distributed-checkpoint';
import type { Layout, Writer } from './layout';
import { claimOf } from './names';

const STEM = String.raw`(model|pytorch_model|adapter_model|diffusion_pytorch_model|pytorch_model_fsdp|pytorch_lora_weights)(_\d+)?`;
const WEIGHTS = new RegExp(String.raw`^${STEM}\.(safetensors|bin)$`);
export const INDEX = new RegExp(String.raw`^${STEM}\.(safetensors|bin)\.index\.json$`);
export const SHARD = new RegExp(String.raw`^${STEM}-\d+-of-\d+\.(safetensors|bin)$`);
export const CONFIG = /^(adapter_|generation_)?config\.json$/;

const WRITER: Writer = {
  name: 'Hugging Face model folder',
  picks: 'highest',
  guess: true,
  resumeWith: (path) => `from_pretrained(${JSON.stringify(path)})`,
};

const indexReader = jsonReader('index', ({ weight_map: map }) => {
  const shards = isJsonObject(map) ? [...new Set(Object.values(map))] : [];
  if (shards.length === 0 || !shards.every((shard) => typeof shard === 'string'))
    return 'Its weight_map names no shards.';
  const outside = shards.find((shard) => !leadsDownwards(shard));
  return outside === undefined
    ? shards.sort(compareNames)
    : `It names "${excerpt(outside)}", which lies outside the checkpoint.`;
});

export const isModelFile = (name: string): boolean => WEIGHTS.test(name) || INDEX.test(name) || SHARD.test(name);

/** Checks what `save_pretrained` wrote in `folder`. Returns whether there are any weights. */
export async function inspectModel(assembly: Assembly, folder: string): Promise<boolean> {
  const [weights, shards] = [assembly.matching(WEIGHTS, folder), assembly.matching(SHARD, folder)];
  // The loader takes a single file before an index, and safetensors before a pickle. The rest is never opened.
  const implied = shards.map((path) => path.replace(/-\d+-of-\d+(\.\w+)$/, '$1.index.json'));
  const all = [...new Set([...weights, ...assembly.matching(INDEX, folder), ...implied])];
  const isPreferred = (path: string): boolean => /\.safetensors/.test(path) && assembly.has(path);
  const ofFormat = all.some(isPreferred) ? all.filter((path) => path.includes('.safetensors')) : all;
  const loaded = ofFormat.filter(
    (path) => !ofFormat.includes(path.replace(/\.index\.json$/, '')) || weights.includes(path),
  );

  await Promise.all(assembly.matching(CONFIG, folder).map((path) => assembly.check(path, anyJson)));
  for (const path of loaded) {
    if (weights.includes(path)) await assembly.checkAll([path]);
    else await inspectIndex(assembly, folder, path);
  }
  return loaded.length > 0;
}

async function inspectIndex(assembly: Assembly, folder: string, index: string): Promise<void> {
  const named = await assembly.need(index, indexReader, { why: 'it is written after the shards that it lists.' });
  const why = `${index} names it.`;
  await Promise.all((named ?? []).map((name) => assembly.need(childPath(folder, name), tensorReader(name), { why })));
}

/** Checks the subfolders in which DeepSpeed, FSDP or a pipeline of several models saves. Returns those that hold state. */
export async function inspectSubfolders(assembly: Assembly): Promise<string[]> {
  const found: string[] = [];
  for (const folder of assembly.shapeOf(ROOT).subfolders) {
    const shape = assembly.shapeOf(folder);
    const isEmpty = shape.entries.size === 0;
    if (isDeepSpeedFolder(shape) || (isEmpty && /^global_step\d+$/.test(folder)))
      await inspectDeepSpeed(assembly, folder);
    else if (isDistributedCheckpoint(shape) || (isEmpty && /^(optimizer|pytorch_model_fsdp)_\d+$/.test(folder))) {
      await inspectDistributed(assembly, folder);
    } else if (!shape.files.some(isModelFile) || !(await inspectModel(assembly, folder))) continue;
    found.push(folder);
  }
  return found;
}

/** A model with no training state: a download, or what `save_pretrained` writes. */
export const modelFolder: Layout = {
  // In a folder that is no checkpoint as a whole, the shards are judged as the files of one save.
  loose: {
    path: new RegExp(String.raw`/${STEM}\.(safetensors|bin)\.index\.json$`),
    async inspect(source) {
      const { finding } = await indexReader.read(source, 'quick');
      return finding && verdictOf(finding, 'part', 'Whole index.');
    },
  },
  folder: {
    recognises(shape) {
      const { files } = shape;
      const isSharded = files.some((name) => INDEX.test(name));
      const isForeign = (name: string): boolean =>
        /\.bak$/.test(name) || (claimOf(name) !== 'none' && !isModelFile(name) && name !== 'training_args.bin');
      if (shape.subfolders.length > 0 || files.some(isForeign)) return false;
      // A lone file needs no verdict on its folder, unless the folder is one of a run's checkpoints.
      const isSettled = shape.siblings !== undefined && !files.some((name) => /\.te?mp\b/.test(name));
      return isSharded || (isSettled && files.some((name) => CONFIG.test(name)) && files.some(isModelFile));
    },
    async inspect(assembly) {
      assembly.writer = WRITER;
      if (await inspectModel(assembly, ROOT)) return;
      await assembly.need('model.safetensors', tensorReader('model.safetensors'), {
        why: 'the folder holds no weights.',
      });
    },
  },
};
