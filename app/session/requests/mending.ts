import { Failure, Refusal, UntrustedMount } from '../../model/failure';
import type { Arguments } from '../../model/protocol/api';
import type { CheckedChange, FixResult, PurgeResult, TrashItem, UndoResult } from '../../model/results/changes';
import { type Fix } from '../../model/report';
import { countOf } from '../../text/wording';
import { toFix } from '../../triage/triage';
import type { OpenFolder } from '../open-folder';
import { planRollBack, selectFixes } from '../verify-fixes';
import type { FixSelection } from '../../model/results/changes';

/** The requests that mend a run, take that back, and empty the trash. */
export class Mending {
  constructor(private readonly folder: OpenFolder) {}

  planRollBack({ item }: Arguments<'planRollBack'>): Fix {
    const fix = planRollBack(this.folder.scanner, item);
    if (typeof fix === 'string') throw new Refusal(`The run cannot be rolled back. ${fix}`);
    return toFix(fix);
  }

  plan(selection: FixSelection): Fix[] {
    return selectFixes(this.folder.scanner, selection).map(toFix);
  }

  script(selection: FixSelection): Promise<string> {
    return this.folder.repairer.script(selection, this.folder.options.trustMount === true);
  }

  applyFixes({ forGood = false, trustMount, ...selection }: Arguments<'applyFixes'>): Promise<FixResult> {
    return this.fix({ selection, forGood, trustMount });
  }

  fix({ selection, forGood = false, trustMount }: Arguments<'fix'>): Promise<FixResult> {
    // A verdict that a window has held for a while never stands in for the deep check.
    const justChecked = this.folder.depth === 'deep' && !this.folder.options.streaming;
    return this.folder.change('verify', trustMount, async (control) => {
      await this.folder.confirmQuiet(control);
      return this.folder.repairer.fix(selection, { ...control, forGood, justChecked });
    });
  }

  undo({ trustMount, ...choice }: Arguments<'undo'>): Promise<UndoResult> {
    return this.folder.change('undo', trustMount, (control) => this.folder.repairer.undo(choice, control));
  }

  history(args?: Arguments<'history'>): Promise<CheckedChange[]> {
    return this.folder.repairer.history(args?.run);
  }

  listTrash(): Promise<TrashItem[]> {
    return this.folder.repairer.listTrash();
  }

  putBack({ id, trustMount }: Arguments<'putBack'>): Promise<string> {
    return this.folder.change('undo', trustMount, (control) => this.folder.repairer.putBack(id, control));
  }

  purge({ trustMount, ...choice }: Arguments<'purge'>): Promise<PurgeResult> {
    return this.folder.change('purge', trustMount, (control) => this.folder.repairer.purge(choice, control));
  }

  /** For the page, which is told what went, or else why some of what it named is still there. */
  async emptyTrash(args: Arguments<'purge'>): Promise<TrashItem[]> {
    const { purged, left, untrustedMount } = await this.purge(args);
    const failed = left.find(({ id, isSpared }) => !isSpared && (args.ids?.includes(id) ?? true));
    if (!failed) return purged;
    const done = purged.length > 0 ? `Deleted ${countOf(purged.length, 'item')} for good, but not the rest. ` : '';
    throw new (untrustedMount ? UntrustedMount : Refusal)(`${done}${failed.kept}`);
  }

  declare({ run, line, trustMount }: Arguments<'declare'>): Promise<FixResult> {
    return this.folder.change('apply', trustMount, (control) => this.folder.repairer.declare(run, line, control));
  }

  declareDead({ run }: Arguments<'declareDead'>): Promise<void> {
    return this.folder.tasks.run('stillness', async () => {
      if (!this.folder.scanner.folders.has(run)) throw new Failure('That run is no longer there.');
      const changed = await this.folder.quiet.declareDead(this.folder.scanner, run);
      if (changed)
        throw new Failure(
          `${changed === '.' ? 'The folder' : changed} has just changed, so something is still writing here.`,
        );
    });
  }
}
