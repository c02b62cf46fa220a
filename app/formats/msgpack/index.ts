import { whatSurvives, type Facts } from '../../model/facts';
import type { Source } from '../../model/files/source';
import { corrupt, crashing, isDamaged, type Finding } from '../../model/finding';
import type { Depth } from '../../model/report';
import { countOf, excerpt } from '../../text/wording';
import { EndsEarly, Malformed, SourceCursor, TooMany } from '../binary/cursor';
import { explainFault, unlessMalformed } from '../binary/damage';
import { findFigures } from '../facts/figures';
import { factsOfTensors } from '../facts/parts';
import { decodeScalar } from '../facts/scalars';
import type { Format, Head } from '../format';
import { LIMITS } from '../limits';
import type { Value } from '../pickle/values';
import { flatMap, type PlacedTensor } from '../tensors/flat-map';
import type { TensorMap } from '../tensors/tensor-map';
import { readToken, type Token } from './tokens';

const FORMAT = 'msgpack';
/** Flax's extension types for an array and for a numpy scalar. Each holds a list of shape, type and bytes. */
const ARRAY_TYPES = [1, 3];
export const INCOMPLETE = 'ValueError: Unpack failed: incomplete input';
const DEEPEST = 200;
const LONGEST_READ_BYTES = 1024;
const NUMPY_CODES: Record<string, string> = { int32: 'i4', int64: 'i8', float32: 'f4', float64: 'f8' };

/** Steps through a tree of msgpack values, and notes its arrays and numbers. What it has seen outlasts a fault. */
class TreeReader {
  readonly tensors: PlacedTensor[] = [];
  readonly scalars: [string, Value][] = [];
  readonly cursor: SourceCursor;
  private values = 0;

  constructor(private readonly source: Source) {
    this.cursor = new SourceCursor(source);
  }

  get map(): TensorMap {
    return flatMap(this.source, this.tensors, this.scalars);
  }

  async read(path: string[] = []): Promise<void> {
    if (path.length > DEEPEST) throw new Malformed('its values are nested without end');
    const token = await this.next();
    const name = path.join('.');
    if (token.kind === 'scalar') this.note(path, token.value);
    else if (token.kind === 'map')
      for (let index = 0; index < token.length; index++) await this.read([...path, await this.text()]);
    else if (token.kind === 'array')
      for (let index = 0; index < token.length; index++) await this.read([...path, String(index)]);
    else if (token.kind === 'extension' && ARRAY_TYPES.includes(token.type)) await this.array(name, token.length);
    else this.cursor.skip(token.length);
  }

  private note(path: string[], value: Value): void {
    if (path.length <= 2) this.scalars.push([path.join('.'), value]);
  }

  private next(): Promise<Token> {
    if (++this.values > LIMITS.listedValues) throw new TooMany('values');
    return readToken(this.cursor);
  }

  /** Flax makes every key a string, so zeros in place of the rest of a tree show here. */
  private async text(): Promise<string> {
    const token = await this.next();
    if (token.kind !== 'string' || token.length > LONGEST_READ_BYTES) throw new Malformed('a key is not a name');
    return (await this.cursor.bytes(token.length)).toString();
  }

  private async lengthOf(kind: 'array' | 'binary'): Promise<number> {
    const token = await this.next();
    if (token.kind !== kind) throw new Malformed('an array is not a shape, a type and data');
    return token.length;
  }

  private async array(name: string, length: number): Promise<void> {
    const end = this.cursor.position + length;
    await this.lengthOf('array');
    const shape: number[] = [];
    for (let dimensions = await this.lengthOf('array'); shape.length < dimensions;) {
      const token = await this.next();
      shape.push(token.kind === 'scalar' ? Number(token.value) : NaN);
    }
    const [dtype, bytes] = [await this.text(), await this.lengthOf('binary')];
    const offset = this.cursor.position;
    if (offset + bytes !== end) throw new Malformed("an array's data does not fill it");
    this.tensors.push({ name, dtype, shape, bytes, offset });
    if (shape.length > 0 || bytes > 8) return this.cursor.skip(bytes);
    this.note(name.split('.'), decodeScalar(NUMPY_CODES[dtype], await this.cursor.bytes(bytes)) ?? null);
  }
}

async function factsOf({ tensors, scalars }: TreeReader): Promise<Facts> {
  const named = tensors.map((tensor) => ({ ...tensor, key: tensor.name }));
  return { ...factsOfTensors(named), ...(await findFigures(new Map(scalars))) };
}

async function checkMsgpack(source: Source, { claim }: Head, depth: Depth): Promise<Finding | undefined> {
  const reader = new TreeReader(source);
  const fault = await reader.read().then(
    () => undefined,
    (error: unknown) => error,
  );
  // Other programs use msgpack too, and only an array shows that Flax wrote this.
  if (!claim && reader.tensors.length === 0) return fault ? unlessMalformed(fault) : undefined;
  const facts = await factsOf(reader);
  if (fault) {
    const partial = { ...whatSurvives(facts), tensors: undefined };
    const last = reader.tensors.at(-1);
    const isInArray = last !== undefined && (last.offset ?? 0) + last.bytes > source.size;
    const place = isInArray ? `the array ${excerpt(last.name)}` : 'its tree';
    const finding = await explainFault(fault, source, FORMAT, place, partial);
    return isDamaged(finding) && fault instanceof EndsEarly ? crashing(finding, INCOMPLETE) : finding;
  }
  const surplus = source.size - reader.cursor.position;
  if (surplus === 0) return { verdict: 'whole', format: FORMAT, depth, checksums: false, facts };
  if (reader.tensors.length === 0) return undefined;
  return corrupt(`Its tree is followed by ${countOf(surplus, 'byte')}, which its loader refuses.`, FORMAT, facts);
}

/** Whether the bytes, as far as they go, start a map whose first key is a string. */
function startsAsTree(bytes: Buffer): boolean {
  const [first = 0] = bytes;
  const keyAt = first > 0x80 && first < 0x90 ? 1 : first === 0xde ? 3 : first === 0xdf ? 5 : undefined;
  const key = keyAt && (bytes[keyAt] ?? 0xa1);
  return key !== undefined && ((key > 0xa0 && key < 0xc0) || key === 0xd9);
}

/** What `flax.serialization` writes. It has no index, so the check steps from each array to the next. */
export const msgpack: Format = {
  name: FORMAT,
  names: [
    { pattern: /\.msgpack$/i, claim: { key: FORMAT, format: FORMAT, sharedWith: 'anything' } },
    {
      pattern: /^checkpoint_(\d+|tmp)$/,
      claim: { key: 'bare-checkpoint', format: FORMAT, sharedWith: 'anything', acceptsPickle: true },
    },
  ],
  sniff: ({ bytes }) => startsAsTree(bytes),
  check: checkMsgpack,
  loaderError: (_damage, { size }) => (size === 0 ? INCOMPLETE : undefined),
  async contents(source) {
    const reader = new TreeReader(source);
    await reader.read().catch(unlessMalformed);
    return reader.map;
  },
  values: true,
};
