import type { Arguments } from '../../model/protocol/api';
import type { PruneResult } from '../../model/results/changes';
import type { RunPruning } from '../../model/results/prune';
import type { SpaceUse } from '../../model/results/space-use';
import type { Sealed, Verification } from '../../model/results/sums';
import { toPruning } from '../../prune/plan';
import { measureSpace } from '../../prune/space-use';
import { previewPruning } from '../../prune/verified-plan';
import type { References } from '../../scan/references/references';
import { verifyRuns } from '../../seal/verify-runs';
import type { OpenFolder } from '../open-folder';

/** A preview follows every key that is typed into a rule, so it does not look for links each time. */
const REFERENCES_KEPT_MS = 5000;

/** The requests of a session that are about room and proof, not repair: space, prune, seal and verify. */
export class Housekeeping {
  private recent?: { references: References; time: number };

  constructor(private readonly folder: OpenFolder) {}

  async space(): Promise<SpaceUse[]> {
    return measureSpace(this.folder.scanner, await this.folder.repairer.listTrash());
  }

  /** It does not wait its turn, since it reads little and changes nothing. */
  async previewPrune(request: Arguments<'previewPrune'>): Promise<RunPruning[]> {
    if (!this.recent || Date.now() - this.recent.time > REFERENCES_KEPT_MS)
      this.recent = { references: await this.folder.scanner.references.search(), time: Date.now() };
    return (await previewPruning(this.folder.scanner, request, this.recent.references)).map(toPruning);
  }

  prune({ trustMount, forGood = false, ...request }: Arguments<'prune'>): Promise<PruneResult> {
    return this.folder.change('verify', trustMount, async (control) => {
      this.recent = undefined;
      await this.folder.confirmQuiet(control);
      return this.folder.repairer.prune(request, { ...control, forGood });
    });
  }

  seal({ trustMount, acceptChanges = false, dropAbsent = false }: Arguments<'seal'>): Promise<Sealed[]> {
    const options = { acceptChanges, dropAbsent, mayWriteAbove: !this.folder.limit };
    return this.folder.change('seal', trustMount, (control) => this.folder.repairer.seal(options, control));
  }

  verifySums(): Promise<Verification> {
    const { scanner, file, excludes } = this.folder;
    return this.folder.tasks.run('sums', (control) =>
      verifyRuns(scanner, { file, excludes: excludes.matches }, control),
    );
  }
}
