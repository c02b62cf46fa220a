import { unlessStorageError, withStorageFailure } from '../../storage/errors';
import { empties, type PlannedFix } from '../../triage/plan/planner';
import { findReferences, type References, type SearchedFolder } from './references';

type PlannedFolder = SearchedFolder & { triage: { plan: PlannedFix[] } };

const removesCheckpoint = ({ triage: { plan, judgement } }: PlannedFolder): boolean =>
  plan.some(
    ({ kind, steps }) => kind !== 'delete' && steps.some((step) => empties(step) && judgement.entries.has(step.name)),
  );

/** The references that a scan's fixes are planned with. They cost reads, so they are looked for only when needed. */
export class KnownReferences {
  private known?: References;

  constructor(
    private readonly storage: Parameters<typeof findReferences>[0],
    private readonly folders: ReadonlyMap<string, PlannedFolder>,
  ) {}

  referrerOf(path: string): string | undefined {
    return this.known?.get(path);
  }

  forget(): void {
    this.known = undefined;
  }

  /** Whether a fix would take a checkpoint's name away. */
  areNeeded(): boolean {
    return [...this.folders.values()].some(removesCheckpoint);
  }

  /** Lists every folder anew. It does not change what is known. */
  search(): Promise<References> {
    return withStorageFailure(
      'look for links to the saves',
      findReferences(this.storage, [...this.folders.values()], true),
    );
  }

  /** Goes by the listings that the scan has. Returns what `take` does. */
  async searchIfNeeded(): Promise<string[]> {
    if (this.known || !this.areNeeded()) return [];
    // A failure here is met again, and stops the change, when a fix is applied.
    const found = await findReferences(this.storage, [...this.folders.values()], false).catch(unlessStorageError);
    return this.take(found ?? new Map());
  }

  /** Returns the paths of the saves whose fixes this may change. */
  take(references: References): string[] {
    const paths = [...references.keys(), ...(this.known?.keys() ?? [])];
    this.known = references;
    return paths;
  }
}
