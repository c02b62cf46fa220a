import { stemOf } from '../formats/name-words';
import { memoized } from '../model/collections';

/** How far training had got, as far as a name tells it. */
export interface NamedProgress {
  step?: number;
  epoch?: number;
  /** Every counter in the name, the most significant first. Unlabelled ones (`G_200`) may count either unit. */
  counters: number[];
  /** The name with its counters and metrics blanked: the same for each save of one file. */
  series: string;
  /** The stem without its counters and metrics, and without their labels. */
  unnumbered: string;
  /** Numbers before the step that tell one training from another, as in `exp_2_step_100`. */
  tag: string[];
}

const STEP_LABEL = /^(global)?(steps?|iter|iters|iteration|it|i|updates?|batch|ba)$/i;
const EPOCH_LABEL = /^(epochs?|ep|e)$/i;
const SAVE_LABEL = /^(checkpoint|ckpt|chkpn?t|model|snapshot|save|weights)$/i;
/** `opt002000` counts steps. `opt125m` is a model. */
const OPTIMIZER_LABEL = /^(opt|optim|optimizer)$/i;
/** Labels that do not count training progress. Setting aside "the highest" of them would be wrong. */
const OTHER_LABEL =
  /^(rank|shard|part|of|fold|split|seed|run|trial|v|ver|version|tp|pp|dp|mp|gpu|node|worker|layers?|expert|stage|size|dim|bs|lr|top|k|len|class)$/i;
/** Settings that a sweep varies. */
const SETTING_LABEL = /^(lr|wd|alpha|beta|gamma|sigma|lambda|eps|dropout|noise|temp)$/i;
const METRIC_LABEL = /^(loss|acc|accuracy|score|ppl|map|bleu|wer|fid|psnr|auc|reward)$/i;

/** A label, a separator, a number, and the letters that follow it at once. */
const NUMBER = /([a-z]*)([-_=. ]?)(\d+(?:\.\d+)?(?:e-\d+)?)(?=([a-z]*))/gi;

const LABELLED_BLANK = /(?:(?:val|valid|train|test|eval)[-_])?([a-z]+)[-_=. ]?#/gi;

const isProgressLabel = (label: string): boolean =>
  [STEP_LABEL, EPOCH_LABEL, METRIC_LABEL].some((kind) => kind.test(label));

export const progressInName = memoized((name): NamedProgress => {
  const stem = stemOf(name);
  const progress: NamedProgress = { counters: [], series: '', unnumbered: '', tag: [] };
  const [unlabelled, leading]: [number[], string[]] = [[], []];
  const hasLabel = /(step|iter|epoch)/i.test(stem);

  const blanked = stem.replace(
    NUMBER,
    (whole, label: string, separator: string, digits: string, unit: string, at: number) => {
      const rest = stem.slice(at + whole.length);
      const blank = `${label}${separator}#`;
      const isFirst = (progress.step ?? progress.epoch) === undefined;
      // `model_1M` counts steps, unless a labelled step shows it to be the model's size.
      const isMillions = /^m$/i.test(unit) && (STEP_LABEL.test(label) || (SAVE_LABEL.test(label) && !hasLabel));
      const scale = isMillions ? 1e6 : /^k$/i.test(unit) ? 1000 : 1;
      if (METRIC_LABEL.test(label)) return blank;
      if (/[.e]/i.test(digits) && scale === 1) {
        // Before the step, such a number tells one training from another. After it, it may change with every save.
        const isSetting = isFirst && unlabelled.length === 0 && (OTHER_LABEL.test(label) || SETTING_LABEL.test(label));
        return isSetting ? whole : blank;
      }
      const value = Math.round(Number(digits) * scale);
      // `100_steps` and `5ep` put the label after the number.
      const trailing = unit || (/^[-_](steps|iters|epochs)\b/i.exec(rest)?.[1] ?? '');
      const isNamedNumber = label !== '' && ![STEP_LABEL, EPOCH_LABEL, SAVE_LABEL].some((kind) => kind.test(label));
      if (isFirst && isNamedNumber && digits.length < 4 && trailing === '' && isCounter(label, separator, unit, rest))
        leading.push(digits);
      if (STEP_LABEL.test(label) || (!EPOCH_LABEL.test(label) && STEP_LABEL.test(trailing))) progress.step ??= value;
      else if (EPOCH_LABEL.test(label) || (trailing.length > 1 && EPOCH_LABEL.test(trailing))) progress.epoch ??= value;
      else if (
        isMillions ||
        isCounter(label, separator, unit, rest) ||
        (OPTIMIZER_LABEL.test(label) && digits.length > 3 && unit === '')
      )
        unlabelled.push(value);
      else return whole;
      return blank;
    },
  );

  const labelled = [progress.epoch, progress.step].filter((value) => value !== undefined);
  progress.counters = labelled.length > 0 ? labelled : unlabelled;
  const withoutUnits = blanked.replace(/#[km](?![a-z])/gi, '#');
  progress.series = withoutUnits + name.slice(stem.length);
  progress.unnumbered = withoutUnits
    .replace(LABELLED_BLANK, (all, label: string) => (isProgressLabel(label) ? ' ' : `${all} `))
    .replace(/#[-_]?(steps|iters|epochs|ep)\b|#/gi, ' ');
  if (labelled.length > 0) progress.tag = leading;
  return progress;
});

/**
 * Whether an unlabelled number counts progress. Those in `resnet50`, `llama_7b`, `rank_3` and `00001-of-00003` do not.
 */
function isCounter(label: string, separator: string, unit: string, rest: string): boolean {
  if (OTHER_LABEL.test(label)) return false;
  if (!/^k?$/i.test(unit) || /^[-_]of[-_]/i.test(rest)) return false;
  return separator !== '' || label === '' || SAVE_LABEL.test(label);
}

export function hasCounter(name: string): boolean {
  return progressInName(name).counters.length > 0;
}

/** `state.pt` for `state.pt.1`. */
export const withoutGeneration = (name: string): string => name.replace(/(?<=\.[a-z]+)\.\d+$/i, '');
