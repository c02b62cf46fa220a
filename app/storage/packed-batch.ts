import type { Stats } from 'node:fs';
import type { Contents, Finding, TrainingState, Whole } from '../formats/finding';
import { skimmedFinding } from '../formats/torch/skim';
import type { Stamp } from './stamp';

export interface Checked {
  finding: Finding;
  stamp: Stamp;
  changed: number;
}

/** A worker's findings. Skimmed ones are rows of numbers, which cross between threads far faster than objects do. */
export interface PackedBatch {
  /** NaN stands for what is absent. */
  rows: Float64Array;
  /** By the file's place in the batch. */
  others: Map<number, Finding>;
}

const COLUMN = {
  size: 0,
  modified: 1,
  inode: 2,
  changed: 3,
  state: 4,
  checksums: 5,
  tensors: 6,
  step: 7,
  epoch: 8,
  loss: 9,
};
const COLUMNS = Object.keys(COLUMN).length;
const STATES: TrainingState[] = ['full', 'weights', 'optimizer', 'unclear'];

export function emptyBatch(files: number): PackedBatch {
  return { rows: new Float64Array(COLUMNS * files).fill(NaN), others: new Map() };
}

export function packStats({ rows }: PackedBatch, index: number, stats: Stats): void {
  const row = COLUMNS * index;
  rows[row + COLUMN.size] = stats.size;
  rows[row + COLUMN.modified] = stats.mtimeMs;
  rows[row + COLUMN.inode] = stats.ino;
  rows[row + COLUMN.changed] = stats.ctimeMs;
}

export function packSkimmed({ rows }: PackedBatch, index: number, { checksums, contents }: Whole): void {
  const row = COLUMNS * index;
  rows[row + COLUMN.state] = STATES.indexOf(contents.state ?? 'unclear');
  rows[row + COLUMN.checksums] = Number(checksums);
  rows[row + COLUMN.tensors] = contents.tensors ?? 0;
  rows[row + COLUMN.step] = contents.step ?? NaN;
  rows[row + COLUMN.epoch] = contents.epoch ?? NaN;
  rows[row + COLUMN.loss] = contents.loss ?? NaN;
}

/** Null for each file that is no checkpoint, could not be read, or changed meanwhile. */
export function unpack({ rows, others }: PackedBatch): (Checked | null)[] {
  let row = 0;
  const at = (column: number): number => rows[row + column] as number;
  const skimmed = (): Whole => {
    const contents: Contents = { state: STATES[at(COLUMN.state)], tensors: at(COLUMN.tensors) };
    if (!Number.isNaN(at(COLUMN.step))) contents.step = at(COLUMN.step);
    if (!Number.isNaN(at(COLUMN.epoch))) contents.epoch = at(COLUMN.epoch);
    if (!Number.isNaN(at(COLUMN.loss))) contents.loss = at(COLUMN.loss);
    return skimmedFinding(at(COLUMN.checksums) === 1, contents);
  };
  const all: (Checked | null)[] = [];
  for (; row < rows.length; row += COLUMNS) {
    const finding = Number.isNaN(at(COLUMN.state)) ? others.get(all.length) : skimmed();
    const stamp: Stamp = {
      kind: 'file',
      size: at(COLUMN.size),
      modified: at(COLUMN.modified),
      inode: at(COLUMN.inode),
    };
    all.push(finding ? { finding, stamp, changed: at(COLUMN.changed) } : null);
  }
  return all;
}
