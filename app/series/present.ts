import { isGlob, matchesGlob } from '../layout/globs';
import { allOf } from '../model/collections';
import { guessed, known, type Evidence } from '../model/evidence';
import { compareNames } from '../model/files/paths';
import { configLine, type RunConfig } from '../model/run-config';
import { isNumbered, parseName } from '../names/name';
import { listOf } from '../text/wording';
import { firstTimeOf, isWholeSave, lastTimeOf, type Entry, type Save } from './entries';
import { APART_MS, SAME_TIME_MS } from './habits';
import { isSigned } from './networks';
import { compareProgress } from './order';
import type { Series } from './series';

/** Of a folder's series, finds the one that the run goes on with. */
export interface Present {
  /** The series that the resume point is taken from. */
  own: Series;
  /** The series that a job could be at work on, if there are several. Exports and stray files are none. */
  series: Series[];
  /** Those that overlap in time, so that any of them may be the one that is meant. Empty, or at least two. */
  rivals: Series[];
  /** What the user must be told of how it was chosen. */
  evidence?: Evidence;
}

const NO_SERIES: Series = { name: '', saves: [], resume: undefined, latest: undefined, hasFullState: false };

/** Whether a file is of a series that has ended. It is then in no restart's way, whatever its step. */
export const isPast = ({ own, series, rivals }: Present, entry: Entry): boolean =>
  series.some((one) => one === entry.series && one !== own && !rivals.includes(one));

function findContenders(all: Series[]): Series[] {
  const hasFullState = all.some((series) => series.hasFullState && series.resume);
  const isNamed = ({ lead: { parsed }, declared }: Save): boolean =>
    isNumbered(parsed) || parsed.standing !== undefined || parsed.subject.length === 0 || declared !== undefined;
  const mayResume = ({ resume, saves }: Series): boolean =>
    resume !== undefined ||
    saves.some((save) => !isWholeSave(save) && (isNumbered(save.lead.parsed) || isSigned(save)));
  const trainings = all.filter((series) => (series.hasFullState || !hasFullState) && mayResume(series));
  const named = trainings.filter(({ saves }) => saves.some(isNamed));
  return [named, trainings, all].find(({ length }) => length > 0) ?? [NO_SERIES];
}

/** By when they were last written to, and by their steps where a copy has made that alike. */
function compareSeries(a: Series, b: Series): number {
  const byTime = lastTimeOf(a.saves) - lastTimeOf(b.saves);
  const byStep = a.resume && b.resume && compareProgress(a.resume.counter, b.resume.counter);
  return (Math.abs(byTime) <= SAME_TIME_MS && byStep) || byTime;
}

/** `pointed` is what the run's pointer names, or the name or glob that the user says a restart loads. */
export function findPresent(all: Series[], pointed: string | undefined, { loads }: RunConfig): Present {
  const series = findContenders(all).toSorted((a, b) => compareNames(a.name, b.name));
  if (series.length === 1) return { own: series[0] as Series, series: [], rivals: [] };

  const standing = series.filter(({ overtaken }) => !overtaken || !series.includes(overtaken.by));
  const holding = (isPointed: (name: string) => boolean): Series[] =>
    standing.filter(({ saves }) => saves.some(({ slots }) => slots.some(({ name }) => isPointed(name))));
  const named = [
    pointed === undefined ? [] : holding((name) => (isGlob(pointed) ? matchesGlob(name, pointed) : name === pointed)),
    pointed === undefined ? [] : holding((name) => parseName(name).pattern === parseName(pointed).pattern),
  ].find(({ length }) => length === 1)?.[0];
  const own = named ?? standing.reduce((a, b) => (compareSeries(b, a) > 0 ? b : a));
  // A series is over once every series that may still be going on began after its end.
  let live = [own];
  for (let count = 0; !named && count < live.length;) {
    count = live.length;
    const began = firstTimeOf(allOf(live, ({ saves }) => saves));
    live = standing.filter((one) => one === own || lastTimeOf(one.saves) >= began - APART_MS);
  }
  if (live.length > 1) {
    const names = listOf(
      live.map(({ name }) => name),
      5,
    );
    const why = `This folder holds ${live.length} series that overlap in time: ${names}.`;
    return { own, series, rivals: live, evidence: guessed(why, loads ? undefined : configLine('loads', own.name)) };
  }
  const others = listOf(series.filter((one) => one !== own).map(({ name }) => name));
  const why = named
    ? `It is in the series of ${pointed}, which a restart loads; ${others} ${series.length > 2 ? 'are other series' : 'is another'}.`
    : `The series ${own.name} began after ${others} had ended.`;
  const wentBack = series.find(({ overtaken }) => overtaken?.by === own)?.overtaken;
  return { own, series, rivals: [], evidence: wentBack?.evidence ?? known(why) };
}
