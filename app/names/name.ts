import { memoized } from '../model/collections';
import { findNumbers, type NamedNumber } from './numbers';
import * as WORDS from './words';

/** All that a name proposes. Nothing else in the engine reads a name's words. */
export interface Name {
  /** The name with its counters and metrics blanked by `#`: the same for each save of one file. */
  pattern: string;
  extension: string;
  /** The numbers that may count progress, the most significant first. */
  numbers: number[];
  /** Those of them that are labelled so. */
  step?: number;
  epoch?: number;
  /** What else the numbers are said to be: a date, a setting such as a fold, or the `.2` of a rotated file. */
  counts?: 'time' | 'setting' | 'generation';
  standing?: 'last' | 'best' | 'final';
  /** Its words without the counters, rank and standing: the same for `5_net_G.pth` and `latest_net_G.pth`. */
  stem: string;
  /** The words of the stem that say what was trained, such as `resnet` or `seed0`. Empty for the usual names. */
  subject: string[];
  /** The subject without the words that name a part or a network. */
  experiment: string;
  /** The settings in it, such as `fold2`. */
  settings: string;
  /** Which of a job's networks it says that it holds, such as `g`. */
  role: string;
  isHelper: boolean;
  ranks: number[];
  /** For where the content cannot speak: what the file is called, if that is not a model. */
  suggests?: 'optimizer' | 'state' | 'sample';
  /** The stem alone is a checkpoint's, as `model` and `step_100` are. */
  hasCheckpointStem: boolean;
  /** The same, or it has anything else that saves are given: a labelled counter, a standing, a role. */
  soundsLikeSave: boolean;
  /** The numbers and hashes beside its counters, which may name the training or change with every save. */
  tag: string;
}

/** What the names beside a name have shown about it. */
export interface Reading {
  tagNamesTraining?: boolean;
  /** Its last number counts saves, though it is run into a word or labelled as a setting. */
  lastNumberCounts?: boolean;
  hasNoRanks?: boolean;
  /** Its `1.2M` follows another's `900k`, and is no model's size. */
  millionsCount?: boolean;
  /** This standing is only a word in the experiment's name. */
  plainStanding?: Name['standing'];
}

/** Other dots belong to the stem: `val_loss=2.41`. */
const EXTENSION = /(?<=.)(\.pth\.tar|\.(weights\.)?h(df)?5|\.[a-z][a-z_]*)(?=(?<generation>\.\d{1,3})?$)/i;
/** Lightning adds this to a name that is taken. */
const VERSION = /-v\d+$/;
const EARLIEST_DATE = 19_000_000;

const wordsOf = (text: string): string[] =>
  text
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .match(/\p{L}+(\d+(\.\d+)?(e-\d+)?)?|\d+(\.\d+)?/gu) ?? [];

const standingOf = (word: string): Name['standing'] =>
  WORDS.STANDING_WORD.test(word) ? (word.replace('latest', 'last') as Name['standing']) : undefined;

function chooseCounters(all: NamedNumber[], { lastNumberCounts }: Reading): NamedNumber[] {
  const first = (kind: string): NamedNumber[] => all.filter((one) => one.kind === kind).slice(0, 1);
  const [labelled, bare] = [[...first('epoch'), ...first('step')], all.filter(({ kind }) => kind === 'bare')];
  if (labelled.length + bare.length > 0) return labelled.length > 0 ? labelled : bare;
  return lastNumberCounts ? all.filter(({ kind }) => kind === 'attached' || kind === 'setting').slice(-1) : [];
}

/** A path's folders only add to its words. */
export function readName(path: string, reading: Reading): Name {
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  const { 0: extension = '', index, groups } = EXTENSION.exec(path.slice(folder.length)) ?? {};
  const whole = path.slice(folder.length, index === undefined ? undefined : folder.length + index);
  const [text, generation] = [whole.replace(VERSION, ''), groups?.generation];
  const all = findNumbers(text, reading.millionsCount);
  if (reading.hasNoRanks) for (const one of all) if (one.kind === 'rank') one.kind = 'setting';
  const counters = chooseCounters(all, reading);
  const [first] = counters;
  // A fraction after the counter is a metric. Before it, it may be a setting.
  const varies = (one: NamedNumber): boolean =>
    one.kind === 'metric' || (one.kind === 'mark' && first !== undefined && one.start > first.start);
  const tags = all.filter(
    (one) => !counters.includes(one) && !varies(one) && /^(bare|mark|step|epoch)$/.test(one.kind),
  );
  const keepsTag = reading.tagNamesTraining === true || !first;
  const blanked = all.filter((one) => counters.includes(one) || varies(one) || (tags.includes(one) && !keepsTag));
  const spell = ({ from, to }: NamedNumber): string => text.slice(from, to).replace(/(?<=[a-z])[-_=. ](?=\d)/i, '');

  let [pattern, rest] = [text, text];
  for (const one of all.toReversed()) {
    if (blanked.includes(one)) pattern = `${pattern.slice(0, one.start)}#${pattern.slice(one.end)}`;
    const kept = blanked.includes(one) || one.kind === 'rank' ? '' : spell(one);
    rest = `${rest.slice(0, one.from)}${kept}${one.kind === 'text' ? '' : ' '}${rest.slice(one.to)}`;
  }
  const isLabel = (word: string): boolean =>
    word.length > 2 && (WORDS.STEP_LABEL.test(word) || WORDS.EPOCH_LABEL.test(word));
  const words = wordsOf(folder + rest).filter((word) => !isLabel(word));
  const standings = words.map(standingOf).filter((one) => one && one !== reading.plainStanding);
  const stem = words.filter((word) => !standings.includes(standingOf(word)));
  const subject = stem.filter((word) => !WORDS.FILLER_WORD.test(word));
  const having = (kind: RegExp): string[] => subject.filter((word) => kind.test(word));
  const roles = [...having(WORDS.MAIN_NETWORK_WORD), ...having(WORDS.HELPER_NETWORK_WORD)];
  // The A and B of CycleGAN's `G_A` and `D_B` tell networks apart, not trainings.
  if (roles.length > 0) roles.push(...having(/^[^gd\d]$/));
  const parts = [...roles, ...having(WORDS.OPTIMIZER_WORD), ...having(WORDS.STATE_WORD)];

  const letters = wordsOf(whole.replace(/\d+/g, ' '));
  const isPlain = (word: string): boolean => WORDS.PLAIN_WORD.test(word) || WORDS.QUALIFIER_WORD.test(word);
  const hasCheckpointStem =
    [...letters, ...wordsOf(extension).slice(0, -1)].some((word) => WORDS.CHECKPOINT_WORD.test(word)) ||
    (letters.every(isPlain) && letters.some((word) => WORDS.PLAIN_WORD.test(word)));
  const isSample =
    having(WORDS.SAMPLE_WORD).length > 0 && !letters.some((word) => /^(model|checkpoint|ckpt)$/.test(word));
  const labelled = (kind: string): number | undefined => counters.find((one) => one.kind === kind)?.value;
  const isDate =
    first?.kind === 'bare' && (first.value >= EARLIEST_DATE || (first.value > 1990 && counters.length > 2));
  return {
    pattern: `${folder}${pattern}${whole.slice(text.length)}${extension}${generation ? '.#' : ''}`,
    extension,
    numbers: counters.map(({ value }) => value).concat(generation ? Number(generation.slice(1)) : []),
    step: labelled('step'),
    epoch: labelled('epoch'),
    counts: generation ? 'generation' : isDate ? 'time' : first?.kind === 'setting' ? 'setting' : undefined,
    standing: standings.includes('best') ? 'best' : standings.at(-1),
    stem: stem.join(' ') + extension,
    subject,
    experiment: subject.filter((word) => !parts.includes(word)).join(' '),
    settings: all.flatMap((one) => (one.kind === 'setting' && one !== first ? spell(one) : [])).join(' '),
    role: roles.join(' '),
    isHelper: having(WORDS.HELPER_NETWORK_WORD).length > 0,
    ranks: all.flatMap(({ kind, value }) => (kind === 'rank' ? value : [])),
    suggests: having(WORDS.OPTIMIZER_WORD)[0]
      ? 'optimizer'
      : having(WORDS.STATE_WORD)[0]
        ? 'state'
        : isSample
          ? 'sample'
          : undefined,
    hasCheckpointStem,
    soundsLikeSave:
      !isSample &&
      (hasCheckpointStem || /^(step|epoch)$/.test(first?.kind ?? '') || standings.length + parts.length > 0),
    tag: tags.map(spell).join(' '),
  };
}

/** A name by itself. Callers must not change the result. */
export const parseName = memoized((name): Name => readName(name, {}));

export const isNumbered = ({ numbers }: Name): boolean => numbers.length > 0;

export const isLabelled = ({ step, epoch }: Name): boolean => (step ?? epoch) !== undefined;

export const withoutExtension = (name: string): string => name.slice(0, name.length - parseName(name).extension.length);

/** The same for the shards, ranks and steps of one file. */
export const blankDigits = (name: string): string => name.replace(/\d+/g, '#');

/** Nothing if the names do not have as many numbers as each other. */
export function compareNumbers({ numbers: a }: Name, { numbers: b }: Name): number | undefined {
  if (a.length === 0 || a.length !== b.length) return undefined;
  const index = a.findIndex((number, at) => number !== b[at]);
  return index < 0 ? 0 : (a[index] as number) - (b[index] as number);
}

/** The glob for every save of one file: `seed0_step*.pt` for `seed0_step100.pt`. */
export const globOf = ({ pattern }: Name): string => pattern.replace(/[*?[\]{}()!|\\]/g, '\\$&').replaceAll('#', '*');

/** The name that `earlier` would have had in the save that holds `partner`, going by `earlierPartner`. */
export function nameAtSameStep(earlier: string, earlierPartner: string, partner: string): string {
  const before: string[] = earlierPartner.match(/\d+/g) ?? [];
  const after: string[] = partner.match(/\d+/g) ?? [];
  // An extension such as `.h5` is matched whole, so that its digit is left alone.
  return earlier.replace(/\.[a-z]+\d$|\d+/g, (digits) => after[before.indexOf(digits)] ?? digits);
}
