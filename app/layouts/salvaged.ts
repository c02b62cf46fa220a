import type { Layout } from './layout';
import { claimOf, hasCheckpointStem, isBestName, isFixedName } from './names';
import { hasCounter } from './steps';

/** Neither ending is one that a job's pattern for checkpoints matches. */
export const salvageNameOf = (name: string, isPartial: boolean): string =>
  `${name}.${isPartial ? 'partial-salvage' : 'salvaged'}`;

/** Whether a job that looks for a checkpoint might take this name. */
export function mightBePickedUp(name: string): boolean {
  const looksLikeOne = hasCounter(name) || isFixedName(name) || isBestName(name) || hasCheckpointStem(name);
  return (
    claimOf(name) !== 'none' &&
    looksLikeOne &&
    !/salvage|partial|recover|rescue/i.test(name.replace(/^(last|latest).*/i, ''))
  );
}

/** A salvage that lost nothing stands to the torn file as a whole temp file does. */
export const salvaged: Layout = {
  leftover(name) {
    const of = /^(.+)\.salvaged$/s.exec(name)?.[1];
    return of === undefined ? undefined : { kind: 'temp', of };
  },
};
