import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { findEnding } from '../../app/logs/endings';
import { readLines } from '../../app/logs/lines';
import { jobLog, LOGS, lsfReport, steps, traceback } from '../support/inputs/logs.js';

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
  ['time-limit', slurm(' DUE TO TIME LIMIT') + steps(20, 5)],
  ['finished', slurm(' DUE TO PREEMPTION') + steps(5) + 'Training completed.'],
  ['error', slurm(' DUE TO PREEMPTION') + steps(5) + traceback('ValueError: bad batch')],
])('%s is told by %j', ([cause, end]) => {
  expect(causeOf(steps(5) + end)).toBe(cause);
});

test.for([
  ['a traceback that was caught', traceback('ConnectionError: the metrics server is down') + steps(2, 5)],
  ['a batch that was tried again', 'CUDA out of memory, so the batch is halved\n' + steps(2, 5)],
  ['a warning', 'WARNING: No space left on device for the profiler\n'],
  ['an exception that Python ignored', 'Exception ignored in: <function x>\n' + traceback('OSError: closed')],
  ['a job that was requeued', slurm(' DUE TO PREEMPTION') + 'Resuming from last.pt\n' + steps(1)],
  ['words in a setting', 'on_error: raise\ntime_limit: 4h\nErrorRate: 0.1\n'],
  ['the end of one epoch', 'epoch 3: training finished\n'],
])('%s is no ending', ([, end]) => {
  expect(causeOf(steps(5) + end)).toBeUndefined();
});

const deepspeed = (code) =>
  `[ERROR] [launch.py:341:sigkill_handler] ['python', 'train.py'] exits with return code = ${code}\n`;
const srun = (tasks, what) => `srun: error: gpu07: ${tasks}: ${what}\n`;

test.for(['task 3', 'tasks 0-7', 'tasks 0,2,4-7'])("srun's words on %s name the ending", (tasks) => {
  const words = ['Killed', 'Out Of Memory', 'Exited with exit code 137', 'Exited with exit code 139', 'Terminated'];
  expect(words.map((what) => causeOf(srun(tasks, what)))).toEqual([
    'signal',
    'out-of-memory',
    'signal',
    'signal',
    'signal',
  ]);
  expect(causeOf(traceback('ValueError: bad batch') + srun(tasks, 'Killed'))).toBe('error');
});

const OOM = traceback('torch.OutOfMemoryError: CUDA out of memory.');
const REQUEUE = slurm(' DUE TO JOB REQUEUE');
const LIMIT = 'TERM_RUNLIMIT: job killed after reaching LSF run time limit.\nExited with exit code 140.';
const BELOW = 'is above this job summary.';
const bar = (at) => ` 30%|███       | ${at}/1000 [01:00<02:00,  5.00it/s]\r`;

test.for([
  ['SIGKILL as a return code', deepspeed(-9), 'signal'],
  ['any other negative code', deepspeed(-1), 'signal'],
  ["a launcher's code after an error", OOM + deepspeed(-6), 'gpu-memory'],
  ['a code of 0', deepspeed(0), undefined],
  ['codes that only look like a signal', 'exit code 1370\nexit code 9\nreturn code = 11\n', undefined],
  [
    'a stuck watchdog',
    "[Rank 3] ProcessGroupNCCL's watchdog got stuck for 480 seconds\n" + deepspeed(-6),
    'collective-timeout',
  ],
  ["Ray's memory monitor", traceback('ray.exceptions.OutOfMemoryError: 1 worker(s) were killed'), 'out-of-memory'],
  ['a GPU that ran out under Ray', 'ray.exceptions.RayTaskError(OutOfMemoryError): ray::f()\n' + OOM, 'gpu-memory'],

  ["a tracker's summary", OOM + 'wandb: epoch 4\nwandb: step 307\nwandb: step 308\nwandb: loss 0.1\n', 'gpu-memory'],
  ["a script's own summary", OOM + 'Summary:\nepoch 4\nlast step 307\nbest step 250\nloss 0.1\n', 'gpu-memory'],
  ["a slower rank's lines", OOM + steps(10, 291), 'gpu-memory'],
  ["a bar's last drawing", bar(300) + OOM + bar(303) + bar(303), 'gpu-memory'],
  ['a save that was under way', OOM + 'saved step_300.pt\n', 'gpu-memory'],
  ['a save on the way out', OOM + 'Writing an emergency checkpoint\nsaved step_307.pt\n', 'gpu-memory'],
  [
    'a last save before the exit',
    OOM + 'Saving last.pt\nsaved last.pt\n' + srun('task 0', 'Exited with exit code 1'),
    'gpu-memory',
  ],
  [
    'a rank that is still loading',
    OOM + [1, 2].map((at) => `Loading checkpoint shards: ${bar(at)}`).join(''),
    'gpu-memory',
  ],
  ['a promise to resume', REQUEUE + 'The job will be resumed from last.pt\n', 'preempted'],
  ['a start from nothing', REQUEUE + 'No checkpoint found, starting training\n', undefined],
  ['a test of the best save', 'Training completed with no errors\nLoaded checkpoint best.pt\n', 'finished'],
  ['a save that failed', OOM + 'Failed saving checkpoint step_400.pt\n', 'gpu-memory'],
  ['a rank that is still starting', 'Resuming from a.pt\n' + OOM + 'Resuming from a.pt\n', 'gpu-memory'],
  ['a caught error and more steps', OOM + steps(2, 301), undefined],
  ['a caught error and a bar that goes on', bar(300) + OOM + bar(303) + bar(306), undefined],
  ['a caught error and the next epoch', 'epoch 1 step 90\n' + OOM + 'epoch 2 step 10\nepoch 2 step 20\n', undefined],
  ['a caught error and a later save', OOM + 'saved step_400.pt\n', undefined],
  ['a caught error and a later one', OOM + steps(2, 301) + traceback('KeyError: 1'), 'error'],
  ['a start after an error', OOM + 'Resumed from step_200.pt\n', undefined],
  ['a silent start after an error', OOM + srun('task 0', 'Exited with exit code 1') + steps(2, 201), undefined],

  [
    'one save on SIGTERM',
    REQUEUE + steps(3, 301) + 'Saving step_303.pt\nsaved step_303.pt\nsaved last.pt\n',
    'preempted',
  ],
  ['a stop that calls itself a finish', REQUEUE + 'saved step_301.pt\nTraining completed.\n', 'preempted'],
  ['a save on Ctrl-C', traceback('KeyboardInterrupt') + 'saved step_307.pt\n', 'cancelled'],
  ['a requeue and two saves', REQUEUE + 'saved step_320.pt\nsaved step_340.pt\n', undefined],
  [
    'a requeue and two saves under one name',
    REQUEUE + 'saved last.pt\n' + steps(2, 301) + 'saved last.pt\n',
    undefined,
  ],
  ['a requeue, a save and a finish', REQUEUE + 'saved step_400.pt\nTraining completed.\n', 'finished'],
  ['a requeue and a long way more', REQUEUE + 'step 400 loss 0.1\nstep 500 loss 0.1\n', undefined],
  ['an evaluation after the finish', 'Training completed.\n' + bar(1) + bar(2) + 'saved final.pt\n', 'finished'],
  ['more training after a finish', 'Training completed.\n' + steps(2), undefined],

  ["LSF's report above the output", lsfReport(LIMIT) + 'Resuming from a.pt\n' + steps(300), 'time-limit'],
  ["LSF's report below the output", lsfReport(LIMIT, BELOW), 'time-limit'],
  ['the script in a report', OOM + lsfReport('Exited with exit code 1.', BELOW), 'gpu-memory'],
  ["an earlier job's report above", lsfReport(LIMIT) + steps(3) + lsfReport('Successfully completed.'), undefined],
  ["an earlier job's report below", lsfReport(LIMIT, BELOW) + lsfReport('Successfully completed.', BELOW), undefined],
])('after 300 steps, %s', ([, end, cause]) => {
  expect(causeOf(steps(300, 1) + end)).toBe(cause);
});
