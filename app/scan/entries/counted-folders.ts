import type { FolderLayout } from '../../layout/framework';
import type { Shape } from '../../layout/shape';
import { mayBePart, showsOneSave, stepFolder } from '../../layout/step-folder';
import type { AuxiliaryFile, Checkpoint } from '../../model/artifact';
import { groupBy, isDefined } from '../../model/collections';
import { holdsTrainingState, type Facts, type Sample } from '../../model/facts';
import { compareNames, parentPath } from '../../model/files/paths';
import { parseName } from '../../names/name';
import { FEWEST_STEPS } from '../../series/order';
import { compareWeights } from '../../series/weights';
import type { ReadPass } from '../reads/file-result';
import type { ReadCache } from '../reads/read-cache';
import type { WeightSamples } from '../weight-samples';
import { scanCheckpointFolder, type FolderToCheck } from './folder-checkpoints';

/** `mynet-10/` and `mynet-20/` may be two trainings, or two saves of one. They are saves if each holds its own number as a count. */

const FOLDERS_TRIED = 4;
/** A folder with more is a dataset's, and too costly to try. */
const MOST_FILES = 64;

export interface Readers {
  readCache: ReadCache;
  samples: WeightSamples;
  pass: ReadPass;
}

interface Tried {
  number: number;
  facts: Facts;
  parts: AuxiliaryFile[];
  sample?: Sample;
}

const COUNTS: ((folder: Tried) => number | undefined)[] = [
  ({ facts }) => facts.step,
  ({ facts }) => facts.epoch,
  ({ facts }) => facts.schedulerStep,
  ({ facts, sample }) => facts.optimizerStep ?? sample?.optimizerStep,
];

/** `areClose` lets one count be enough, as where the second save was killed before its count was written. */
function countsTheirNumbers(
  folders: Tried[],
  countOf: (folder: Tried) => number | undefined,
  areClose: boolean,
): boolean {
  const counted = folders.filter((one) => countOf(one) !== undefined);
  const numbers = new Set(counted.map(({ number }) => number));
  // One script counts from 0, and another from 1.
  const [lag = NaN, ...others] = new Set(counted.map((one) => one.number - (countOf(one) as number)));
  // Two small numbers may agree by chance, as when the second try stops one epoch later than the first.
  const needed = Math.min(...numbers) < FEWEST_STEPS ? 3 : areClose && folders.length === 2 ? 1 : 2;
  return Math.abs(lag) <= 1 && others.length === 0 && numbers.size >= needed;
}

const agree = (values: unknown[]): boolean => new Set(values.filter(isDefined)).size <= 1;

/** The trainings of a sweep over the length of training hold their numbers too, but each was planned to end there. */
const haveOnePlan = (folders: Tried[]): boolean =>
  (['lastStep', 'lastEpoch', 'scheduleLength'] as const).every((fact) =>
    agree(folders.map(({ facts }) => facts[fact])),
  );

function haveOneNetwork(folders: Tried[]): boolean {
  const byName = groupBy(
    folders.flatMap(({ parts }) => parts),
    ({ name }) => name,
  );
  return [...byName.values()].every((parts) => agree(parts.map(({ whole }) => whole?.facts?.outline)));
}

async function tryFolder({ readCache, samples, pass }: Readers, folder: FolderToCheck, name: string): Promise<Tried[]> {
  const { artifacts } = await scanCheckpointFolder(readCache, folder, stepFolder.folder as FolderLayout, pass);
  const checkpoint = artifacts.find((one): one is Checkpoint => one.kind === 'checkpoint');
  if (!checkpoint || !('facts' in checkpoint.finding)) return [];
  const sample = (await samples.of(parentPath(folder.path), checkpoint)) ?? undefined;
  const [number, parts] = [parseName(name).numbers.at(-1) ?? NaN, checkpoint.folder?.parts ?? []];
  return [{ number, facts: checkpoint.finding.facts, parts, sample }];
}

/** Whether folders that are named alike, but for a bare number, are the saves of one training. */
export async function areCountedSaves(readers: Readers, series: [FolderToCheck, Shape][]): Promise<boolean> {
  const { formats } = readers.readCache.frameworks;
  const mayBeSave = ({ files }: Shape): boolean =>
    files.length <= MOST_FILES && files.some((file) => mayBePart(file, formats));
  // What lies in a subfolder has not been listed, and may be a whole run.
  const mayBeRun = (shape: Shape): boolean => shape.subfolders.length > 0 || !showsOneSave(shape, formats);
  const chosen = series
    .filter(([, shape]) => mayBeSave(shape) && parseName(shape.name).counts === undefined)
    .sort(([, a], [, b]) => compareNames(b.name, a.name))
    .slice(0, FOLDERS_TRIED);
  if (chosen.length < 2 || series.some(([, shape]) => mayBeRun(shape))) return false;
  const tried = (await Promise.all(chosen.map(([folder, { name }]) => tryFolder(readers, folder, name)))).flat();
  const likenesses = tried.slice(1).flatMap(({ sample }, at) => compareWeights(tried[at]?.sample, sample) ?? []);
  return (
    tried.some(({ parts }) => parts.some(({ whole }) => whole?.facts && holdsTrainingState(whole.facts))) &&
    COUNTS.some((countOf) => countsTheirNumbers(tried, countOf, likenesses.includes('close'))) &&
    haveOnePlan(tried) &&
    haveOneNetwork(tried) &&
    (likenesses.length === 0 || likenesses.some((one) => one !== 'unrelated'))
  );
}
