import type { Contents, TrainingState } from '../../model/finding';
import type { NonFinite } from '../../model/report';

/** The keys under which training code keeps each figure, the most trustworthy first. */
const PROGRESS_KEYS = {
  step: [
    ...['global_step', 'global_steps', 'step', 'iteration', 'iter_num', 'iter', 'steps', 'num_updates'],
    ...['train_step', 'current_step', 'cur_step', 'completed_steps', 'current_iter', 'itr', 'it'],
  ],
  epoch: ['epoch', 'current_epoch', 'cur_epoch', 'start_epoch', 'last_epoch'],
  loss: ['loss', 'train_loss', 'val_loss', 'valid_loss', 'eval_loss'],
} as const;

const ALL_PROGRESS_KEYS = new Set<string>(Object.values(PROGRESS_KEYS).flat());

export const isProgressKey = (key: string): boolean => ALL_PROGRESS_KEYS.has(key);

type Figure = keyof typeof PROGRESS_KEYS;

export type Progress = Pick<Contents, Figure | 'lossKey' | 'nonFiniteLoss'>;

export interface ProgressKey {
  figure: Figure;
  key: string;
}

const FIGURES = ['step', 'epoch', 'loss'] as const;

/** The keys to try, each with its figure. Of a figure's keys, the first that holds a fit value counts. */
export function progressKeys(has: (key: string) => boolean): ProgressKey[] {
  return FIGURES.flatMap((figure) => PROGRESS_KEYS[figure].filter(has).map((key) => ({ figure, key })));
}

export const hasFigure = (progress: Progress, figure: Figure): boolean =>
  progress[figure === 'loss' ? 'lossKey' : figure] !== undefined;

/** Keeps a value if it is fit. Any loss is, NaN above all. Finished runs mark themselves with an epoch of -1. */
export function noteFigure(progress: Progress, { figure, key }: ProgressKey, value: number): void {
  if (figure === 'loss') {
    progress.lossKey = key;
    if (Number.isFinite(value)) progress.loss = value;
    else progress.nonFiniteLoss = String(value) as NonFinite;
  } else if (Number.isFinite(value) && value >= 0) progress[figure] = value;
}

/** Collects the step, epoch and loss, given a way to look up a number by its key. */
export async function findProgress(
  has: (key: string) => boolean,
  read: (key: string) => Promise<number | undefined> | number | undefined,
): Promise<Progress> {
  const progress: Progress = {};
  for (const one of progressKeys(has)) {
    const value = hasFigure(progress, one.figure) ? undefined : await read(one.key);
    if (value !== undefined) noteFigure(progress, one, value);
  }
  return progress;
}

/** Dictionaries that may hold the progress. Not `args` or `config`, whose `steps` is a target. */
export const PROGRESS_HOLDER = /^(meta(data)?|info|progress|extra(_state)?|(train(er|ing)?_?)?state|trainer|metrics)$/i;

export const OPTIMIZER_KEY = /optim|(^|[._/])(opt|adamw?|sgd|exp_avg|momentum_buffer)([._/]|$)/i;

export const WEIGHTS_KEY = /model|state_dict|weight|param|^ema|ema$|^net|module|generator|discriminator|coder$|^[gd]$/i;

/** A key that only a model's tensors lie under, or that is a parameter's own. A sample has `image`, `label` or `x`. */
export const PARAMETER_KEY = new RegExp(
  `${WEIGHTS_KEY.source}|bias|kernel|layer|lora|actor|critic|policy|theta|coef|\\w\\.\\w|^[wb]\\d*$`,
  'i',
);

/** `optimizer.state.3`, for the tensor `optimizer.state.3.exp_avg`. Nothing if it is no parameter's optimizer state. */
export const parameterOfState = (name: string): string | undefined => /^((?:.*\.)?state\.\d+)\.[^.]+$/.exec(name)?.[1];

export const ACCESSORY_KEY = /rng|random|sched|scaler/i;

const KEY_TRAITS = [/[/\\]/, OPTIMIZER_KEY, WEIGHTS_KEY, PARAMETER_KEY, ACCESSORY_KEY];

/** All that is ever asked of a key with a slash in it, as bits. No key that is looked up by name has one. */
export const traitsOfKey = (key: string): number =>
  KEY_TRAITS.reduce((bits, trait) => 2 * bits + Number(trait.test(key)), 0);

/** For flat files, whose tensor names are all that there is to go by. */
export function stateOfNames(names: string[]): TrainingState {
  const ofOptimizer = names.filter((name) => OPTIMIZER_KEY.test(name)).length;
  if (ofOptimizer === 0) return 'weights';
  return ofOptimizer === names.length ? 'optimizer' : 'full';
}
