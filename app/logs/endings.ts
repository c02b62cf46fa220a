import type { EndingCause } from '../model/report';
import { excerpt } from '../text/wording';
import { AFTERMATH, STEPS_THAT_SURVIVE, type LogLine } from './lines';

interface Sign {
  cause: EndingCause;
  pattern: RegExp;
  /**
   * Which of several signs explains the others: the scheduler's reason, then a resource that ran out, then whatever
   * failed first, and last what a dying job only goes through.
   */
  rank: 'scheduler' | 'resource' | 'first' | 'aftermath';
}

/** The first that matches a line counts. The wording is that of Slurm's `slurmstepd` and `srun`, PBS, LSF and PyTorch. */
const SIGNS: Sign[] = [
  {
    cause: 'node-failure',
    rank: 'scheduler',
    pattern: /DUE TO NODE FAILURE|srun: error: Node failure on|UNCORRECTABLE MEMORY ERROR/,
  },
  {
    cause: 'time-limit',
    rank: 'scheduler',
    pattern: /DUE TO TIME LIMIT|has exceeded its time limit|PBS: job killed: walltime|TERM_RUNLIMIT/,
  },
  { cause: 'preempted', rank: 'scheduler', pattern: /DUE TO (PREEMPTION|JOB REQUEUE)|TERM_PREEMPT/ },
  {
    cause: 'out-of-memory',
    rank: 'scheduler',
    pattern:
      /Detected \d+ oom[-_]kill event|task \S+ Out Of Memory|Exceeded job memory limit|memory limit \(.*\), being killed|Out of memory: Killed process|\bOOMKilled\b|PBS: job killed: v?mem|TERM_MEMLIMIT/,
  },
  {
    cause: 'gpu-memory',
    rank: 'resource',
    pattern:
      /\b(CUDA|HIP|MPS backend|XPU)( error:)? out of memory|Cuda failure (2 )?'out of memory'|CUBLAS_STATUS_ALLOC_FAILED|RESOURCE_EXHAUSTED: Out of memory|OOM when allocating tensor/,
  },
  {
    cause: 'out-of-memory',
    rank: 'resource',
    pattern:
      /DefaultCPUAllocator: (can't allocate|not enough) memory|\b(_Array)?MemoryError\b|std::bad_alloc|\[Errno 12\]/,
  },
  // PyTorch's shared memory fills up with the same words as a disk.
  { cause: 'error', rank: 'first', pattern: /unable to write to file <\/torch_/ },
  {
    cause: 'disk-full',
    rank: 'resource',
    pattern:
      /No space left on device|Disk quota exceeded|PytorchStreamWriter failed writing|inline_container\.cc.* unexpected pos \d/,
  },
  {
    cause: 'collective-timeout',
    rank: 'first',
    pattern:
      /Watchdog caught collective operation timeout|NCCL operations have failed or timed out|monitoredBarrier in \d+ ms|timed out in monitoredBarrier|Timed out waiting \d+ms for (send|recv) operation/,
  },
  { cause: 'node-failure', rank: 'resource', pattern: /uncorrectable ECC error|GPU has fallen off the bus/ },
  {
    cause: 'cancelled',
    rank: 'first',
    pattern: /\*\*\* JOB \S+ ON \S+ CANCELLED AT (?!.*TASK FAILURE)|\bKeyboardInterrupt\b|TERM_OWNER/,
  },
  {
    cause: 'signal',
    rank: 'first',
    pattern:
      /Segmentation fault|Bus error|Illegal instruction|Signal \d+ \(SIG(SEGV|BUS|ILL|KILL)\) received|killed by signal|task \S+ Killed$|\d+ Killed\s|^Killed$/,
  },
  { cause: 'cancelled', rank: 'aftermath', pattern: /\*\*\* STEP \S+ ON \S+ CANCELLED AT (?!.*TASK FAILURE)/ },
  {
    cause: 'signal',
    rank: 'aftermath',
    pattern:
      /Signal \d+ \(SIG\w+\) received|got signal: \d+|terminated with signal SIG|Aborted +\(core dumped\)|task \S+ (Aborted|Terminated)|^Terminated$/,
  },
];

const FINISHED =
  /\btraining (is |has |was )?(complete|finished|done)|\b(finished|done) training\b|`Trainer\.fit` stopped: `max_|\d epochs completed in/i;
const ONLY_A_PART = /\b(epoch|fold|stage|round|phase) \d/i;
const STARTING = /\b(resum(ing|ed) (training )?from|restoring states from|starting training|running training)\b/i;
/** A job that handles SIGTERM trains on for a while after Slurm's message. */
const STEPS_THAT_OUTLIVE_SCHEDULER = 200;

export type LogEnding = { cause: EndingCause | 'finished'; line: string };

type Seen = Pick<Sign, 'cause' | 'rank'> & { line: string; stepsSince: number };

function signOf({ text, kind }: LogLine): Pick<Sign, 'cause' | 'rank'> | undefined {
  if (kind === 'frame') return undefined;
  const sign = SIGNS.find(({ pattern }) => pattern.test(text));
  if (sign) return kind === 'warning' && sign.rank !== 'scheduler' ? undefined : sign;
  return kind === 'exception' ? { cause: 'error', rank: AFTERMATH.test(text) ? 'aftermath' : 'first' } : undefined;
}

function rootCauseOf(seen: Seen[]): Seen | undefined {
  const ofRank = (rank: Sign['rank']): Seen[] => seen.filter((one) => one.rank === rank);
  const [first] = ofRank('first');
  const aftermath = ofRank('aftermath');
  return (
    ofRank('scheduler').at(-1) ??
    ofRank('resource')[0] ??
    // Of several exceptions, the last is the one that nothing caught.
    (first?.cause === 'error' ? ofRank('first').findLast(({ cause }) => cause === 'error') : first) ??
    aftermath.find(({ cause }) => cause !== 'error') ??
    aftermath[0]
  );
}

/** How the last job that wrote these lines ended. Nothing if it went on after every sign of trouble. */
export function findEnding(lines: LogLine[]): LogEnding | undefined {
  let seen: Seen[] = [];
  let finished: { line: string; stepsSince: number } | undefined;
  const isFresh = ({ stepsSince }: { stepsSince: number }): boolean => stepsSince < STEPS_THAT_SURVIVE;
  for (const line of lines) {
    const sign = signOf(line);
    if (sign) {
      if (sign.rank !== 'aftermath') seen = seen.filter(isFresh);
      seen.push({ cause: sign.cause, rank: sign.rank, line: line.text, stepsSince: 0 });
    } else if (line.kind !== 'frame' && FINISHED.test(line.text) && !ONLY_A_PART.test(line.text)) {
      seen = seen.filter((one) => one.rank === 'scheduler' && isFresh(one));
      finished = { line: line.text, stepsSince: 0 };
    } else if (line.kind !== 'frame' && STARTING.test(line.text)) {
      // A requeued job appends to its log. But one rank may fail while the others are still starting.
      if (seen.some(({ rank }) => rank === 'scheduler')) seen = [];
      finished = undefined;
    } else if (line.kind === 'progress') {
      for (const one of finished ? [...seen, finished] : seen) one.stepsSince++;
      seen = seen.filter(
        (one) => isFresh(one) || (one.rank === 'scheduler' && one.stepsSince < STEPS_THAT_OUTLIVE_SCHEDULER),
      );
    }
  }
  const root = rootCauseOf(seen);
  const line = root?.line ?? (finished && isFresh(finished) ? finished.line : undefined);
  return line === undefined ? undefined : { cause: root?.cause ?? 'finished', line: excerpt(line.trim(), 400) };
}

/** Of the endings in one job's several logs, the one that explains the others. */
export function mostTelling<T extends LogEnding>(endings: T[]): T | undefined {
  const rankOf = ({ cause, line }: T): number =>
    ['scheduler', 'resource', 'error', 'first', 'aftermath', 'finished'].indexOf(
      cause === 'finished' || (cause === 'error' && !AFTERMATH.test(line))
        ? cause
        : (signOf({ text: line, kind: 'exception' })?.rank ?? 'aftermath'),
    );
  return endings.toSorted((a, b) => rankOf(a) - rankOf(b))[0];
}
