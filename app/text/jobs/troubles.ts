import { jobStateAt } from '../../model/job-state';
import { isBad, type FolderReport, type Item, type Run, type Space } from '../../model/report';
import { pathInside } from '../../model/files/paths';
import { alarmsOf } from '../events';
import { explainJobState } from '../reports/run-table';
import { describeShortage } from '../space';
import { sentences, statusClauses } from '../wording';

/** What is worth telling someone who is not looking. `watch` and the window's notifications share it. */

export type TroubleKind =
  'torn' | 'stalled' | 'crashed' | 'started-over' | 'rolled-back' | 'state-lost' | 'diverged' | 'disk-full';

interface Trouble {
  kind: TroubleKind;
  /** What it is about. It is told again only for a key that is new. */
  keys: string[];
  /** Absent if it is not worth a line of its own, though the run is not well while it lasts. */
  summary?: string;
  /** The item that shows it. */
  item?: string;
}

export interface News {
  kind: TroubleKind | 'recovered' | 'unreachable';
  summary: string;
  item?: string;
}

/** The troubles of a run that have been told, and have not passed. */
export type Seen = string[];

/** Free space that wavers about the size of a save must not raise the alarm again and again. */
const ROOM_TO_SPARE = 1.5;

function brief(milliseconds: number): string {
  const minutes = milliseconds / 60_000;
  if (minutes < 1.5) return `${Math.round(milliseconds / 1000)} s`;
  if (minutes < 90) return `${Math.round(minutes)} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}

const whatIsSafe = ({ resume, path }: Run): string =>
  resume === null ? 'No save is intact.' : `Resume from ${pathInside(path, resume)}.`;

function findJobTroubles(run: Run, items: Item[], space: Space | null | undefined, now: number): Trouble[] {
  const { job, ended, saveBytes } = run;
  const state = job && jobStateAt(now, job, ended);
  if (!job || state === 'finished') return [];
  const keys = [job.lastSave ?? ''];
  const troubles: Trouble[] = [];
  const isFull = ended?.cause === 'disk-full' && ended.evidence.basis === 'known';
  const shortage = isFull ? ended.summary : state === 'idle' ? undefined : describeShortage(run, space);
  if (shortage ?? describeShortage({ ...run, saveBytes: saveBytes && ROOM_TO_SPARE * saveBytes }, space))
    troubles.push({ kind: 'disk-full', keys: [''], summary: shortage });
  // A save that was cut and has since been mended is no longer anybody's business.
  const isCut = items.some((item) => isBad(item.status) || (item.status === 'orphaned' && !item.intact));
  if (state === 'crashed' && (isCut || ended || job.failedBecause)) {
    const summary = run.loadFailure?.meaning ?? explainJobState(state, run, now);
    troubles.push({ kind: 'crashed', keys, summary: isFull ? undefined : summary });
  }
  if (job.saveSeconds !== undefined && (state === 'stalled' || state === 'idle')) {
    const summary = `no save for ${brief(now - Date.parse(job.lastSave ?? ''))} (usually ${brief(1000 * job.saveSeconds)})`;
    troubles.push({ kind: 'stalled', keys, summary: state === 'stalled' ? summary : undefined });
  }
  return troubles;
}

function findTroubles({ path, run, items }: FolderReport, space: Space | null | undefined, now: number): Trouble[] {
  const bad = items.filter(({ status, partOf }) => isBad(status) && !partOf).reverse();
  const damage = statusClauses(bad.map((item) => ({ name: pathInside(path, item.path), status: item.status })));
  const summary = sentences(
    damage,
    run?.job?.diedSaving && run.ended?.evidence.basis === 'known' && run.ended.summary,
    run && whatIsSafe(run),
  );
  const torn: Trouble[] = damage
    ? [{ kind: 'torn', keys: bad.map((item) => item.path), summary, item: bad[0]?.path }]
    : [];
  if (!run) return torn;
  const events = alarmsOf(run).flatMap(({ kind, summary: told, save }): Trouble[] =>
    kind === 'counter-reset' || kind === 'finished' ? [] : [{ kind, keys: [''], summary: told, item: save }],
  );
  return [...events, ...torn, ...findJobTroubles(run, items, space, now)];
}

/** What there is to tell of a run, given what has been seen of it, and what has been seen then. */
export function findNews(
  report: FolderReport,
  seen: Seen,
  space: Space | null | undefined,
  now: number,
): { news: News[]; seen: Seen } {
  if (report.pending) return { news: [], seen };
  const troubles = findTroubles(report, space, now);
  const keysOf = ({ kind, keys }: Trouble): string[] => keys.map((key) => `${kind} ${key}`);
  const fresh = troubles.filter((one) => one.summary && keysOf(one).some((key) => !seen.includes(key)));
  // One death is one line: the torn save says it.
  const isTorn = fresh.some(({ kind }) => kind === 'torn') && report.run?.job?.diedSaving === true;
  const news = fresh
    .filter(({ kind }) => !(isTorn && kind === 'crashed'))
    .map(({ kind, summary = '', item }): News => ({ kind, summary, item }));
  // While a file is being written or cannot be read, a trouble that is out of sight may only be hidden.
  const isUnsettled = report.items.some(({ status }) => status === 'writing' || status === 'unreadable');
  const isStillThere = (key: string): boolean => isUnsettled || troubles.some(({ kind }) => key.startsWith(`${kind} `));
  const keys = [...new Set([...seen.filter(isStillThere), ...fresh.flatMap(keysOf)])];
  const { run } = report;
  if (keys.length > 0 || seen.length === 0 || !run) return { news, seen: keys };
  const state = run.job && jobStateAt(now, run.job, run.ended);
  const summary =
    state === 'finished'
      ? 'The job has finished.'
      : state === 'running' && run.resume
        ? `Its newest save is ${pathInside(run.path, run.resume)}.`
        : whatIsSafe(run);
  return { news: [{ kind: 'recovered', summary }], seen: [] };
}
