import type { Framework } from '../layout/framework';
import type { RestartRule } from '../model/artifact';
import { ROOT } from '../model/files/paths';
import { torn } from '../model/finding';
import { inspectDistributed, isDistributedCheckpoint } from './distributed-checkpoint';

const STEP = /^step-(\d+)$/;

const RESTART_RULE: RestartRule = {
  name: 'torchtitan',
  picks: 'highest',
  resumeWith: (path) => `--checkpoint.load_step ${/(\d+)$/.exec(path)?.[1] ?? -1}`,
};

/** `step-N` is a distributed checkpoint. The loader passes over one with no `.metadata`, but not one with a bad shard. */
export const torchtitan: Framework = {
  folder: {
    recognises: (shape) => STEP.test(shape.name) && isDistributedCheckpoint(shape),
    async inspect(checklist) {
      checklist.restartRule = RESTART_RULE;
      await inspectDistributed(checklist, ROOT);
      const metadata = checklist.parts.get('.metadata');
      if (!metadata?.absent) return;
      const reason = 'Not there: it is written last, so the save was never committed.';
      metadata.finding = { ...torn(reason), onLoad: { outcome: 'skipped' } };
    },
  },
};
