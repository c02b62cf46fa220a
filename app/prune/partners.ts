import { isOptimizerName } from '../layout/roles';
import { hasCounter } from '../layout/steps';
import { allOf } from '../model/collections';
import { baseName, childPath, parentPath } from '../model/paths';
import type { Folder } from '../scan/scanner';
import { mainsOf, type Entry, type Save } from '../triage/entries';
import { countsOf } from '../triage/order';
import type { Version } from '../triage/resume';
import { TRAINING_NUMBER } from '../triage/series';
import { keptWordOf } from './always-kept';

/** Files that the verdict takes for separate saves may be needed together. So a step that stays anywhere near, stays whole. */

const RANK_FOLDER = /(rank|node|gpu|worker|proc|shard|host)\D?\d+/i;

export interface Partner {
  path: string;
  /** The step, or else the epoch or number. */
  count: number | undefined;
  /** Its seed or fold. Another training's saves are no partners. */
  training: string;
}

function countOfEntry({ position }: Entry): number | undefined {
  const { named } = position;
  const { step, epoch } = countsOf(position);
  return named.step ?? named.epoch ?? step ?? epoch ?? named.counters.at(-1);
}

const trainingOf = ({ line }: Save): string => line.match(TRAINING_NUMBER)?.join() ?? '';

/** A file that is called best, last or final is a copy of a whole save. */
export const partnersOf = (folder: string, save: Save): Partner[] =>
  mainsOf(save)
    .filter(({ name, checkpoint }) => checkpoint && hasCounter(name) && !keptWordOf(name))
    .map((entry) => ({ path: childPath(folder, entry.name), count: countOfEntry(entry), training: trainingOf(save) }));

/** What the folders next to a run hold of its saves: optimizer states, and the newest save of each other rank. */
export function findPartnersNear(run: Folder, folders: Folder[]): Partner[] {
  const isNear = ({ path }: Folder): boolean =>
    path !== run.path && ([run.path, parentPath(run.path)].includes(parentPath(path)) || path === parentPath(run.path));
  const isOptimizer = ({ name, position }: Entry): boolean =>
    position.contents.state === 'optimizer' || isOptimizerName(name);
  return allOf(folders.filter(isNear), ({ path, triage: { judgement } }) => {
    const newest = RANK_FOLDER.test(baseName(path)) ? judgement.latest?.save : undefined;
    const halves = judgement.saves.filter((save) => save === newest || mainsOf(save).every(isOptimizer));
    return allOf(halves, (save) => partnersOf(path, save));
  });
}

/** Returns the way to find, for a save, one of these partners at its step. */
export function indexPartners(partners: Partner[]): (version: Version) => Partner | undefined {
  const index = new Map(partners.map((one) => [`${one.training} ${one.count}`, one]));
  return ({ save, lead }) => index.get(`${trainingOf(save)} ${countOfEntry(lead)}`);
}
