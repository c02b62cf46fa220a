import type { MetricMode } from '../metrics';

/** A save stays if any one of these keeps it. Each is applied to each series by itself. */
export interface PruneRules {
  keepLast?: number;
  /** In steps. */
  keepEvery?: number;
  keepBest?: number;
  /** In seconds before the series' newest save. */
  keepWithin?: number;
  /** What the best is judged by, in place of the framework's record and the validation metrics. */
  metric?: string;
  mode?: MetricMode;
}

export const hasRule = ({ keepLast, keepEvery, keepBest, keepWithin }: PruneRules): boolean =>
  [keepLast, keepEvery, keepBest, keepWithin].some(Boolean);

export interface SaveFate {
  /** Changes whenever the save's files do. Only a save that goes has one. */
  id?: string;
  /** The file or folder that stands for it. */
  path: string;
  /** All of its files and folders, with their backups and temp files. */
  paths: string[];
  goes: boolean;
  reasons: string[];
  step?: number;
  /** The room that its blocks take. */
  diskBytes: number;
  /** The same without the blocks that another hard link keeps. */
  freedBytes: number;
}

export interface RunPruning {
  path: string;
  /** The oldest first, series by series. */
  saves: SaveFate[];
}
