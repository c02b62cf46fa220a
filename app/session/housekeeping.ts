import type { Arguments } from '../model/protocol/api';
import type { PruneResult } from '../model/results/changes';
import type { RunPruning } from '../model/results/prune';
import type { SpaceUse } from '../model/results/space-use';
import type { Sealed, Verification } from '../model/results/sums';
import { toPruning } from '../prune/plan';
import { measureSpace } from '../prune/space-use';
import { previewPruning } from '../prune/verified-plan';
import type { References } from '../scan/references/references';
import type { Scanner } from '../scan/scanner';
import { verifyRuns } from '../seal/verify-runs';
import type { ChangeControl, Repairer } from './repairer';
import type { TaskControl, TaskQueue } from './task-queue';

/** A preview follows every key that is typed into a rule, so it does not look for links each time. */
const REFERENCES_KEPT_MS = 5000;

interface Surroundings {
  file?: string;
  excludes: (path: string) => boolean;
  /** The user of a server is kept to the folder that it was given. */
  isConfined: boolean;
  trustMount: boolean;
  confirmQuiet: (control: TaskControl) => Promise<void>;
}

/** The requests of a session that are about room and proof, not repair: space, prune, seal and verify. */
export class Housekeeping {
  private recent?: { references: References; time: number };

  constructor(
    private readonly scanner: Scanner,
    private readonly repairer: Repairer,
    private readonly tasks: TaskQueue,
    private readonly surroundings: Surroundings,
  ) {}

  async space(): Promise<SpaceUse[]> {
    return measureSpace(this.scanner, await this.repairer.listTrash());
  }

  /** It does not wait its turn, since it reads little and changes nothing. */
  async previewPrune(request: Arguments<'previewPrune'>): Promise<RunPruning[]> {
    if (!this.recent || Date.now() - this.recent.time > REFERENCES_KEPT_MS)
      this.recent = { references: await this.scanner.references.search(), time: Date.now() };
    return (await previewPruning(this.scanner, request, this.recent.references)).map(toPruning);
  }

  prune({ trustMount, forGood = false, ...request }: Arguments<'prune'>): Promise<PruneResult> {
    return this.tasks.run('verify', async (control) => {
      this.recent = undefined;
      await this.surroundings.confirmQuiet(control);
      return this.repairer.prune(request, { ...this.withConsent(control, trustMount), forGood });
    });
  }

  seal({ trustMount, acceptChanges = false, dropAbsent = false }: Arguments<'seal'>): Promise<Sealed[]> {
    const options = { acceptChanges, dropAbsent, mayWriteAbove: !this.surroundings.isConfined };
    return this.tasks.run('seal', (control) => this.repairer.seal(options, this.withConsent(control, trustMount)));
  }

  verifySums(): Promise<Verification> {
    return this.tasks.run('sums', (control) => verifyRuns(this.scanner, this.surroundings, control));
  }

  private withConsent(control: TaskControl, trustMount: boolean | undefined): ChangeControl {
    return { ...control, trustMount: trustMount ?? this.surroundings.trustMount };
  }
}
