import { Failure, isAbort, UntrustedMount } from '../model/failure';
import type { FixOutcome } from '../model/results/changes';
import { hasCode, isForbidden, isMountDown, isOutOfRoom, NO_RENAME, StorageError } from '../storage/errors';
import type { PlannedFix } from '../triage/plan/planner';
import { toFix } from '../triage/triage';

export const NOTHING_LOST = 'Nothing is lost: the next fix or undo first puts back whatever was moved.';
export const FOLDER_AWAY = 'the folder has been unmounted or moved';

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

/** Why a change was not begun, as a sentence that the user can act on. Any other error is a bug, and is thrown again. */
export function explainRefusal(error: unknown): string {
  if (isAbort(error)) return 'Not begun, since the command was stopped.';
  if (error instanceof Failure) return error.message;
  if (!(error instanceof StorageError)) throw error;
  if (isForbidden(error)) return `You may not change this folder: ${error.message}.`;
  if (hasCode(error, NO_RENAME))
    return `Nothing was changed: ${error.message}, and a fix needs that. Copy the run to a disk, and mend it there.`;
  return `Nothing was changed: ${error.message}.`;
}

/** Why a change that was under way has stopped, as a sentence. */
export function explainStop(error: unknown): string {
  return error instanceof StorageError ? `It stopped partway: ${error.message}.` : explainRefusal(error);
}

export const applied = (fixes: PlannedFix[]): FixOutcome[] => fixes.map((fix) => ({ fix: toFix(fix) }));

/** None of these fixes has changed anything. */
export function refused(fixes: PlannedFix[], error: unknown): FixOutcome[] {
  const refusal = explainRefusal(error);
  return fixes.map((fix) => ({
    fix: toFix(fix),
    refusal,
    ...(isOutOfRoom(error) && { diskFull: true }),
    ...(isMountDown(error) && { mountDown: true }),
    ...(isAbort(error) && { notBegun: true }),
    ...(error instanceof UntrustedMount && { untrustedMount: true }),
  }));
}

/** These fixes may be half applied. `state` says how things stand. */
export function unfinished(fixes: PlannedFix[], error: unknown, state: string): FixOutcome[] {
  const refusal = `${explainStop(error)} ${state}`;
  return refused(fixes, error).map(({ fix, mountDown }) => ({ fix, refusal, unfinished: true, mountDown }));
}

export function notBegun(fixes: PlannedFix[], why: string): FixOutcome[] {
  return fixes.map((fix) => ({ fix: toFix(fix), refusal: `Not begun, since ${why}.`, notBegun: true }));
}
