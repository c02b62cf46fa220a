import type { NonFinite } from './report';

/** The parts of a training's state. Each is told by its structure, whatever its key is called. */
const PARTS = ['weights', 'averaged weights', 'optimizer', 'scheduler', 'scaler', 'random state'] as const;
export type Part = (typeof PARTS)[number];

export const inUsualOrder = (parts: readonly Part[]): Part[] => PARTS.filter((part) => parts.includes(part));

/** What one file, or one folder, holds. A torn file has the facts that survive. They are plain JSON. */
export interface Facts {
  /** Absent when too little of it is left to say anything. */
  parts?: readonly Part[];
  /** Something in it could not be told apart or read, and may be weights or an optimizer. */
  mayHoldMore?: boolean;
  /** Its optimizer has state for weights that it does not hold. */
  optimizesMore?: boolean;
  /** Its weights are not the model's own, but what one rank keeps of them under ZeRO-3 or FSDP. */
  ungathered?: 'empty' | 'flattened';
  tensors?: number;
  /** A hash of its weights' names, shapes and types. */
  signature?: string;
  /** The same without each tensor's first dimension, which grows with a vocabulary or a cloud of points. */
  outline?: string;
  step?: number;
  epoch?: number;
  /** The optimizer's own count, if that is a plain number. One that is a tensor costs a read, so it is in the `Sample`. */
  optimizerStep?: number;
  schedulerStep?: number;
  /** Hashes of what the optimizer keeps state for, and of the scheduler's fields. A new stage of training changes them. */
  optimizerKind?: string;
  schedulerKind?: string;
  /** Of the optimizer's first group: now, and before any schedule. */
  learningRate?: number;
  initialRate?: number;
  /** The count at which the scheduler's plan ends. */
  scheduleLength?: number;
  /** Where its settings say that the training ends. */
  lastStep?: number;
  lastEpoch?: number;
  /** By their keys in lower case, such as `val_loss`. */
  metrics?: Record<string, number | NonFinite>;
  /** The step at which a metric was measured, where that is earlier than the save's. */
  metricSteps?: Record<string, number>;
  /** Its outermost keys, which show its framework, joined by spaces. */
  keys?: string;
  /** The classes in it that `torch.load` refuses by default, joined by spaces. */
  refusedClasses?: string;
  /** Where its job keeps a copy of the newest save, if it says so. */
  lastPath?: string;
  /** Its job keeps this many saves. It deletes the one that was written first, unless that is at `bestStep`. */
  savesKept?: number;
  bestStep?: number;
  /** Its framework says that it is the last save of its training. */
  isFinal?: boolean;
}

/** The facts that cost reads of their own, and so are taken only from the saves on which an answer hangs. */
export interface Sample {
  /** The first values of a few weight matrices, by name and shape. */
  matrices: ReadonlyMap<string, Float32Array>;
  optimizerStep?: number;
}

/** What a file's parts make it to a restart. */
export type Holding =
  | 'full'
  | 'weights'
  | 'optimizer'
  /** Perhaps a full state. */
  | 'unclear'
  /** Counters, settings, a scheduler or a random state, and nothing else. */
  | 'bookkeeping'
  /** Tensors that are no model's and no optimizer's. */
  | 'data';

export function holdingOf({ parts, mayHoldMore, tensors }: Facts): Holding | undefined {
  if (!parts) return undefined;
  if (parts.includes('optimizer')) return mayHoldMore || parts.includes('weights') ? 'full' : 'optimizer';
  if (mayHoldMore) return 'unclear';
  if (parts.includes('weights')) return 'weights';
  return parts.length === 0 && tensors ? 'data' : 'bookkeeping';
}

export const holdsWeights = (holding: Holding | undefined): boolean =>
  holding === 'full' || holding === 'weights' || holding === 'unclear';

/** Whether it has tensors that training could go on from. */
export const holdsTrainingState = (facts: Facts): boolean =>
  !!facts.tensors && (holdsWeights(holdingOf(facts)) || holdingOf(facts) === 'optimizer');

/** The keys under which training code keeps its loss, the most telling first. */
export const LOSS_KEYS = ['loss', 'train_loss', 'val_loss', 'valid_loss', 'eval_loss'];

export function lossOf({ metrics }: Facts): { loss?: number; nonFiniteLoss?: NonFinite; lossKey?: string } {
  const lossKey = metrics && LOSS_KEYS.find((key) => metrics[key] !== undefined);
  const value = lossKey && metrics[lossKey];
  if (value === undefined || value === '') return {};
  return typeof value === 'number' ? { loss: value, lossKey } : { nonFiniteLoss: value, lossKey };
}

/** The facts of a save that stopped early. More may have been to come, so it shows only that it was a full state, if it was. */
export const whatSurvives = (facts: Facts): Facts => ({
  ...facts,
  parts: holdingOf(facts) === 'full' ? facts.parts : undefined,
  signature: undefined,
  outline: undefined,
});
