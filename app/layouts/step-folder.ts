import { torn } from '../formats/finding';
import { tensorReader } from './assembly';
import type { Layout, Writer } from './layout';
import { claimOf, isBestName, isSideName, meansLatest } from './names';
import { hasCounter } from './steps';

const STEP = /^(checkpoint|ckpt|step|global_?step|epoch|iter)[-_=]?\d+$/i;

const WRITER: Writer = { name: 'a folder for each step', picks: 'highest', guess: true };

const isPart = (name: string): boolean => claimOf(name) !== 'none' && !isSideName(name);

/** `step_200/model.pt` beside `step_200/optimizer.pt`, as a script of one's own saves them. Nothing says which are needed. */
export const stepFolder: Layout = {
  folder: {
    recognises(shape) {
      if (!shape.siblings || !STEP.test(shape.name) || shape.subfolders.length > 0) return false;
      const { files } = shape;
      // These show a run in a numbered folder, not one save.
      const showsRun = (name: string): boolean =>
        /\.bak$/.test(name) || (isPart(name) && (hasCounter(name) || meansLatest(name) || isBestName(name)));
      return files.some(isPart) && !files.some(showsRun);
    },
    resembles: ({ entries }) => [...entries.keys()].every((name) => /\.te?mp\b/.test(name)),
    async inspect(assembly) {
      assembly.writer = WRITER;
      const temps = assembly.matching(/\.te?mp(\.\d+)?$/).map((name) => name.replace(/\.te?mp(\.\d+)?$/, ''));
      const parts = [...new Set([...assembly.matching(/./), ...temps])].filter(isPart);
      await Promise.all(
        parts.map((name) => assembly.need(name, tensorReader(name), { why: 'the save stopped at its temp file.' })),
      );
      if (parts.length === 0) assembly.faults.push(torn('It holds no checkpoint, as the folders beside it do.'));
    },
  },
};
