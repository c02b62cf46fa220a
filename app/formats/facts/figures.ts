import { LOSS_KEYS, type Facts } from '../../model/facts';
import { isMetricKey } from '../../model/metrics';
import type { NonFinite } from '../../model/report';

/** Finds the counters and metrics among a save's named numbers. */

/** These stand for the numbers inside an optimizer's and a scheduler's state. No script's own key is spelled so. */
export const INNER_KEYS = {
  optimizerStep: '(optimizer)',
  schedulerStep: '(scheduler)',
  learningRate: '(lr)',
  initialRate: '(initial lr)',
  scheduleLength: '(schedule length)',
} as const;

/** The keys under which training code keeps each figure, the most trustworthy first. */
const FIGURE_KEYS = {
  step: [
    ...['global_step', 'global_steps', 'step', 'iteration', 'iter_num', 'iter', 'steps', 'num_updates'],
    ...['train_step', 'current_step', 'cur_step', 'completed_steps', 'current_iter', 'itr', 'it'],
  ],
  epoch: ['epoch', 'current_epoch', 'cur_epoch', 'start_epoch', 'last_epoch'],
  optimizerStep: [INNER_KEYS.optimizerStep],
  schedulerStep: [INNER_KEYS.schedulerStep],
  learningRate: [INNER_KEYS.learningRate, 'lr', 'learning_rate'],
  initialRate: [INNER_KEYS.initialRate],
  scheduleLength: [INNER_KEYS.scheduleLength],
  lastStep: ['max_steps', 'max_iters', 'max_train_steps'],
  lastEpoch: ['max_epochs'],
  metrics: LOSS_KEYS,
};

const LISTED_KEYS = new Set(Object.values(FIGURE_KEYS).flat());
/** A metric that is a tensor costs a read, so only the first few are read. */
const MOST_METRICS_READ = 4;

/** Dictionaries that may hold the figures. Not `args` or `config`, whose `steps` is a target. */
export const FIGURE_HOLDER = /^(meta(data)?|info|progress|extra(_state)?|(train(er|ing)?_?)?state|trainer|metrics)$/i;
export const SETTINGS_HOLDER = /^(args|config|cfg|h(yper_)?param(eter)?s)$/i;

/** The key under which a setting counts as a figure, if it says where the training ends. */
export function keyOfTarget(setting: string): string | undefined {
  const unit = /^(?:(?:max|total|num|n)_)?(?:train(?:ing)?_)?(steps|iters|iterations|epochs)$/.exec(setting)?.[1];
  return unit && (unit === 'epochs' ? 'max_epochs' : 'max_steps');
}

export interface FigureKey {
  figure: keyof typeof FIGURE_KEYS;
  key: string;
}

export const isFigureKey = (key: string): boolean => LISTED_KEYS.has(key) || isMetricKey(key);

/** The keys to try, each with its figure. Of a counter's keys, the first that holds a fit value counts. */
export function figureKeys(fields: ReadonlyMap<string, unknown>): FigureKey[] {
  const listed = Object.entries(FIGURE_KEYS).flatMap(([figure, keys]) =>
    keys.filter((key) => fields.has(key)).map((key) => ({ figure, key }) as FigureKey),
  );
  const others = [...fields.keys()].filter((key) => !LISTED_KEYS.has(key) && isMetricKey(key));
  return listed.concat(others.map((key) => ({ figure: 'metrics', key })));
}

/** Whether a figure is worth a read of its own: a counter that is still unknown, or one of the first metrics. */
export const isWorthReading = (facts: Facts, { figure }: FigureKey): boolean =>
  figure === 'metrics' ? Object.keys(facts.metrics ?? {}).length < MOST_METRICS_READ : facts[figure] === undefined;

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
