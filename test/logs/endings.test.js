import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { findEnding } from '../../app/logs/endings';
import { readLines } from '../../app/logs/lines';
import { jobLog, LOGS, steps, traceback } from '../support/inputs/logs.js';

const causeOf = (log) => findEnding(readLines(log))?.cause;
const slurm = (why) => `slurmstepd: error: *** JOB 81 ON gpu07 CANCELLED AT 2026-03-01T04:00:12${why} ***\n`;

test.for(fs.readdirSync(LOGS))('the real log %s gives the cause that its job was made to die of', (name) => {
  const cause = path.basename(name, '.out').replace('-on-one-rank', '');
  const log = fs.readFileSync(path.join(LOGS, name), 'utf8');
  expect([causeOf(log), causeOf(log.replaceAll('\n', '\r\n'))]).toEqual([cause, cause]);
});

test("the line is the failing rank's own, and not its launcher's or a bystander's", () => {
  expect(findEnding(readLines(jobLog('error-on-one-rank'))).line).toBe("[rank1]: KeyError: 'labels'");
});

test.for([
  [
    'out-of-memory',
    'run.sh: line 9: 771 Killed python train.py\nslurmstepd: error: Detected 1 oom_kill event in StepId=8.batch.',
  ],
  ['out-of-memory', 'srun: error: gpu07: task 3: Out Of Memory\n' + slurm('')],
  ['signal', 'run.sh: line 9:   771 Killed                  python train.py'],
  ['gpu-memory', traceback('torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB') + slurm('')],
  [
    'collective-timeout',
    '[rank2]:[E301 ProcessGroupNCCL.cpp:607] [Rank 2] Watchdog caught collective operation timeout: WorkNCCL',
  ],
  ['error', traceback('ValueError: bad batch') + '[Rank 2] Watchdog caught collective operation timeout: WorkNCCL'],
  [
    'error',
    traceback('ValueError: bad batch') +
      'slurmstepd: error: *** STEP 8.0 ON gpu07 CANCELLED AT 2026-03-01T04:00:12 ***',
  ],
  ['error', traceback('RuntimeError: unable to write to file </torch_18_36>: No space left on device (28)')],
  ['error', traceback('zipfile.BadZipFile: File is not a zip file').replace(/^(?=.)/gm, ' 3: ')],
  ['disk-full', traceback('OSError: [Errno 122] Disk quota exceeded')],
  ['preempted', slurm(' DUE TO JOB REQUEUE')],
  ['cancelled', slurm(' DUE to SIGNAL Terminated')],
  ['time-limit', slurm(' DUE TO TIME LIMIT') + steps(20)],
  ['finished', slurm(' DUE TO PREEMPTION') + steps(5) + 'Training completed.'],
  ['error', slurm(' DUE TO PREEMPTION') + steps(5) + traceback('ValueError: bad batch')],
])('%s is told by %j', ([cause, end]) => {
  expect(causeOf(steps(5) + end)).toBe(cause);
});

test.for([
  ['a traceback that was caught', traceback('ConnectionError: the metrics server is down') + steps(5)],
  ['a batch that was tried again', 'CUDA out of memory, so the batch is halved\n' + steps(5)],
  ['a warning', 'WARNING: No space left on device for the profiler\n'],
  ['an exception that Python ignored', 'Exception ignored in: <function x>\n' + traceback('OSError: closed')],
  ['a job that was requeued', slurm(' DUE TO PREEMPTION') + 'Resuming from last.pt\n' + steps(1)],
  ['words in a setting', 'on_error: raise\ntime_limit: 4h\nErrorRate: 0.1\n'],
  ['the end of one epoch', 'epoch 3: training finished\n'],
])('%s is no ending', ([, end]) => {
  expect(causeOf(steps(5) + end)).toBeUndefined();
});
