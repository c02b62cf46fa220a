import { posix } from 'node:path';
import { childPath } from '../model/files/paths';
import type { FixOutcome } from '../model/results/changes';
import { isMountDown, unlessStorageError } from '../storage/errors';
import type { PlannedFix, Step } from '../triage/plan/planner';
import { applyFixes, newTrashBatch, type Repair } from './apply';
import { Mover } from './mover';
import { applied, groupFixes, notBegun, refused, unfinished } from './outcome';
import { stage } from './staging';
import { withLock } from './trash/lock';
import { outlastsTrash, writeNote } from './trash/notes';
import { chooseHolder, makeTrash, STAGED, TRASHED } from './trash/trash';

/** Applies one folder's fixes, and deletes what they remove. A run's newest weights still go to the trash. */
export async function applyForGood(repair: Repair, folder: string, fixes: PlannedFix[]): Promise<FixOutcome[]> {
  // These delete nothing, so they are journalled as ever.
  const harmless = fixes.filter(({ sibling, meant }) => sibling ?? meant);
  if (harmless.length > 0) {
    const rest = fixes.filter((fix) => !harmless.includes(fix));
    return [
      ...(rest.length > 0 ? await applyForGood(repair, folder, rest) : []),
      ...(await applyFixes(repair, folder, harmless)),
    ];
  }
  const spared: PlannedFix[] = [];
  for (const group of groupFixes(fixes)) {
    const steps = group.flatMap(({ kind, steps }) => (kind === 'set-aside' ? steps : []));
    const paths = steps.flatMap((step) => (step.does === 'trash' ? childPath(folder, step.name) : []));
    if (await repair.holdNewestWeights(paths.map((path) => ({ path, from: path })))) spared.push(...group);
  }
  // The others go first, since that may make the room for a journal.
  const outcomes = await destroy(
    repair,
    folder,
    fixes.filter((fix) => !spared.includes(fix)),
  );
  if (spared.length === 0) return outcomes;
  if (outcomes.some(({ mountDown }) => mountDown))
    return outcomes.concat(notBegun(spared, 'the storage stopped answering'));
  return outcomes.concat((await applyFixes(repair, folder, spared)).map((outcome) => ({ ...outcome, isSpared: true })));
}

/** A deletion is journalled like any change. Only what finds no room for that goes without. */
async function destroy(repair: Repair, folder: string, fixes: PlannedFix[]): Promise<FixOutcome[]> {
  const job = outlastsTrash({ job: repair.job }) ? repair.job : undefined;
  const outcomes = await applyFixes({ ...repair, job, forGood: true }, folder, fixes);
  const withoutRoom = new Set(outcomes.flatMap(({ fix, diskFull }) => (diskFull ? fix.id : [])));
  if (withoutRoom.size === 0) return outcomes;
  const rest = fixes.filter(({ id }) => withoutRoom.has(id));
  return [...outcomes.filter(({ diskFull }) => !diskFull), ...(await destroyInPlace(repair, folder, rest))];
}

async function destroyInPlace(repair: Repair, folder: string, fixes: PlannedFix[]): Promise<FixOutcome[]> {
  const { changes } = repair;
  const mover = new Mover(changes, folder, repair.onMove);
  // What only frees space goes first, so that a pointer or a copy then has room.
  const needsRoom = (group: PlannedFix[]): number => Number(group.some(({ kind }) => kind !== 'delete'));
  const work = async (): Promise<FixOutcome[]> => {
    const outcomes: FixOutcome[] = [];
    for (const group of groupFixes(fixes).sort((a, b) => needsRoom(a) - needsRoom(b))) {
      if (repair.control.signal?.aborted) outcomes.push(...notBegun(group, 'the command was stopped'));
      else if (outcomes.some(({ mountDown }) => mountDown))
        outcomes.push(...notBegun(group, 'the storage stopped answering'));
      else outcomes.push(...(await applyGroup(repair, mover, folder, group)));
    }
    await changes.tidy(mover.sync());
    return outcomes;
  };
  try {
    changes.trust.require(folder);
    const trash = await makeTrash(changes, await chooseHolder(changes.disk, folder, repair.frameworks)).catch(
      (error: unknown) => {
        if (isMountDown(error)) throw error;
        return unlessStorageError(error);
      },
    );
    if (trash === undefined) return await work();
    const workAndNote = async (): Promise<FixOutcome[]> => {
      const [outcomes, { job, batch }] = [await work(), repair];
      if (outlastsTrash({ job }) && outcomes.some(({ refusal }) => refusal === undefined))
        await changes.tidy(writeNote(changes, newTrashBatch(trash, batch), folder, { job }));
      return outcomes;
    };
    return await withLock(changes, trash, true, workAndNote).finally(() =>
      changes.tidy(changes.removeFolderIfEmpty(trash)),
    );
  } catch (error) {
    return refused(fixes, error);
  }
}

async function applyGroup(repair: Repair, mover: Mover, folder: string, group: PlannedFix[]): Promise<FixOutcome[]> {
  const rank = ({ kind }: PlannedFix): number => (kind === 'delete' ? 2 : kind === 'repoint' ? 1 : 0);
  const fixes = group.toSorted((a, b) => rank(a) - rank(b));
  let done = 0;
  let isBegun = false;
  try {
    for (const { name, stamp } of fixes.flatMap(({ reliesOn }) => reliesOn))
      await mover.expect(posix.join(folder, name), stamp);
    for (const { steps } of fixes) {
      await applySteps(repair, mover, folder, steps, () => (isBegun = true));
      [done, isBegun] = [done + 1, false];
    }
    return applied(fixes);
  } catch (error) {
    const [failed, rest] = [fixes.slice(done, done + 1), fixes.slice(done + 1)];
    // An operation that got no answer may have been made.
    const isPartial = isBegun || isMountDown(error);
    return [
      ...applied(fixes.slice(0, done)),
      ...(isPartial
        ? unfinished(failed, error, 'Part of it may be done, and cannot be undone.')
        : refused(failed, error)),
      ...refused(rest, error),
    ];
  }
}

/** A file that gets a successor is replaced in one rename, so its name is never empty. */
async function applySteps(
  { changes, control, batch }: Repair,
  mover: Mover,
  folder: string,
  steps: Step[],
  onChange: () => void,
): Promise<void> {
  const displaced = (name: string): Step | undefined =>
    steps.find((step) => step.does === 'trash' && step.name === name);
  for (const step of steps) {
    if (step.does === 'trash') {
      if (step.stamp.kind !== 'folder' && steps.some((other) => 'to' in other && other.to === step.name)) continue;
      await mover.destroy(childPath(folder, step.name), step.stamp, `.${batch}${TRASHED}`, onChange);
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
      onChange();
    } finally {
      if (step.does !== 'rename') await changes.tidy(changes.removeTree(from));
    }
  }
}
