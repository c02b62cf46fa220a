import type { Framework, LoaderMessage } from '../layout/framework';
import type { RestartRule } from '../model/artifact';
import { shellQuote } from '../text/printable';

const RESTART_RULE: RestartRule = {
  name: 'Ultralytics',
  picks: 'last-modified',
  sees: /^last\.pt$/,
  errorWithNothing: 'FileNotFoundError: Resume checkpoint not found',
  errorWithWeightsOnly: 'is finished, nothing to resume',
  // At the end it drops the optimizer from `last.pt`, and sets the epoch to -1.
  isFinished: ({ parts, epoch }) => !parts?.includes('optimizer') && epoch === undefined,
  loadsAnyClass: true,
  resumeWith: (path) => `yolo train resume model=${shellQuote(path)}`,
};

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /is finished, nothing to resume/,
    rank: 'no-damage',
    meaning: 'This is not damage. The run has finished, and Ultralytics has taken the optimizer out of last.pt.',
    remedy: 'To train on, start a new run from those weights, without resume.',
  },
];

/** Writes `last.pt`, `best.pt` and `epochN.pt` in place, in `RUN/weights`. */
export const ultralytics: Framework = {
  restartRuleOf: ({ names, holds }) => (names.includes('last.pt') && holds('train_args') ? RESTART_RULE : undefined),
  messages: MESSAGES,
};
