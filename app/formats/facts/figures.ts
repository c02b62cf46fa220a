import { LOSS_KEYS, type Facts } from '../../model/facts';
import type { NonFinite } from '../../model/report';

/** Finds the counters and metrics among a save's named numbers. */

/** These stand for the counts inside an optimizer's and a scheduler's state. No script's own key is spelled so. */
export const [OPTIMIZER_COUNT, SCHEDULER_COUNT] = ['(optimizer)', '(scheduler)'];

/** The keys under which training code keeps each figure, the most trustworthy first. */
const FIGURE_KEYS = {
  step: [
    ...['global_step', 'global_steps', 'step', 'iteration', 'iter_num', 'iter', 'steps', 'num_updates'],
    ...['train_step', 'current_step', 'cur_step', 'completed_steps', 'current_iter', 'itr', 'it'],
  ],
  epoch: ['epoch', 'current_epoch', 'cur_epoch', 'start_epoch', 'last_epoch'],
  optimizerStep: [OPTIMIZER_COUNT],
  schedulerStep: [SCHEDULER_COUNT],
  metrics: LOSS_KEYS,
};

const METRIC_KEY = /^([a-z\d]+[-_/]){0,3}(loss|error|acc(uracy)?\d*|score|f1|auc|ppl|bleu|wer|psnr|fid|reward)$/;
const LISTED_KEYS = new Set(Object.values(FIGURE_KEYS).flat());

/** Dictionaries that may hold the figures. Not `args` or `config`, whose `steps` is a target. */
export const FIGURE_HOLDER = /^(meta(data)?|info|progress|extra(_state)?|(train(er|ing)?_?)?state|trainer|metrics)$/i;

export interface FigureKey {
  figure: keyof typeof FIGURE_KEYS;
  key: string;
}

export const isFigureKey = (key: string): boolean => LISTED_KEYS.has(key) || METRIC_KEY.test(key);

/** The keys to try, each with its figure. Of a counter's keys, the first that holds a fit value counts. */
export function figureKeys(fields: ReadonlyMap<string, unknown>): FigureKey[] {
  const listed = Object.entries(FIGURE_KEYS).flatMap(([figure, keys]) =>
    keys.filter((key) => fields.has(key)).map((key) => ({ figure, key }) as FigureKey),
  );
  const others = [...fields.keys()].filter((key) => !LISTED_KEYS.has(key) && METRIC_KEY.test(key));
  return listed.concat(others.map((key) => ({ figure: 'metrics', key })));
}

/** Whether a figure is worth a read of its own: a counter that is still unknown, or the first loss. */
export const isWorthReading = (facts: Facts, { figure, key }: FigureKey): boolean =>
  facts[figure] === undefined && LISTED_KEYS.has(key);

/** Keeps a value if it is fit. Any metric is, NaN above all. Finished runs mark themselves with an epoch of -1. */
export function noteFigure(facts: Facts, { figure, key }: FigureKey, value: number): void {
  if (figure === 'metrics') (facts.metrics ??= {})[key] = Number.isFinite(value) ? value : (String(value) as NonFinite);
  else if (Number.isFinite(value) && value >= 0) facts[figure] ??= value;
}

/** A field is a number already, or something that `read` may make one of. */
export async function findFigures<Field>(
  fields: ReadonlyMap<string, Field | number>,
  read?: (field: Field) => Promise<number | undefined> | number | undefined,
): Promise<Facts> {
  const facts: Facts = {};
  for (const one of figureKeys(fields)) {
    const field = fields.get(one.key) as Field | number;
    const value = typeof field === 'number' ? field : isWorthReading(facts, one) ? await read?.(field) : undefined;
    if (value !== undefined) noteFigure(facts, one, value);
  }
  return facts;
}
