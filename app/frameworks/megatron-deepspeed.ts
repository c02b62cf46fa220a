import type { Framework, LoaderMessage } from '../layout/framework';
import { isBadItem } from '../layout/messages';
import type { RestartRule } from '../model/artifact';
import { parentPath } from '../model/files/paths';
import { shellQuote } from '../text/printable';
import { inspectTag, isDeepSpeedFolder } from './deepspeed';
import { TRACKER } from './iteration-tracker';

/** It writes Megatron's tracker too, but leaves the loading to DeepSpeed, which reads `latest`. */
const RESTART_RULE: RestartRule = {
  name: 'Megatron-DeepSpeed',
  picks: 'pointer',
  pointerName: 'latest',
  errorWithEmptyPointer: 'AssertionError',
  loadsAnyClass: true,
  resumeWith: (path) => `--load ${shellQuote(parentPath(path))}`,
};

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /Unable to find latest file at/,
    rank: 'framework',
    meaning: 'DeepSpeed found no file called latest, so it has loaded nothing.',
    remedy: 'Stop the job, and write one that names the newest intact step.',
    fits: isBadItem,
  },
];

export const megatronDeepSpeed: Framework = {
  folder: {
    recognises: (shape) => !!shape.siblings?.has(TRACKER) && isDeepSpeedFolder(shape),
    inspect: (checklist) => inspectTag(checklist, RESTART_RULE),
  },
  messages: MESSAGES,
};
