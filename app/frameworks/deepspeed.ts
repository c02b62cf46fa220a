import { fieldOf, itemsOf } from '../formats/pickle/values';
import { torchReader } from '../formats/torch/object';
import type { Checklist } from '../layout/checklist';
import { describeAbsentRanks } from '../layout/folder-verdict';
import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt } from '../layout/messages';
import type { Shape } from '../layout/shape';
import type { PointerDialect, RestartRule } from '../model/artifact';
import { isDefined } from '../model/collections';
import { baseName, childPath, parentPath, ROOT } from '../model/files/paths';
import { shellQuote } from '../text/printable';
import { MOST_RANKS } from './distributed-checkpoint';

/** The groups are the precision's prefix, the data-parallel rank, the model-parallel rank and the kind. */
const STATES = /^(bf16_)?(?:zero_pp_rank_(\d+)_)?mp_rank_(\d+)_(model|optim)_states\.pt$/;
const LAYER = /^(layer_\d+.*|expp_rank_\d+.*)_states\.pt$/;
const TAG = /^global_step\d+$/;

const RESTART_RULE: RestartRule = {
  name: 'DeepSpeed',
  picks: 'pointer',
  pointerName: 'latest',
  loadsAnyClass: true,
  errorWithEmptyPointer: 'AssertionError',
  resumeWith: (path) =>
    `engine.load_checkpoint(${JSON.stringify(parentPath(path))}, tag=${JSON.stringify(baseName(path))})`,
};

const bareTag: PointerDialect = { read: (text) => text, spell: (name) => name };

interface World {
  data: number;
  /** How many ranks share the optimizer's state. With MiCS only those write, and they are fewer than `data`. */
  partitions: number;
  model: number;
  /** Whether the optimizer's state is split into a file for each rank. */
  partitioned: boolean;
}

const worldReader = torchReader('deepspeed', (state): World => {
  const partitions =
    fieldOf(fieldOf(state, 'optimizer_state_dict'), 'partition_count') ?? fieldOf(state, 'partition_count');
  return {
    data: Number(fieldOf(state, 'dp_world_size')) || 0,
    partitions: [partitions, ...itemsOf(partitions)].reduce<number>(
      (most, count) => Math.max(most, Number(count) || 0),
      0,
    ),
    model: Number(fieldOf(state, 'mp_world_size')) || 0,
    // The shapes are saved only so that the partitions can be put together again.
    partitioned: fieldOf(state, 'optimizer') === null && (fieldOf(state, 'param_shapes') ?? null) !== null,
  };
});

/** A universal checkpoint has the model's files, and in place of the ranks' optimizer files, a folder for each parameter. */
export const isUniversal = ({ files, subfolders }: Shape): boolean =>
  subfolders.includes('zero') &&
  !files.some((name) => name.endsWith('_optim_states.pt')) &&
  (subfolders.includes('tmp') || files.some((name) => STATES.test(name)));

async function inspectUniversal(checklist: Checklist, folder: string): Promise<void> {
  const [zero, why] = [childPath(folder, 'zero'), 'the conversion did not finish.'];
  const models = checklist.matching(/model_states\.pt$/, folder);
  await checklist.checkAll(models);
  if (models.length === 0) await checklist.needTensors(childPath(folder, 'mp_rank_00_model_states.pt'), { why });
  await checklist.needTensors(childPath(zero, 'optimizer_state.pt'), { why });
  const inZero = [...checklist.tree.entries.keys()].filter((path) => parentPath(parentPath(path)) === zero);
  const kinds = ['fp32.pt', 'exp_avg.pt', 'exp_avg_sq.pt'].filter((kind) =>
    inZero.some((path) => baseName(path) === kind),
  );
  const wanted = checklist.shapeOf(zero).subfolders.flatMap((name) => kinds.map((kind) => `${zero}/${name}/${kind}`));
  await Promise.all(wanted.map((path) => checklist.needTensors(path, { why: 'the other parameters have one.' })));
}

export function isDeepSpeedFolder(shape: Shape): boolean {
  return (
    isUniversal(shape) || shape.files.some((name) => STATES.test(name) || (LAYER.test(name) && TAG.test(shape.name)))
  );
}

/** Checks the tag in `folder`. Names alone cannot show that the last rank is absent; the files say how many there were. */
export async function inspectDeepSpeed(checklist: Checklist, folder: string): Promise<void> {
  if (isUniversal(checklist.shapeOf(folder))) return inspectUniversal(checklist, folder);
  const paths = checklist.matching(STATES, folder);
  const worlds = (await Promise.all(paths.map((path) => checklist.check(path, worldReader)))).filter(isDefined);
  await checklist.checkAll(checklist.matching(LAYER, folder));

  const files = paths.map((path) => {
    const [, prefix = '', data, model, kind] = STATES.exec(baseName(path)) ?? [];
    return { prefix, data: data === undefined ? undefined : Number(data), model: Number(model), kind };
  });
  const most = (counts: number[]): number => counts.reduce((a, b) => Math.max(a, b), 1);
  const hasPartitions = worlds.some(({ partitions }) => partitions > 0);
  const dataRanks = most([
    ...worlds.map(({ data, partitions }) => (hasPartitions ? partitions : data)),
    ...files.map(({ data = 0 }) => data + 1),
  ]);
  const modelRanks = most([...worlds.map(({ model }) => model), ...files.map(({ model }) => model + 1)]);
  const modelPerRank = files.some(({ kind, data }) => kind === 'model' && data !== undefined);
  const optimizer = files.find(({ kind }) => kind === 'optim');
  const optimizerPerRank = optimizer !== undefined || worlds.some(({ partitioned }) => partitioned);

  const why = `it was saved by ${dataRanks} data-parallel and ${modelRanks} model-parallel ranks.`;
  const absent: number[] = [];
  for (let rank = 0; rank < Math.min(dataRanks * modelRanks, MOST_RANKS); rank++) {
    const zero = `zero_pp_rank_${rank % dataRanks}_`;
    const slice = `mp_rank_${String(Math.floor(rank / dataRanks)).padStart(2, '0')}`;
    const names = [`${modelPerRank ? zero : ''}${slice}_model_states.pt`];
    if (optimizerPerRank) names.push(`${optimizer?.prefix ?? ''}${zero}${slice}_optim_states.pt`);
    for (const path of names.map((name) => childPath(folder, name)).filter((path) => !checklist.parts.has(path))) {
      absent.push(rank);
      await checklist.needTensors(path, { why });
    }
  }
  if (absent.length > 0 && paths.length > 0) checklist.notes.push(describeAbsentRanks(absent));
}

/** A layer that is a plain function has no file, so only the saves before can show that one is lacking. */
export async function inspectTag(checklist: Checklist, rule: RestartRule): Promise<void> {
  Object.assign(checklist, { restartRule: rule, isLearned: true, optional: /^(?!layer_\d|expp_rank_\d)/ });
  checklist.isConversion = isUniversal(checklist.shapeOf(ROOT));
  await inspectDeepSpeed(checklist, ROOT);
}

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /zero checkpoints paths are missing/,
    rank: 'framework',
    meaning: "Some of DeepSpeed's optimizer shards are absent.",
    remedy: "Gather them from the other nodes' disks before giving up on that step.",
    fits: badAt(/optim_states\.pt$/),
  },
];

export const deepSpeed: Framework = {
  pointer: (name, siblings) =>
    name === 'latest' && siblings.some((other) => other === 'zero_to_fp32.py' || TAG.test(other)) ? bareTag : undefined,
  nested: { recognises: isDeepSpeedFolder, inspect: inspectDeepSpeed },
  folder: {
    ownNames: TAG,
    recognises: isDeepSpeedFolder,
    inspect: (checklist) => inspectTag(checklist, RESTART_RULE),
  },
  sharding: {
    noun: "DeepSpeed's ZeRO shards",
    file: /zero_pp_rank_\d+_mp_rank_\d+_optim_states\.pt$/,
    merge: (folder, out) =>
      `python -m deepspeed.utils.zero_to_fp32 ${shellQuote(parentPath(folder))} ${shellQuote(out)} --tag ${shellQuote(baseName(folder))}`,
    resharding:
      'ZeRO shards load only on as many ranks. Any number can load a universal copy, given "checkpoint": {"load_universal": true} in its configuration.',
    reshard: (folder) =>
      `python -m deepspeed.checkpoint.ds_to_universal --input_folder ${shellQuote(folder)} --output_folder ${shellQuote(`${folder}_universal`)} --inject_missing_state`,
  },
  ranks: [/zero_pp_rank_(\d+)_mp_rank_(\d+)_/],
  watches: /^latest$/,
  messages: MESSAGES,
};
