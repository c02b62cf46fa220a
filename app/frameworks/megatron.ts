import { anyJson } from '../formats/json-file';
import { fieldOf } from '../formats/pickle/values';
import { torchReader } from '../formats/torch/object';
import type { Checklist } from '../layout/checklist';
import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt, isBadItem } from '../layout/messages';
import type { Shape } from '../layout/shape';
import type { PointerDialect, RestartRule } from '../model/artifact';
import { childPath, parentPath, ROOT } from '../model/paths';
import { shellQuote } from '../text/printable';
import { inspectDistributed, isDistributedCheckpoint, MOST_RANKS } from './distributed-checkpoint';

const TRACKER = 'latest_checkpointed_iteration.txt';
const ITERATION = /^iter_(\d{7,})$/;
const NUMBER = /^\+?\d+$/;
const RANK = /^mp_rank_\d\d(_\d{3}){0,2}$/;
const STATE = 'model_optim_rng.pt';
const OPTIMIZER = 'distrib_optim.pt';

const RESTART_RULE: RestartRule = {
  name: 'Megatron-LM',
  picks: 'pointer',
  pointerName: TRACKER,
  errorWithEmptyPointer: 'ERROR: Invalid metadata file (and then exit status 0)',
  resumeWith: (path) => `--load ${shellQuote(parentPath(path))}`,
};

/** A bare number, or `release`. */
const tracker: PointerDialect = {
  read: (text) => (NUMBER.test(text) ? `iter_${text.replace(/^\+?0*/, '').padStart(7, '0')}` : text),
  flaw: (text) => (NUMBER.test(text) || text === 'release' ? undefined : 'the loader accepts only a bare number'),
  spell: (name) => ITERATION.exec(name)?.[1]?.replace(/^0+(?=\d)/, '') ?? name,
};

const parallelSizes = torchReader('megatron', (state) => {
  const sizeOf = (key: string): number => Number(fieldOf(fieldOf(state, 'args'), key)) || 0;
  return { tensor: sizeOf('tensor_model_parallel_size'), pipeline: sizeOf('pipeline_model_parallel_size') };
});

const hasRankFolders = (shape: Shape): boolean => shape.subfolders.some((name) => RANK.test(name));

/** The `torch_dist` format: a distributed checkpoint, and then `metadata.json`. */
export async function inspectTorchDist(checklist: Checklist, folder: string): Promise<void> {
  await checklist.need(childPath(folder, 'metadata.json'), anyJson, {
    why: 'it is written last, so the save did not finish.',
    onLoad: { outcome: 'crashes', error: 'unknown checkpoint format' },
  });
  await inspectDistributed(checklist, folder);
  await checklist.checkAll([childPath(folder, 'common.pt')]);
}

/** The `torch` format: a folder for each model-parallel rank. Only the saved arguments say how many. */
async function inspectRanks(checklist: Checklist): Promise<void> {
  const ranks = checklist.matching(RANK);
  const why = 'every rank saves one.';
  const sizes = await Promise.all(ranks.map((rank) => checklist.need(`${rank}/${STATE}`, parallelSizes, { why })));
  if (ranks.some((rank) => checklist.has(`${rank}/${OPTIMIZER}`))) {
    await Promise.all(ranks.map((rank) => checklist.needTensors(`${rank}/${OPTIMIZER}`, { why })));
  }

  const { tensor = 0, pipeline = 0 } = sizes.find((size) => size?.tensor) ?? {};
  const stages = Math.max(pipeline, 1);
  const pad = (value: number, digits: number): string => String(value).padStart(digits, '0');
  const grid = `it was saved with tensor parallel size ${tensor} and pipeline parallel size ${stages}. It may be on another node's own disk.`;
  for (let index = 0; index < Math.min(tensor * stages, MOST_RANKS); index++) {
    const rank = `mp_rank_${pad(index % tensor, 2)}${stages > 1 ? `_${pad(Math.floor(index / tensor), 3)}` : ''}`;
    if (ranks.some((name) => name.startsWith(rank))) continue;
    await checklist.need(`${rank}/${STATE}`, parallelSizes, { why: grid });
  }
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
    meaning: "Megatron's metadata.json is not there.",
    remedy: "Look for it on the first node's disk. Otherwise resume from the save before.",
    fits: badAt(/metadata\.json$/),
  },
];

export const megatron: Framework = {
  pointer: (name) => (name === TRACKER ? tracker : undefined),
  folder: {
    ownNames: ITERATION,
    recognises: (shape) =>
      hasRankFolders(shape) ||
      (isDistributedCheckpoint(shape) &&
        (ITERATION.test(shape.name) || shape.entries.has('common.pt') || !!shape.siblings?.has(TRACKER))),
    resembles: ({ entries }) => [...entries.keys()].every((name) => name === 'common.pt'),
    async inspect(checklist) {
      checklist.restartRule = RESTART_RULE;
      if (checklist.name === 'release') checklist.contents.step = 0;
      await (hasRankFolders(checklist.shapeOf(ROOT)) ? inspectRanks(checklist) : inspectTorchDist(checklist, ROOT));
    },
  },
  ranks: [/(?:^|\/)mp_rank_(\d+)(?:_(\d+))?(?:_(\d+))?\//],
  watches: /^metadata\.json$/,
  messages: MESSAGES,
};
