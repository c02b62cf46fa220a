/** What a metric's name says of it. */

export const METRIC_MODES = ['min', 'max'] as const;
export type MetricMode = (typeof METRIC_MODES)[number];

const wordIn = (words: string): RegExp => new RegExp(`(^|[^a-z])(${words})([^a-z]|$)`);

const LOW_IS_GOOD = wordIn('loss|err(or)?|ppl|perplexity|nll|[wc]er|fid|r?mse|mae');
const HIGH_IS_GOOD = wordIn(
  'acc(uracy)?|score|f1|auc|auroc|bleu|rouge[a-z]*|psnr|ssim|reward|return|m?iou|m?ap|dice|recall|top[15]',
);
const OF_VALIDATION = wordIn('val|valid(ation)?|eval|test|dev');
const OF_TRAINING = wordIn('train(ing)?');
const BEST_SO_FAR = wordIn('best');
/** `loss_scale` and `eval_interval` are settings. */
const SETTING = /(scale|weight|coef|interval|every|freq|size|steps?|iters?|epochs?|time)$/;
const LONGEST_KEY = 64;

/** Nothing if the name does not say whether low or high is good, or says both. */
export function modeOf(key: string): MetricMode | undefined {
  const [low, high] = [LOW_IS_GOOD.test(key), HIGH_IS_GOOD.test(key)];
  return low === high ? undefined : low ? 'min' : 'max';
}

/** Keys are in lower case. A dot in one makes it a parameter's. */
export const isMetricKey = (key: string): boolean =>
  key.length <= LONGEST_KEY &&
  !key.includes('.') &&
  [LOW_IS_GOOD, HIGH_IS_GOOD, OF_VALIDATION].some((word) => word.test(key)) &&
  !SETTING.test(key);

/** It stays as it is until a better value comes, so the first save to hold a value is the one that reached it. */
export const isBestSoFar = (key: string): boolean => BEST_SO_FAR.test(key);

/** How well a metric judges a model: 2 from validation, 0 from training, and 1 where the name does not say. */
export function meritOf(key: string): number {
  if (OF_VALIDATION.test(key)) return 2;
  return OF_TRAINING.test(key) || (key.includes('loss') && !isBestSoFar(key)) ? 0 : 1;
}

export const formatMetric = (value: number): string =>
  Math.abs(value) >= 1e6 || (value !== 0 && Math.abs(value) < 1e-4)
    ? value.toExponential(1)
    : (Math.abs(value) < 1000 ? Number(value.toPrecision(3)) : Math.round(value)).toLocaleString('en', {
        maximumFractionDigits: 7,
      });
