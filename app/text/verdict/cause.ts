import { groupBy, isDefined } from '../../model/collections';
import { type Cause, type Ending, type Item, type Run, type Space } from '../../model/report';
import { countOf, excerpt, formatBytes, sentences } from '../wording';

const SAME_MOMENT_MS = 5000;
const LONGEST_ERROR = 100;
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

/** What happened, and whether it will happen again. */
export interface Told {
  what: string;
  outlook: string;
}

/** Why a folder's files are damaged. Nothing where the evidence does not say. The job's log outranks its files. */
function findLikelyCause(items: Item[], space: Space | null | undefined, ended?: Ending): Told | undefined {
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
    return {
      what: 'The disk probably filled up.',
      outlook: `It has ${left} free, so that will happen again until there is room.`,
    };
  }
  if (damaged.some(({ cause }) => FAILED_DOWNLOAD.includes(cause)))
    return { what: 'A download probably failed: fetch the file again.', outlook: 'The training did nothing wrong.' };
  if (cut.some(({ cause }) => cause === 'zeros')) {
    return {
      what: 'A node or the file server probably went down.',
      outlook: 'Its cache was never written. That can happen again unless saves are synced.',
    };
  }
  const together = stoppedTogether(cut);
  if (together > 1) {
    return {
      what: 'The whole job was probably killed while it saved.',
      outlook: `${countOf(together, 'shard')} stop at the same moment. A time limit or a pre-emption will do that again, unless the job saves earlier.`,
    };
  }
  if (damaged.some(({ status, cause }) => status === 'corrupt' && cause === 'checksum')) {
    return {
      what: 'Bytes changed after they were saved.',
      outlook: 'That is a faulty copy or disk, or two ranks that write one file. If it recurs, let only rank 0 save.',
    };
  }
  return undefined;
}

function tellEnding({ cause, line, summary, evidence }: Ending): Told {
  const [what = '', ...outlook] = summary.split(/(?<=\.) /);
  const said = cause === 'error' ? `The job died of: ${excerpt(line, LONGEST_ERROR)}` : what;
  return {
    what: evidence.basis === 'guessed' ? `A log that may be another run's says: ${said}` : said,
    outlook: sentences(...outlook, evidence.basis === 'guessed' && evidence.why),
  };
}

const LOG_OUT_OF_REACH = 'Its log may lie above the folder that is served, where nothing is read.';

/**
 * Why the job died. `brief` goes with the verdict, and `more` with its grounds. Whether it will happen again is part of
 * the verdict only where the files give nothing to do.
 */
export function describeDeath(
  run: Run | undefined,
  items: Item[],
  space: Space | null | undefined,
): { brief?: string; more?: string } {
  const ending = run?.ended && !run.loadFailure ? tellEnding(run.ended) : undefined;
  const [first, second] = [ending, findLikelyCause(items, space, run?.ended)].filter(isDefined);
  const isAll = run === undefined || run.state === 'ready';
  const isUnexplained = run?.job?.logOutOfReach && !run.ended && (run.state !== 'ready' || run.job.diedSaving);
  return {
    brief: sentences(first?.what, isAll && first?.outlook, isUnexplained && LOG_OUT_OF_REACH),
    more: sentences(!isAll && first?.outlook, second?.what, second?.outlook),
  };
}
