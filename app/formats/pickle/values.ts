/** What a pickle describes, as inert data: a class is only its name, and a call is only its arguments. */
export type Value = null | boolean | number | bigint | string | Bytes | Sequence | Dict | Global | Instance | Reference;

/** Bytes, or any payload too long to be worth reading, in which case `data` is absent. */
export interface Bytes {
  kind: 'bytes';
  data?: Buffer;
  /** Where the pickle has bytes that were not read. */
  place?: { offset: number; length: number };
}

export interface Sequence {
  kind: 'list' | 'tuple' | 'set';
  items: Value[];
}

export interface Dict {
  kind: 'dict';
  /** Key, value, key, value. Keys may be objects, so a Map would gain nothing. */
  pairs: Value[];
}

export interface Global {
  kind: 'global';
  name: string;
}

/** The result of a call that was never made. Subclasses of dict and list receive `pairs` and `items`. */
export interface Instance {
  kind: 'instance';
  type: Value;
  args: Value[];
  state?: Value;
  pairs?: Value[];
  items?: Value[];
}

/** A persistent id: something kept outside the pickle, such as a tensor's storage. */
export interface Reference {
  kind: 'reference';
  id: Value;
}

export type Node = Extract<Value, { kind: string }>;

export function isNode(value: Value | undefined): value is Node {
  return typeof value === 'object' && value !== null;
}

/** The dotted name of a class, or of what an instance was made with. */
export function typeName(value: Value | undefined): string {
  const type = isNode(value) && value.kind === 'instance' ? value.type : value;
  return isNode(type) && type.kind === 'global' ? type.name : '';
}

export function itemsOf(value: Value | undefined): Value[] {
  return (isNode(value) && 'items' in value ? value.items : undefined) ?? [];
}

export function argsOf(value: Value | undefined): Value[] {
  return isNode(value) && value.kind === 'instance' ? value.args : [];
}

function ownPairs(value: Value | undefined): Value[] | undefined {
  return isNode(value) && 'pairs' in value ? value.pairs : undefined;
}

/** Keys and values in turn. */
function pairsOf(value: Value | undefined): Value[] {
  const state = isNode(value) && value.kind === 'instance' ? value.state : undefined;
  // An object with __slots__ has its attributes in the second half of a pair.
  return ownPairs(value) ?? ownPairs(state) ?? ownPairs(itemsOf(state)[1]) ?? [];
}

/** The entries of a dictionary, or the attributes of an object. */
export function entriesOf(value: Value | undefined): [Value, Value][] {
  const pairs = pairsOf(value);
  const entries: [Value, Value][] = [];
  for (let index = 0; index + 1 < pairs.length; index += 2) {
    entries.push([pairs[index] ?? null, pairs[index + 1] ?? null]);
  }
  return entries;
}

export function fieldOf(value: Value | undefined, key: string): Value | undefined {
  const pairs = pairsOf(value);
  for (let index = (pairs.length & ~1) - 2; index >= 0; index -= 2)
    if (pairs[index] === key) return pairs[index + 1] ?? null;
  return undefined;
}
