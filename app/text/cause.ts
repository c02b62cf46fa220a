import { groupBy } from '../model/collections';
import type { Cause, Ending, Item, Space } from '../model/report';
import { countOf, formatBytes } from './wording';

const SAME_MOMENT_MS = 5000;
const FAILED_DOWNLOAD: (Cause | undefined)[] = ['lfs-pointer', 'web-page', 'stopped-download'];

function stoppedTogether(cut: Item[]): number {
  const parts = groupBy(
    cut.filter(({ partOf, modified }) => partOf && modified),
    ({ partOf }) => partOf,
  );
  const counts = [...parts.values()].map((own) => {
    const times = own.map(({ modified = '' }) => Date.parse(modified));
    const last = times.reduce((a, b) => Math.max(a, b));
    return times.filter((time) => last - time <= SAME_MOMENT_MS).length;
  });
  return counts.reduce((a, b) => Math.max(a, b), 0);
}

/**
 * Why a folder's files are damaged, and whether it will happen again. Nothing where the evidence does not say.
 * What the job's log tells outranks what its files only suggest.
 */
export function describeCause(items: Item[], space: Space | null | undefined, ended?: Ending): string | undefined {
  const damaged = items.filter(
    (item) => item.status === 'torn' || item.status === 'corrupt' || (item.status === 'orphaned' && !item.intact),
  );
  const isTold = ended?.evidence.basis === 'known' && ended.cause !== 'error';
  const cut = damaged.filter(
    ({ status, format, kind }) =>
      !isTold && status !== 'corrupt' && format !== 'folder' && kind !== 'repair' && kind !== 'marker',
  );
  const largest = cut.length === 0 ? 0 : items.reduce((most, { size = 0 }) => Math.max(most, size), 0);
  if (cut.length > 0 && space && (space.freeInodes === 0 || space.freeBytes < largest)) {
    const left = space.freeInodes === 0 ? 'no inodes' : formatBytes(space.freeBytes);
    return `the disk filled up. It has ${left} free, so it will happen again until there is room.`;
  }
  if (damaged.some(({ cause }) => FAILED_DOWNLOAD.includes(cause))) {
    return 'a download failed. Fetching the file again mends it, and training did nothing wrong.';
  }
  if (cut.some(({ cause }) => cause === 'zeros')) {
    return 'a node or the file server went down before its cache was written. It can happen again unless saves are synced.';
  }
  const together = stoppedTogether(cut);
  if (together > 1) {
    return `${countOf(together, 'shard')} stop at the same moment, so the whole job was killed while it saved. A time limit or a preemption will do that again, unless the job saves earlier.`;
  }
  if (damaged.some(({ status, cause }) => status === 'corrupt' && cause === 'checksum')) {
    return 'bytes changed after they were saved: a faulty copy or disk, or two ranks writing one file. If it recurs, let only rank 0 save.';
  }
  return undefined;
}
