import type { Artifact } from '../../model/artifact';
import { allOf, gapsOf, greatest, median, sumOf } from '../../model/collections';
import { jobStateAt } from '../../model/job-state';
import { mustStop } from '../../model/launch';
import { lastLaunchIn } from '../../model/notes';
import { isBad, type Job } from '../../model/report';
import { counterOf, entriesOfSave, isUnknown, isWhole, type Entry } from '../../series/entries';
import { compareTimes } from '../../series/order';
import { mayBeNewer } from '../../series/resume';
import { describeExit } from '../../text/jobs/launches';
import { asIsoTime } from '../../text/wording';
import { BlockCounter } from '../blocks';
import type { Judgement } from '../judge';

const MOST_GAPS = 8;
/** Saves that are closer together than this were copied, or are parts of one. */
const SHORTEST_GAP_MS = 5000;
/** A save is overdue after this many usual gaps, and the quiet period. */
const GAPS_ALLOWED = 2;

/** The times at which training saved, the oldest first. A later copy of a step is no save. */
function findSaveTimes(entries: Entry[]): number[] {
  const byProgress = new Map<number | string, number>();
  for (const { name, parsed, step, epoch, modified } of entries) {
    if (modified === undefined) continue;
    const key = step === undefined ? (epoch ?? (parsed.numbers.join() || name)) : step + (epoch ?? 0) * 2 ** 32;
    byProgress.set(key, Math.min(byProgress.get(key) ?? Infinity, modified));
  }
  return [...byProgress.values()].sort((a, b) => a - b);
}

/** The median of the last few gaps, which one night in the queue does not move. One gap is no rhythm. */
function findRhythm(times: number[]): number | undefined {
  const usable = gapsOf(times.slice(-MOST_GAPS - 1)).filter((gap) => gap >= SHORTEST_GAP_MS);
  return usable.length >= 2 ? median(usable) : undefined;
}

function diskBytesIn(artifacts: Artifact[]): number {
  const counter = new BlockCounter();
  return sumOf(artifacts, (one) => (one.kind === 'auxiliary' && one.role === 'data' ? 0 : counter.count(one)));
}

function findWhyFinished(
  { finishedBy, course, present }: Judgement,
  entries: Entry[],
  lastSave: number,
): string | undefined {
  if (finishedBy) return `${finishedBy.name} is marked as the end of the training.`;
  for (const event of course)
    if (event.kind === 'finished' && event.isKnown && event.series === present.own)
      return `${event.save.lead.name} is at the last step of its training.`;
  const isLast = ({ modified }: Entry): boolean => (modified ?? 0) >= lastSave - SHORTEST_GAP_MS;
  const final = entries.find((entry) => isLast(entry) && isWhole(entry) && entry.parsed.standing === 'final');
  return final && `Its last save is called ${final.name}.`;
}

/** What a run's files show of its job. */
export function describeJob(judgement: Judgement): Job {
  const { present, resume, finishedBy, clock, artifacts, notes, course } = judgement;
  const entries = allOf(present.own.saves, entriesOfSave);
  const times = findSaveTimes(entries.filter(({ parsed }) => entries.length === 1 || parsed.standing !== 'best'));
  const written = entries.filter(({ modified }) => modified !== undefined);
  const newest = greatest(written, compareTimes);
  const lastSave = times.at(-1) ?? newest?.modified ?? NaN;
  // Pruning widens the gaps between the saves that it leaves, and a mend takes away the save that was cut.
  const noted = notes.findLast((note) => note.job)?.job;
  const rhythm =
    findRhythm(times.filter((time) => !noted?.saveSeconds || time >= noted.lastSave)) ??
    (noted?.saveSeconds && 1000 * noted.saveSeconds);

  const isWriting = entries.some(({ status }) => status === 'writing');
  const isCut = (entry: Entry): boolean =>
    !isUnknown(entry.status) && !isWhole(entry) && entry.status !== 'corrupt' && (entry.modified ?? 0) >= lastSave;
  const wholeUntil = (resume?.counter.modified ?? 0) + SHORTEST_GAP_MS;
  const lacksPart = resume === undefined && entries.some(({ status }) => isBad(status) && status !== 'corrupt');
  const launch = lastLaunchIn(notes);
  const exit = launch?.ended && lastSave <= launch.ended.upTo && !mustStop(launch) ? launch.ended.exit : undefined;
  const ownExit = exit?.wasSignalled || isWriting ? undefined : exit;
  const startedAt = launch?.child && !launch.ended ? Date.parse(launch.time) : -Infinity;
  const diedSaving =
    !isWriting &&
    (written.some((entry) => isCut(entry) && (mayBeNewer(entry, resume) || (entry.modified ?? 0) > wholeUntil)) ||
      lacksPart ||
      (noted?.diedSaving === true && Math.floor(lastSave) <= noted.lastSave && startedAt < lastSave));
  const busyFor = clock.still?.has(lastSave) ? 0 : clock.quietMs + GAPS_ALLOWED * (rhythm ?? 0);
  const lastWrite = isWriting ? Math.max(lastSave, newest?.modified ?? lastSave) : lastSave;
  const wentBack = present.own.doubt && course.find((event) => 'earlier' in event)?.since.at(-1);
  const reached = wentBack ? counterOf(wentBack) : (resume?.counter ?? finishedBy);
  const job = {
    step: reached?.step,
    epoch: reached?.epoch,
    lastSave: asIsoTime(lastSave),
    saveSeconds: rhythm && Math.round(rhythm / 1000),
    dueBy: asIsoTime(Math.max(lastWrite, startedAt) + busyFor),
    savedLately: judgement.saves.some(({ activeAt }) => activeAt !== undefined) || undefined,
    diedSaving: diedSaving || undefined,
    failedBecause: ownExit && ownExit.status !== 0 ? describeExit(ownExit) : undefined,
    finishedBecause:
      isWriting || diedSaving
        ? undefined
        : (findWhyFinished(judgement, entries, lastSave) ??
          (ownExit?.status === 0 ? describeExit(ownExit) : undefined)),
    diskBytes: diskBytesIn(artifacts),
  };
  return { state: jobStateAt(clock.now, job, undefined), ...job };
}
