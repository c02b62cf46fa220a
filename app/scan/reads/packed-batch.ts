import type { Stats } from 'node:fs';
import type { NameClaim } from '../../formats/format';
import type { Facts } from '../../model/facts';
import { spaceOf, type Stamp } from '../../model/files/stamp';
import type { Finding, Whole } from '../../model/finding';
import type { FileResult } from './file-result';

export type CheckRequest = [absolute: string, claim: NameClaim];

const STATS = ['size', 'mtimeMs', 'ino', 'ctimeMs', 'blocks', 'nlink'] as const;

const COLUMN_OF = Object.fromEntries(STATS.map((field, column) => [field, column])) as Record<
  (typeof STATS)[number],
  number
>;

/** A worker's results, as numbers and one text, which cross between threads far faster than objects do. */
export interface PackedBatch {
  /** A row of `STATS` for each file. */
  stats: Float64Array;
  /** A JSON list of `Row`. */
  findings: string;
}

/** Null for a file that is left to the main thread. For one that is like the file before it, just the facts that differ. */
type Row = Finding | [Facts] | null;

/** The fields in which `own` differs. Nothing unless the two have the same fields. */
function differences<T extends object>(own: T, other: T): Partial<T> | undefined {
  const changed: Partial<T> = {};
  for (const key in other) if (!(key in own)) return undefined;
  for (const key in own) {
    if (own[key] === other[key]) continue;
    if (own[key] === undefined) return undefined;
    changed[key] = own[key];
  }
  return changed;
}

function toRow(finding: Finding | undefined, before: Finding | undefined): Row {
  if (finding?.verdict !== 'whole' || before?.verdict !== 'whole') return finding ?? null;
  const isAlike = Object.keys(differences(finding, before) ?? {}).join() === 'facts';
  const facts = isAlike && differences(finding.facts, before.facts);
  return facts ? [facts] : finding;
}

export function pack(results: ({ stats: Stats; finding: Finding } | undefined)[]): PackedBatch {
  const stats = new Float64Array(STATS.length * results.length);
  results.forEach((result, row) =>
    STATS.forEach((field, column) => (stats[STATS.length * row + column] = result?.stats[field] ?? NaN)),
  );
  return { stats, findings: JSON.stringify(results.map((one, row) => toRow(one?.finding, results[row - 1]?.finding))) };
}

/** A result for each request. Nothing for a file that is no checkpoint, could not be read, or changed meanwhile. */
export function unpack({ stats, findings }: PackedBatch, requests: CheckRequest[]): (FileResult | undefined)[] {
  let finding: Finding;
  return (JSON.parse(findings) as Row[]).map((own, row) => {
    if (!own) return undefined;
    const before = finding as Whole;
    finding = Array.isArray(own) ? { ...before, facts: { ...before.facts, ...own[0] } } : own;
    const at = (field: (typeof STATS)[number]): number => stats[STATS.length * row + COLUMN_OF[field]] as number;
    const { diskBytes, sharedBytes } = spaceOf({ blocks: at('blocks'), nlink: at('nlink') });
    const stamp: Stamp = {
      kind: 'file',
      size: at('size'),
      modified: at('mtimeMs'),
      inode: at('ino'),
      diskBytes,
      sharedBytes,
    };
    return { finding, stamp, changed: at('ctimeMs'), reader: (requests[row] as CheckRequest)[1].key };
  });
}
