import type { EndingCause, Run } from '../model/report';

interface Words {
  /** For a table's cell. */
  label: string;
  what: string;
  /** Whether a restart will meet it again. */
  outlook: string;
}

export const ENDINGS: Record<EndingCause, Words> = {
  'time-limit': {
    label: 'time limit',
    what: 'The job reached its time limit.',
    outlook:
      'A restart will reach it too, unless the rest of the training fits. Have the job save before its time is up.',
  },
  preempted: {
    label: 'pre-empted',
    what: 'The scheduler took the job off its nodes.',
    outlook: 'The job did nothing wrong. A restart can be pre-empted too.',
  },
  cancelled: {
    label: 'cancelled',
    what: 'The job was cancelled.',
    outlook: 'A restart will not meet that again by itself.',
  },
  'out-of-memory': {
    label: 'out of memory',
    what: "The job ran out of its node's memory.",
    outlook: 'A restart will probably do the same, unless it asks for more memory or uses less.',
  },
  'gpu-memory': {
    label: 'GPU memory',
    what: 'The job ran out of GPU memory.',
    outlook: 'A restart will probably do the same, unless the batch or the model is made smaller.',
  },
  'node-failure': {
    label: 'node failure',
    what: "One of the job's nodes failed.",
    outlook: 'A restart on other nodes is unlikely to meet that again.',
  },
  'collective-timeout': {
    label: 'collective timeout',
    what: "The job's ranks gave up waiting for one another.",
    outlook: 'A restart may get past it. If it stops at the same step, one rank is slow there or takes another path.',
  },
  'disk-full': {
    label: 'disk full',
    what: 'The disk or the quota filled up.',
    outlook: 'A restart will meet that again, unless room has been made since.',
  },
  signal: {
    label: 'signal',
    what: 'A signal killed the job.',
    outlook: 'The log does not say why, so a restart may meet it again.',
  },
  error: {
    label: 'error',
    what: 'The job died of an error.',
    outlook: 'A restart will meet it again, unless its cause has been mended or was a passing one.',
  },
};

const OF_FAILED_WRITE =
  'PyTorch could not write its save, which nearly always means that the disk or the quota is full.';
const OF_SIGKILL =
  'The log does not say who sent it. SIGKILL is often the OOM killer, which a restart would meet again.';

export function describeEnding(cause: EndingCause, line: string): string {
  const { what, outlook } = ENDINGS[cause];
  if (cause === 'disk-full' && !/space|quota/i.test(line)) return `${OF_FAILED_WRITE} ${outlook}`;
  return `${what} ${cause === 'signal' && /Killed|SIGKILL|(code|status)\W+(-9|137)\b/.test(line) ? OF_SIGKILL : outlook}`;
}

/** How a run's job ended, in a word or two. A question mark shows that the log may be another run's. */
export function endingLabelOf({ ended, job }: Run): string {
  if (ended) return `${ENDINGS[ended.cause].label}${ended.evidence.basis === 'guessed' ? '?' : ''}`;
  return job?.diedSaving ? 'during a save' : '';
}
