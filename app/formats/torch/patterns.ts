import type { Facts } from '../../model/facts';
import { bufferSource } from '../../model/files/source';
import { figureKeys, isWorthReading, noteFigure, type FigureKey } from '../facts/figures';
import { describeOrigin, lastPathAmong, lastPathFields } from '../facts/origin';
import { describeStructure, figureFields, readFigures } from '../facts/pickle-facts';
import type { StorageReader } from '../facts/scalars';
import { asStorage, storagesOf, walkValues, type Storage } from '../facts/tensors';
import { readPickle, type WholePickle } from '../pickle/read';
import { isNode, itemsOf, type Value } from '../pickle/values';
import { surveyPickle } from '../tensors/pickled';
import { resolve, takeValue, Tracer, type Token } from './pattern-tokens';

export const LARGEST_PATTERN_BYTES = 2 ** 20;
/** The tensors of a smaller pickle that holds only data may differ in size. In a larger one that means another model. */
const SMALL_PATTERN_BYTES = 2048;
/** Past this many, a match would cost as much as a reading. */
const MOST_VARYING = 256;
const MOST_PATTERNS = 32;
const MOST_PATTERN_BYTES = 2 ** 22;
const FREE_MISSES = 16;
const RAREST_TRACE = 8;
/** Fewer bytes than this are compared sooner than a native call returns. */
const SHORT_BYTES = 48;

export interface KnownPickle {
  value: Value;
  end: number;
  storages: Storage[];
  facts: (readStorage: StorageReader) => Promise<Facts>;
}

/**
 * A pickle that has been read, kept for the next. The saves of one run have the same `data.pkl` but for a few numbers
 * and strings, such as the step and a path. A pickle that matches in every other byte has the same opcodes, names and
 * storages, so comparing it proves all that reading it would.
 *
 * What a pattern tells is of the pickle that it matched last, so it must be asked before anything is awaited.
 */
export class Pattern {
  /** For each storage by its number, the bytes that it needs. Absent unless they are numbered from 0. */
  readonly needs?: Float64Array;
  private readonly ownStorages: Storage[];
  private readonly structure: Facts;
  private readonly keys: FigureKey[];
  private end = 0;
  private fields: Map<string, Value>;
  private lastPaths: Value[];
  /** Empty until it has been traced. */
  private tokens: Tracer['tokens'] = new Map();
  private free?: Token[];
  /** The free tokens in which a pickle has differed, in order. Between them, one comparison settles each stretch. */
  private readonly varying: Token[] = [];
  private readonly counts: { storage: number; itemBytes: number; token: Token }[] = [];

  constructor(
    private readonly bytes: Buffer,
    readonly pickle: WholePickle,
  ) {
    this.ownStorages = [...storagesOf(pickle.references).values()];
    if (this.ownStorages.every(({ key }, index) => key === String(index))) {
      this.needs = Float64Array.from(this.ownStorages, ({ bytes = 0 }) => bytes);
    }
    const { lastPath: _, ...origin } = describeOrigin(pickle);
    const survey = surveyPickle(pickle.value);
    this.structure = { ...describeStructure(pickle.value, survey), ...origin };
    this.fields = figureFields(pickle.value, survey);
    this.lastPaths = lastPathFields(pickle.value);
    this.keys = figureKeys(this.fields);
  }

  /** The pickle as a reading would give it. Nothing if its tensors may have other names or sizes than the pattern's. */
  asRead(): KnownPickle | undefined {
    if (this.varying.some(({ isCount, isPath }) => isCount ?? isPath)) return undefined;
    return { value: this.pickle.value, end: this.end, storages: this.ownStorages, facts: this.factsReader() };
  }

  /** Whether tracing it might make it match a pickle that it does not. */
  resembles(other: Buffer): boolean {
    return !this.free && Math.abs(other.length - this.bytes.length) <= 64 + this.bytes.length / 32;
  }

  /** Finds its free numbers and strings. That takes a second reading, so it is put off until a likely pickle has come. */
  async trace(): Promise<void> {
    const isData = this.structure.parts?.length === 0;
    const tracer = new Tracer(this.bytes, isData && this.needs !== undefined && this.pickle.end <= SMALL_PATTERN_BYTES);
    const traced = await readPickle(bufferSource(this.bytes), 0, tracer);
    this.free = [];
    if (traced.outcome !== 'whole') return;
    if (!isData) walkValues(traced.value, (node, _, isTensor) => isTensor && tracer.fixTensor(node));
    const { tokens } = tracer;
    const seen = new Set<string>();
    for (const id of traced.references) {
      const token = tokens.get(itemsOf(id)[4]);
      const storage = asStorage(token ? { kind: 'tuple', items: itemsOf(id).with(4, 1) } : id);
      if (!storage || seen.size === seen.add(storage.key).size || !token?.isCount) continue;
      this.counts.push({ storage: Number(storage.key), itemBytes: storage.bytes ?? 0, token });
    }
    const hasCounts = this.structure.parts?.some((part) => part === 'optimizer' || part === 'scheduler');
    this.fields = figureFields(traced.value, hasCounts ? surveyPickle(traced.value) : {});
    [this.tokens, this.lastPaths] = [tokens, lastPathFields(traced.value)];
    this.free = [...tokens.values()].filter(({ isFixed }) => !isFixed);
  }

  /** Whether the bytes start with a pickle like this one. */
  matches(other: Buffer): boolean {
    const { varying, pickle } = this;
    // How much further on the other pickle is, since its strings have other lengths.
    let [at, shift] = [0, 0];
    for (let index = 0; ; index++) {
      let token = varying[index];
      const difference = this.findDifference(other, at, token?.start ?? pickle.end, shift);
      if (difference >= 0) {
        token = varying.length < MOST_VARYING ? this.freeTokenAt(difference) : undefined;
        if (!token) return false;
        varying.splice(index, 0, token);
      }
      if (!token) break;
      const end = takeValue(token, other, token.start + shift);
      if (end < 0) return false;
      [at, shift] = [token.end, end - token.end];
    }
    this.end = pickle.end + shift;
    for (const { storage, itemBytes, token } of this.counts)
      (this.needs as Float64Array)[storage] = itemBytes * Number(token.value);
    return true;
  }

  /** A way to say later what the pickle holds, with its own step, epoch and loss. */
  factsReader(): KnownPickle['facts'] {
    const own = this.ownFacts();
    const fields = new Map([...this.fields].map(([key, field]) => [key, resolve(field, this.tokens)]));
    return async (readStorage) => ({ ...own, ...(await readFigures(fields, readStorage)) });
  }

  /** What the pickle holds. It gives nothing if the step or the loss is an object, such as a tensor that must be read. */
  plainFacts(): Facts | undefined {
    const facts = this.ownFacts();
    for (const one of this.keys) {
      const field = this.fields.get(one.key);
      const value = this.tokens.get(field)?.value ?? field;
      if (isNode(value) && isWorthReading(facts, one)) return undefined;
      if (typeof value === 'number') noteFigure(facts, one, value);
    }
    return facts;
  }

  private ownFacts(): Facts {
    const lastPath = lastPathAmong(this.lastPaths.map((field) => this.tokens.get(field)?.value ?? field));
    // Adding to a spread object is many times slower.
    return Object.assign({}, this.structure, lastPath);
  }

  /** The first byte of a stretch in which the other pickle differs, or -1. */
  private findDifference(other: Buffer, from: number, to: number, shift: number): number {
    const { bytes } = this;
    const isSame = (start: number, end: number): boolean =>
      end + shift <= other.length && bytes.compare(other, start + shift, end + shift, start, end) === 0;
    let at = from;
    if (to - from > SHORT_BYTES) {
      if (isSame(from, to)) return -1;
      // Another model's pickle differs early, so the stretches that are tried start short.
      for (
        let length = 8 * SHORT_BYTES;
        at + length < to && isSame(at, at + length);
        length = Math.min(2 * length, 2048)
      )
        at += length;
    }
    for (; at < to; at++) if (bytes[at] !== other[at + shift]) return at;
    return -1;
  }

  private freeTokenAt(position: number): Token | undefined {
    const { free = [] } = this;
    let [low, high] = [0, free.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((free[middle] as Token).end <= position) low = middle + 1;
      else high = middle;
    }
    const token = free[low];
    return token && token.start <= position ? token : undefined;
  }
}

/** The most recently used first. */
const patterns: Pattern[] = [];
let learning: Promise<unknown> = Promise.resolve();
let misses = 0;

export function findPattern(bytes: Buffer): Pattern | undefined {
  const index = patterns.findIndex((pattern) => pattern.matches(bytes));
  const found = index < 0 ? undefined : patterns[index];
  if (found && index > 0) patterns.copyWithin(1, 0, index)[0] = found;
  return found;
}

/** While tracing does not pay, it is seldom tried. */
async function matchesOnceTraced(bytes: Buffer): Promise<boolean> {
  const likely = patterns.find((pattern) => pattern.resembles(bytes));
  if (!likely) return false;
  misses++;
  if (misses > FREE_MISSES && misses % RAREST_TRACE !== 0) return false;
  await likely.trace();
  if (!findPattern(bytes)) return false;
  misses = 0;
  return true;
}

/** Makes `findPattern` know a pickle, if it is whole. One at a time, since the files that come together are alike. */
export function learnPattern(given: Buffer): Promise<void> {
  let isNew = false;
  const learn = async (): Promise<void> => {
    if (findPattern(given) ?? (await matchesOnceTraced(given))) return;
    isNew = true;
    const bytes = Buffer.from(new Uint8Array(given).buffer);
    const pickle = await readPickle(bufferSource(bytes));
    if (pickle.outcome !== 'whole') return;
    patterns.unshift(new Pattern(bytes, pickle));
    let kept = 0;
    const excess = patterns.findIndex(
      ({ pickle }, index) => index >= MOST_PATTERNS || (kept += pickle.end) > MOST_PATTERN_BYTES,
    );
    if (excess > 0) patterns.length = excess;
  };
  const learnt = learning.then(learn);
  // After a parse, this file's verdict goes before the next one's parse.
  learning = learnt.catch(() => undefined).then(() => (isNew ? new Promise<void>(setImmediate) : undefined));
  return learnt;
}
