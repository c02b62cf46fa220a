import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import type { FrameworkRegistry } from '../layout/registry';
import { baseName, childPath } from '../model/files/paths';
import { freedBy, withoutInode } from '../model/files/stamp';
import type { Note } from '../model/notes';
import type { FixOutcome } from '../model/results/changes';
import type { Changes } from '../storage/changes';
import { isMountDown, unlessStorageError } from '../storage/errors';
import type { ReadControl } from '../storage/io/file-source';
import { THIS_PROCESS } from '../storage/processes';
import { areTwins } from '../storage/same-bytes';
import type { PlannedFix } from '../triage/plan/planner';
import { Mover, type MoveListener } from './mover';
import { applied, groupFixes, NOTHING_LOST, refused, unfinished } from './outcome';
import { dropSumLines, findSumLines, unlessSumsFail } from './pruned-sums';
import { planRevert, revert } from './revert';
import { beforeRenames, stage } from './staging';
import { destroyerFor, STILL_OPEN } from './trash/destroy';
import type { Journal, Move } from './trash/journal';
import { JOURNAL, JOURNAL_VERSION, PENDING_JOURNAL } from './trash/journal-names';
import { withLock } from './trash/lock';
import { writeNote } from './trash/notes';
import { chooseHolder, discardIfSpent, makeTrash, nameFrom, STAGED, TRASHED, type WeightsCheck } from './trash/trash';

const LONGEST_TRASHED_NAME_BYTES = 200;
const REST_IN_TRASH = 'The change is made. What is not yet deleted is in the trash, and "purge" frees it.';

export interface Repair {
  changes: Changes;
  holdNewestWeights: WeightsCheck;
  frameworks: FrameworkRegistry;
  batch: string;
  control: ReadControl;
  onMove: MoveListener;
  /** How the folder's job stands, where the change would hide that. */
  job?: Note['job'];
  /** What goes to the trash is deleted as soon as the change is complete. */
  forGood?: boolean;
  /** The folder's job must not find a trash in it. */
  isTrashAbove?: boolean;
}

interface Prepared {
  fixes: PlannedFix[];
  /** The moves' paths are relative to the opened folder, where a journal's are relative to the trash's. */
  moves: Move[];
}

export function newBatch(): string {
  return `${new Date().toISOString().replace(/[-:.]/g, '')}-${randomBytes(3).toString('hex')}`;
}

/** Applies one folder's fixes through its trash, so that they can be undone and survive being killed. */
export async function applyFixes(repair: Repair, folder: string, fixes: PlannedFix[]): Promise<FixOutcome[]> {
  const [leaving, staying] = [fixes.filter(({ sibling }) => sibling), fixes.filter(({ sibling }) => !sibling)];
  const home = repair.isTrashAbove ? posix.join(folder, '..') : folder;
  return [
    ...(staying.length > 0 ? await transact(repair, folder, home, staying) : []),
    // A journal's paths only lead downwards, so a move to a folder beside the run is journalled one level up.
    ...(leaving.length > 0
      ? await transact({ ...repair, job: undefined }, folder, posix.join(folder, '..'), leaving)
      : []),
  ];
}

export const newTrashBatch = (trash: string, batch: string): string =>
  childPath(trash, `${batch}-${randomBytes(2).toString('hex')}`);

async function transact(repair: Repair, folder: string, start: string, fixes: PlannedFix[]): Promise<FixOutcome[]> {
  const { changes } = repair;
  let trash: string | undefined;
  try {
    changes.trust.require(folder);
    const holder = await chooseHolder(changes.disk, start, repair.frameworks);
    trash = await makeTrash(changes, holder);
    const transaction = new Transaction(repair, folder, holder, newTrashBatch(trash, repair.batch));
    return await withLock(changes, trash, false, () => transaction.run(fixes));
  } catch (error) {
    return refused(fixes, error);
  } finally {
    if (trash) await changes.tidy(changes.removeFolderIfEmpty(trash));
  }
}

const prunedPaths = (groups: Prepared[]): string[] =>
  groups.flatMap(({ fixes, moves }) => (fixes.some(({ dropsSums }) => dropsSums) ? moves.map(({ from }) => from) : []));

class Transaction {
  private readonly mover: Mover;
  private count = 0;

  constructor(
    private readonly repair: Repair,
    private readonly folder: string,
    private readonly holder: string,
    private readonly trashBatch: string,
  ) {
    this.mover = new Mover(repair.changes, folder, repair.onMove);
  }

  async run(fixes: PlannedFix[]): Promise<FixOutcome[]> {
    const { changes } = this.repair;
    const outcomes: FixOutcome[] = [];
    const groups: Prepared[] = [];
    await changes.makeFolder(this.trashBatch);
    try {
      for (const group of groupFixes(fixes)) {
        await this.prepare(group).then(
          (moves) => groups.push({ fixes: group, moves }),
          (error: unknown) => outcomes.push(...refused(group, error)),
        );
      }
      const sums = await findSumLines(changes.disk, this.folder, prunedPaths(groups));
      for (const { moves } of groups) for (const move of moves) move.sums = sums.get(move.from);
      if (groups.length > 0) await this.writeJournal(groups);
    } catch (error) {
      await changes.tidy(discardIfSpent(changes, this.trashBatch));
      throw error;
    }

    const done: Prepared[] = [];
    const failed = new Set<Prepared>();
    try {
      for (const group of groups) {
        const refusals = await this.apply(group);
        if (refusals) failed.add(group);
        else done.push(group);
        outcomes.push(...(refusals ?? []));
      }
      await this.mover.sync();
      await dropSumLines(changes, this.folder, prunedPaths(done), this.trashBatch).catch(unlessSumsFail);
      if (done.length > 0) await this.leaveNotes(done);
      if (done.length > 0 || !(await discardIfSpent(changes, this.trashBatch)))
        await this.commit(done, failed.size > 0);
    } catch (error) {
      // The journal is still pending, so the next fix or undo takes back even the groups that were done.
      const begun = groups.filter((group) => !failed.has(group)).flatMap((group) => group.fixes);
      return [...outcomes, ...unfinished(begun, error, NOTHING_LOST)];
    }
    const destroys = this.repair.forGood && done.length > 0;
    const all = outcomes.concat(destroys ? await this.destroy(done) : applied(done.flatMap((group) => group.fixes)));
    const place = (outcome: FixOutcome): number => fixes.findIndex(({ id }) => id === outcome.fix.id);
    return all.some(({ refusal }) => refusal !== undefined) ? all.sort((a, b) => place(a) - place(b)) : all;
  }

  /** The journal goes first, so that nothing half deleted can be put back. A purge frees whatever a kill leaves. */
  private async destroy(done: Prepared[]): Promise<FixOutcome[]> {
    const { changes } = this.repair;
    const destroy = destroyerFor(changes, this.trashBatch);
    const byGroup: FixOutcome[][] = [];
    try {
      await changes.remove(childPath(this.trashBatch, JOURNAL));
      await changes.syncFolder(this.trashBatch);
      for (const { fixes, moves } of done) {
        let isOpen = false;
        for (const { to } of moves) if (to.endsWith(TRASHED) && !(await destroy(to))) isOpen = true;
        byGroup.push(applied(fixes).map((one) => (isOpen ? { ...one, refusal: STILL_OPEN, unfinished: true } : one)));
      }
      await changes.tidy(discardIfSpent(changes, this.trashBatch));
    } catch (error) {
      const rest = done.slice(byGroup.length).flatMap(({ fixes }) => fixes);
      byGroup.push(unfinished(rest, error, REST_IN_TRASH));
    }
    return byGroup.flat();
  }

  /** Makes every new file first, so that nothing slow or likely to fail lies between two moves. */
  private async prepare(fixes: PlannedFix[]): Promise<Move[]> {
    const steps = fixes.flatMap((fix) => fix.steps);
    const moves: Move[] = [];
    const inFolder = (name: string): string => posix.join(this.folder, name);
    for (const step of steps) {
      if (step.does === 'trash') {
        moves.push({ from: inFolder(step.name), to: this.pathInBatch(step.name, TRASHED), stamp: step.stamp });
      } else if (step.does === 'rename') {
        moves.push({ from: inFolder(step.name), to: inFolder(step.to), stamp: step.stamp });
      } else {
        const from = this.pathInBatch(step.to, STAGED);
        const { changes, control } = this.repair;
        const stamp = await stage(changes, this.folder, beforeRenames(step, steps), from, control).catch(
          async (error: unknown) => {
            await changes.removeTree(from).catch(unlessStorageError);
            throw error;
          },
        );
        const original = step.does === 'copy' ? { path: inFolder(step.name), stamp: step.stamp } : undefined;
        moves.push({ from, to: inFolder(step.to), stamp, original });
      }
    }
    for (const move of moves) {
      const inner = this.mover.innerFolderOf(move);
      if (inner !== undefined) move.folderModified = (await this.repair.changes.disk.stamp(inner))?.modified;
    }
    return moves;
  }

  /** A path in the trash batch. Its ending keeps a job's `**` glob from finding the file. */
  private pathInBatch(name: string, ending: string): string {
    const characters = [...baseName(name)];
    while (Buffer.byteLength(characters.join('')) > LONGEST_TRASHED_NAME_BYTES) characters.pop();
    return childPath(this.trashBatch, `${++this.count}-${characters.join('')}${ending}`);
  }

  /** Returns the refusals if the group could not be applied, in which case none of it has been. */
  private async apply({ fixes, moves }: Prepared): Promise<FixOutcome[] | undefined> {
    let begun = 0;
    try {
      for (const { name, stamp } of fixes.flatMap(({ reliesOn }) => reliesOn)) {
        await this.mover.expect(name === '.' ? this.folder : childPath(this.folder, name), stamp);
      }
      await this.mover.makeSiblings(moves.map(({ to }) => to));
      for (const { from, to, stamp } of moves) {
        await this.mover.expect(from, stamp);
        begun++;
        await this.mover.move(from, to, stamp);
      }
      return undefined;
    } catch (error) {
      // A move that timed out may yet happen. The pending journal leaves it to the next run.
      if (isMountDown(error)) throw error;
      const refusals = refused(fixes, error);
      const made = moves.slice(0, begun - Number(await this.wasRefused(moves[begun - 1])));
      const reversals = await planRevert(this.repair.changes.disk, made, false);
      if (typeof reversals === 'string')
        return unfinished(fixes, error, `${reversals} What was moved is in ${this.trashBatch}.`);
      await revert(this.mover, reversals);
      await this.mover.tidySiblings(moves.map(({ to }) => to));
      return refusals;
    }
  }

  /** Whether a move never began, so that there is nothing of it to take back. */
  private async wasRefused(move: Move | undefined): Promise<boolean> {
    const { disk } = this.repair.changes;
    if (!move || !(await disk.freshStamp(move.from))) return false;
    return !(await areTwins(disk, move.from, move.to));
  }

  /** That an event was meant is the whole of its fix, and must be written. How the job stood is only worth a try. */
  private async leaveNotes(done: Prepared[]): Promise<void> {
    const { changes, job } = this.repair;
    const meant = done.flatMap(({ fixes }) => fixes.flatMap((fix) => fix.meant ?? []));
    if (meant.length === 0 && !job) return;
    const writing = writeNote(changes, this.trashBatch, this.folder, { meant, job });
    await (meant.length > 0 ? writing : changes.tidy(writing));
  }

  private async commit(done: Prepared[], someFailed: boolean): Promise<void> {
    const { changes } = this.repair;
    const pending = childPath(this.trashBatch, PENDING_JOURNAL);
    if (someFailed) await this.writeJournal(done);
    await changes.rename(pending, childPath(this.trashBatch, JOURNAL), await changes.disk.stampOfTarget(pending));
    await changes.syncFolder(this.trashBatch);
  }

  private async writeJournal(groups: Prepared[]): Promise<void> {
    const { changes, batch } = this.repair;
    const { disk } = changes;
    const relative = (path: string): string => nameFrom(disk, this.holder, path);
    const journal: Journal = {
      version: JOURNAL_VERSION,
      batch,
      time: new Date().toISOString(),
      by: `${THIS_PROCESS.user}@${THIS_PROCESS.host}`,
      folder: relative(this.folder),
      groups: groups.map(({ fixes, moves }) => ({
        fixes: fixes.map(({ kind, summary }) => ({ kind, summary })),
        moves: moves.map(({ from, to, stamp, original, folderModified, sums }) => ({
          folderModified,
          sums: sums?.length ? sums : undefined,
          frees: to.endsWith(TRASHED) ? freedBy(stamp) : undefined,
          from: relative(from),
          to: relative(to),
          stamp: withoutInode(stamp),
          original: original && { path: relative(original.path), stamp: withoutInode(original.stamp) },
        })),
      })),
    };
    await changes.rewrite(childPath(this.trashBatch, PENDING_JOURNAL), JSON.stringify(journal, null, 2));
    await changes.syncFolder(posix.dirname(this.trashBatch));
    await changes.syncFolder(this.holder);
  }
}
