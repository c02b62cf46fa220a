import { isUtf8 } from 'node:buffer';
import { crc32 } from '../formats/digest/crc';
import { scalarOf, type StorageReader } from '../formats/facts/scalars';
import { dottedName, isTensor, walkValues } from '../formats/facts/tensors';
import { isJsonObject } from '../formats/json';
import {
  argsOf,
  entriesOf,
  isNode,
  itemsOf,
  typeName,
  type Bytes,
  type Node,
  type Value,
} from '../formats/pickle/values';
import type { PlainValue, Scalar } from '../model/results/inspection';

/** Lists every value of a file that is no tensor, under its dotted name. */

export type Scalars = [name: string, value: Scalar][];

/** Each tensor of one element costs a read. */
const MOST_READ = 256;
const LONGEST_TEXT_BYTES = 2 ** 20;

function asPlain(value: Exclude<Value, Node>): PlainValue {
  return typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)) ? String(value) : value;
}

const join = (parent: string, key: string): string => (parent ? `${parent}.${key}` : key);

/** As Python would show it, where that takes no more than its own arguments. Nothing for what holds further values. */
function describeNode(node: Node): Scalar | undefined {
  if (node.kind === 'global') return node.name;
  if (node.kind === 'bytes') return `(${node.place?.length ?? 0} bytes)`;
  if (node.kind === 'dict') return node.pairs.length === 0 ? '{}' : undefined;
  if (node.kind !== 'instance')
    return node.kind === 'reference' || node.items.some(isNode) ? undefined : (node.items as PlainValue[]).map(asPlain);
  const holdsMore =
    entriesOf(node).length + itemsOf(node).length > 0 || node.state !== undefined || node.args.some(isNode);
  return holdsMore ? undefined : `${typeName(node)}(${(node.args as PlainValue[]).map(asPlain).join(', ')})`;
}

export interface ScalarReaders {
  readStorage: StorageReader;
  /** A range of the pickle itself. */
  readPayload?: (offset: number, length: number) => Promise<Buffer>;
}

/** A long text, such as a whole configuration, is shown as it is. Other bytes get a checksum, so that a change shows. */
async function describeBytes({ data, place }: Bytes, { readPayload }: ScalarReaders): Promise<Scalar | undefined> {
  const bytes =
    data ?? (place && place.length <= LONGEST_TEXT_BYTES ? await readPayload?.(place.offset, place.length) : undefined);
  if (!bytes) return undefined;
  return isUtf8(bytes) && !bytes.includes(0)
    ? bytes.toString()
    : `(${bytes.length} bytes, CRC ${crc32(bytes).toString(16)})`;
}

/** `isFigure` says whether a tensor of this name is worth the read that would show its one value. */
export async function scalarsOfPickle(
  root: Value,
  readers: ScalarReaders,
  isFigure: (name: string) => boolean,
): Promise<Scalars> {
  if (!isNode(root)) return root === null ? [] : [['', asPlain(root)]];
  const whole = describeNode(root);
  if (whole !== undefined) return root.kind === 'dict' ? [] : [['', whole]];

  const fields: [string, Value][] = [];
  // The walk goes on into these, though their value has been listed.
  const closed = new Set<Value>();
  walkValues(root, (node, trail, isTensorNode, holder) => {
    const name = dottedName(trail);
    const isNumber = typeName(node).endsWith('.multiarray.scalar');
    const isClosed = isNumber || (holder && closed.has(holder)) || trail?.key === '_metadata';
    if (isClosed) closed.add(node);
    if (isClosed || isTensorNode || describeNode(node) !== undefined) return;
    // An object's attributes are listed when the walk comes to its state.
    const entries = 'pairs' in node && node.pairs ? entriesOf(node) : [...argsOf(node), ...itemsOf(node)].entries();
    for (const [key, value] of entries)
      if (!isNode(key) && key !== '_metadata') fields.push([join(name, String(key)), value]);
  });

  const toRead = new Set(fields.filter(([name, value]) => isTensor(value) && isFigure(name)).slice(0, MOST_READ));
  const scalars: Scalars = [];
  for (const field of fields) {
    const [name, value] = field;
    const number = isNode(value)
      ? await scalarOf(value, toRead.has(field) ? readers.readStorage : undefined)
      : undefined;
    const read = isNode(value) && value.kind === 'bytes' ? await describeBytes(value, readers) : number;
    const shown =
      read !== undefined ? asPlain(read as PlainValue) : isNode(value) ? describeNode(value) : asPlain(value);
    if (shown !== undefined) scalars.push([name, shown]);
  }
  return scalars;
}

export function scalarsOfJson(json: unknown): Scalars {
  const scalars: Scalars = [];
  const holdsMore = (value: unknown): value is object =>
    Array.isArray(value)
      ? value.some((item) => typeof item === 'object' && item !== null)
      : isJsonObject(value) && Object.keys(value).length > 0;
  const pending: [string, unknown][] = [['', json]];
  for (const [name, value] of pending) {
    if (holdsMore(value)) for (const [key, inner] of Object.entries(value)) pending.push([join(name, key), inner]);
    else if (name) scalars.push([name, isJsonObject(value) ? '{}' : (value as Scalar)]);
  }
  return scalars;
}
