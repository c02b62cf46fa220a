import type { EndingCause, RunEvent } from '../report';

/** What a closer look at one file, or at a pasted error, gives. */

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
}

export const COMPONENTS = ['model', 'optimizer', 'scheduler', 'random state'] as const;
export type Component = (typeof COMPONENTS)[number];

export interface Inspection {
  /** Every byte has been read, so the regions show zeros and failed checksums as well as a cut. */
  verified: boolean;
  /** In order, up to where the finished file would end. Empty for a format that has no such map. */
  regions: Region[];
  tensors: TensorFacts[];
  scalars: [name: string, value: string][];
  holds: Component[];
}

export interface SalvagePlan {
  summary: string;
  /** How many tensors are whole. */
  whole: number;
  lost: string[];
}

export interface Salvaged extends SalvagePlan {
  /** Absolute. Absent if there was nothing to write. */
  written?: string;
}

export interface Suspect {
  path: string;
  /** The run, or other folder, under which it is listed. */
  folder: string;
  reason: string;
  /** The log names this very file, or a folder that holds it. Otherwise only its damage fits the message. */
  named: boolean;
  fixes: { id: string; summary: string; recommended: boolean }[];
}

export interface Explanation {
  /** The line of the log that was recognised. */
  message?: string;
  /** False if the message has nothing to do with damage. */
  damage: boolean;
  meaning: string;
  remedy: string;
  suspects: Suspect[];
  /** How the job ended, if that was not by an error of its own. */
  ended?: { cause: EndingCause; line: string; summary: string };
  /** What the saves show, for a log that holds no error. */
  events: RunEvent[];
}

/** The root mean square of a sample of a save's weights. Null if that is not finite. */
export interface WeightSize {
  path: string;
  size: number | null;
}
