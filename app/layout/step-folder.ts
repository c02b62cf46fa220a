import type { FormatRegistry } from '../formats/registry';
import type { RestartRule } from '../model/artifact';
import { torn } from '../model/finding';
import type { Framework } from './framework';
import { isBestName, isSideName, meansLatest } from './names';
import { hasCounter } from './steps';

const STEP = /^(checkpoint|ckpt|step|global_?step|epoch|iter)[-_=]?\d+$/i;

const RESTART_RULE: RestartRule = { name: 'a folder for each step', picks: 'highest', guess: true };

const isPart = (name: string, formats: FormatRegistry): boolean =>
  formats.claimOf(name) !== undefined && !isSideName(name);

/** `step_200/model.pt` beside `step_200/optimizer.pt`, as a script of one's own saves them. Nothing says which are needed. */
export const stepFolder: Framework = {
  folder: {
    recognises(shape, formats) {
      if (!shape.siblings || !STEP.test(shape.name) || shape.subfolders.length > 0) return false;
      const { files } = shape;
      // Files with such names show that the numbered folder is a run, and not one save.
      const showsRun = (name: string): boolean =>
        /\.bak$/.test(name) || (isPart(name, formats) && (hasCounter(name) || meansLatest(name) || isBestName(name)));
      return files.some((name) => isPart(name, formats)) && !files.some(showsRun);
    },
    resembles: ({ entries }) => [...entries.keys()].every((name) => /\.te?mp\b/.test(name)),
    async inspect(checklist) {
      checklist.restartRule = RESTART_RULE;
      const temps = checklist.matching(/\.te?mp(\.\d+)?$/).map((name) => name.replace(/\.te?mp(\.\d+)?$/, ''));
      const parts = [...new Set([...checklist.matching(/./), ...temps])].filter((name) =>
        isPart(name, checklist.formats),
      );
      await Promise.all(
        parts.map((name) => checklist.needTensors(name, { why: 'the save stopped at its temp file.' })),
      );
      if (parts.length === 0) checklist.faults.push(torn('It holds no checkpoint, as the folders beside it do.'));
    },
  },
};
