import type { Entry } from '../../series/entries';
import type { Judgement } from '../judge';
import { planAuxiliary, planCommits } from './auxiliary';
import { planBadCheckpoints } from './bad-checkpoints';
import { planLeftovers } from './leftovers';
import { Planner, type PlannedFix } from './planner';
import { planRepoints } from './repoint';
import { planRestores } from './restore';
import { planWaysOut } from './ways-out';

/** A folder's fixes, in the order in which they apply. Each stage is judged on the result of those before it. */
export function planFixes(folder: string, judgement: Judgement): PlannedFix[] {
  const isPlain = ({ status, checkpoint }: Entry): boolean => status === 'healthy' && !checkpoint?.folder;
  const { entries, artifacts, course } = judgement;
  if (entries.size === artifacts.length && [...entries.values()].every(isPlain) && course.length === 0) return [];

  const planner = new Planner(folder, judgement);
  planWaysOut(planner);
  planCommits(planner);
  planner.settle();
  planRestores(planner);
  planner.settle();
  planBadCheckpoints(planner);
  planner.settle();
  planRepoints(planner);
  planLeftovers(planner);
  planAuxiliary(planner);
  return planner.finish();
}

/** The chosen fixes with all that must go along with them, in the plan's order. */
export function withCompanions(plan: PlannedFix[], chosen: Iterable<string>): PlannedFix[] {
  const byId = new Map(plan.map((fix) => [fix.id, fix]));
  const ids = new Set(chosen);
  for (const id of ids) for (const companion of byId.get(id)?.together ?? []) ids.add(companion);
  return plan.filter(({ id }) => ids.has(id));
}
