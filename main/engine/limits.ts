import fs from 'node:fs';
import nodePath from 'node:path';
import { MOST_IO_THREADS } from '../../app/storage/io/io-threads';
import { formatBytes, formatNumber } from '../../app/text/wording';

/** The engine's main thread, V8's helpers and two workers. */
const OTHER_THREADS = 12;
const FEWEST_IO_THREADS = 4;
const STACK_BYTES = 2 ** 23;
/** What Node itself reserves, and room for a heap. */
const BASE_ADDRESS_BYTES = 3 * 2 ** 30;
/** With a higher limit, the user's threads are not counted: that takes a look at every process. */
const AMPLE_THREADS = 16_384;

/** What a login node or a container allows this user. Infinity where there is no limit, or none can be read. */
export interface Limits {
  /** `ulimit -u`, which counts threads. */
  processes: number;
  /** How many more may be started, under that limit and the control group's. */
  spareThreads: number;
  /** `ulimit -v` or `-d`. Each thread's stack counts against both. */
  addressBytes: number;
}

function readText(path: string): string {
  try {
    return fs.readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

const limitIn = (text: string | undefined): number => parseInt(text ?? '') || Infinity;

function countOwnThreads(): number {
  let count = 0;
  for (const name of fs.readdirSync('/proc').filter((one) => /^\d+$/.test(one))) {
    try {
      // The folder has a link for each thread, beside the usual two.
      const { uid, nlink } = fs.statSync(`/proc/${name}/task`);
      if (uid === process.getuid?.()) count += nlink - 2;
    } catch {
      // The process has ended, or is hidden from us.
    }
  }
  return count;
}

/** systemd's `TasksMax` and a container's `--pids-limit`. Any group above ours may set one. */
function spareInControlGroup(): number {
  const [, controller, group = '/'] = /^\d+:(pids|):(.*)$/m.exec(readText('/proc/self/cgroup')) ?? [];
  let spare = Infinity;
  for (let path = group; ; path = nodePath.posix.dirname(path)) {
    const read = (name: string): string => readText(`/sys/fs/cgroup/${controller}${path}/pids.${name}`);
    const most = limitIn(read('max'));
    if (most < Infinity) spare = Math.min(spare, most - Number(read('current')));
    if (path === nodePath.posix.dirname(path)) return spare;
  }
}

export function readLimits(): Limits {
  const table = readText('/proc/self/limits');
  const processes = limitIn(/^Max processes +(\S+)/m.exec(table)?.[1]);
  const spare = processes < AMPLE_THREADS ? processes - countOwnThreads() : Infinity;
  const addressBytes = Math.min(
    ...[/^Max address space +(\S+)/m, /^Max data size +(\S+)/m].map((line) => limitIn(line.exec(table)?.[1])),
  );
  return { processes, spareThreads: Math.min(spare, spareInControlGroup()), addressBytes };
}

/** The variables that fit the engine into the limits. It takes at most half the spare threads, so the user's shell can fork. */
export function environmentWithin({ spareThreads, addressBytes }: Limits): Record<string, string> {
  const fitting = Math.min(spareThreads / 2 - OTHER_THREADS, (addressBytes - BASE_ADDRESS_BYTES) / STACK_BYTES / 2);
  const threads = Math.floor(Math.max(FEWEST_IO_THREADS, Math.min(MOST_IO_THREADS, fitting)));
  return {
    UV_THREADPOOL_SIZE: String(threads),
    ...(threads < MOST_IO_THREADS && { CKPT_TRIAGE_WORKERS: '2' }),
    // glibc otherwise keeps a heap of up to 64 MB for each thread, up to eight for each core.
    MALLOC_ARENA_MAX: '2',
  };
}

/** The limits that could have stopped the engine, as a sentence. */
export function describeLimits({ processes, spareThreads, addressBytes }: Limits): string | undefined {
  const tight = [
    spareThreads < MOST_IO_THREADS &&
      `${formatNumber(Math.max(0, spareThreads))} more threads${processes < AMPLE_THREADS ? ` (ulimit -u is ${processes})` : ''}`,
    addressBytes < Infinity && `${formatBytes(addressBytes)} of memory (ulimit -v or -d)`,
  ].filter(Boolean);
  return tight.length > 0 ? `This account is limited to ${tight.join(' and ')}.` : undefined;
}
