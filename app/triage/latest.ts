import { matchesGlob } from '../layout/globs';
import { allOf } from '../model/collections';
import { known, type Evidence } from '../model/evidence';
import { childPath } from '../model/paths';
import { isBad, type Status } from '../model/report';
import { entriesOfSave, isUnknown, isWhole, type Entry, type Save } from './entries';
import { APART_MS } from './habits';
import { findUnsettled, type Judgement } from './judge';
import { compareTimes, hasProgress } from './order';
import { holdsNoTensor, loadableVersion, mayBeNewer, type Version } from './resume';
import { evidenceForResume } from './resume-evidence';
import type { Series } from './series';

export interface PassedOver {
  path: string;
  why: string;
}

export type LatestAnswer =
  | { found: 'one'; path: string; evidence: Evidence; passedOver: PassedOver[] }
  | { found: 'none-loadable'; passedOver: PassedOver[] }
  | { found: 'nothing' }
  | { found: 'several'; paths: string[] }
  | { found: 'several-series' | 'no-such-series'; series: { name: string; latest: string | null }[] }
  | { found: 'interrupted'; paths: string[] }
  | { found: 'unreadable'; paths: string[] };

function listPassedOver(folder: string, { entries, latest, present, finishedBy }: Judgement): PassedOver[] {
  if (finishedBy) return [{ path: childPath(folder, finishedBy.name), why: 'the training has finished' }];
  const current = new Set(allOf(present.saves, entriesOfSave));
  const loadable = new Set(present.saves.flatMap((save) => loadableVersion(save)?.entries ?? []));
  const isLaterDamage = ({ status, position }: Entry): boolean =>
    isBad(status) && !!latest && compareTimes(position, latest.position) > APART_MS;
  return [...entries.values()]
    .filter((entry) => !latest?.entries.includes(entry) && (mayBeNewer(entry, latest) || isLaterDamage(entry)))
    .map((entry) => {
      const { status, checkpoint, position } = entry;
      let why = position.contents.state === 'weights' ? 'weights only' : 'not a whole save';
      if (isBad(status) || status === 'unreadable') why = status;
      else if (!current.has(entry)) why = 'of an earlier try or another series';
      else if (holdsNoTensor(entry)) why = 'no tensor in it';
      else if (status === 'writing') why = 'still being written';
      else if (status === 'orphaned') why = isWhole(entry) ? 'intact, but no job loads that name' : 'incomplete';
      else if (checkpoint?.finding.verdict === 'whole' && checkpoint.finding.zeroed) why = 'ends in zeros';
      else if (position.contents.state !== 'weights' && loadable.has(entry) && !hasProgress(position))
        why = 'its step is not known';
      return { path: childPath(folder, entry.name), why };
    });
}

/** The one checkpoint that a script may resume from, or the reason why it must not guess. */
export function findLatest(
  folders: Map<string, Judgement>,
  rebase: (path: string) => string,
  series?: string,
): LatestAnswer {
  const answer = chooseLatest(folders, series);
  return {
    ...answer,
    ...('path' in answer && { path: rebase(answer.path) }),
    ...('paths' in answer && { paths: answer.paths.map(rebase) }),
    ...('passedOver' in answer && { passedOver: answer.passedOver.map((one) => ({ ...one, path: rebase(one.path) })) }),
  };
}

/** The judgement as it would be if the series that the user has named were the run's present. */
export function withinSeries(judgement: Judgement, wanted: string): Judgement | undefined {
  const { present, saves } = judgement;
  const isNamed = (some: Save[]): boolean =>
    some.some(({ slots, line }) => line === wanted || slots.some(({ name }) => matchesGlob(name, wanted)));
  if (present.series.length === 0) return isNamed(saves) ? judgement : undefined;
  const exact = present.series.filter(({ name }) => name === wanted);
  const [series, other] = exact.length > 0 ? exact : present.series.filter((one) => isNamed(one.saves));
  if (!series || other) return undefined;
  const entries = new Map(allOf(series.saves, entriesOfSave).map((entry) => [entry.name, entry]));
  const evidence = known(`The series ${series.name} was asked for.`);
  return {
    ...judgement,
    resume: series.resume,
    latest: series.latest,
    entries,
    present: { ...present, saves: series.saves, rivals: [], evidence },
  };
}

function describeSeries(folder: string, series: Series[]): { name: string; latest: string | null }[] {
  return series.map(({ name, latest }) => ({ name, latest: latest ? childPath(folder, latest.lead.name) : null }));
}

const loadedName = ({ restartRule }: Judgement, { lead }: Version): string =>
  restartRule?.loadedAs?.(lead.name) ?? lead.name;

function chooseLatest(folders: Map<string, Judgement>, wanted: string | undefined): LatestAnswer {
  const all = [...folders].flatMap(([folder, judgement]): [string, Judgement][] => {
    const chosen = wanted === undefined || judgement.saves.length === 0 ? judgement : withinSeries(judgement, wanted);
    return chosen ? [[folder, chosen]] : [];
  });
  if (wanted !== undefined && all.every(([, { saves }]) => saves.length === 0) && all.length < folders.size)
    return {
      found: 'no-such-series',
      series: [...folders].flatMap(([folder, { present }]) => describeSeries(folder, present.series)),
    };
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
    const evidence = evidenceForResume(judgement, judgement.latest as Version);
    // A folder with nothing to load may hold another part of the same saves.
    const damageElsewhere = all
      .flatMap(([other, its]) => (other === folder ? [] : listPassedOver(other, its)))
      .filter(({ why }) => isBad(why as Status));
    return { found: 'one', path, evidence, passedOver: [...listPassedOver(folder, judgement), ...damageElsewhere] };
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
