import type { Framework, LoaderMessage } from '../layout/framework';
import type { RestartRule } from '../model/artifact';

const LAST = /^last(-v\d+)?\.ckpt$/;

const LIGHTNING = {
  name: 'Lightning',
  // Each callback keeps its own series, and any one file resumes the run.
  tiesSeries: true,
  errorWithWeightsOnly: 'Trying to restore optimizer state but checkpoint contains only the model.',
  resumeWith: (path: string) => `trainer.fit(model, ckpt_path=${JSON.stringify(path)})`,
};

/** With `ckpt_path="last"` it takes the most recently modified `last*.ckpt`, and never an epoch's file. */
const BY_LAST: RestartRule = { ...LIGHTNING, picks: 'last-modified', sees: LAST };
const BY_PATH: RestartRule = { ...LIGHTNING, picks: 'highest', guess: true };

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /checkpoint contains only the model/,
    rank: 'no-damage',
    meaning: 'This is not damage. The file holds weights only.',
    remedy: 'Resume from a checkpoint with optimizer state.',
  },
];

export const lightning: Framework = {
  restartRuleOf(names) {
    if (names.some((name) => LAST.test(name))) return BY_LAST;
    return names.some((name) => /epoch=\d+.*\.ckpt$/.test(name)) ? BY_PATH : undefined;
  },
  messages: MESSAGES,
};
