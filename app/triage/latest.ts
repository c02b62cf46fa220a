import { matchesGlob } from '../layout/globs';
import { allOf } from '../model/collections';
import { known } from '../model/evidence';
import { childPath } from '../model/files/paths';
import { isBad, type Status } from '../model/report';
import { FINISHED, type LatestAnswer, type PassedOver } from '../model/results/latest';
import { entriesOfSave, isHollow, isUnknown, isWhole, type Entry, type Save } from '../series/entries';
import { APART_MS } from '../series/habits';
import { compareEntries, compareTimes, hasProgress } from '../series/order';
import { holdsNoTensor, loadableVersion, mayBeNewer, type Version } from '../series/resume';
import type { Series } from '../series/series';
import { divergenceIn } from './divergence';
import { findUnsettled, type Judgement } from './judge';
import { describeEvents } from './report/events';
import { evidenceForResume } from './resume-evidence';

function listPassedOver(folder: string, { entries, latest, present, finishedBy }: Judgement): PassedOver[] {
  if (finishedBy) return [{ path: childPath(folder, finishedBy.name), why: FINISHED }];
  const loadable = new Set(present.own.saves.flatMap((save) => loadableVersion(save)?.entries ?? []));
  const isAhead = (entry: Entry): boolean => {
    if (!latest || (isBad(entry.status) && compareTimes(entry, latest.counter) > APART_MS)) return true;
    return entry.series === present.own ? mayBeNewer(entry, latest) : compareEntries(entry, latest.counter) > 0;
  };
  return [...entries.values()]
    .filter((entry) => !latest?.entries.includes(entry) && isAhead(entry))
    .map((entry) => {
      const { status, checkpoint, holding } = entry;
      let why = holding === 'weights' ? 'weights only' : 'not a whole save';
      if (isBad(status) || status === 'unreadable') why = status;
      else if (holdsNoTensor(entry)) why = 'no tensor in it';
      else if (isHollow(entry) && status === 'healthy') why = 'no usable weights';
      else if (entry.series !== present.own) why = 'of an earlier try or another series';
      else if (status === 'writing') why = 'still being written';
      else if (status === 'orphaned') why = isWhole(entry) ? 'intact, but no job loads that name' : 'incomplete';
      else if (checkpoint?.finding.verdict === 'whole' && checkpoint.finding.zeroed) why = 'ends in zeros';
      else if (holding !== 'weights' && loadable.has(entry) && !hasProgress(entry)) why = 'its step is not known';
      return { path: childPath(folder, entry.name), why };
    });
}

/** The one run that has something to load, as the series that was asked for leaves it. */
export interface ChosenRun {
  folder: string;
  judgement: Judgement;
}

export function rebaseAnswer(answer: LatestAnswer, rebase: (path: string) => string): LatestAnswer {
  return {
    ...answer,
    ...('path' in answer && { path: rebase(answer.path) }),
    ...('paths' in answer && { paths: answer.paths.map(rebase) }),
    ...('passedOver' in answer && { passedOver: answer.passedOver.map((one) => ({ ...one, path: rebase(one.path) })) }),
  };
}

/** The judgement as it would be if this series were the run's present. */
export function asPresent(judgement: Judgement, own: Series): Judgement {
  const { resume, latest, hasFullState } = own;
  const entries = new Map(allOf(own.saves, entriesOfSave).map((entry) => [entry.name, entry]));
  const present = {
    ...judgement.present,
    own,
    rivals: [],
    evidence: known(`It is the newest of the series ${own.name}.`),
  };
  const course = judgement.course.filter(({ series }) => series === own);
  return { ...judgement, resume, latest, hasFullState, entries, present, course };
}

/** The same for the series that the user has named. Nothing unless that is exactly one. */
export function withinSeries(judgement: Judgement, wanted: string): Judgement | undefined {
  const { present, saves } = judgement;
  const isNamed = (some: Save[]): boolean =>
    some.some(
      ({ slots, lead }) =>
        lead.parsed.subject.join(' ') === wanted || slots.some(({ name }) => matchesGlob(name, wanted)),
    );
  if (present.series.length === 0) return isNamed(saves) ? judgement : undefined;
  const exact = present.series.filter(({ name }) => name === wanted);
  const [series, other] = exact.length > 0 ? exact : present.series.filter((one) => isNamed(one.saves));
  return series && !other ? asPresent(judgement, series) : undefined;
}

function describeSeries(folder: string, series: Series[]): { name: string; latest: string | null }[] {
  return series.map(({ name, latest }) => ({ name, latest: latest ? childPath(folder, latest.lead.name) : null }));
}

export const loadedName = ({ restartRule }: Judgement, { lead }: Version): string =>
  restartRule?.loadedAs?.(lead.name) ?? lead.name;

/** The one checkpoint that a script may resume from, or the reason why it must not guess. */
export function findLatest(
  folders: Map<string, Judgement>,
  wanted: string | undefined,
): { answer: LatestAnswer; chosen?: ChosenRun } {
  const all = [...folders].flatMap(([folder, judgement]): [string, Judgement][] => {
    const chosen = wanted === undefined || judgement.saves.length === 0 ? judgement : withinSeries(judgement, wanted);
    return chosen ? [[folder, chosen]] : [];
  });
  if (wanted !== undefined && all.every(([, { saves }]) => saves.length === 0) && all.length < folders.size) {
    const series = [...folders].flatMap(([folder, { present }]) => describeSeries(folder, present.series));
    return { answer: { found: 'no-such-series', series } };
  }
  const answer = chooseLatest(all);
  const [folder, judgement] = all.find(([, { latest }]) => latest) ?? [];
  const isChosen = folder !== undefined && judgement && (answer.found === 'one' || answer.found === 'diverged');
  return { answer, chosen: isChosen ? { folder, judgement } : undefined };
}

function chooseLatest(all: [string, Judgement][]): LatestAnswer {
  const loadable = all.flatMap(([folder, judgement]) =>
    judgement.latest ? [{ folder, judgement, path: childPath(folder, loadedName(judgement, judgement.latest)) }] : [],
  );
  if (loadable.length > 1) return { found: 'several', paths: loadable.map(({ path }) => path) };
  const [only] = loadable;
  const undecided = all.find(([, { present }]) => present.rivals.some(({ latest }) => latest));
  if (undecided) return { found: 'several-series', series: describeSeries(undecided[0], undecided[1].present.rivals) };

  const interrupted = all.filter(([, judgement]) =>
    judgement.auxiliary.some(({ auxiliary }) => auxiliary.role === 'repair'),
  );
  if (interrupted.length > 0) return { found: 'interrupted', paths: interrupted.map(([folder]) => folder) };

  const unreadable = all.flatMap(([folder, judgement]) => {
    // A text pointer that cannot be read hides no save. A link may lead to one.
    const pointerNames = new Set(
      judgement.pointers.flatMap(({ pointer }) => (pointer.stamp?.kind === 'link' ? [] : pointer.name)),
    );
    const unsettled = findUnsettled(judgement, judgement.latest).filter(
      ({ name, status }) => isUnknown(status) && !pointerNames.has(name),
    );
    // With nothing found, any closed folder may be the one that holds the checkpoints.
    return [...unsettled, ...(only ? [] : judgement.closed)].map(({ name }) => childPath(folder, name));
  });
  if (unreadable.length > 0) return { found: 'unreadable', paths: [...new Set(unreadable)] };

  if (only) {
    const { folder, judgement, path } = only;
    const { doubt } = judgement.present.own;
    const [events, divergence] = [describeEvents(folder, judgement), divergenceIn(judgement)];
    if (doubt) return { found: 'two-tries', evidence: doubt, events };
    if (divergence) {
      const { lastSound } = divergence;
      return {
        found: 'diverged',
        lastSound: lastSound ? childPath(folder, loadedName(judgement, lastSound)) : null,
        events,
      };
    }
    const evidence = evidenceForResume(judgement, judgement.latest as Version);
    // A folder with nothing to load may hold another part of the same saves.
    const damageElsewhere = all
      .flatMap(([other, its]) => (other === folder ? [] : listPassedOver(other, its)))
      .filter(({ why }) => isBad(why as Status));
    return {
      found: 'one',
      path,
      evidence,
      passedOver: [...listPassedOver(folder, judgement), ...damageElsewhere],
      events,
    };
  }
  const passedOver = all.flatMap(([folder, judgement]) => [
    ...listPassedOver(folder, judgement),
    // A pointer shows that there was a checkpoint, so a fresh start would hide a loss.
    ...judgement.pointers.map(({ pointer, status }) => ({
      path: childPath(folder, pointer.name),
      why: `a pointer, ${status}`,
    })),
  ]);
  return passedOver.length > 0 ? { found: 'none-loadable', passedOver } : { found: 'nothing' };
}
