import type { FixResult, TrashItem, UndoResult } from '../api';
import { groupBy, sumOf } from '../collections';
import { Refusal } from '../failure';
import { applyFixes, newBatch } from '../repair/apply';
import { applyForGood } from '../repair/for-good';
import { explainRefusal } from '../repair/outcome';
import { asShellScript } from '../repair/shell-preview';
import { chooseHolder, findHoldersBelow, HOLDERS_ABOVE_ROOT, isOutside } from '../repair/trash';
import { listTrash, purge, putBack } from '../repair/trash-contents';
import { recover, undoBatch, type Undoer } from '../repair/undo';
import { Changes } from '../storage/changes';
import { unlessStorageError } from '../storage/errors';
import type { Publisher } from './publisher';
import type { Survey } from './survey';
import { selectFixes, verifyFixes, type Selection, type VerifyOptions } from './verify-fixes';

/** Everything that changes the opened folder. It tells the survey of each change that it makes. */
export class Mender {
  private readonly changes: Changes;
  private readonly touched = new Set<string>();

  constructor(
    private readonly survey: Survey,
    private readonly publisher: Publisher,
    private readonly readOnly: boolean,
  ) {
    this.changes = new Changes(survey.disk);
  }

  /** Takes back what a killed fix or undo had begun. */
  recover(): Promise<string[]> {
    return this.change((undoer) => recover(undoer));
  }

  async fix(selection: Selection, options: VerifyOptions): Promise<FixResult> {
    this.refuseIfReadOnly();
    // If that cannot be done, the fixes will be refused for the same reason, and say so.
    const recovered = (await this.recover().catch((error: unknown) => void explainRefusal(error))) ?? [];
    const { fixes, dropped } = await verifyFixes(this.survey, selection, options);
    const copied = fixes.flatMap(({ steps }) => steps.flatMap((step) => (step.does === 'copy' ? step.stamp.size : [])));
    this.publisher.begin('apply', sumOf(copied, (bytes) => bytes) || undefined);

    const batch = newBatch();
    const outcomes = await this.change(async ({ changes, onMove }) => {
      const all = [];
      for (const [folder, own] of groupBy(fixes, (fix) => fix.folder)) {
        for (const path of [folder, ...own.flatMap(({ items }) => items)]) this.touched.add(path);
        const apply = options.forGood ? applyForGood : applyFixes;
        all.push(...(await apply({ changes, batch, control: options, onMove }, folder, own)));
        const holder = await chooseHolder(changes.disk, folder).catch(unlessStorageError);
        if (holder !== undefined && !isOutside(holder)) this.survey.trashHolders.add(holder);
      }
      return all;
    });
    const canUndo = !options.forGood && outcomes.some(({ refusal }) => refusal === undefined);
    return { batch: canUndo ? batch : undefined, outcomes: [...dropped, ...outcomes], recovered };
  }

  async script(selection: Selection): Promise<string> {
    const { disk } = this.survey;
    const fixes = selectFixes(this.survey, selection);
    const folders = [...new Set(fixes.map(({ folder }) => folder))];
    const holders = new Map(
      await Promise.all(folders.map(async (folder) => [folder, await chooseHolder(disk, folder)] as const)),
    );
    return asShellScript(
      fixes,
      (folder, name) => disk.absolute(`${folder}/${name}`),
      (folder) => holders.get(folder) ?? folder,
    );
  }

  undo(batch?: string): Promise<UndoResult> {
    return this.change((undoer) => undoBatch(undoer, batch));
  }

  putBack(id: string): Promise<string> {
    return this.change((undoer) => putBack(undoer, id));
  }

  purge(ids?: string[]): Promise<TrashItem[]> {
    return this.change(async (undoer) => {
      await recover(undoer);
      return purge(undoer, ids);
    });
  }

  async listTrash(): Promise<TrashItem[]> {
    return listTrash(this.survey.disk, await this.holders());
  }

  private async holders(): Promise<string[]> {
    const { folders, trashHolders, disk } = this.survey;
    const below = folders.size > 0 ? trashHolders : await findHoldersBelow(disk);
    const above = HOLDERS_ABOVE_ROOT.filter(
      (path, index) => disk.absolute(path) !== disk.absolute(HOLDERS_ABOVE_ROOT[index - 1] ?? '.'),
    );
    return [...below, ...above];
  }

  refuseIfReadOnly(): void {
    if (this.readOnly) throw new Refusal('Nothing was changed: the folder was opened with --read-only.');
  }

  private async change<T>(work: (undoer: Undoer) => Promise<T>): Promise<T> {
    this.refuseIfReadOnly();
    const { survey, touched } = this;
    try {
      return await work({
        changes: this.changes,
        holders: await this.holders(),
        onMove(from, to, { kind }) {
          survey.inspector.follow(from, to, kind === 'folder');
          touched.add(from).add(to);
        },
      });
    } catch (error) {
      throw error instanceof Error && error.name === 'AbortError' ? error : new Refusal(explainRefusal(error));
    } finally {
      const interrupted = [...survey.folders.values()].filter(({ triage }) =>
        triage.report.items.some(({ kind }) => kind === 'repair'),
      );
      const paths = [...touched, ...interrupted.map(({ path }) => path)].filter((path) => !isOutside(path));
      touched.clear();
      if (survey.folders.size > 0) await survey.refresh(paths);
    }
  }
}
