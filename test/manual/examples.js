import fs from 'node:fs';
import path from 'node:path';
import { cut } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { diverged } from '../support/inputs/crashes.js';
import { under } from '../support/inputs/laid-out.js';
import { PREFIX_ERROR, traceback } from '../support/inputs/logs.js';
import { savesAt, stepsTo, training, wrapped } from '../support/inputs/trainings.js';

/** The folders that the manual's commands are run on, by the name in the comment above each block. */

const [job, otherSeed] = [training(), training({ seed: 1 })];
const saves = (bytesAt, steps) => savesAt('step_#.pt', bytesAt, steps);
const killedAt = (last) => ({ ...saves(job.full, stepsTo(last - 100)), ...saves((at) => cut(job.full(at)), [last]) });
const scheduler = (count) => ({ last_epoch: count, _step_count: count + 1, base_lrs: [0.001], _last_lr: [0.001] });

const EXAMPLES = {
  torn: () => under('llama', killedAt(400)),
  'nothing-intact': () => ({ 'bert/last.pt': cut(job.full(300), 0.85) }),
  prefix: () => ({
    ...under(
      'unet',
      saves((at) => job.full(at, { model: wrapped(job.network(at), 'module.') })),
    ),
    'job.out': `Loading /scratch/unet/step_300.pt\n${PREFIX_ERROR}`,
  }),
  'started-over': () => under('vit', { ...saves(job.full, stepsTo(600, 300)), ...saves(otherSeed.full, [100, 200]) }),
  'state-lost': () =>
    under(
      'gpt',
      saves((at) => job.full(at, { scheduler: scheduler(at > 300 ? at - 300 : at) }), stepsTo(500)),
    ),
  diverged: () => under('moe', diverged()),
  'disk-full': () =>
    under('t5', { ...killedAt(500), 'job.out': traceback('OSError: [Errno 28] No space left on device') }),
  unattended: () => under('llama', killedAt(400)),
  watched: () => ({ ...under('runs/llama', killedAt(400)), ...under('runs/moe', diverged()) }),
};

const [START, HALF_AN_HOUR] = [Date.UTC(2026, 2, 14, 9) / 1000, 1800];

/** Its files are written half an hour apart, in their order. */
export function layOutExample(name) {
  const files = EXAMPLES[name]();
  const root = folder(files);
  Object.keys(files).forEach((file, index) => {
    const time = START + index * HALF_AN_HOUR;
    fs.utimesSync(path.join(root, file), time, time);
  });
  return root;
}
