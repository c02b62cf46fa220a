import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt } from '../layout/messages';
import type { RestartRule } from '../model/artifact';
import { parentPath } from '../model/files/paths';
import { shellQuote } from '../text/printable';

const POINTER = 'last_checkpoint';
const SAVE = /^model_(\d{7}|final)\.pth$/;

const RESTART_RULE: RestartRule = {
  name: 'Detectron2',
  picks: 'pointer',
  pointerName: POINTER,
  // The text is joined to the folder, so a bare name is right wherever the folder is mounted.
  dialect: { read: (text) => text, spell: (name) => name },
  errorWithEmptyPointer: 'AssertionError: Checkpoint',
  resumeWith: (path) => `--resume OUTPUT_DIR ${shellQuote(parentPath(path))}`,
};

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /AssertionError: Checkpoint .* not found!/,
    rank: 'framework',
    meaning: `Detectron2's ${POINTER} is empty, or names a file that is not there.`,
    remedy: 'Point it at the newest intact save.',
    fits: badAt(/last_checkpoint$/),
  },
];

/** Its checkpointer writes `model_N.pth` in place, and then that name into `last_checkpoint`. */
export const detectron2: Framework = {
  restartRuleOf: ({ names, holds }) =>
    names.some((name) => SAVE.test(name)) && holds('iteration') && (names.includes(POINTER) || holds('trainer'))
      ? RESTART_RULE
      : undefined,
  messages: MESSAGES,
};
