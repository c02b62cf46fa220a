import { CHECKPOINT_WORD, EPOCH_LABEL, METRIC_LABEL, RANK_LABEL, SETTING_LABEL, STEP_LABEL } from './words';

/** Finds the numbers in a name, and says what each may stand for. */

export type NumberKind =
  | 'step'
  | 'epoch'
  /** Set off by itself, with no label that we know: `G_200`, `0050000`. */
  | 'bare'
  /** Run into a word: `unet100`, `resnet50`. */
  | 'attached'
  | 'setting'
  | 'rank'
  | 'metric'
  /** A fraction or a hash, which never counts saves. */
  | 'mark'
  /** A number with a unit, as in `7b`. */
  | 'text';

export interface NamedNumber {
  kind: NumberKind;
  value: number;
  /** The range of the number, with the k of `500k`. */
  start: number;
  end: number;
  /** The range of the number and its label. */
  from: number;
  to: number;
}

/** A hash, or else a label, a separator and a number. */
const NUMBER =
  /(?<![a-zA-Z\d])(?<hash>(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{6,})(?![a-zA-Z\d])|(?<split>(?:val|valid|train|test|eval)[-_])?(?<label>[A-Z]?[a-z]+|[A-Z]+)?(?<separator>[-_=. ]?)(?<digits>\d+(?:\.\d+)?(?:e-\d+)?)/g;
const AFTER = /^(?:(?<unit>[a-z]+)|[-_](?<plural>steps|iters|epochs)(?![a-z])|(?<of>[-_]of[-_]))?/;

export function findNumbers(stem: string, millionsCount = false): NamedNumber[] {
  const numbers: NamedNumber[] = [];
  const hasLabel = /step|iter|epoch/i.test(stem);
  for (const { 0: whole, index, groups = {} } of stem.matchAll(NUMBER)) {
    const { hash, split = '', separator = '', digits = hash ?? '' } = groups;
    const [label, end] = [groups.label?.toLowerCase() ?? '', index + whole.length];
    const { unit = '', plural, of } = AFTER.exec(stem.slice(end).toLowerCase())?.groups ?? {};
    const isSave = CHECKPOINT_WORD.test(label) || label === 'save';
    // `model_1M` counts steps, unless a labelled step shows it to be the model's size.
    const scale =
      unit === 'k'
        ? 1000
        : unit === 'm' && (millionsCount || STEP_LABEL.test(label) || (isSave && !hasLabel))
          ? 1e6
          : 1;
    // `100_steps` and `5ep` put the label after the number.
    const trailing = plural ?? (unit.length > 1 ? unit : '');
    const follows = [STEP_LABEL, EPOCH_LABEL].some((kind) => kind.test(trailing));

    let kind: NumberKind = separator !== '' || label === '' || isSave || /^0\d\d/.test(digits) ? 'bare' : 'attached';
    if (hash) kind = 'mark';
    else if (METRIC_LABEL.test(label)) kind = 'metric';
    else if (/[.e]/.test(digits) && scale === 1) kind = SETTING_LABEL.test(label) ? 'setting' : 'mark';
    // By itself, `batch_64` is more often a size.
    else if (STEP_LABEL.test(label) || (label === 'batch' && numbers.at(-1)?.kind === 'epoch')) kind = 'step';
    else if (EPOCH_LABEL.test(label)) kind = 'epoch';
    else if (follows) kind = STEP_LABEL.test(trailing) ? 'step' : 'epoch';
    else if (RANK_LABEL.test(label) || of || label === 'of') kind = 'rank';
    else if (SETTING_LABEL.test(label)) kind = 'setting';
    else if (unit !== '' && scale === 1) kind = 'text';

    const start = end - digits.length;
    const ownsLabel = [STEP_LABEL, EPOCH_LABEL, RANK_LABEL, SETTING_LABEL, /^(of|batch)$/].some((one) =>
      one.test(label),
    );
    numbers.push({
      kind,
      value: Math.round(Number(digits) * scale),
      start,
      end: end + Number(scale > 1),
      from: kind === 'metric' ? index : ownsLabel && kind !== 'bare' ? index + split.length : start,
      to: end + (follows ? trailing.length + Number(plural !== undefined) : Number(scale > 1)),
    });
  }
  return numbers;
}
