import { torn } from '../formats/finding';
import { ROOT } from '../text/paths';
import { inspectDistributed, isDistributedCheckpoint } from './distributed-checkpoint';
import type { Layout, Writer } from './layout';

const STEP = /^step-(\d+)$/;

const WRITER: Writer = {
  name: 'torchtitan',
  picks: 'highest',
  resumeWith: (path) => `--checkpoint.load_step ${/(\d+)$/.exec(path)?.[1] ?? -1}`,
};

/** `step-N` is a distributed checkpoint. The loader passes over one with no `.metadata`, but not one with a bad shard. */
export const torchtitan: Layout = {
  folder: {
    recognises: (shape) => STEP.test(shape.name) && isDistributedCheckpoint(shape),
    async inspect(assembly) {
      assembly.writer = WRITER;
      await inspectDistributed(assembly, ROOT);
      const metadata = assembly.parts.get('.metadata');
      if (!metadata?.absent) return;
      const reason = 'Not there: it is written last, so the save was never committed.';
      metadata.finding = { ...torn(reason), onLoad: { outcome: 'skipped' } };
    },
  },
};
