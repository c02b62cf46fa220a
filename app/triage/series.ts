import { stemOf } from '../formats/name-words';
import { globOfSeries, isGlob, matchesGlob } from '../layout/globs';
import { isBestName, isSideName, isStartingPointName, meansLatest } from '../layout/names';
import { isAccessoryName } from '../layout/roles';
import { hasCounter, progressInName } from '../layout/steps';
import { allOf, greatest, groupBy, isDefined } from '../model/collections';
import { guessed, known, type Evidence } from '../model/evidence';
import { isBad } from '../model/report';
import { configLine, type RunConfig } from '../model/run-config';
import { formatDuration, listOf } from '../text/wording';

import { entriesOfSave, isWhole, mainsOf, type Entry, type Save } from './entries';
import { APART_MS } from './habits';
import { compareProgress, compareTimes, hasProgress } from './order';
import { findResumePoints, type ResumePoints } from './resume';

/** Splits a folder's saves into series, such as seeds or phases, and finds which of them are the run's present. */

/** Some file systems keep times to two seconds. */
const SAME_TIME_MS = 2000;
/** A slow copy in the order of names can leave step 10 this much older than step 9. */
export const LONGER_THAN_A_COPY_MS = 6 * 3_600_000;

export const TRAINING_NUMBER = /\b(seed|fold|run|trial) ?\d+/g;

/** One line of saves. */
export interface Series extends ResumePoints {
  /** A glob for its saves. */
  name: string;
  saves: Save[];
}

export interface Present {
  /** The saves that the resume point is chosen from. */
  saves: Save[];
  /** Every series, if there are several. */
  series: Series[];
  /** The series that overlap in time, so that any of them may be the one that is meant. Empty, or at least two. */
  rivals: Series[];
  /** The saves of an earlier series or an earlier try. They are in no restart's way, whatever their steps. */
  past: ReadonlySet<Save>;
  /** What the user must be told of how the present was chosen. */
  evidence?: Evidence;
}

const NONE = new Set<Save>();

const nameOf = ({ slots }: Save): string => slots[0]?.name ?? '';
const isNumbered = (save: Save): boolean => hasCounter(nameOf(save)) && !isBestName(nameOf(save));
const timesOfSaves = (saves: Save[]): number[] =>
  allOf(saves, entriesOfSave)
    .map(({ position }) => position.modified)
    .filter(isDefined);
const firstTime = (saves: Save[]): number => timesOfSaves(saves).reduce((a, b) => Math.min(a, b), Infinity);
const lastTime = (saves: Save[]): number => timesOfSaves(saves).reduce((a, b) => Math.max(a, b), -Infinity);

/** The lines that are series of their own. What is left stands beside them: `last.pt`, an export, a side file. */
function findSeries(saves: Save[], { series: globs }: RunConfig): Series[] {
  const declaredOf = (save: Save): string | undefined =>
    globs?.find((glob) => save.slots.some(({ name }) => matchesGlob(name, glob)));
  const lines = [...groupBy(saves, (save) => declaredOf(save) ?? `/${save.line}`)].map(([key, own]) => {
    const points = findResumePoints(own);
    const name = key.startsWith('/')
      ? globOfSeries(points.resume?.lead.name ?? nameOf(own.find(isNumbered) ?? (own[0] as Save)))
      : key;
    return { key, series: { name, saves: own, ...points } };
  });
  const hasFullState = lines.some(({ series }) => series.hasFullState && series.resume);
  const hasUsualLine = lines.some(({ key, series }) => key === '/' && series.saves.some(isNumbered));
  const isOwn = ({ key, series: { saves: own, resume, hasFullState: isFull } }: (typeof lines)[number]): boolean => {
    if (!key.startsWith('/')) return true;
    const names = own
      .map(nameOf)
      .filter((name) => !isSideName(name) && !isStartingPointName(name) && !isAccessoryName(name));
    const mayResume = resume
      ? isFull || !hasFullState
      : own.some(({ slots }) => slots.some(({ main }) => main && !isWhole(main)));
    if (names.length === 0 || !mayResume) return false;
    // One odd save, such as `interrupted.pt`, belongs to the run beside it.
    if (key !== '/' && own.length === 1 && hasUsualLine) return false;
    const isKnownFull = resume?.position.contents.state === 'full' || (resume?.entries.length ?? 0) > 1;
    // A fold whose only save is torn must not be resumed from the fold before it.
    const isTornTraining = !resume && key.search(TRAINING_NUMBER) >= 0;
    return own.some(isNumbered) || (key !== '/' && isKnownFull) || isTornTraining;
  };
  return lines.filter(isOwn).map(({ series }) => series);
}

/** By when they were last written to, and by their steps where a copy has made that alike. */
function compareSeries(a: Series, b: Series): number {
  const byTime = lastTime(a.saves) - lastTime(b.saves) || 0;
  const byStep = a.resume && b.resume && compareProgress(a.resume.position, b.resume.position);
  return (Math.abs(byTime) <= SAME_TIME_MS && byStep) || byTime;
}

/** `pointed` is what the run's pointer names, or the name or glob that the user says a restart loads. */
export function findPresent(saves: Save[], pointed: string | undefined, isTied: boolean, config: RunConfig): Present {
  // A framework ties the saves of its several callbacks together, but not those of several trainings.
  const keyOf = ({ line }: Save): string => (isTied ? (line.match(TRAINING_NUMBER)?.join() ?? '') : line);
  const isOneLine = !config.series && new Set(saves.map(keyOf)).size <= 1;
  const series = isOneLine ? [] : findSeries(saves, config);
  if (series.length < 2) return withoutEarlierTry({ saves, series: [], rivals: [], past: NONE }, pointed);

  const isPointed = (name: string, to: string): boolean =>
    isGlob(to) ? matchesGlob(name, to) : progressInName(name).series === progressInName(to).series;
  const holds = ({ saves: own }: Series): boolean =>
    pointed !== undefined && own.some(({ slots }) => slots.some(({ name }) => isPointed(name, pointed)));
  const holders = series.filter(holds);
  const named = holders.length === 1 ? holders[0] : undefined;
  const chosen = named ?? series.reduce((a, b) => (compareSeries(b, a) > 0 ? b : a));
  // A series is over once every series that may still be going on began after its end.
  let live = [chosen];
  for (let count = 0; !named && count < live.length;) {
    count = live.length;
    const began = firstTime(allOf(live, (one) => one.saves));
    live = series.filter((one) => one === chosen || !(lastTime(one.saves) < began - APART_MS));
  }
  const inSeries = new Set(allOf(series, (one) => one.saves));
  const began = firstTime(allOf(live, (one) => one.saves));
  const isStale = (save: Save): boolean => !meansLatest(nameOf(save)) && lastTime([save]) < began - APART_MS;
  const beside = saves.filter((save) => !inSeries.has(save) && !isStale(save));
  const alive = new Set([...allOf(live, (one) => one.saves), ...beside]);
  const others = listOf(series.filter((one) => one !== chosen).map(({ name }) => name));
  const evidence = named
    ? known(
        `It is in the series of ${pointed}, which a restart loads; ${others} ${series.length > 2 ? 'are other series' : 'is another'}.`,
      )
    : live.length > 1
      ? guessed(
          `This folder holds ${live.length} series that overlap in time: ${listOf(
            live.map(({ name }) => name),
            5,
          )}. Any of them may be the one that is meant.`,
          config.loads === undefined ? configLine('loads', chosen.name) : undefined,
        )
      : known(`The series ${chosen.name} began after ${others} had ended.`);
  const past = new Set(saves.filter((save) => !alive.has(save)));
  return withoutEarlierTry(
    { saves: [...chosen.saves, ...beside], series, rivals: live.length > 1 ? live : [], past, evidence },
    pointed,
  );
}

/**
 * In a folder that was reused or rolled back, `last.pt` or the pointer's target has a lower step than saves that are
 * older. Those belong to the earlier try.
 */
function withoutEarlierTry(present: Present, pointed: string | undefined): Present {
  const mains = allOf(present.saves, mainsOf).filter(({ position }) => position.modified !== undefined);
  const byTime = (a: Entry, b: Entry): number => compareTimes(a.position, b.position);
  const numbered = mains.filter(
    ({ name, position }) => position.named.counters.length > 0 && !isBestName(name) && !isSideName(name),
  );
  const lastNumbered = greatest(numbered, byTime);
  if (!lastNumbered) return present;
  const isLoaded = ({ name }: Entry): boolean => name === pointed || isRewrittenName(name, numbered);
  const witness = greatest(mains.filter(isLoaded), byTime);
  const isLast = witness !== undefined && byTime(witness, lastNumbered) > -APART_MS;
  const anchor = isLast && hasProgress(witness.position) ? witness : lastNumbered;
  const age = (entry: Entry): number => byTime(anchor, entry);
  const isEarlierTry = (entry: Entry): boolean =>
    age(entry) > APART_MS && (compareProgress(entry.position, anchor.position) ?? 0) > 0;
  const highest = greatest(
    numbered.filter((entry) => isWhole(entry) && isEarlierTry(entry)),
    (a, b) => compareProgress(a.position, b.position) ?? 0,
  );
  if (!highest) {
    if (anchor === lastNumbered || anchor.name === pointed) return present;
    // A job that is killed between a numbered save and its `last.pt` leaves that one save behind, and no more.
    const isAhead = (entry: Entry): boolean =>
      !isBad(entry.status) && (compareProgress(entry.position, anchor.position) ?? 0) > 0;
    const steps = new Set(numbered.filter(isAhead).map(({ position }) => position.named.counters.join()));
    if (steps.size < 2) return present;
    const why = `${anchor.name} is behind ${steps.size} numbered saves, so the folder may have been reused or rolled back.`;
    return { ...present, evidence: guessed(why) };
  }

  const facts = `${highest.name} has a higher step than ${anchor.name}, but is ${formatDuration(age(highest))} older`;
  if (!isLast) {
    const doubt = guessed(`${facts}, so it may be left from an earlier try.`);
    return age(highest) > LONGER_THAN_A_COPY_MS ? { ...present, evidence: doubt } : present;
  }
  const earlier = present.saves.filter((save) => mainsOf(save).some(isEarlierTry));
  const evidence = known(`The folder was reused or rolled back: ${facts}. Such saves are passed over.`);
  return {
    ...present,
    saves: present.saves.filter((save) => !earlier.includes(save)),
    past: new Set([...present.past, ...earlier]),
    evidence: present.evidence?.basis === 'guessed' ? present.evidence : evidence,
  };
}

/** Whether jobs write this name again at every save: `last.pt`, or `checkpoint.pth` beside its numbered copies. */
export function isRewrittenName(name: string, others: Iterable<Entry>): boolean {
  if (hasCounter(name) || isBestName(name)) return false;
  if (meansLatest(name)) return true;
  const [stem, extension] = [stemOf(name), name.slice(stemOf(name).length)];
  const isCopy = (series: string): boolean =>
    series === `${name}.#` ||
    (series.startsWith(stem) &&
      series.endsWith(extension) &&
      /^[-_.]?((step|epoch|iter|ep)[-_=]?)?#$/i.test(series.slice(stem.length, series.length - extension.length)));
  for (const { position } of others) if (isCopy(position.named.series)) return true;
  return false;
}
