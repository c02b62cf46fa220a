import type { DeepControl } from '../scan/deep/deep-check';
import type { Scanner } from '../scan/scanner';
import type { Changes } from '../storage/changes';
import type { PlannedFix } from '../triage/plan/planner';

/** What the steps of a launch work with. */
export interface Workbench {
  scanner: Scanner;
  changes: Changes;
  control: DeepControl;
  /** Applies fixes through the trash, and throws if one is refused. */
  apply: (fixes: PlannedFix[], isTrashAbove?: boolean) => Promise<void>;
  /** Adds a line for standard error. */
  say: (text: string) => void;
}
