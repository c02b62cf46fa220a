import { posix } from 'node:path';
import { allOf, isDefined } from '../model/collections';
import type { Sample } from '../model/facts';
import { depthOf } from '../model/files/paths';
import type { Baseline, Counters, FirstSave, Handed } from '../model/launch';
import type { Scanner } from '../scan/scanner';
import { looksAmiss } from '../series/course/divergence';
import { writtenOf } from '../series/entries';
import { loadableVersion, type Version } from '../series/resume';
import { compareWeights, leaps, liesOnPath, sizeOfWeights } from '../series/weights';
import { describeCounters } from '../text/jobs/launches';
import { isNew, toSample, weigh, type Weighed } from './baseline';

/** Holds the saves that a job has written against the one that it was given. */

/** Weights that have grown by this much have lost their likeness to any earlier ones. */
const BLOWN_UP = 10;

export interface NewSave {
  folder: string;
  version: Version;
}

type Verdict = Pick<FirstSave, 'verdict' | 'why'>;

/** The whole saves of which the job wrote every file, the oldest first. */
export function findNewSaves({ folders }: Scanner, baseline: Baseline): NewSave[] {
  const found = allOf(folders.values(), ({ path: folder, triage }) =>
    triage.judgement.saves
      .map(loadableVersion)
      .filter(isDefined)
      .filter(({ entries }) => entries.every(({ checkpoint }) => isNew(baseline, checkpoint)))
      .map((version) => ({ folder, version })),
  );
  return found.sort((a, b) => writtenOf(a.version) - writtenOf(b.version) || a.version.lead.rank - b.version.lead.rank);
}

/** An export, a best model or another network's save may rightly be behind the save that was handed over. */
function isOfTraining(
  { folder, version }: NewSave,
  { outlines }: Weighed,
  handed: Handed,
  baseline: Baseline,
): boolean {
  const { save, lead, weightsOnly } = version;
  if (folder === handed.folder && (save.line === baseline.line || handed.names.includes(lead.name))) return true;
  const isApart = save.isStranger === true || lead.parsed.standing === 'best' || lead.parsed.standing === 'final';
  // A job that saves to a new folder at each start makes it beside the last one.
  const isNextFolder =
    depthOf(folder) === depthOf(handed.folder) &&
    !Object.keys(baseline.files).some((path) => posix.dirname(path) === folder);
  const isElsewhere = folder !== handed.folder && !isNextFolder;
  if (isApart || isElsewhere || baseline.isOneOfSeveral || (weightsOnly && !baseline.weightsOnly)) return false;
  return outlines.some((outline) => baseline.outlines.includes(outline));
}

/** Nothing if they have no matrix in common. */
function areEqual(a: Sample, b: Sample | undefined): boolean | undefined {
  const pairs = [...a.matrices].flatMap(([key, values]) => {
    const others = b?.matrices.get(key);
    return others ? [[values, others] as const] : [];
  });
  return pairs.length > 0 ? pairs.every(([x, y]) => x.every((value, at) => Object.is(value, y[at]))) : undefined;
}

const gapsIn = (from: Counters, to: Counters, ...keys: (keyof Counters)[]): number[] =>
  keys.map((key) => (to[key] ?? NaN) - (from[key] ?? NaN)).filter((gap) => !Number.isNaN(gap));

const INSIDE = ['step', 'epoch', 'optimizerStep'] as const;
const NAMED = ['namedStep', 'namedEpoch'] as const;

export const isFurther = (from: Counters, to: Counters): boolean =>
  gapsIn(from, to, ...INSIDE, ...NAMED, 'schedulerStep').some((gap) => gap > 0);

/** Nothing for a save of the same state, after which the next one decides. */
function judgeSave(from: Counters, baseline: Baseline, { counters, sample }: Weighed): Verdict | undefined {
  const before = toSample(baseline.matrices);
  const [inside, named] = [gapsIn(from, counters, ...INSIDE), gapsIn(from, counters, ...NAMED)];
  const likeness = compareWeights(before, sample);
  const unclear = (why: string): Verdict => ({ verdict: 'unclear', why });
  if (sample && !(sizeOfWeights(sample) <= BLOWN_UP * sizeOfWeights(before)) && looksAmiss(sample))
    return unclear('its weights have diverged');
  const unrelated = 'its weights are unrelated to those that the job was given';
  if (isFurther(from, counters))
    return likeness === 'unrelated' ? unclear(`it counts on, but ${unrelated}`) : { verdict: 'continues' };

  const isLevel = [...inside, ...named].every((gap) => gap === 0);
  if (isLevel && (areEqual(before, sample) ?? inside.length > 0)) return undefined;
  const behind = `it is at ${describeCounters(counters, from)}, and the job was given ${describeCounters(from, counters)}`;
  if (likeness !== 'unrelated') {
    const alias = baseline.aliases.find((one) => isFurther(one.counters, counters));
    if (alias) return unclear(`${behind}, but it may have gone on from ${alias.name}`);
    const path = [toSample(baseline.matricesBefore), before, sample, undefined];
    if (!isLevel && liesOnPath(path) === true && !leaps(path))
      return unclear(`${behind}, but its weights go on from those`);
  }
  // Several saves may lie within one epoch.
  const isBehind = inside.some((gap) => gap < 0) || gapsIn(from, counters, 'step', 'optimizerStep').length > 0;
  if (isBehind) return { verdict: 'started-over', why: behind };
  if (likeness === 'unrelated') return { verdict: 'started-over', why: unrelated };
  if (!isLevel) return unclear(`by its name ${behind}, but it holds no counter`);
  return likeness === 'close'
    ? { verdict: 'continues' }
    : unclear('neither a counter nor its weights show that it does');
}

export interface Judged {
  firstSave: FirstSave;
  /** A later save has got beyond the handed one. */
  hasOvertaken: boolean;
}

/** Nothing until the job has written a save that tells. */
export async function judgeFirstSave(
  scanner: Scanner,
  handed: Handed | undefined,
  baseline: Baseline,
): Promise<Judged | undefined> {
  const saves = findNewSaves(scanner, baseline);
  for (const save of saves) {
    const { folder, version } = save;
    const place = { path: posix.join(folder, version.lead.name), folder, modified: writtenOf(version) };
    if (!handed) return { firstSave: { ...place, verdict: 'continues' }, hasOvertaken: true };
    const weighed = await weigh(scanner, folder, version);
    const verdict = isOfTraining(save, weighed, handed, baseline) && judgeSave(handed.counters, baseline, weighed);
    if (!verdict) continue;
    const last = saves.at(-1) as NewSave;
    const hasOvertaken = isFurther(handed.counters, (await weigh(scanner, last.folder, last.version)).counters);
    return { firstSave: { ...place, ...verdict }, hasOvertaken };
  }
  return undefined;
}
