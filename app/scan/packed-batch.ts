import type { Stats } from 'node:fs';
import type { NameClaim } from '../formats/format';
import type { Contents, Finding, TrainingState, Whole } from '../model/finding';

import { spaceOf, type Stamp } from '../model/stamp';
import type { FileResult } from './file-result';

export type CheckRequest = [absolute: string, claim: NameClaim];

/** A worker's findings. The usual ones are rows of numbers, which cross between threads far faster than objects do. */
export interface PackedBatch {
  /** NaN stands for what is absent. */
  rows: Float64Array;
  /** The strings that the rows name by their index. */
  texts: string[];
  /** The findings that do not fit a row, by the file's index in the batch. */
  others: Map<number, Finding>;
}

const COLUMN = {
  size: 0,
  modified: 1,
  inode: 2,
  changed: 3,
  format: 4,
  state: 5,
  checksums: 6,
  tensors: 7,
  step: 8,
  epoch: 9,
  loss: 10,
  keys: 11,
  refusedClasses: 12,
  lastPath: 13,
  lossKey: 14,
  blocks: 15,
  links: 16,
};
const COLUMNS = Object.keys(COLUMN).length;
const STATES: (TrainingState | undefined)[] = ['full', 'weights', 'optimizer', 'unclear', undefined];
const FIGURES = ['tensors', 'step', 'epoch', 'loss'] as const;
const TEXTS = ['keys', 'refusedClasses', 'lastPath', 'lossKey'] as const;

export function emptyBatch(files: number): PackedBatch {
  return { rows: new Float64Array(COLUMNS * files).fill(NaN), texts: [], others: new Map() };
}

const fitsRow = (finding: Finding): finding is Whole =>
  finding.verdict === 'whole' &&
  !finding.note &&
  !finding.zeroed &&
  !finding.contents.isData &&
  !finding.contents.nonFiniteLoss;

export function pack({ rows, texts, others }: PackedBatch, index: number, stats: Stats, finding: Finding): void {
  const row = COLUMNS * index;
  rows[row + COLUMN.size] = stats.size;
  rows[row + COLUMN.modified] = stats.mtimeMs;
  rows[row + COLUMN.inode] = stats.ino;
  rows[row + COLUMN.changed] = stats.ctimeMs;
  rows[row + COLUMN.blocks] = stats.blocks;
  rows[row + COLUMN.links] = stats.nlink;
  if (!fitsRow(finding)) return void others.set(index, finding);
  const indexOf = (text: string | undefined): number =>
    text === undefined ? NaN : texts.includes(text) ? texts.indexOf(text) : texts.push(text) - 1;
  rows[row + COLUMN.format] = indexOf(finding.format);
  for (const field of TEXTS) rows[row + COLUMN[field]] = indexOf(finding.contents[field]);
  rows[row + COLUMN.state] = STATES.indexOf(finding.contents.state);
  rows[row + COLUMN.checksums] = Number(finding.checksums);
  for (const figure of FIGURES) rows[row + COLUMN[figure]] = finding.contents[figure] ?? NaN;
}

/** A result for each request. Nothing for a file that is no checkpoint, could not be read, or changed meanwhile. */
export function unpack({ rows, texts, others }: PackedBatch, requests: CheckRequest[]): (FileResult | undefined)[] {
  return requests.map(([, claim], index) => {
    const at = (column: number): number => rows[COLUMNS * index + column] as number;
    const format = Number.isNaN(at(COLUMN.format)) ? undefined : texts[at(COLUMN.format)];
    let finding = others.get(index);
    if (format !== undefined) {
      const contents: Contents = { state: STATES[at(COLUMN.state)] };
      for (const figure of FIGURES) if (!Number.isNaN(at(COLUMN[figure]))) contents[figure] = at(COLUMN[figure]);
      for (const field of TEXTS) if (!Number.isNaN(at(COLUMN[field]))) contents[field] = texts[at(COLUMN[field])];
      finding = { verdict: 'whole', format, depth: 'quick', checksums: at(COLUMN.checksums) === 1, contents };
    }
    const { diskBytes, sharedBytes } = spaceOf({ blocks: at(COLUMN.blocks), nlink: at(COLUMN.links) });
    const stamp: Stamp = {
      kind: 'file',
      size: at(COLUMN.size),
      modified: at(COLUMN.modified),
      inode: at(COLUMN.inode),
      diskBytes,
      sharedBytes,
    };
    return finding && { finding, stamp, changed: at(COLUMN.changed), reader: claim.key };
  });
}
