import type { Arguments } from '../../model/protocol/api';
import type { WeightSize } from '../../model/results/inspection';
import type { CheckSummary } from '../../model/results/checks';
import { type Item } from '../../model/report';
import { checkDeeply, verifyResumePoint } from '../../scan/deep/deep-check';
import { checkPart, divide, mergeParts } from '../../scan/deep/deep-check-parts';
import type { DeepCheckPart, PartVerdicts } from '../../model/results/checks';
import { findLastFinite } from '../../scan/deep/last-finite';
import { weighSaves } from '../../scan/weight-sizes';
import { damagedPathsOf, summariseCheck } from '../../text/check-summary';
import type { LatestAnswer } from '../../model/results/latest';
import type { OpenFolder } from '../open-folder';
import { answerLatest } from './latest';
import { type TaskControl } from '../task-queue';

/** The requests that read checkpoints through. */
export class Checks {
  constructor(private readonly folder: OpenFolder) {}

  deepCheck({ items, values = false }: Arguments<'deepCheck'>): Promise<CheckSummary> {
    const paths = items && new Set(items);
    const isChecked = ({ path, partOf }: Item): boolean => !paths || paths.has(path) || paths.has(partOf ?? path);
    return this.runCheck(isChecked, values, async (control) => {
      const owners = paths && this.folder.items().flatMap((item) => (paths.has(item.path) ? (item.partOf ?? []) : []));
      await checkDeeply(this.folder.scanner, paths ? new Set([...paths, ...(owners ?? [])]) : 'all', {
        ...control,
        values,
      });
      if (!items) this.folder.depth = 'deep';
    });
  }

  divide({ count }: Arguments<'divide'>): DeepCheckPart[] {
    return divide(this.folder.scanner, count);
  }

  checkPart({ part, values }: Arguments<'checkPart'>): Promise<PartVerdicts> {
    return this.folder.tasks.run('deep', (control) => checkPart(this.folder.scanner, part, { ...control, values }));
  }

  mergeParts({ parts, results }: Arguments<'mergeParts'>): Promise<void> {
    this.folder.depth = 'deep';
    return this.folder.tasks.run('scan', () => mergeParts(this.folder.scanner, parts, results));
  }

  verifyResumePoint({ run }: Arguments<'verifyResumePoint'>): Promise<CheckSummary> {
    const read = new Set<string>();
    return this.runCheck(
      ({ path }) => read.has(path),
      false,
      async (control) => {
        for (const path of await verifyResumePoint(this.folder.scanner, run, control)) read.add(path);
      },
    );
  }

  findLastFinite({ run }: Arguments<'findLastFinite'>): Promise<string> {
    return this.folder.tasks.run('deep', (control) => findLastFinite(this.folder.scanner, run, control));
  }

  recall({ item }: Arguments<'recall'>): Promise<void> {
    return this.folder.tasks.run('scan', async () => {
      this.folder.disk.recalled.add(this.folder.listed(item).path);
      this.folder.scanner.readCache.forgetErrors();
      await this.folder.scanner.refresh([item]);
    });
  }

  latest(request: Arguments<'latest'>): Promise<LatestAnswer> {
    return this.folder.tasks.run('deep', (control) => answerLatest(this.folder.scanner, request, control));
  }

  /** It does not wait its turn, since it reads little and changes nothing. */
  weighSaves({ run }: Arguments<'weighSaves'>): Promise<WeightSize[]> {
    return weighSaves(this.folder.scanner, run);
  }

  private runCheck(
    isChecked: (item: Item) => boolean,
    values: boolean,
    work: (control: TaskControl) => Promise<void>,
  ): Promise<CheckSummary> {
    return this.folder.tasks.run('deep', async (control) => {
      const before = damagedPathsOf(this.folder.items());
      await work(control);
      // Damage that only this check could find may lie in a folder that has not been watched yet.
      await this.folder.confirmQuiet(control);
      return summariseCheck(this.folder.items().filter(isChecked), before, values);
    });
  }
}
