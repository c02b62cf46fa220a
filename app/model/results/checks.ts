import type { Stamp } from '../files/stamp';
import type { Finding } from '../finding';

/** What the deep check gives, whole or in parts. */

export interface CheckSummary {
  text: string;
  hasProblems: boolean;
}

/** One machine's share of a deep check. */
export interface DeepCheckPart {
  bytes: number;
  /** The checkpoints that its files belong to. */
  checkpoints: string[];
  files: string[];
}

/** The stamp has no inode, which two machines may not agree on. */
export type PartVerdicts = [path: string, stamp: Stamp | null, finding: Finding][];
