import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from '../fixtures.js';

export const LOGS = path.join(PROJECT, 'test/fixtures/logs');

/** The log of a real job that ended in this way. */
export const jobLog = (ending) => fs.readFileSync(path.join(LOGS, `${ending}.out`), 'utf8');

export const steps = (count) => Array.from({ length: count }, (_, step) => `step ${step} loss 0.${step}\n`).join('');

export const traceback = (error) =>
  `Traceback (most recent call last):\n  File "/srv/train.py", line 8, in <module>\n    main()\n${error}\n`;
