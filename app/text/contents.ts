import { groupBy } from '../model/collections';
import type { Comparison, Exported, Scalar, TensorFacts } from '../model/results/inspection';
import { formatMetric } from '../model/metrics';
import { countOf, excerpt, formatBytes, formatNumber, listOf, sentences } from './wording';

/** Words for what a save holds, for how two differ, and for an export. */

const MOST_ITEMS_SHOWN = 8;
const FEWEST_FOLDED = 5;

export const formatShape = (shape: number[]): string => `[${shape.join(', ')}]`;

export const describeLayout = ({ dtype, shape }: Pick<TensorFacts, 'dtype' | 'shape'>): string =>
  `${dtype} ${formatShape(shape)}`;

/** With `inFull`, nothing is rounded or cut. */
export function formatScalar(value: Scalar | undefined, inFull = false): string {
  if (value === undefined) return 'absent';
  if (Array.isArray(value)) {
    const items = (inFull ? value : value.slice(0, MOST_ITEMS_SHOWN)).map((item) => formatScalar(item, inFull));
    return `[${items.join(', ')}${items.length < value.length ? `, … ${formatNumber(value.length)} in all` : ''}]`;
  }
  if (typeof value === 'number')
    return String(inFull || Number.isInteger(value) ? value : Number(value.toPrecision(6)));
  return value === null ? 'None' : excerpt(String(value), inFull ? Infinity : 120);
}

/** Two values that differ must not be rounded or cut to the same text. */
export function formatBoth(a: Scalar | undefined, b: Scalar | undefined): [string, string] {
  const inFull = formatScalar(a) === formatScalar(b);
  return [formatScalar(a, inFull), formatScalar(b, inFull)];
}

/** Gathers the many names that differ only in their numbers, as a model's layers do, under a name with `*` for those. */
export function foldNumbered<T>(
  rows: T[],
  nameOf: (row: T) => string,
  kindOf: (row: T) => string = () => '',
): { name: string; rows: T[] }[] {
  const patternOf = (row: T): string => nameOf(row).replace(/(?<=^|\.)\d+(?=\.|$)/g, '*');
  return [...groupBy(rows, (row) => `${patternOf(row)} ${kindOf(row)}`).values()].flatMap((own) =>
    own.length >= FEWEST_FOLDED
      ? { name: patternOf(own[0] as T), rows: own }
      : own.map((row) => ({ name: nameOf(row), rows: [row] })),
  );
}

function describeMove({ moved }: Comparison): string | undefined {
  if (!moved) return undefined;
  const { distance, correlation, sampled, unchanged } = moved;
  const sample = `in a sample of ${countOf(sampled, 'tensor')}`;
  if (unchanged === sampled) return `The weights have not moved, ${sample}.`;
  if (distance === null)
    return `The weights cannot be compared: one side has NaN, infinities or only zeros, ${sample}.`;
  return sentences(
    `The weights have moved by ${formatMetric(100 * distance)}% of their size, ${sample}.`,
    correlation !== null && correlation < 0.3 && 'They are unrelated.',
    unchanged > 0 && `${formatNumber(unchanged)} of those did not move.`,
  );
}

export const showsDifference = ({ onlyInA, onlyInB, reshaped, scalars, changed, prefixes }: Comparison): boolean =>
  prefixes !== undefined || [onlyInA, onlyInB, reshaped, scalars, changed].some(({ length }) => length > 0);

/** The sentences that come before the lists. */
export function summariseComparison(comparison: Comparison): string[] {
  const { same, prefixes, changed, isExhaustive, omissions } = comparison;
  if (same) return ['They are the same, in every value of every tensor.'];
  if (!showsDifference(comparison)) return ['No difference shows, but not everything could be compared.', ...omissions];
  return [
    prefixes &&
      `${countOf(prefixes.tensors, 'key')} ${prefixes.tensors === 1 ? 'differs' : 'differ'} only by a prefix: ${prefixes.a} in A is ${prefixes.b} in B.`,
    describeMove(comparison),
    changed.length > 0 &&
      `${isExhaustive ? '' : 'At least '}${countOf(changed.length, 'tensor')} ${changed.length === 1 ? 'has' : 'have'} other values: ${listOf(changed, 2)}.`,
    ...omissions,
  ].filter((text) => typeof text === 'string');
}

export function describeExported({ written, bytes, tensors, renamed, dropped, notes }: Exported): string {
  const changes = [
    renamed > 0 && `${formatNumber(renamed)} renamed`,
    dropped > 0 && `${formatNumber(dropped)} dropped`,
  ];
  return sentences(
    `Wrote ${written}: ${[countOf(tensors, 'tensor'), formatBytes(bytes), ...changes].filter(Boolean).join(', ')}.`,
    ...notes,
  );
}

/** A script may read the step from a name, so a copy of a whole file keeps that. */
export function nameForExport(
  save: string,
  { isFolder, weights, extension }: { isFolder: boolean; weights?: boolean; extension: string },
): string {
  const stem = isFolder ? save : save.replace(/(?<=.)(\.pth\.tar|\.[a-z]\w*)$/i, '');
  return `${weights && !isFolder ? 'weights-' : ''}${stem}${/^\.(pth?|ckpt|bin|safetensors)$/.test(extension) ? extension : '.pt'}`;
}
