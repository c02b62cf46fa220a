import { hasCheckpointStem, wordsOf } from '../formats/name-words';
import { memoized } from '../model/collections';
import { isSideName } from './names';
import { progressInName } from './steps';

/** What the words of a name say: which part of a save a file is, and which line of saves it belongs to. */

const OPTIMIZER_WORD = /^(optim(i[sz]er)?s?|opt)$/;
const ACCESSORY_WORD = /^(scheduler|sched|scaler|sampler|dataloader|rng|random|args|replay|vecnormalize)$/;
const NETWORK_WORD = /^(g|d|gen|disc|generator|discriminator|actor|critic|encoder|decoder|policy|value|target|qf|vf)$/;
const FILLER_WORD =
  /^(models?|pytorch|adapter|weights?|params|net|states?|dict|lr|training|checkpoints?|ckpt|chkpn?t|snapshot|save|global|ema)$/;
/** Names with these words stand beside a line of saves, and are no line of their own. */
const STANDING_WORD = /^(last|latest|best|final)$/;
const RANK = /(?<![a-z])(rank|shard|part|tp|pp|mp|dp|gpu|node|worker|proc)[-_]?\d+|\d+-of-\d+|world_?size[-_]?\d+/gi;
/** A hash, a date or Lightning's `-v1` differs from one save of a line to the next. */
const UNIQUE_MARK = /(?<![a-z\d])((?=[a-f]*\d)[\da-f]{6,}|v\d+$)(?![a-z\d])/gi;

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

/** A network that only helps to train another. */
export const isHelperName = (name: string): boolean =>
  wordsOf(name).some((word) => /^(d|disc|discriminator|critic|value|target|qf|vf)$/.test(word));

export const withoutRank = (name: string): string => name.replace(RANK, '');

/** Whether the name says that the file is only a part of a save. */
export const isPartName = (name: string): boolean =>
  isOptimizerName(name) || isAccessoryName(name) || withoutRank(name) !== name;

export const isEmaName = (name: string): boolean => wordsOf(name).includes('ema');

/** `last`, `best` and so on, for a name that has such a word. */
export const standingOf = (name: string): string =>
  wordsOf(name)
    .filter((word) => STANDING_WORD.test(word))
    .join(' ');

/** What tells one line of saves from another in a folder, such as `seed0` or `finetune`. Empty for the usual names. */
export const lineOf = memoized((name): string => {
  const { unnumbered, tag } = progressInName(name);
  const words = withoutRank(unnumbered)
    .replace(UNIQUE_MARK, '')
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .match(/\p{L}+\d*|\d+/gu);
  const kinds = [OPTIMIZER_WORD, ACCESSORY_WORD, NETWORK_WORD, FILLER_WORD, STANDING_WORD];
  // The A and B of CycleGAN's `G_A` and `D_B` tell networks apart, not lines.
  const isOwn = (word: string): boolean =>
    !kinds.some((kind) => kind.test(word)) &&
    !NETWORK_WORD.test(word.replace(/\d+$/, '')) &&
    !(word.length === 1 && networkOf(name));
  return [...(words ?? []).filter(isOwn), ...tag].join(' ');
});

/** Whether a name is one that people give to a save, as opposed to a sample, a config or a text. */
export const isSaveName = memoized((name): boolean => {
  if (isSideName(name)) return false;
  const { step, epoch } = progressInName(name);
  const hasRole = isOptimizerName(name) || isAccessoryName(name) || isEmaName(name) || networkOf(name) !== '';
  return hasCheckpointStem(name) || (step ?? epoch) !== undefined || standingOf(name) !== '' || hasRole;
});

/** The name that `earlier` would have had in the save that holds `partner`, going by `earlierPartner`. */
export function nameAtSameStep(earlier: string, earlierPartner: string, partner: string): string {
  const before: string[] = earlierPartner.match(/\d+/g) ?? [];
  const after: string[] = partner.match(/\d+/g) ?? [];
  // An extension such as `.h5` is matched whole, so that its digit is left alone.
  return earlier.replace(/\.[a-z]+\d$|\d+/g, (digits) => after[before.indexOf(digits)] ?? digits);
}
