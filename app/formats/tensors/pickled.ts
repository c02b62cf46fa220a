import { sumOf } from '../../model/collections';
import type { Part } from '../../model/facts';
import { asStorage, dottedName, isTensor, storageOfTensor, walkValues, type Trail } from '../facts/tensors';
import {
  argsOf,
  entriesOf,
  fieldOf,
  isNode,
  itemsOf,
  typeName,
  type Bytes,
  type Node,
  type Value,
} from '../pickle/values';
import type { Tensor } from './tensor-map';

/** By the name of PyTorch's storage class. */
export const DTYPES: Record<string, string> = {
  BFloat16: 'bfloat16',
  Bool: 'bool',
  Double: 'float64',
  Float: 'float32',
  Half: 'float16',
  Long: 'int64',
  Int: 'int32',
  Short: 'int16',
  Char: 'int8',
  Byte: 'uint8',
  ComplexFloat: 'complex64',
  ComplexDouble: 'complex128',
};
const NUMPY_KINDS: Record<string, string> = { f: 'float', i: 'int', u: 'uint', c: 'complex' };
/** A sparse tensor of a subclass, as a parameter, is about as deep as they come. */
const DEEPEST_WRAPPING = 6;
const MOST_ARGUMENTS = 16;
const DEEPEST_STATE = 16;

const isBytes = (value: Value | undefined): value is Bytes => isNode(value) && value.kind === 'bytes';

const numbersOf = (value: Value | undefined): number[] => itemsOf(value).filter((item) => typeof item === 'number');

function keysUnder(tensor: Value): string[] {
  const keys = new Set<string>();
  let level = new Set([tensor]);
  for (let depth = 0; depth < DEEPEST_WRAPPING; depth++) {
    for (const value of level) {
      const storage = isNode(value) && value.kind === 'reference' && asStorage(value.id);
      if (storage) keys.add(storage.key);
    }
    const inside = [...level].flatMap((value) =>
      [argsOf(value), itemsOf(value)].flatMap((own) => own.slice(0, MOST_ARGUMENTS)),
    );
    level = new Set(inside.filter(isNode).slice(0, MOST_ARGUMENTS ** 2));
  }
  return [...keys];
}

/** The tensor inside a parameter or a subclass, which are saved as calls around it. */
function unwrap(outer: Value): Value {
  let node = outer;
  for (let depth = 0; depth < DEEPEST_WRAPPING; depth++) {
    const [first = null, , args] = argsOf(node);
    if (isTensor(first)) node = first;
    else if (/_rebuild_from_type/.test(typeName(node))) node = { kind: 'instance', type: first, args: itemsOf(args) };
    else break;
  }
  return node;
}

/** (layout, (indices, values, size, …)), where a compressed layout has two tensors of indices. */
function describeSparse(name: string, node: Value): Tensor {
  const data = itemsOf(argsOf(node)[1]);
  const parts = data.filter((part) => storageOfTensor(part)).map((part) => describeTensor(name, part));
  const size = data[parts.length];
  return {
    name,
    dtype: `sparse ${parts.at(-1)?.dtype ?? 'other'}`,
    shape: numbersOf(argsOf(size)[0] ?? size),
    bytes: sumOf(parts, ({ bytes }) => bytes),
    keys: parts.flatMap(({ keys }) => keys),
  };
}

function describeTensor(name: string, outer: Value): Tensor {
  const node = unwrap(outer);
  if (typeName(node).endsWith('._rebuild_sparse_tensor')) return describeSparse(name, node);
  const storage = storageOfTensor(node);
  if (storage) {
    // (storage, offset, size, stride, requires_grad, hooks), and for a type with no storage class, the type
    const [, offset, size, stride, , , type, marks] = argsOf(node);
    const own = storage.type.endsWith('Untyped') && typeName(type).split('.').at(-1);
    const dtype = own || (DTYPES[storage.type] ?? storage.type.toLowerCase());
    const itemBytes = own
      ? Math.ceil(Number(/\d+/.exec(own)?.[0] ?? 8) / 8)
      : (storage.bytes ?? 0) / (storage.count || 1);
    const [shape, strides] = [numbersOf(size), numbersOf(stride)];
    const count = shape.reduce((product, length) => product * length, 1);
    const span = count && shape.reduce((last, length, axis) => last + (length - 1) * (strides[axis] ?? 0), 1);
    const start = (typeof offset === 'number' ? offset : 0) * itemBytes;
    return {
      name,
      dtype,
      shape,
      bytes: count * itemBytes,
      // A quantised tensor's scales, and a subclass's attributes, may be tensors too.
      keys:
        node === outer && typeName(node).includes('._rebuild_tensor')
          ? [storage.key]
          : [...new Set([storage.key, ...keysUnder(outer)])],
      reach: { start, end: start + span * itemBytes },
      strides,
      // A lazy conjugate or negative is marked in a last argument.
      isSpecial: !/\._rebuild_tensor(_v\d)?$/.test(typeName(node)) || entriesOf(own ? marks : type).length > 0,
    };
  }
  // numpy: a state of (version, shape, dtype, …), or under protocol 5 arguments of (buffer, dtype, shape, …)
  const state = isNode(node) && node.kind === 'instance' ? itemsOf(node.state) : [];
  const [size, type] = state.length > 0 ? [state[1], state[2]] : [argsOf(node)[2], argsOf(node)[1]];
  const [code] = argsOf(type);
  const [, kind = '', width = 0] = (typeof code === 'string' && /^([fiuc])(\d+)$/.exec(code)) || [];
  const shape = numbersOf(size);
  const dtype = NUMPY_KINDS[kind] ? `${NUMPY_KINDS[kind]}${8 * Number(width)}` : 'other';
  return {
    name,
    dtype,
    shape,
    bytes: shape.reduce((product, length) => product * length, Number(width)),
    keys: keysUnder(outer),
    // Outside a zip, PyTorch passes a storage's bytes to `_load_from_bytes`.
    inline: [state[4], argsOf(node)[0], argsOf(argsOf(node)[0])[0]].find(isBytes),
  };
}

/** The part of a training's state that a value is, going by the fields that PyTorch and optax give each. */
export function partOf(node: Node): Part | undefined {
  if (node.kind !== 'dict' && node.kind !== 'instance') return undefined;
  const has = (key: string): boolean => fieldOf(node, key) !== undefined;
  if (has('last_epoch') && (has('base_lrs') || has('_last_lr') || has('_step_count'))) return 'scheduler';
  if (has('param_groups') || /^(torch\.optim|optax)\./.test(typeName(node))) return 'optimizer';
  return has('growth_factor') ? 'scaler' : undefined;
}

/** Adam counts its steps beside each parameter's state. Fused optimizers count them once, in the group. */
export const countOfOptimizer = (node: Node | undefined): Value | undefined =>
  fieldOf(entriesOf(fieldOf(node, 'state'))[0]?.[1], 'step') ??
  fieldOf(itemsOf(fieldOf(node, 'param_groups'))[0], 'step');

/** What one walk through a pickle finds. */
export interface Survey {
  tensors: Tensor[];
  /** The parts that its values show, with or without tensors. */
  parts: Set<Part>;
  /** The first optimizer that counts its steps, or else the first; and the first scheduler. */
  optimizer?: Node;
  scheduler?: Node;
}

/** With `everyName`, a tensor that is held in several places is listed under each. */
export function surveyPickle(root: Value, everyName = false): Survey {
  const survey: Survey = { tensors: [], parts: new Set() };
  const states = new Map<Trail | undefined, Part>();
  const partAbove = (last: Trail | undefined): Part | undefined => {
    let trail = last;
    for (let depth = 0; trail && !states.has(trail) && depth < DEEPEST_STATE; depth++) trail = trail.parent;
    return states.get(trail);
  };
  const visit: Parameters<typeof walkValues>[1] = (node, trail, isTensorNode, holder) => {
    if (isTensorNode) {
      const tensor = describeTensor(dottedName(trail) || 'tensor', node);
      const place = { key: trail?.key ?? '', part: partAbove(trail), trail, holder };
      return void survey.tensors.push(Object.assign(tensor, place));
    }
    const part = partOf(node);
    if (!part) return;
    survey.parts.add(part);
    // A script may spread an optimizer's fields among its own.
    if (trail || part !== 'optimizer' || entriesOf(node).length <= 2) states.set(trail, part);
    const isFirstToCount = countOfOptimizer(survey.optimizer) === undefined && countOfOptimizer(node) !== undefined;
    if (part === 'optimizer' && (!survey.optimizer || isFirstToCount)) survey.optimizer = node;
    if (part === 'scheduler') survey.scheduler ??= node;
  };
  walkValues(root, visit, everyName);
  return survey;
}
