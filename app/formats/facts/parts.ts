import { createHash } from 'node:crypto';
import { groupBy } from '../../model/collections';
import type { Facts, Part } from '../../model/facts';

/** Tells which part of a training's state each tensor belongs to, for every format alike. */

export interface NamedTensor {
  /** The keys that lead to it, joined by dots. */
  name: string;
  dtype?: string;
  shape?: number[];
  /** In a file of nested values, the last of those keys. Without it, the file is taken to be a list of parameters. */
  key?: string;
  /** Where the values around it have shown that already. */
  part?: Part;
}

/** What optimizers call the tensors that they keep for each parameter: PyTorch's, TensorFlow's and optax's. */
const OPTIMIZER_SLOT =
  /(^|\.)(exp_avg(_sq)?|momentum_buffer|square_avg|param_groups|opt(im(izer)?)?_states?)(\.|$)|^state[./]\d+[./]\w+$|\/(\.OPTIMIZER_SLOT|Adam|Momentum|RMSProp)/;
/** Adam's first moment, where it is called `m` or `mu`. It counts only beside its second. */
const FIRST_MOMENT = /(?<=^|[./])(m|mu)(?=[./]|$)/;
const UNDER_OPTIMIZER = /(^opt|(^|[./])optim(i[sz]er)?)s?[./](?!(.*[./])?(weight|bias|kernel)$)/i;
/** The lengths of the random states of PyTorch, CUDA and numpy. */
const RANDOM_STATE = /^(uint8 (5056|5048|816|16)|uint32 62[45])$/;

/** A key that only a model's tensors lie under, or that is a parameter's own. A sample has `image`, `label` or `x`. */
export const PARAMETER_KEY =
  /model|state_dict|weight|param|module|generator|discriminator|bias|kernel|layer|lora|actor|critic|policy|theta|coef|(^|\.)(ema|net)|(ema|coder)(\.|$)|(^|\.)([gd]|[wb]\d*)(\.|$)/i;

/** `optimizer.state.3`, for the tensor `optimizer.state.3.exp_avg`. Nothing if it is no parameter's optimizer state. */
export const parameterOfState = (name: string): string | undefined => /^((?:.*\.)?state\.\d+)\.[^.]+$/.exec(name)?.[1];

const hasDimensions = ({ shape }: NamedTensor): boolean => shape?.length !== 0;
const shapeOf = ({ shape }: NamedTensor): string => String(shape);

/** The keys that lead to its network, such as `model.`. What follows them is the same in a bare state dict. */
function holderOf({ name, key }: NamedTensor): string {
  if (key === undefined) return '';
  return name.slice(0, key.includes('.') ? name.length - key.length : name.indexOf('.') + 1);
}

export const nameInNetwork = (tensor: NamedTensor): string => tensor.name.slice(holderOf(tensor).length);

function findStateTensors<T extends NamedTensor>(tensors: T[]): Map<T, Part> {
  const [parts, byName] = [new Map<T, Part>(), new Map(tensors.map((one) => [one.name, one]))];
  for (const tensor of tensors) {
    const { name, dtype = '', shape, part } = tensor;
    const second = FIRST_MOMENT.test(name) && byName.get(name.replace(FIRST_MOMENT, (m) => (m === 'm' ? 'v' : 'nu')));
    if (part) parts.set(tensor, part);
    else if (OPTIMIZER_SLOT.test(name) || UNDER_OPTIMIZER.test(name)) parts.set(tensor, 'optimizer');
    else if (second && shapeOf(second) === shapeOf(tensor)) parts.set(tensor, 'optimizer').set(second, 'optimizer');
    else if (RANDOM_STATE.test(`${dtype} ${String(shape)}`) || (/rng|random/i.test(name) && !dtype.includes('float32')))
      parts.set(tensor, 'random state');
  }
  return parts;
}

/** A tensor that is no part, such as a loss or a sample, is left out. */
export function assignParts<T extends NamedTensor>(tensors: T[]): Map<T, Part> {
  const parts = findStateTensors(tensors);
  const rest = tensors.filter((tensor) => !parts.has(tensor));
  const isParameter = (tensor: T): boolean =>
    hasDimensions(tensor) && (tensor.key === undefined || /\w\.\w/.test(tensor.key) || PARAMETER_KEY.test(tensor.name));
  let networks = [...groupBy(rest, holderOf).values()].filter((own) => own.some(isParameter));
  if (networks.length === 0) {
    // Tensors with no telling key are weights if an optimizer has state in their shapes.
    const optimized = new Set(tensors.filter((one) => parts.get(one) === 'optimizer').map(shapeOf));
    networks = [rest.filter((tensor) => hasDimensions(tensor) && optimized.has(shapeOf(tensor)))];
  }
  const seen = new Set<string>();
  for (const network of networks) {
    const layout = networks.length > 1 ? network.map((one) => nameInNetwork(one) + shapeOf(one)).join() : '';
    for (const tensor of network) parts.set(tensor, seen.has(layout) ? 'averaged weights' : 'weights');
    seen.add(layout);
  }
  return parts;
}

/** Formats list tensors in orders of their own, so the order does not count. */
export const hashOfLines = (lines: string[]): string =>
  createHash('sha256').update(lines.sort().join('\n')).digest('base64url').slice(0, 10);

const hashOf = (weights: NamedTensor[], firstDimension: number): string =>
  hashOfLines(weights.map((one) => `${nameInNetwork(one)} ${one.dtype} ${String(one.shape?.slice(firstDimension))}`));

/**
 * A sharded model's state dict has `[0]` where a weight is another rank's, and FSDP flattens those that it keeps. A
 * norm's weight is flat too, but is as long as its bias.
 */
function findUngathered(weights: NamedTensor[]): Facts['ungathered'] {
  const matrices = weights.filter(({ shape = [] }) => shape.length > 1).length;
  const flat = weights.filter(({ name, shape }) => shape?.length === 1 && /weight$|flat_param/.test(name));
  const empty = flat.filter(({ shape }) => shape?.[0] === 0).length;
  if (empty > 0 && empty >= matrices) return 'empty';
  if (matrices > 0) return undefined;
  const lengths = new Map(weights.map(({ name, shape }) => [name, shape?.[0]]));
  const isFlattened = ({ name, shape }: NamedTensor): boolean =>
    name.includes('flat_param') || (lengths.get(name.replace(/weight$/, 'bias')) ?? Infinity) < (shape?.[0] ?? 0);
  return flat.some(isFlattened) ? 'flattened' : undefined;
}

/** `others` are the parts that the file holds with no tensor, such as a scheduler. */
export function factsOfTensors(tensors: NamedTensor[], others: Iterable<Part> = []): Facts {
  const assigned = assignParts(tensors);
  const byPart = groupBy(tensors.filter(hasDimensions), (tensor) => assigned.get(tensor));
  const facts: Facts = { parts: [...new Set([...assigned.values(), ...others])].sort(), tensors: tensors.length };
  const [weights, optimized] = [byPart.get('weights'), byPart.get('optimizer')];
  if (optimized) facts.optimizerKind = hashOfLines(optimized.map(shapeOf));
  if (!weights) return facts;

  const shapes = new Set(weights.map(shapeOf));
  const isForeign = (tensor: NamedTensor): boolean => (tensor.shape?.length ?? 0) > 1 && !shapes.has(shapeOf(tensor));
  // Unexplained tensors in the weights' own shapes may be the state of an optimizer that someone wrote themselves.
  if (byPart.get(undefined)?.some((tensor) => shapes.has(shapeOf(tensor)))) facts.mayHoldMore = true;
  if (optimized?.some(isForeign)) facts.optimizesMore = true;
  const ungathered = findUngathered(weights);
  if (ungathered) facts.ungathered = ungathered;
  return { ...facts, signature: hashOf(weights, 0), outline: hashOf(weights, 1) };
}
