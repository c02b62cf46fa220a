import type { EndingCause } from '../model/report';
import { excerpt } from '../text/wording';
import { AFTERMATH, type LogLine } from './lines';
import { risesAfter, survivedAt } from './survival';

interface Sign {
  cause: EndingCause;
  pattern: RegExp;
  /**
   * Which of several signs explains the others: the scheduler's reason, then a resource that ran out, then whatever
   * failed first, and last what a dying job only goes through.
   */
  rank: 'scheduler' | 'resource' | 'first' | 'aftermath';
}

/** A launcher gives a signal as a negative code, and a shell as 128 more than its number. */
const exitBy = (signals: number[]): string =>
  String.raw`\b(exit ?code|return ?code|exit status)\W{1,6}?(${signals.flatMap((one) => [-one, 128 + one]).join('|')})\b`;

/** The first that matches a line counts. The wording is that of Slurm, PBS, LSF, PyTorch, DeepSpeed and Ray. */
const SIGNS: Sign[] = [
  {
    cause: 'node-failure',
    rank: 'scheduler',
    pattern: /DUE TO NODE FAILURE|srun: error: Node failure on|UNCORRECTABLE MEMORY ERROR/,
  },
  {
    cause: 'time-limit',
    rank: 'scheduler',
    pattern:
      /DUE TO TIME LIMIT|has exceeded its time limit|PBS: job killed: walltime|TERM_(RUNLIMIT|CPULIMIT|DEADLINE)/,
  },
  { cause: 'preempted', rank: 'scheduler', pattern: /DUE TO (PREEMPTION|JOB REQUEUE)|TERM_(PREEMPT|REQUEUE)/ },
  {
    cause: 'out-of-memory',
    rank: 'scheduler',
    pattern:
      /Detected \d+ oom[-_]kill event|tasks? \S+ Out Of Memory|Exceeded job memory limit|memory limit \(.*\), being killed|Out of memory: Killed process|\bOOMKilled\b|PBS: job killed: v?mem|TERM_(MEMLIMIT|SWAP)/,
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
      /DefaultCPUAllocator: (can't allocate|not enough) memory|\b(_Array)?MemoryError\b|std::bad_alloc|\[Errno 12\]|ray\.exceptions\.OutOfMemoryError|RayOutOfMemoryError|killed due to (the node running low on memory|memory pressure)/,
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
      /Watchdog caught collective operation timeout|watchdog got stuck for \d|NCCL operations have failed or timed out|monitoredBarrier in \d+ ms|timed out in monitoredBarrier|Timed out waiting \d+ms for (send|recv) operation/,
  },
  { cause: 'node-failure', rank: 'resource', pattern: /uncorrectable ECC error|GPU has fallen off the bus/ },
  {
    cause: 'cancelled',
    rank: 'first',
    pattern: /\*\*\* JOB \S+ ON \S+ CANCELLED AT (?!.*TASK FAILURE)|\bKeyboardInterrupt\b|TERM_(FORCE_)?(OWNER|ADMIN)/,
  },
  {
    cause: 'signal',
    rank: 'first',
    pattern:
      /Segmentation fault|Bus error|Illegal instruction|Signal \d+ \(SIG(SEGV|BUS|ILL|KILL)\) received|killed by signal|died with <Signals\.SIG(SEGV|BUS|ILL|KILL)|tasks? \S+ Killed\s*$|\d+ Killed\s|^Killed\s*$/,
  },
  // SIGILL, SIGBUS, SIGKILL and SIGSEGV.
  { cause: 'signal', rank: 'first', pattern: new RegExp(exitBy([4, 7, 9, 11]), 'i') },
  { cause: 'cancelled', rank: 'aftermath', pattern: /\*\*\* STEP \S+ ON \S+ CANCELLED AT (?!.*TASK FAILURE)/ },
  {
    cause: 'signal',
    rank: 'aftermath',
    pattern:
      /Signal \d+ \(SIG\w+\) received|got signal: \d+|terminated with signal SIG|Aborted +\(core dumped\)|died with <Signals\.|with signal termination|tasks? \S+ (Aborted|Terminated)|^Terminated$|exits with return code = -\d/,
  },
  // SIGABRT and SIGTERM.
  { cause: 'signal', rank: 'aftermath', pattern: new RegExp(exitBy([6, 15]), 'i') },
];

/** Each of a job's ranks may print several. */
const MOST_SIGNS = 1000;
const TIME = /(\d{4}-\d\d-\d\d)[T _](\d\d:\d\d:\d\d)/;

export interface LogEnding {
  cause: EndingCause | 'finished';
  line: string;
  /** For how long the log went on after its last sign of trouble, by the times in its own lines. */
  quietMs?: number;
}

type Seen = Pick<Sign, 'cause' | 'rank'> & { line: string; index: number };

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

function timeSpanOf(lines: LogLine[]): number {
  const times = lines.flatMap(({ text }) => Date.parse(`${TIME.exec(text)?.slice(1).join('T') ?? ''}Z`) || []);
  return (times.at(-1) ?? 0) - (times[0] ?? 0);
}

/** How the last job that wrote these lines ended. Nothing if it went on after every sign of trouble. */
export function findEnding(lines: LogLine[]): LogEnding | undefined {
  const seen = lines
    .flatMap((line, index): Seen[] => {
      const sign = signOf(line);
      return sign ? [{ cause: sign.cause, rank: sign.rank, line: line.text, index }] : [];
    })
    .slice(-MOST_SIGNS)
    .filter(({ cause, rank, index }) => survivedAt(lines, index, rank === 'scheduler' || cause === 'cancelled') < 0);
  const quote = (line: string): string => excerpt(line.trim(), 400);
  const root = rootCauseOf(seen);
  if (root) return { cause: root.cause, line: quote(root.line), quietMs: timeSpanOf(lines.slice(seen.at(-1)?.index)) };

  const at = lines.findLastIndex(({ kind }) => kind === 'finish');
  // A finished job often loads its best save, to test it.
  const goesOn = (line: LogLine): boolean =>
    (line.kind === 'start' && !/\b(load|restor)/i.test(line.text)) ||
    (line.kind === 'progress' && !line.count?.isBar && risesAfter(line, at));
  return lines[at] && !lines.slice(at).some(goesOn) ? { cause: 'finished', line: quote(lines[at].text) } : undefined;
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
