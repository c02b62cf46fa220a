import { memoized } from '../../model/collections';
import type { Facts } from '../../model/facts';
import { sliceSource, type Source } from '../../model/files/source';
import { crashing, torn, type Finding, type Values } from '../../model/finding';
import type { Depth } from '../../model/report';
import { countOf, excerpt, formatBytes, formatNumber } from '../../text/wording';
import { tornByZeros, trailingZeros } from '../binary/zeros';
import { FIGURE_HOLDER, findFigures } from '../facts/figures';
import { scalarOf } from '../facts/scalars';
import type { Format } from '../format';
import type { Reader } from '../reader';
import type { FormatRegistry } from '../registry';
import { safetensors } from '../safetensors';
import { looksLikeSafetensors } from '../safetensors/check';
import { mergeValues, searchValues } from '../tensors/values';
import { torch, TORCH_CLAIM } from '../torch';
import { NO_ZIP_DIRECTORY } from '../torch/loader-error';
import { readTorchObject } from '../torch/object';
import { skimWholeFile } from '../torch/skim';
import { LOCAL_SIGNATURE } from '../zip/local-header';
import type { Span, Spans } from './spans';

const FORMAT = 'dcp-shard';
/** A value up to this size is read whole. The quick check of a larger one reads only its ends. */
const SMALL_BYTES: Record<Depth, number> = { quick: 2 ** 14, deep: 2 ** 20 };
const ROW_BYTES = 2 ** 21;

/** A shard has no structure of its own, so it is read only through its checkpoint's metadata. */
export const dcpShard: Format = { name: FORMAT, values: true };

/** Reads a `.distcp` file, which is `torch.save` zips end to end, at the places that its metadata gives. */
export function dcpShardReader(spans: Spans): Reader {
  return {
    key: spans.hash(),
    read: async (source, depth, formats) => ({ finding: await checkShard(source, spans, depth, formats) }),
    searchValues: (source) => searchShard(source, spans.all()),
  };
}

function placeOf(index: number, spans: Spans): string {
  return `value ${formatNumber(index + 1)} of ${formatNumber(spans.count)} (${excerpt(spans.keyAt(index))})`;
}

async function checkShard(source: Source, spans: Spans, depth: Depth, formats: FormatRegistry): Promise<Finding> {
  let [expected, cut] = [0, -1];
  for (let index = spans.count - 1; index >= 0; index--) {
    expected = Math.max(expected, spans.endAt(index));
    if (spans.endAt(index) > source.size) cut = index;
  }
  if (cut >= 0) {
    const reason = `Ends at ${formatBytes(source.size)} of ${formatBytes(expected)}, at ${placeOf(cut, spans)}.`;
    return crashing(torn(reason, FORMAT), spans.offsetAt(cut) >= source.size ? 'EOFError' : NO_ZIP_DIRECTORY);
  }
  const whole = { verdict: 'whole', format: FORMAT, depth } as const;
  if (looksLikeSafetensors(await source.read(0, 4096), true)) return { ...whole, checksums: false, facts: {} };

  let checksums = true;
  const small = new SmallValues(source, spans, depth);
  const stride = depth === 'deep' ? 1 : Math.max(1, spans.count - 1);
  for (let index = 0; index < spans.count; index += stride) {
    const bytes = small.loaded(index) ?? (await small.load(index));
    const finding =
      (bytes && skimWholeFile(bytes, depth)) ?? (await checkSpan(source, spans.at(index), depth, formats));
    if (!finding || finding.verdict === 'whole') checksums &&= finding?.checksums ?? false;
    else if (finding.verdict === 'unreadable') return finding;
    else {
      const zeros = finding.verdict === 'torn' ? await trailingZeros(source) : 0;
      const zeroTail = zeros > 4 && source.size - zeros < spans.endAt(index);
      if (zeroTail) return { ...finding, ...tornByZeros(source, zeros, FORMAT, finding.facts) };
      const reason = `Its ${placeOf(index, spans)} is damaged. ${finding.reason}`;
      return { ...finding, verdict: 'corrupt', format: FORMAT, reason, facts: {} };
    }
  }
  const surplus = source.size - expected;
  const note = surplus > 0 ? `Its metadata does not account for its last ${countOf(surplus, 'byte')}.` : undefined;
  return { ...whole, checksums, note, facts: await progressIn(source, spans, formats) };
}

/** Brings a shard's small values into memory. For a deep check, a row of them takes one read. */
class SmallValues {
  private row: Buffer = Buffer.alloc(0);
  private offset = 0;

  constructor(
    private readonly source: Source,
    private readonly spans: Spans,
    private readonly depth: Depth,
  ) {}

  loaded(index: number): Buffer | undefined {
    const [start, end] = [this.spans.offsetAt(index) - this.offset, this.spans.endAt(index) - this.offset];
    return start >= 0 && end <= this.row.length ? this.row.subarray(start, end) : undefined;
  }

  /** Nothing for a value that is not small. */
  async load(index: number): Promise<Buffer | undefined> {
    const { source, spans, depth } = this;
    const isSmall = (one: number): boolean => spans.endAt(one) - spans.offsetAt(one) <= SMALL_BYTES[depth];
    if (!isSmall(index)) return undefined;
    const offset = spans.offsetAt(index);
    if (depth === 'quick') return source.read(offset, spans.endAt(index) - offset);
    let end = spans.endAt(index);
    for (let next = index + 1; next < spans.count && isSmall(next) && spans.endAt(next) <= offset + ROW_BYTES; next++)
      end = Math.max(end, spans.endAt(next));
    const row = Buffer.allocUnsafe(end - offset);
    await source.fill(row, offset);
    [this.row, this.offset] = [row, offset];
    return this.loaded(index);
  }
}

/** Nothing for a value that is not, and need not be, a zip. */
async function checkSpan(
  source: Source,
  span: Span,
  depth: Depth,
  formats: FormatRegistry,
): Promise<Finding | undefined> {
  const slice = sliceSource(source, span.offset, span.length);
  const signature = await slice.read(0, LOCAL_SIGNATURE.length);
  const expectsZip = span.zip || signature.equals(LOCAL_SIGNATURE) || signature.equals(Buffer.alloc(4));
  return expectsZip ? formats.check(slice, TORCH_CLAIM, depth) : undefined;
}

const progressNameOf = memoized((key): string | undefined => {
  const [name = '', holder, ...rest] = key.toLowerCase().split('.').reverse();
  return rest.length === 0 && (holder === undefined || FIGURE_HOLDER.test(holder)) ? name : undefined;
});

/** A saved step is a value like any other. */
function progressIn(source: Source, spans: Spans, formats: FormatRegistry): Promise<Facts> {
  const candidates = new Map<string, Span>();
  for (let index = 0; index < spans.count; index++) {
    const name = progressNameOf(spans.keyAt(index));
    if (name !== undefined) candidates.set(name, spans.at(index));
  }
  const read = async (span: Span): Promise<number | undefined> => {
    if (span.length > 2 ** 16 || (await checkSpan(source, span, 'quick', formats))?.verdict !== 'whole') return;
    const object = await readTorchObject(sliceSource(source, span.offset, span.length));
    return scalarOf(object?.value, object?.readStorage);
  };
  return findFigures(candidates, read);
}

async function searchShard(source: Source, spans: Span[]): Promise<Values | undefined> {
  if (looksLikeSafetensors(await source.read(0, 4096), true)) return searchValues(source, safetensors);
  const found: (Values | undefined)[] = [];
  for (const { key, offset, length } of spans.filter(({ zip }) => zip)) {
    const values = await searchValues(sliceSource(source, offset, length), torch);
    found.push(values && { ...values, names: values.names.map(() => key) });
  }
  return mergeValues(found);
}
