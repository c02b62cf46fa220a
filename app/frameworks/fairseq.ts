import type { Framework, LoaderMessage } from '../layout/framework';
import { isBadItem } from '../layout/messages';
import type { RestartRule } from '../model/artifact';
import { shellQuote } from '../text/printable';

const RESTART_RULE: RestartRule = {
  name: 'fairseq',
  picks: 'last-modified',
  sees: /^checkpoint_last\.pt$/,
  resumeWith: (path) => `--restore-file ${shellQuote(path)}`,
};

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /No existing checkpoint found .*checkpoint_last/,
    rank: 'framework',
    meaning: 'fairseq found no checkpoint_last.pt, and has started from step 0.',
    remedy: 'Stop the job, and restart it from the newest intact save with --restore-file.',
    fits: isBadItem,
  },
];

/** Writes a numbered save through a temp file, and then copies it over `checkpoint_best.pt` and `checkpoint_last.pt`. */
export const fairseq: Framework = {
  // A lone `checkpoint_best.pt` is a published model, and no run.
  restartRuleOf: ({ names, holds }) =>
    holds('optimizer_history') && names.some((name) => /^checkpoint(\d+|_\d+_\d+|_last)\.pt$/.test(name))
      ? RESTART_RULE
      : undefined,
  messages: MESSAGES,
};
