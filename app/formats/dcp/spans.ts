import { createHash } from 'node:crypto';

/** One saved value inside a `.distcp` file. */
export interface Span {
  key: string;
  offset: number;
  length: number;
  /** A plain tensor, which is always a `torch.save` zip. Other values may be anything. */
  zip: boolean;
}

/** What a span's row holds. The first is its key's index in a list of texts, doubled, and plus one if it is transformed. */
const [KEY, OFFSET, LENGTH] = [0, 1, 2];
const COLUMNS = 3;
const PAGE_BITS = 12;
const PAGE_ROWS = 2 ** PAGE_BITS;

interface Keys {
  texts: string[];
  /** By the same index. */
  isTensor: boolean[];
  hash: string;
}

/** The spans of one shard, in file order. They are rows of numbers, since a large job has millions. */
export class Spans {
  readonly count: number;

  constructor(
    private readonly rows: Float64Array,
    private readonly keys: Keys,
  ) {
    this.count = rows.length / COLUMNS;
  }

  keyAt(index: number): string {
    return this.keys.texts[(this.rows[COLUMNS * index + KEY] as number) >> 1] as string;
  }

  offsetAt(index: number): number {
    return this.rows[COLUMNS * index + OFFSET] as number;
  }

  endAt(index: number): number {
    return this.offsetAt(index) + (this.rows[COLUMNS * index + LENGTH] as number);
  }

  at(index: number): Span {
    const [{ rows, keys }, row] = [this, COLUMNS * index];
    const key = rows[row + KEY] as number;
    const zip = keys.isTensor[key >> 1] === true && (key & 1) === 0;
    return { key: this.keyAt(index), offset: this.offsetAt(index), length: rows[row + LENGTH] as number, zip };
  }

  all(): Span[] {
    return Array.from({ length: this.count }, (_, index) => this.at(index));
  }

  /** The same for the same spans. */
  hash(): string {
    return createHash('sha256').update(this.keys.hash).update(this.rows).digest('base64');
  }
}

export const NO_SPANS = new Spans(new Float64Array(0), { texts: [], isTensor: [], hash: '' });

/** Takes spans in any order, and sorts them into their shards. */
export class SpanCollector {
  private readonly pages: { rows: Float64Array; files: Uint32Array }[] = [];
  private count = 0;

  /** `key` and `file` are indexes into a list of texts. */
  add(key: number, file: number, offset: number, length: number, isTransformed: boolean): void {
    const row = this.count++ & (PAGE_ROWS - 1);
    if (row === 0) this.pages.push({ rows: new Float64Array(PAGE_ROWS * COLUMNS), files: new Uint32Array(PAGE_ROWS) });
    const { rows, files } = this.pages[this.pages.length - 1] as SpanCollector['pages'][number];
    rows[row * COLUMNS + KEY] = 2 * key + (isTransformed ? 1 : 0);
    rows[row * COLUMNS + OFFSET] = offset;
    rows[row * COLUMNS + LENGTH] = length;
    files[row] = file;
  }

  /** The files come in the order in which they were first named. */
  finish(texts: string[], isTensor: (key: string) => boolean): Map<string, Spans> {
    const [sizes, order] = [new Uint32Array(texts.length), [] as number[]];
    this.forEach((file) => {
      if (sizes[file] === 0) order.push(file);
      sizes[file] = (sizes[file] as number) + 1;
    });
    const next = new Uint32Array(texts.length);
    order.reduce((start, file) => (next[file] = start) + (sizes[file] as number), 0);

    // Keys are numbered afresh, so that neither they nor their hash depend on the other texts.
    const [keyNumbers, keyTexts] = [new Int32Array(texts.length).fill(-1), [] as string[]];
    const sorted = new Float64Array(this.count * COLUMNS);
    this.forEach((file, rows, from) => {
      const [key, to] = [rows[from + KEY] as number, COLUMNS * (next[file] as number)++];
      if (keyNumbers[key >> 1] === -1) keyNumbers[key >> 1] = keyTexts.push(texts[key >> 1] as string) - 1;
      sorted[to + KEY] = 2 * (keyNumbers[key >> 1] as number) + (key & 1);
      sorted[to + OFFSET] = rows[from + OFFSET] as number;
      sorted[to + LENGTH] = rows[from + LENGTH] as number;
    });

    const tensors = keyTexts.map(isTensor);
    const hash = createHash('sha256')
      .update(JSON.stringify([keyTexts, tensors]))
      .digest('hex');
    const keys = { texts: keyTexts, isTensor: tensors, hash };
    const spansOf = (file: number): Spans => {
      const end = next[file] as number;
      return new Spans(sortByOffset(sorted.subarray(COLUMNS * (end - (sizes[file] as number)), COLUMNS * end)), keys);
    };
    return new Map(order.map((file) => [texts[file] as string, spansOf(file)]));
  }

  private forEach(visit: (file: number, rows: Float64Array, at: number) => void): void {
    this.pages.forEach(({ rows, files }, page) => {
      const count = Math.min(PAGE_ROWS, this.count - page * PAGE_ROWS);
      for (let row = 0; row < count; row++) visit(files[row] as number, rows, row * COLUMNS);
    });
  }
}

function sortByOffset(rows: Float64Array): Float64Array {
  const offsetOf = (row: number): number => rows[row * COLUMNS + OFFSET] as number;
  const length = rows.length / COLUMNS;
  let inOrder = 1;
  while (inOrder < length && offsetOf(inOrder - 1) <= offsetOf(inOrder)) inOrder++;
  if (inOrder >= length) return rows;
  const [order, before] = [
    Array.from({ length }, (_, row) => row).sort((a, b) => offsetOf(a) - offsetOf(b)),
    rows.slice(),
  ];
  order.forEach((from, to) => rows.set(before.subarray(from * COLUMNS, (from + 1) * COLUMNS), to * COLUMNS));
  return rows;
}
