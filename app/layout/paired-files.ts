import { stemOf, wordsOf } from '../formats/name-words';
import { groupBy, memoized } from '../model/collections';
import { isBestName, isSideName } from './names';
import { progressInName } from './steps';

const OPTIMIZER_WORD = /^(optim(i[sz]er)?s?|opt)$/;
const ACCESSORY_WORD = /^(scheduler|sched|scaler|sampler|dataloader|rng|random|args)$/;
const FILLER_WORD = /^(model|pytorch|adapter|weights|net|state|states|dict|lr|training|checkpoint|ckpt|rank|shard|of)$/;
const NETWORK_WORD = /^(g|d|gen|disc|generator|discriminator|actor|critic|encoder|decoder)$/;
const SHARD = /(rank|shard)[-_]?\d+|\d+-of-\d+/i;

/** Whether a name is an optimizer file's. `model_no_optim.pt` and the model called OPT (`opt-125m.pt`) are not. */
export const isOptimizerName = memoized((name): boolean => {
  const words = wordsOf(name);
  return (
    words.some((word) => OPTIMIZER_WORD.test(word)) && !words.includes('model') && !/opt[-_][\d.]+[mb]/i.test(name)
  );
});

/** A scheduler, a random state or the like: part of a save, but nothing to resume from. */
export const isAccessoryName = memoized((name): boolean => {
  return wordsOf(name).some((word) => ACCESSORY_WORD.test(word)) && !isOptimizerName(name);
});

/** Which of a job's several networks a file holds. Empty if its name does not say. */
export const networkOf = (name: string): string =>
  wordsOf(name)
    .filter((word) => NETWORK_WORD.test(word))
    .join(' ');

const isPartName = (name: string): boolean => isOptimizerName(name) || isAccessoryName(name) || SHARD.test(name);

/** What the files of one save have in common: their step, or else the words that do not name a part. */
const saveKey = memoized((name): string => {
  if (isSideName(name)) return `/${name}`;
  const { counters } = progressInName(name);
  if (counters.length === 0) {
    const isOwn = (word: string): boolean =>
      ![OPTIMIZER_WORD, ACCESSORY_WORD, FILLER_WORD, NETWORK_WORD].some((kind) => kind.test(word));
    return wordsOf(name).filter(isOwn).join(' ');
  }
  // `best_200.pt` and Lightning's `step=200-v1.ckpt` are saves of their own beside `step=200.ckpt`.
  const variant = isBestName(name) ? 'best' : (/-v\d+$/.exec(stemOf(name))?.[0] ?? '');
  return `${counters.join('.')} ${variant}`;
});

/**
 * Groups checkpoint names into saves. Files that carry one step under different stems (`G_200.pth`, `D_200.pth`)
 * are one save. So are files with no step, if some are plainly parts (`model.pt`, `optimizer.pt`).
 */
export function groupIntoSaves(names: Iterable<string>): string[][] {
  const saves: string[][] = [];
  groupBy(names, saveKey).forEach((group, key) => {
    if (group.length === 1 || isOneSave(group, key)) saves.push(group);
    else for (const name of group) saves.push([name]);
  });
  return saves;
}

function isOneSave(names: string[], key: string): boolean {
  return /^\d/.test(key)
    ? new Set(names.map(stemOf)).size > 1
    : names.some(isPartName) || new Set(names.map(networkOf).filter(Boolean)).size > 1;
}

/** The name that `earlier` would have had in the save that holds `partner`, going by `earlierPartner`. */
export function nameAtSameStep(earlier: string, earlierPartner: string, partner: string): string {
  const before: string[] = earlierPartner.match(/\d+/g) ?? [];
  const after: string[] = partner.match(/\d+/g) ?? [];
  return earlier.replace(/\d+/g, (digits) => after[before.indexOf(digits)] ?? digits);
}
