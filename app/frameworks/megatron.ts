import { isJsonObject, parseJson } from '../formats/json';
import { anyJson } from '../formats/json-file';
import { fieldOf } from '../formats/pickle/values';
import { torchReader } from '../formats/torch/object';
import type { Checklist } from '../layout/checklist';
import type { Framework, HashList, LoaderMessage } from '../layout/framework';
import { badAt, isBadItem } from '../layout/messages';
import type { Shape } from '../layout/shape';
import type { RestartRule } from '../model/artifact';
import { childPath, parentPath, ROOT } from '../model/files/paths';
import { shellQuote } from '../text/printable';
import { inspectDistributed, isDistributedCheckpoint, MOST_RANKS } from './distributed-checkpoint';
import { TRACKER } from './iteration-tracker';

export const ITERATION = /^iter_(\d{7,})$/;

const RANK = /^mp_rank_\d\d(_\d{3}){0,2}$/;
const STATE = 'model_optim_rng.pt';
const OPTIMIZER = 'distrib_optim.pt';
/** Energon's, which it saves in folders named like the checkpoint's own. */
const LOADER_STATE = /(^|\/)train_dataloader_dprank\d+\.pt$/;

const RESTART_RULE: RestartRule = {
  name: 'Megatron-LM',
  picks: 'pointer',
  pointerName: TRACKER,
  loadsAnyClass: true,
  errorWithEmptyPointer: 'ERROR: Invalid metadata file (and then exit status 0)',
  resumeWith: (path) => `--load ${shellQuote(parentPath(path))}`,
};

const WITHOUT_OPTIMIZER: RestartRule = { ...RESTART_RULE, errorWithWeightsOnly: "KeyError: 'optimizer'" };

interface SavedArguments extends Record<'tensor' | 'pipeline' | 'expert' | 'expertTensor', number> {
  savesNoOptimizer: boolean;
}

const argumentsReader = torchReader('megatron', (state): SavedArguments => {
  const sizeOf = (key: string): number => Number(fieldOf(fieldOf(state, 'args'), key)) || 0;
  return {
    tensor: sizeOf('tensor_model_parallel_size'),
    pipeline: sizeOf('pipeline_model_parallel_size'),
    expert: sizeOf('expert_model_parallel_size'),
    expertTensor: sizeOf('expert_tensor_parallel_size'),
    savesNoOptimizer: fieldOf(fieldOf(state, 'args'), 'no_save_optim') === true,
  };
});

/** It is written only if the job asks for it. */
const INTEGRITY: HashList = {
  name: 'integrity.json',
  parse(bytes) {
    const json = parseJson(bytes);
    if (!isJsonObject(json) || json.algorithm !== 'sha256' || !isJsonObject(json.files)) return [];
    return Object.entries(json.files).flatMap(([name, hex]): [string, string][] =>
      typeof hex === 'string' ? [[name, hex.toLowerCase()]] : [],
    );
  },
};

const hasRankFolders = (shape: Shape): boolean => shape.subfolders.some((name) => RANK.test(name));

/** A job that saved no optimizer says so in its arguments, though the file is still named for one. */
function noteArguments(checklist: Checklist, saved: (SavedArguments | undefined)[]): void {
  if (!saved.some((one) => one?.savesNoOptimizer)) return;
  checklist.facts.mayHoldMore = false;
  if (checklist.restartRule === RESTART_RULE) checklist.restartRule = WITHOUT_OPTIMIZER;
}

/**
 * The `torch_dist` format is a distributed checkpoint with a common state, and then `metadata.json`. That state is a file, or
 * in newer releases a key. With `isCertain` unset, a save that has none of these is `torch_dcp` or `fsdp_dtensor`.
 */
export async function inspectTorchDist(checklist: Checklist, folder: string, isCertain = true): Promise<void> {
  const [commit, common] = [childPath(folder, 'metadata.json'), childPath(folder, 'common.pt')];
  const needCommit = (): Promise<unknown> =>
    checklist.need(commit, anyJson, {
      why: 'it is written last, so the save did not finish.',
      onLoad: { outcome: 'crashes', error: 'unknown checkpoint format' },
    });
  const isTorchDist = isCertain || checklist.has(commit) || checklist.has(common);
  if (isTorchDist) await needCommit();
  const holders = await inspectDistributed(checklist, folder);
  const isInside = holders?.includes('common_state');
  if (isInside && !isTorchDist) await needCommit();
  // Only the saves before show whether this release keeps the common state in a file.
  checklist.isLearned = isTorchDist && !isInside;
  checklist.optional = /^(?!(.*\/)?common\.pt$)/;
  noteArguments(checklist, [await checklist.check(common, argumentsReader)]);
}

/** The `torch` format: a folder for each model-parallel rank. Only the saved arguments say how many. */
async function inspectRanks(checklist: Checklist, ranks: string[]): Promise<void> {
  const why = 'every rank saves one.';
  const sizes = await Promise.all(ranks.map((rank) => checklist.need(`${rank}/${STATE}`, argumentsReader, { why })));
  noteArguments(checklist, sizes);
  if (ranks.some((rank) => checklist.has(`${rank}/${OPTIMIZER}`))) {
    await Promise.all(ranks.map((rank) => checklist.needTensors(`${rank}/${OPTIMIZER}`, { why })));
  }

  const { tensor = 0, pipeline = 0, expert = 0, expertTensor = 0 } = sizes.find((size) => size?.tensor) ?? {};
  const [stages, experts] = [Math.max(pipeline, 1), Math.max(expert, 1)];
  // Where experts are split in a way of their own, not every pair of a tensor rank and an expert rank exists.
  const isFullGrid = expertTensor === 0 || expertTensor === tensor;
  const part = (value: number, count: number): string => (count > 1 ? `_${String(value).padStart(3, '0')}` : '');
  const grid = `it was saved with tensor parallel size ${tensor}${experts > 1 ? `, expert parallel size ${experts}` : ''} and pipeline parallel size ${stages}. It may be on another node's own disk.`;
  for (let index = 0; index < Math.min(tensor * stages * experts, MOST_RANKS); index++) {
    const slice = `mp_rank_${String(index % tensor).padStart(2, '0')}${part(Math.floor(index / tensor) % stages, stages)}`;
    const rank = slice + part(Math.floor(index / (tensor * stages)), experts);
    if (ranks.some((name) => name.startsWith(isFullGrid ? rank : slice))) continue;
    await checklist.need(`${rank}/${STATE}`, argumentsReader, { why: grid });
  }
}

export async function inspectMegatron(checklist: Checklist): Promise<void> {
  checklist.restartRule = RESTART_RULE;
  if (checklist.name === 'release') checklist.facts.step = 0;
  const holdsLoaderState = (rank: string): boolean => {
    const names = checklist.matching(/./, rank);
    return names.length > 0 && names.every((name) => LOADER_STATE.test(name));
  };
  const all = checklist.matching(RANK);
  const ranks = all.filter((rank) => !holdsLoaderState(rank));
  if (ranks.length > 0) return inspectRanks(checklist, all);
  if (all.length > 0 && checklist.matching(/./).length === all.length) {
    checklist.dataBecause = "it holds a data loader's state";
    return;
  }
  await inspectTorchDist(checklist, ROOT, false);
}

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /Invalid metadata file/,
    rank: 'framework',
    meaning: "Megatron's tracker is empty or is not a number.",
    remedy: 'Point it at the newest intact step.',
    fits: badAt(/latest_checkpointed_iteration/),
  },
  {
    pattern: /will not load any checkpoints and will start from random/,
    rank: 'framework',
    meaning: 'Megatron found no tracker, and has started from random weights.',
    remedy: 'Stop the job, and write a tracker that names the newest intact step.',
    fits: isBadItem,
  },
  {
    pattern: /is not a distributed checkpoint|unknown checkpoint format/,
    rank: 'framework',
    meaning: "The loader expects a sharded save, and does not find that save's metadata.",
    remedy: "Look for it on the first node's disk. Otherwise resume from the save before.",
    fits: badAt(/metadata\.json$/),
  },
];

export const megatron: Framework = {
  folder: {
    ownNames: ITERATION,
    recognises: (shape) =>
      hasRankFolders(shape) ||
      ((ITERATION.test(shape.name) || shape.entries.has('common.pt') || !!shape.siblings?.has(TRACKER)) &&
        isDistributedCheckpoint(shape)),
    resembles: ({ entries }) => [...entries.keys()].every((name) => name === 'common.pt'),
    inspect: inspectMegatron,
  },
  ranks: [/(?:^|\/)mp_rank_(\d+)(?:_(\d+))?(?:_(\d+))?\//],
  hashList: INTEGRITY,
  watches: /^metadata\.json$/,
  messages: MESSAGES,
};
