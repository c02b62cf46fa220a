import { posix } from 'node:path';
import type { FixOutcome } from '../api';
import { unlessStorageError } from '../storage/errors';
import { childPath } from '../text/paths';
import type { PlannedFix, Step } from '../triage/plan/planner';
import type { Repair } from './apply';
import { withLock } from './lock';
import { Mover } from './mover';
import { applied, groupFixes, refused } from './outcome';
import { stage } from './staging';
import { chooseHolder, makeTrash, STAGED } from './trash';

/** Applies one folder's fixes with no trash and no journal, for a disk that has room for neither. */
export async function applyForGood(repair: Repair, folder: string, fixes: PlannedFix[]): Promise<FixOutcome[]> {
  const { changes } = repair;
  const mover = new Mover(changes, folder, repair.onMove);
  // What only frees space goes first, so that a pointer or a copy then has room.
  const needsRoom = (group: PlannedFix[]): number => Number(group.some(({ kind }) => kind !== 'delete'));
  const work = async (): Promise<FixOutcome[]> => {
    const outcomes: FixOutcome[] = [];
    for (const group of groupFixes(fixes).sort((a, b) => needsRoom(a) - needsRoom(b))) {
      outcomes.push(...(await applyGroup(repair, mover, folder, group)));
    }
    await mover.sync();
    return outcomes;
  };
  try {
    const trash = await makeTrash(changes, await chooseHolder(changes.disk, folder)).catch(unlessStorageError);
    if (trash === undefined) return await work();
    return await withLock(changes, trash, true, work).finally(() => changes.removeFolderIfEmpty(trash));
  } catch (error) {
    return refused(fixes, error);
  }
}

async function applyGroup(repair: Repair, mover: Mover, folder: string, group: PlannedFix[]): Promise<FixOutcome[]> {
  const rank = ({ kind }: PlannedFix): number => (kind === 'delete' ? 2 : kind === 'repoint' ? 1 : 0);
  const fixes = group.toSorted((a, b) => rank(a) - rank(b));
  let done = 0;
  try {
    for (const { name, stamp } of fixes.flatMap(({ reliesOn }) => reliesOn))
      await mover.expect(posix.join(folder, name), stamp);
    for (const { steps } of fixes) {
      await applySteps(repair, mover, folder, steps);
      done++;
    }
    return applied(fixes);
  } catch (error) {
    return [...applied(fixes.slice(0, done)), ...refused(fixes.slice(done), error)];
  }
}

/** A file that gets a successor is replaced in one rename, so its name is never empty. */
async function applySteps(
  { changes, control, batch }: Repair,
  mover: Mover,
  folder: string,
  steps: Step[],
): Promise<void> {
  const displaced = (name: string): Step | undefined =>
    steps.find((step) => step.does === 'trash' && step.name === name);
  for (const step of steps) {
    if (step.does === 'trash') {
      if (step.stamp.kind !== 'folder' && steps.some((other) => 'to' in other && other.to === step.name)) continue;
      await mover.expect(childPath(folder, step.name), step.stamp);
      await changes.removeTree(childPath(folder, step.name));
      continue;
    }
    const to = childPath(folder, step.to);
    const from = childPath(folder, step.does === 'rename' ? step.name : `.${batch}${STAGED}`);
    try {
      const stamp = step.does === 'rename' ? step.stamp : await stage(changes, folder, step, from, control);
      await mover.expect(from, stamp);
      const old = displaced(step.to);
      if (old?.does !== 'trash' || old.stamp.kind === 'folder') await mover.move(from, to, stamp);
      else await mover.expect(to, old.stamp).then(() => changes.rename(from, to, stamp));
    } finally {
      if (step.does !== 'rename') await changes.remove(from).catch(unlessStorageError);
    }
  }
}
