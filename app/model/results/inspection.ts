import type { Part } from '../facts';
import type { Item, NonFinite, Status } from '../report';

/** What a closer look at a save gives. */

export type RegionState = 'whole' | 'zeroed' | 'bad-checksum' | 'cut';

export interface Region {
  offset: number;
  length: number;
  state: RegionState;
  /** The tensor or the record that lies there, or the first and last of several. */
  label: string;
}

export interface TensorFacts {
  name: string;
  dtype: string;
  shape: number[];
  bytes: number;
  state: RegionState;
  part?: Part;
  /** In a folder, the file that has it. */
  file?: string;
}

export type PlainValue = string | number | boolean | null;
/** A number that JSON cannot hold is text. */
export type Scalar = PlainValue | PlainValue[];

/** What a save holds, be it one file or a folder. */
export interface Inspection {
  /** Every byte has been read, so the regions show zeros and failed checksums as well as a cut. */
  verified: boolean;
  /** In order, up to where the finished file would end. Empty for a folder, and for a format that has no such map. */
  regions: Region[];
  parts: Part[];
  tensors: TensorFacts[];
  scalars: [name: string, value: Scalar][];
  /** A sentence for each thing that is not shown. */
  omissions: string[];
}

/** A row of `show` for a run. */
export interface SaveRow {
  path: string;
  status: Status;
  step: number | null;
  epoch: number | null;
  metrics: NonNullable<Item['metrics']>;
  learningRate: number | null;
  /** The root mean square of a sample of its weights. */
  norm: number | NonFinite | null;
  parts: readonly Part[];
}

export type Shown = { saves: SaveRow[] } | { item?: Item; inspection: Inspection };

/** Text in tensors' keys that is replaced. With a `^` before it, only at a key's start. */
export interface Rename {
  old: string;
  new: string;
}

export interface Comparison {
  /** Every value of every tensor has been read, and nothing differs. */
  same: boolean;
  onlyInA: string[];
  onlyInB: string[];
  /** Of another shape or type. */
  reshaped: { name: string; a: Pick<TensorFacts, 'dtype' | 'shape'>; b: Pick<TensorFacts, 'dtype' | 'shape'> }[];
  /** What makes this many of A's keys B's. Those tensors count as the same ones. */
  prefixes?: { renames: Rename[]; tensors: number; a: string; b: string };
  /** A side that lacks the value has no field. */
  scalars: { name: string; a?: Scalar; b?: Scalar }[];
  /** From the first values of some weights. `distance` is the length of the move, as a share of the length of A's. */
  moved?: { distance: number | null; correlation: number | null; sampled: number; unchanged: number };
  /** The tensors whose values are known to differ. Unless `isExhaustive`, others may too. */
  changed: string[];
  isExhaustive: boolean;
  omissions: string[];
}

export interface Exported {
  /** Absolute. */
  written: string;
  bytes: number;
  tensors: number;
  renamed: number;
  dropped: number;
  notes: string[];
}

export interface SalvagePlan {
  summary: string;
  /** How many tensors are whole. */
  whole: number;
  lost: string[];
  /** Why the new file could not be written beside the damaged one. */
  obstacle?: string;
}

export interface Salvaged extends SalvagePlan {
  /** Absolute. Absent if there was nothing to write. */
  written?: string;
}

/** The root mean square of a sample of a save's weights. Null if that is not finite. */
export interface WeightSize {
  path: string;
  size: number | null;
}
