import type { FixOutcome } from '../api';
import { Failure } from '../failure';
import { hasCode, StorageError } from '../storage/errors';
import type { PlannedFix } from '../triage/plan/planner';
import { toFix } from '../triage/triage';

/** The fixes in sets that stand or fall together, each in the plan's order. */
export function groupFixes(fixes: PlannedFix[]): PlannedFix[][] {
  const groupOf = new Map(fixes.map((fix) => [fix.id, [fix]]));
  for (const { id, together } of fixes) {
    for (const other of together) {
      const [mine, theirs] = [groupOf.get(id), groupOf.get(other)];
      if (!mine || !theirs || mine === theirs) continue;
      for (const fix of mine) groupOf.set(fix.id, theirs);
      theirs.push(...mine);
    }
  }
  const place = new Map(fixes.map((fix, index) => [fix, index]));
  return [...new Set(groupOf.values())].map((group) => group.sort((a, b) => (place.get(a) ?? 0) - (place.get(b) ?? 0)));
}

/** An error that the user can act on, as a sentence. Anything else is a bug, and is thrown again. */
export function explainRefusal(error: unknown): string {
  if (error instanceof Failure) return error.message;
  if (!(error instanceof StorageError)) throw error;
  if (hasCode(error, 'EACCES', 'EPERM')) return `You may not change this folder: ${error.message}.`;
  if (hasCode(error, 'ETIMEDOUT'))
    return `Stopped, since ${error.message}. Nothing is lost: the next fix or undo puts right what was begun.`;
  return `Nothing was changed: ${error.message}.`;
}

export const applied = (fixes: PlannedFix[]): FixOutcome[] => fixes.map((fix) => ({ fix: toFix(fix) }));

export function refused(fixes: PlannedFix[], error: unknown): FixOutcome[] {
  const refusal = explainRefusal(error);
  return fixes.map((fix) => ({
    fix: toFix(fix),
    refusal,
    ...(hasCode(error, 'ENOSPC', 'EDQUOT') && { diskFull: true }),
  }));
}
