import { groupBy } from '../../model/collections';
import { disagreeAbout } from '../../text/verdict/fixes';
import { withCompanions } from './index';
import { empties, type PlannedFix } from './planner';

const takenBy = ({ steps }: PlannedFix): string[] => steps.filter(empties).map(({ name }) => name);

const filledBy = ({ steps }: PlannedFix): string[] => steps.flatMap((step) => ('to' in step ? step.to : []));

/**
 * Of the chosen fixes, those that cannot all be applied, each with why. The recommended fixes are planned on
 * each other's results, but an offered one is planned as if it were the only choice made.
 */
export function findConflicts(chosen: PlannedFix[]): Map<PlannedFix, string> {
  return new Map([...groupBy(chosen, ({ folder }) => folder).values()].flatMap((own) => [...conflictsInFolder(own)]));
}

function conflictsInFolder(chosen: PlannedFix[]): Map<PlannedFix, string> {
  const conflicts = new Map<PlannedFix, string>();
  if (chosen.every(({ recommended }) => recommended)) return conflicts;
  const uses = chosen.flatMap((fix) => [
    ...[...new Set([...takenBy(fix), ...filledBy(fix)])].map((name) => ({ fix, name, changes: true })),
    ...fix.reliesOn.map(({ name }) => ({ fix, name, changes: false })),
  ]);
  const areRivals = (a: PlannedFix, b: PlannedFix): boolean =>
    a !== b && !(a.recommended && b.recommended) && !a.together.includes(b.id) && !b.together.includes(a.id);
  const contested = new Map<PlannedFix, Set<string>>();
  for (const [name, own] of groupBy(uses, (use) => use.name)) {
    const changers = own.filter(({ changes }) => changes);
    for (const { fix, changes } of own) {
      if ((changes ? own : changers).some((other) => areRivals(fix, other.fix)))
        contested.set(fix, (contested.get(fix) ?? new Set<string>()).add(name));
    }
  }
  for (const fix of contested.size > 0 ? chosen : []) {
    const names = new Set(withCompanions(chosen, [fix.id]).flatMap((one) => [...(contested.get(one) ?? [])]));
    if (names.size > 0) conflicts.set(fix, disagreeAbout([...names]));
  }
  return conflicts;
}
