import { TRASH_FOLDER } from '../layout/file-kinds';
import { allOf, groupBy, sumOf } from '../model/collections';
import { Failure, isAbort, messageOf, Refusal } from '../model/failure';
import { isOutside, isWithin, parentPath, ROOT } from '../model/files/paths';
import type { Note } from '../model/notes';
import type { Overview } from '../model/protocol/api';
import type {
  CheckedChange,
  FixOutcome,
  FixResult,
  PruneResult,
  PurgeResult,
  TrashItem,
  UndoResult,
} from '../model/results/changes';
import type { Sealed } from '../model/results/sums';
import { toPruning } from '../prune/plan';
import { verifyPruning, type PruneRequest } from '../prune/verified-plan';
import { applyFixes, newBatch, type Repair } from '../repair/apply';
import { applyForGood } from '../repair/for-good';
import { explainRefusal, FOLDER_AWAY, notBegun, refused } from '../repair/outcome';
import { dropSumLines } from '../repair/pruned-sums';
import { asShellScript, type ScriptFolder } from '../repair/shell-preview';
import { checkChanges, listChanges } from '../repair/trash/history';
import { purge, type PurgeChoice } from '../repair/trash/purge';
import { chooseHolder, HOLDERS_ABOVE_ROOT, trashIn, type TrashBatch, type WeightsCheck } from '../repair/trash/trash';
import { listTrash, putBack } from '../repair/trash/trash-contents';
import { listAllTrashBatches, recover, undoChanges, type UndoChoice, type UndoContext } from '../repair/undo';
import { findFoldersHolding } from '../scan/find-folders';
import { holdNewestWeights } from '../scan/newest-weights';
import type { Scanner } from '../scan/scanner';
import { seal, type SealOptions } from '../seal/seal';
import { Changes, type Consent } from '../storage/changes';
import { unlessStorageError, withStorageFailure } from '../storage/errors';
import { MountTrust } from '../storage/mount-trust';
import { permissionsOf } from '../storage/permissions';
import { capitalised } from '../text/wording';
import { findConflicts } from '../triage/plan/conflicts';
import type { PlannedFix } from '../triage/plan/planner';
import { planDeclaration } from './declare';
import type { TaskControl } from './task-queue';
import { selectFixes, verifyFixes, type VerifyOptions } from './verify-fixes';
import type { FixSelection } from '../model/results/changes';

export type ChangeControl = TaskControl & Consent & Pick<Repair, 'isTrashAbove'>;
type ApplyControl = ChangeControl & Pick<VerifyOptions, 'forGood'>;

/** Everything that changes the opened folder. It tells the scanner of each change that it makes. */
export class Repairer {
  private readonly touched = new Set<string>();
  private readonly holdNewestWeights: WeightsCheck = (going) => holdNewestWeights(this.scanner.readCache, going);

  constructor(
    private readonly scanner: Scanner,
    private readonly readOnly: boolean,
  ) {}

  /** Once anything has been changed it no longer throws, so that the result can say what was done. */
  async fix(selection: FixSelection, options: VerifyOptions & ChangeControl): Promise<FixResult> {
    const { scanner } = this;
    const recovered: string[] = [];
    let chosen: PlannedFix[] = [];
    try {
      await this.change(options, (context) => recover(context, recovered));
      // The mount is asked before the deep check, which would be slow there and for nothing.
      const trust = new MountTrust(scanner.disk, options.trustMount);
      const isBarred = (folder: string): boolean => trust.objectionAt(folder) !== undefined;
      await scanner.renewReferences();
      chosen = selectFixes(scanner, selection);
      const barred = chosen.flatMap((fix) =>
        isBarred(fix.folder) ? refused([fix], trust.objectionAt(fix.folder)) : [],
      );
      const conflicts = findConflicts(chosen);
      const rivals = [...conflicts].flatMap(([fix, why]) =>
        isBarred(fix.folder) ? [] : refused([fix], new Refusal(why)),
      );
      const skipped = new Set(rivals.map(({ fix }) => fix.id));
      const skips = ({ id, folder }: PlannedFix): boolean => isBarred(folder) || skipped.has(id);
      const { fixes, dropped } = await verifyFixes(scanner, selection, options, skips);
      const { batch, outcomes } = await this.apply(fixes, options);
      return { batch, outcomes: [...barred, ...rivals, ...dropped, ...outcomes], recovered };
    } catch (error) {
      if (recovered.length === 0) throw error;
      return { outcomes: refused(chosen, error), recovered };
    }
  }

  /** Takes back any fix that was interrupted. */
  recover(control: ChangeControl): Promise<void> {
    return this.change(control, (context) => recover(context, []));
  }

  async prune(request: PruneRequest, options: ApplyControl): Promise<PruneResult> {
    const recovered: string[] = [];
    await this.change(options, (context) => recover(context, recovered));
    // The mount is asked before the deep check, which would be slow there and for nothing.
    new MountTrust(this.scanner.disk, options.trustMount).require(request.run ?? ROOT);
    const plans = await verifyPruning(this.scanner, request, options);
    const result = await this.apply(
      allOf(plans, ({ fixes }) => fixes),
      options,
    );
    return { ...result, recovered, runs: plans.map(toPruning), warning: await this.dropSums(result.outcomes, options) };
  }

  seal(options: SealOptions, control: ChangeControl): Promise<Sealed[]> {
    return this.change(control, ({ changes }) => seal(this.scanner, changes, options, control));
  }

  /** The journal's transaction has done this already, unless there was none or it had no room. Says what is left undone. */
  private async dropSums(outcomes: FixOutcome[], control: ChangeControl): Promise<string | undefined> {
    const done = outcomes.flatMap(({ fix, refusal }) => (refusal === undefined ? fix : []));
    const changes = new Changes(this.scanner.disk, control);
    let warning: string | undefined;
    for (const [folder, own] of groupBy(done, (fix) => fix.folder)) {
      await dropSumLines(
        changes,
        folder,
        allOf(own, ({ items }) => items),
      ).catch((error: unknown) => {
        warning = `A SHA256SUMS may still name what was pruned, since it could not be rewritten: ${messageOf(error)}`;
      });
    }
    return warning;
  }

  async apply(fixes: PlannedFix[], control: ApplyControl): Promise<Omit<FixResult, 'recovered'>> {
    const copied = fixes.flatMap(({ steps }) => steps.flatMap((step) => (step.does === 'copy' ? step.stamp.size : [])));
    control.onPhase('apply', sumOf(copied, (bytes) => bytes) || undefined);
    const { frameworks } = this.scanner;
    const batch = newBatch();
    const outcomes: FixOutcome[] = [];
    await this.change(control, async ({ changes, holdNewestWeights, onMove }) => {
      let trouble: string | undefined;
      for (const [folder, own] of groupBy(fixes, (fix) => fix.folder)) {
        if (trouble !== undefined || control.signal.aborted) {
          outcomes.push(...notBegun(own, trouble ?? 'the command was stopped'));
          continue;
        }
        for (const path of [folder, ...own.flatMap(({ items }) => items)]) this.touched.add(path);
        const results = await (control.forGood ? applyForGood : applyFixes)(
          {
            changes,
            holdNewestWeights,
            frameworks,
            batch,
            control,
            onMove,
            isTrashAbove: control.isTrashAbove,
            job: this.jobToRemember(folder, own),
          },
          folder,
          own,
        );
        outcomes.push(...results);
        const failed = results.filter(({ refusal }) => refusal !== undefined);
        if (failed.some(({ mountDown }) => mountDown)) trouble = 'the storage stopped answering';
        else if (failed.length > 0 && (await changes.disk.isAway())) {
          trouble = FOLDER_AWAY;
          for (const one of failed)
            Object.assign(one, { mountDown: true, refusal: `${one.refusal} ${capitalised(trouble)}.` });
        }
        if (own.some(({ sibling }) => sibling) && folder !== ROOT) this.scanner.trashHolders.add(parentPath(folder));
        const holder = trouble
          ? undefined
          : await chooseHolder(changes.disk, folder, frameworks).catch(unlessStorageError);
        if (holder !== undefined && !isOutside(holder)) this.scanner.trashHolders.add(holder);
      }
    });
    const canUndo = outcomes.some(({ refusal, isSpared }) => refusal === undefined && (isSpared ?? !control.forGood));
    return { batch: canUndo ? batch : undefined, outcomes };
  }

  /** A crash during a save shows in the file that a mend removes, and a job's pace in the saves that pruning does. */
  private jobToRemember(folder: string, fixes: PlannedFix[]): Note['job'] {
    const { state, lastSave, saveSeconds, diedSaving } = this.scanner.folders.get(folder)?.triage.report.run?.job ?? {};
    const isAwaited = saveSeconds !== undefined && (state === 'running' || state === 'stalled');
    const isPruned = (isAwaited && fixes.some(({ dropsSums }) => dropsSums)) || undefined;
    const removes = fixes.some(({ steps }) => steps.length > 0);
    return lastSave && removes && (isAwaited || diedSaving)
      ? { lastSave: Date.parse(lastSave), saveSeconds, diedSaving, isPruned }
      : undefined;
  }

  async script(selection: FixSelection, trustMount: boolean): Promise<string> {
    const { disk } = this.scanner;
    const fixes = selectFixes(this.scanner, selection);
    const [conflict] = findConflicts(fixes).values();
    if (conflict) throw new Refusal(conflict);
    const trust = new MountTrust(disk, trustMount);
    const describe = async (folder: string): Promise<[string, ScriptFolder]> => {
      trust.require(folder);
      const [holder, permissions] = await Promise.all([
        chooseHolder(disk, folder, this.scanner.frameworks),
        permissionsOf(disk, folder),
      ]);
      return [folder, { path: disk.absolute(folder), trash: disk.absolute(trashIn(holder)), permissions }];
    };
    const folders = Promise.all([...new Set(fixes.map(({ folder }) => folder))].map(describe));
    return asShellScript(fixes, new Map(await withStorageFailure(`read ${disk.root}`, folders)));
  }

  undo(choice: UndoChoice, control: ChangeControl): Promise<UndoResult> {
    return this.change(control, async (context) => {
      const result = await undoChanges(context, choice);
      // A change that moved nothing has still left a note.
      for (const run of result.runs) this.touched.add(run);
      return result;
    });
  }

  async declare(run: string, line: string, control: ChangeControl): Promise<FixResult> {
    const fix = await this.change(control, async (context) => {
      await recover(context, []);
      return planDeclaration(this.scanner, run, line);
    });
    return { ...(await this.apply([fix], { ...control, forGood: false })), recovered: [] };
  }

  putBack(id: string, control: ChangeControl): Promise<string> {
    return this.change(control, (context) => putBack(context, id));
  }

  purge(choice: PurgeChoice, control: ChangeControl): Promise<PurgeResult> {
    return this.change(control, async (context) => {
      await recover(context, []);
      return purge(context, choice);
    });
  }

  async listTrash(): Promise<TrashItem[]> {
    return listTrash(this.scanner.disk, await this.trashBatches(), this.holdNewestWeights);
  }

  /** Of one run, or of all. */
  async history(run?: string): Promise<CheckedChange[]> {
    const { disk } = this.scanner;
    const isNear = (holder: string): boolean => run === undefined || isOutside(holder) || isWithin(run, holder);
    const changes = await checkChanges(disk, await this.trashBatches(isNear));
    return changes.filter((change) => change.run === (run ?? change.run));
  }

  /** For the window, which shows both at all times. */
  async trashAndHistory(): Promise<Pick<Overview, 'trash' | 'history'>> {
    const [{ disk }, trashBatches] = [this.scanner, await this.trashBatches()];
    return {
      trash: await listTrash(disk, trashBatches, this.holdNewestWeights),
      history: listChanges(disk, trashBatches),
    };
  }

  private async trashBatches(isWanted: (holder: string) => boolean = () => true): Promise<TrashBatch[]> {
    const { disk } = this.scanner;
    return listAllTrashBatches(disk, (await withStorageFailure(`read ${disk.root}`, this.holders())).filter(isWanted));
  }

  /** The folders whose trashes may concern the opened one. */
  async holders(): Promise<string[]> {
    const { folders, trashHolders, disk } = this.scanner;
    const below = folders.size > 0 ? trashHolders : await findFoldersHolding(disk, TRASH_FOLDER);
    const above = HOLDERS_ABOVE_ROOT.filter(
      (path, index) => disk.absolute(path) !== disk.absolute(HOLDERS_ABOVE_ROOT[index - 1] ?? '.'),
    );
    return [...below, ...above];
  }

  refuseIfReadOnly(): void {
    if (this.readOnly) throw new Refusal('Nothing was changed: the folder was opened with --read-only.');
  }

  private async change<T>(control: ChangeControl, work: (context: UndoContext) => Promise<T>): Promise<T> {
    this.refuseIfReadOnly();
    const { scanner, touched } = this;
    try {
      return await work({
        changes: new Changes(scanner.disk, control),
        holdNewestWeights: this.holdNewestWeights,
        holders: await this.holders(),
        signal: control.signal,
        onMove(from, to, { kind }) {
          scanner.readCache.follow(from, to, kind === 'folder');
          touched.add(from).add(to);
        },
      });
    } catch (error) {
      throw isAbort(error) || error instanceof Refusal ? error : new Refusal(explainRefusal(error));
    } finally {
      await this.refreshTouched();
    }
  }

  /** A failure here must not hide what the change has done. The next look at the folder reports it. */
  private async refreshTouched(): Promise<void> {
    const { scanner, touched } = this;
    const interrupted = [...scanner.folders.values()].filter(({ triage }) =>
      triage.report.items.some(({ kind }) => kind === 'repair'),
    );
    const paths = [...touched, ...interrupted.map(({ path }) => path)].filter((path) => !isOutside(path));
    touched.clear();
    if (scanner.folders.size === 0) return;
    await scanner.refresh(paths).catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
    });
  }
}
