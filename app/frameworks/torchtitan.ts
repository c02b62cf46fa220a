import type { Checklist } from '../layout/checklist';
import type { Framework } from '../layout/framework';
import type { RestartRule } from '../model/artifact';
import { ROOT } from '../model/files/paths';
import { DISTRIBUTED_RULE, inspectDistributed, isDistributedCheckpoint } from './distributed-checkpoint';
import { inspectIndex } from './model-folder';

const STEP = /^step-(\d+)$/;

const RESTART_RULE: RestartRule = {
  name: 'torchtitan',
  picks: 'highest',
  // It asks every save but step 0's for all of its state.
  errorWithWeightsOnly: 'RuntimeError: Missing key in checkpoint state_dict',
  resumeWith: (path) => `--checkpoint.load_step ${/(\d+)$/.exec(path)?.[1] ?? -1}`,
};

/** The last save may be exported as safetensors, with each rank's pieces left in this folder. */
const PIECES = 'sharded';
const EXPORT_INDEX = 'model.safetensors.index.json';

async function inspect(checklist: Checklist): Promise<void> {
  const isExport =
    !isDistributedCheckpoint(checklist.shapeOf(ROOT)) && (checklist.has(EXPORT_INDEX) || checklist.has(PIECES));
  const holders = isExport ? undefined : await inspectDistributed(checklist, ROOT);
  if (isExport) await inspectIndex(checklist, ROOT, EXPORT_INDEX);
  // Any script may call its folders so. Only the state's keys show torchtitan, and one save that does speaks for the run.
  checklist.restartRule = holders?.includes('train_state') ? RESTART_RULE : DISTRIBUTED_RULE;
  checklist.isLearned = false;
  const commit = checklist.parts.get(isExport ? EXPORT_INDEX : '.metadata');
  if (!commit?.absent || commit.finding.verdict !== 'torn') return;
  const reason = 'Not there: it is written last, so the save was never committed.';
  commit.finding = { ...commit.finding, reason, onLoad: { outcome: 'skipped' } };
}

/** `step-N` is a distributed checkpoint. The loader passes over one with no `.metadata`, but not one with a bad shard. */
export const torchtitan: Framework = {
  folder: {
    recognises: (shape) => STEP.test(shape.name) && isDistributedCheckpoint(shape),
    resembles: ({ entries }) => entries.has(EXPORT_INDEX) || entries.has(PIECES),
    inspect,
  },
};
