import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from '../fixtures.js';

export const LOGS = path.join(PROJECT, 'test/fixtures/logs');

/** The log of a real job that ended in this way. */
export const jobLog = (ending) => fs.readFileSync(path.join(LOGS, `${ending}.out`), 'utf8');

export const steps = (count, first = 0) =>
  Array.from({ length: count }, (_, index) => `step ${first + index} loss 0.${index}\n`).join('');

/** LSF's report on a job, which quotes its script. The output `follows:` or `is above this job summary.` */
export const lsfReport = (verdict, place = 'follows:') =>
  `Sender: LSF System <lsfadmin@gpu07>\n# LSBATCH: User input\necho Resuming from last.pt\npython train.py\necho Training finished\n\n${verdict}\n\nThe output (if any) ${place}\n\n`;

export const traceback = (error) =>
  `Traceback (most recent call last):\n  File "/srv/train.py", line 8, in <module>\n    main()\n${error}\n`;

const listed = (label, keys) => `\t${label} key(s) in state_dict: ${keys.map((key) => `"${key}"`).join(', ')}. `;

/** As `load_state_dict` words it. */
export const keyError = (missing, unexpected) =>
  traceback(
    `RuntimeError: Error(s) in loading state_dict for Net:\n${listed('Missing', missing)}\n${listed('Unexpected', unexpected)}`,
  ).replace('main()', 'model.load_state_dict(state["model"])');

const KEYS = ['layers.0.weight', 'layers.0.bias', 'layers.1.weight'];

/** Of a made-up training's bare network, given the save of one that DataParallel wrapped. */
export const PREFIX_ERROR = keyError(
  KEYS,
  KEYS.map((key) => `module.${key}`),
);
