import type { Contents } from '../../model/finding';
import { bufferSource } from '../../model/source';
import { Machine } from '../pickle/machine';
import { Op } from '../pickle/opcodes';
import { readPickle, type WholePickle } from '../pickle/read';
import { isNode, itemsOf, type Value } from '../pickle/values';
import { classify, progressFields, progressFrom } from '../training/contents';
import { describeOrigin } from '../training/origin';
import type { StorageReader } from '../training/scalars';
import { storagesOf, type Storage } from '../training/tensors';
import { hasFigure, noteFigure, progressKeys } from '../training/vocabulary';

export const LARGEST_PATTERN_BYTES = 2 ** 20;
const MOST_PATTERNS = 32;
const MOST_PATTERN_BYTES = 2 ** 22;
const FREE_MISSES = 16;
const RAREST_TRACE = 8;

const NUMBERS: Partial<Record<Op, (bytes: Buffer, at: number) => number>> = {
  [Op.BININT1]: (bytes, at) => bytes.readUInt8(at),
  [Op.BININT2]: (bytes, at) => bytes.readUInt16LE(at),
  [Op.BININT]: (bytes, at) => bytes.readInt32LE(at),
  [Op.BINFLOAT]: (bytes, at) => bytes.readDoubleBE(at),
};

interface NumberPosition {
  op: Op;
  start: number;
  end: number;
}

/** Leaves a token where each number of fixed width would be, and notes where in the pickle it lies. */
class NumberTracer extends Machine {
  readonly slots = new Map<Value | undefined, NumberPosition>();

  constructor(private readonly origin: number) {
    super();
  }

  override apply(op: Op, bytes: Buffer, start: number, end: number): void {
    if (!NUMBERS[op]) return super.apply(op, bytes, start, end);
    const base = bytes.byteOffset - this.origin;
    this.slots.set(this.pushUnread(), { op, start: base + start, end: base + end });
  }
}

/**
 * A pickle that has been read, kept for the next. The saves of one run have the same `data.pkl` but for a few numbers,
 * such as the step and the loss. A pickle that matches in every other bit has the same opcodes, names and storages,
 * so comparing it proves all that reading it would.
 */
export class Pattern {
  readonly storages: Storage[];
  /** For each storage by its number, the bytes that it needs. Absent unless they are numbered from 0. */
  readonly needs?: Float64Array;
  private readonly kind: Contents;
  private readonly words: Int32Array;
  /** The bits that must match. Until it has been traced, all of them. */
  private mask?: Int32Array;
  /** The words in which a matching pickle has differed. */
  private varying: number[] = [];
  /** The word that ruled out the last pickle that did not match. */
  private telling = 0;
  private readonly fields: Map<string, Value | NumberPosition>;
  private readonly keys: ReturnType<typeof progressKeys>;

  constructor(
    private readonly bytes: Buffer,
    readonly pickle: WholePickle,
  ) {
    this.storages = [...storagesOf(pickle.references).values()];
    if (this.storages.every(({ key }, index) => key === String(index))) {
      this.needs = Float64Array.from(this.storages, ({ bytes = 0 }) => bytes);
    }
    this.kind = { ...classify(pickle.value), ...describeOrigin(pickle) };
    this.fields = progressFields(pickle.value);
    this.keys = progressKeys((key) => this.fields.has(key));
    this.words = new Int32Array(bytes.buffer, 0, pickle.end >> 2);
  }

  /** Whether tracing it might make it match a pickle that it does not. */
  resembles(other: Buffer): boolean {
    return !this.mask && other.length === this.bytes.length;
  }

  /** Finds its free numbers. That takes a second reading, so it is put off until a likely pickle has come. */
  async trace(): Promise<void> {
    const { bytes, fields } = this;
    const tracer = new NumberTracer(bytes.byteOffset);
    const traced = await readPickle(bufferSource(bytes), 0, tracer);
    const mask = new Uint8Array(this.pickle.end).fill(0xff);
    if (traced.outcome === 'whole') {
      const tracedFields = progressFields(traced.value);
      for (const [key, value] of fields) fields.set(key, tracer.slots.get(tracedFields.get(key)) ?? value);
      // A storage's size is no free number.
      const fixed = new Set<Value | undefined>(traced.references.flatMap(itemsOf));
      for (const [token, { start, end }] of tracer.slots) if (!fixed.has(token)) mask.fill(0, start, end);
    }
    this.mask = new Int32Array(mask.buffer, 0, this.words.length);
  }

  /** Whether the bytes, which must be aligned, start with a pickle like this one. */
  matches(bytes: Buffer): boolean {
    const { words, mask, pickle } = this;
    if (bytes.length < pickle.end) return false;
    if (!mask) return this.bytes.compare(bytes, 0, pickle.end, 0, pickle.end) === 0;
    const others = new Int32Array(bytes.buffer, bytes.byteOffset, words.length);
    const differs = (at: number): boolean =>
      (((words[at] as number) ^ (others[at] as number)) & (mask[at] as number)) !== 0;
    if (differs(this.telling)) return false;
    // Our copy takes on the numbers that have varied before, and then one native comparison usually settles it.
    for (const at of this.varying) if (!differs(at)) words[at] = others[at] as number;
    if (this.bytes.compare(bytes, 0, pickle.end, 0, pickle.end) === 0) return true;

    const varying = [...this.varying];
    for (let at = 0; at < words.length; at++) {
      if (words[at] === others[at]) continue;
      if (differs(at)) {
        this.telling = at;
        return false;
      }
      varying.push(at);
    }
    if (this.bytes.compare(bytes, 4 * words.length, pickle.end, 4 * words.length, pickle.end) !== 0) return false;
    this.varying = varying;
    return true;
  }

  /** What a matching pickle holds, with its own step, epoch and loss. */
  async contentsOf(bytes: Buffer, readStorage: StorageReader): Promise<Contents> {
    const fields = new Map([...this.fields].map(([key, field]) => [key, valueOf(field, bytes)]));
    return { ...this.kind, ...(await progressFrom(fields, readStorage)) };
  }

  /** Like `contentsOf`, but gives nothing if the step or the loss is an object, such as a tensor that must be read. */
  plainContentsOf(bytes: Buffer): Contents | undefined {
    const contents: Contents = { ...this.kind };
    for (const one of this.keys) {
      const value = hasFigure(contents, one.figure) ? null : valueOf(this.fields.get(one.key) ?? null, bytes);
      if (isNode(value)) return undefined;
      if (typeof value === 'number') noteFigure(contents, one, value);
    }
    return contents;
  }
}

function valueOf(field: Value | NumberPosition, bytes: Buffer): Value {
  const isSlot = typeof field === 'object' && field !== null && 'op' in field;
  return isSlot ? (NUMBERS[field.op]?.(bytes, field.start) ?? null) : field;
}

/** The most recently used first. */
const patterns: Pattern[] = [];
let learning: Promise<unknown> = Promise.resolve();
let misses = 0;

export function findPattern(bytes: Buffer): Pattern | undefined {
  const index = bytes.byteOffset % 4 === 0 ? patterns.findIndex((pattern) => pattern.matches(bytes)) : -1;
  const found = index < 0 ? undefined : patterns[index];
  if (found) patterns.copyWithin(1, 0, index)[0] = found;
  return found;
}

/** Some writers put a new string into every save, such as its path. While tracing does not pay, it is seldom tried. */
async function findByTracing(bytes: Buffer): Promise<Pattern | undefined> {
  const likely = patterns.find((pattern) => pattern.resembles(bytes));
  if (!likely) return undefined;
  misses++;
  if (misses > FREE_MISSES && misses % RAREST_TRACE !== 0) return undefined;
  await likely.trace();
  const found = findPattern(bytes);
  if (found) misses = 0;
  return found;
}

/** Nothing if the bytes are no whole pickle. One at a time, since the files that come together are alike. */
export function learnPattern(given: Buffer): Promise<Pattern | undefined> {
  let isNew = false;
  const learn = async (): Promise<Pattern | undefined> => {
    const known = findPattern(given) ?? (await findByTracing(given));
    if (known) return known;
    isNew = true;
    const bytes = Buffer.from(new Uint8Array(given).buffer);
    const pickle = await readPickle(bufferSource(bytes));
    if (pickle.outcome !== 'whole') return undefined;
    patterns.unshift(new Pattern(bytes, pickle));
    let kept = 0;
    const excess = patterns.findIndex(
      ({ pickle }, index) => index >= MOST_PATTERNS || (kept += pickle.end) > MOST_PATTERN_BYTES,
    );
    if (excess > 0) patterns.length = excess;
    return patterns[0];
  };
  const learnt = learning.then(learn);
  // After a parse, this file's verdict goes before the next one's parse.
  learning = learnt.catch(() => undefined).then(() => (isNew ? new Promise<void>(setImmediate) : undefined));
  return learnt;
}
