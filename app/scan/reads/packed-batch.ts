import type { Stats } from 'node:fs';
import type { NameClaim } from '../../formats/format';
import type { Finding } from '../../model/finding';
import { spaceOf, type Stamp } from '../../model/files/stamp';
import type { FileResult } from './file-result';

export type CheckRequest = [absolute: string, claim: NameClaim];

const STATS = ['size', 'mtimeMs', 'ino', 'ctimeMs', 'blocks', 'nlink'] as const;

/** A worker's results, as numbers and one text, which cross between threads far faster than objects do. */
export interface PackedBatch {
  /** A row of `STATS` for each file. */
  stats: Float64Array;
  /** A JSON list, with `null` for each file that is left to the main thread. */
  findings: string;
}

export function pack(results: ({ stats: Stats; finding: Finding } | undefined)[]): PackedBatch {
  const stats = new Float64Array(STATS.length * results.length);
  results.forEach((result, row) =>
    STATS.forEach((field, column) => (stats[STATS.length * row + column] = result?.stats[field] ?? NaN)),
  );
  return { stats, findings: JSON.stringify(results.map((result) => result?.finding)) };
}

/** A result for each request. Nothing for a file that is no checkpoint, could not be read, or changed meanwhile. */
export function unpack({ stats, findings }: PackedBatch, requests: CheckRequest[]): (FileResult | undefined)[] {
  return (JSON.parse(findings) as (Finding | null)[]).map((finding, row) => {
    if (!finding) return undefined;
    const at = (field: (typeof STATS)[number]): number => stats[STATS.length * row + STATS.indexOf(field)] as number;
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
