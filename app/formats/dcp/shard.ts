import { createHash } from 'node:crypto';
import { crashing, torn, type Contents, type Finding, type Values } from '../../model/finding';
import type { Depth } from '../../model/report';
import { sliceSource, type Source } from '../../model/source';
import { countOf, excerpt, formatBytes, formatNumber } from '../../text/wording';
import type { Format } from '../format';
import type { Reader } from '../reader';
import type { FormatRegistry } from '../registry';
import { safetensors } from '../safetensors';
import { looksLikeSafetensors } from '../safetensors/check';
import { mergeValues, searchValues } from '../tensors/values';
import { torch, TORCH_CLAIM } from '../torch';
import { NO_ZIP_DIRECTORY } from '../torch/loader-error';
import { readTorchObject } from '../torch/object';
import { scalarOf } from '../training/scalars';
import { findProgress, PROGRESS_HOLDER } from '../training/vocabulary';
import { tornByZeros, trailingZeros } from '../zeros';
import { LOCAL_SIGNATURE } from '../zip/local-header';
import type { Span } from './metadata';

const FORMAT = 'dcp-shard';

/** A shard has no structure of its own, so it is read only through its checkpoint's metadata. */
export const dcpShard: Format = { name: FORMAT, values: true };

/** Reads a `.distcp` file, which is `torch.save` zips end to end, at the places that its metadata gives. */
export function dcpShardReader(spans: Span[]): Reader {
  return {
    key: createHash('sha256').update(JSON.stringify(spans)).digest('hex'),
    read: async (source, depth, formats) => ({ finding: await checkShard(source, spans, depth, formats) }),
    searchValues: (source) => searchShard(source, spans),
  };
}

const endOf = ({ offset, length }: Span): number => offset + length;

function placeOf(span: Span, spans: Span[]): string {
  return `value ${formatNumber(spans.indexOf(span) + 1)} of ${formatNumber(spans.length)} (${excerpt(span.key)})`;
}

async function checkShard(source: Source, spans: Span[], depth: Depth, formats: FormatRegistry): Promise<Finding> {
  const expected = spans.reduce((end, span) => Math.max(end, endOf(span)), 0);
  const cut = spans.find((span) => endOf(span) > source.size);
  if (cut) {
    const reason = `Ends at ${formatBytes(source.size)} of ${formatBytes(expected)}, at ${placeOf(cut, spans)}.`;
    return crashing(torn(reason, FORMAT), cut.offset >= source.size ? 'EOFError' : NO_ZIP_DIRECTORY);
  }
  const whole = { verdict: 'whole', format: FORMAT, depth } as const;
  if (looksLikeSafetensors(await source.read(0, 4096), true)) return { ...whole, checksums: false, contents: {} };

  let checksums = true;
  const ends = new Set([...spans.slice(0, 1), ...spans.slice(-1)]);
  for (const span of depth === 'deep' ? spans : ends) {
    const finding = await checkSpan(source, span, depth, formats);
    if (!finding || finding.verdict === 'whole') checksums &&= finding?.checksums ?? false;
    else if (finding.verdict === 'unreadable') return finding;
    else {
      const zeros = finding.verdict === 'torn' ? await trailingZeros(source) : 0;
      const zeroTail = zeros > 4 && source.size - zeros < endOf(span);
      if (zeroTail) return { ...finding, ...tornByZeros(source, zeros, FORMAT, finding.contents) };
      const reason = `Its ${placeOf(span, spans)} is damaged. ${finding.reason}`;
      return { ...finding, verdict: 'corrupt', format: FORMAT, reason, contents: {} };
    }
  }
  const surplus = source.size - expected;
  const note = surplus > 0 ? `Its metadata does not account for its last ${countOf(surplus, 'byte')}.` : undefined;
  return { ...whole, checksums, note, contents: await progressIn(source, spans, formats) };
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

/** A saved step is a value like any other. */
function progressIn(source: Source, spans: Span[], formats: FormatRegistry): Promise<Contents> {
  const candidates = new Map<string, Span>();
  for (const span of spans) {
    const [name = '', holder, ...rest] = span.key.toLowerCase().split('.').reverse();
    if (rest.length === 0 && (holder === undefined || PROGRESS_HOLDER.test(holder))) candidates.set(name, span);
  }
  const read = async (name: string): Promise<number | undefined> => {
    const span = candidates.get(name);
    if (!span || span.length > 2 ** 16 || (await checkSpan(source, span, 'quick', formats))?.verdict !== 'whole')
      return;
    const object = await readTorchObject(sliceSource(source, span.offset, span.length));
    return scalarOf(object?.value, object?.readStorage);
  };
  return findProgress((name) => candidates.has(name), read);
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
