import { excerpt } from '../../text/wording';
import { LIMITS } from '../limits';
import { argsOf, entriesOf, isNode, itemsOf, typeName, type Node, type Value } from '../pickle/values';

/** A block of tensor data that a pickle names and that is kept outside it. */
export interface Storage {
  key: string;
  /** Such as `Float` or `BFloat16`. */
  type: string;
  count: number;
  /** Unknown for a storage class that is newer than this table. */
  bytes: number | undefined;
}

const TYPES_BY_ITEM_BYTES: Record<number, string[]> = {
  1: ['Untyped', '_Untyped', 'Byte', 'Char', 'Bool', 'QInt8', 'QUInt8', 'QUInt4x2', 'QUInt2x4'],
  2: ['Half', 'BFloat16', 'Short'],
  4: ['Float', 'Int', 'QInt32'],
  8: ['Double', 'Long', 'ComplexFloat'],
  16: ['ComplexDouble'],
};
const ITEM_BYTES = new Map(
  Object.entries(TYPES_BY_ITEM_BYTES).flatMap(([bytes, types]) => types.map((type) => [type, Number(bytes)] as const)),
);

/** Reads the persistent id `('storage', class, key, device, count)`. */
export function asStorage(id: Value): Storage | undefined {
  const [tag, storageClass, key, , count] = itemsOf(id);
  if (tag !== 'storage' || typeof count !== 'number' || count < 0) return undefined;
  if (typeof key !== 'string' && typeof key !== 'number') return undefined;
  const name = typeName(storageClass);
  const type = name.slice(name.lastIndexOf('.') + 1, -'Storage'.length);
  const itemBytes = ITEM_BYTES.get(type);
  return { key: String(key), type, count, bytes: itemBytes && itemBytes * count };
}

/** Each storage once, in the order in which the pickle names them. Views share a key. */
export function storagesOf(references: Value[]): Map<string, Storage> {
  const storages = new Map<string, Storage>();
  for (const id of references) {
    const storage = asStorage(id);
    if (storage && !storages.has(storage.key)) storages.set(storage.key, storage);
  }
  return storages;
}

const TENSOR_MAKER = /^torch\..*\._rebuild_|^torch\._utils\._rebuild_|\._reconstruct(_array)?$|\._frombuffer$/;

export function isTensor(value: Value | undefined): boolean {
  return isNode(value) && value.kind === 'instance' && TENSOR_MAKER.test(typeName(value));
}

/** The storage behind a dense tensor or a parameter. */
export function storageOfTensor(tensor: Value | undefined): Storage | undefined {
  const [first] = argsOf(tensor);
  const reference = isTensor(first) ? argsOf(first)[0] : first;
  return isNode(reference) && reference.kind === 'reference' ? asStorage(reference.id) : undefined;
}

/** The way from the top of a pickle to a value. */
export interface Trail {
  parent: Trail | undefined;
  key: string;
}

type Visit = (node: Node, trail: Trail | undefined, isTensor: boolean, holder: Node | undefined) => void;

/**
 * Visits each container and tensor once, cycles and sharing notwithstanding. Tensors are not entered. With
 * `everyName`, a tensor that is held in several places is visited in each.
 */
export function walkValues(root: Value, visit: Visit, everyName = false): void {
  const seen = new Set<object>();
  const pending: [Node, Trail?, Node?][] = isNode(root) ? [[root]] : [];
  // Breadth first, so that a shared value is known by its shortest name.
  for (const [node, trail, holder] of pending) {
    const tensor = isTensor(node);
    visit(node, trail, tensor, holder);
    if (tensor) continue;
    const follow = (value: Value | undefined, key?: Exclude<Value, Node>): void => {
      if (!isNode(value) || pending.length >= LIMITS.describedValues) return;
      if (seen.has(value) && !(everyName && isTensor(value))) return;
      seen.add(value);
      pending.push([value, key === undefined ? trail : { parent: trail, key: String(key) }, node]);
    };
    if (node.kind === 'instance') {
      follow(node.state);
      if (!seen.has(node.args)) node.args.forEach(follow);
      seen.add(node.args);
    }
    if ('pairs' in node && node.pairs)
      entriesOf(node).forEach(([key, value], index) => follow(value, isNode(key) ? index : key));
    itemsOf(node).forEach(follow);
  }
}

const DEEPEST_NAME = 32;

export function dottedName(last: Trail | undefined): string {
  const keys: string[] = [];
  for (let trail = last; trail && keys.length < DEEPEST_NAME; trail = trail.parent) keys.push(trail.key);
  return keys.reverse().join('.');
}

/** Files that share a pickle's pattern share its value too. */
const trailsByRoot = new WeakMap<Node, Map<string | undefined, Trail | undefined>>();

/** The dotted name of the first tensor that uses a storage. */
export function nameOfStorage(root: Value, key: string): string | undefined {
  if (!isNode(root)) return undefined;
  const trails = trailsByRoot.get(root) ?? new Map<string | undefined, Trail | undefined>();
  if (!trailsByRoot.has(root)) {
    walkValues(root, (node, trail, tensor) => {
      const own = tensor ? storageOfTensor(node)?.key : undefined;
      if (!trails.has(own)) trails.set(own, trail);
    });
    trailsByRoot.set(root, trails);
  }
  return excerpt(dottedName(trails.get(key))) || undefined;
}
