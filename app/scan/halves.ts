import type { Artifact } from '../model/artifact';
import { allOf } from '../model/collections';
import { holdingOf, type Holding } from '../model/facts';
import { baseName, parentPath } from '../model/files/paths';
import { parseName } from '../names/name';
import { SAME_SAVE_MS } from '../series/habits';
import type { Disk } from '../storage/disk';
import type { Triage } from '../triage/triage';
import { artifactsOf, type ScannedEntry } from './entries/scanned-entry';
import type { Subfolder } from './subfolders';

/**
 * Some jobs keep their weights in one folder and their optimizer states in the next. Such folders are judged as one run,
 * from the folder that holds them.
 */

/** A large state takes far longer to write than the weights before it. */
const LONGEST_SAVE_MS = 5 * SAME_SAVE_MS;

interface Contents {
  holdings: Set<Holding | undefined>;
  /** When the files of each step, or of `last`, were written. */
  times: Map<string, number>;
}

function contentsOf(artifacts: Artifact[]): Contents {
  const contents: Contents = { holdings: new Set(), times: new Map() };
  for (const one of artifacts) {
    if (one.kind !== 'checkpoint' || one.finding.verdict !== 'whole') continue;
    const { numbers, standing } = parseName(one.name);
    contents.holdings.add(holdingOf(one.finding.facts));
    contents.times.set(`${numbers.join()} ${standing}`, one.stamp?.modified ?? NaN);
  }
  return contents;
}

/** Whether a folder's whole checkpoints hold optimizer state, and no weights. */
function holdsOnlyState(artifacts: Artifact[]): boolean {
  const has = (...holdings: (Holding | undefined)[]): boolean =>
    artifacts.some(
      (one) =>
        one.kind === 'checkpoint' && one.finding.verdict === 'whole' && holdings.includes(holdingOf(one.finding.facts)),
    );
  return !has('full', 'weights') && has('optimizer');
}

/** Of a parent's subfolders, and of the parent itself, those that complete each other. */
function findHalves<Key>(folders: Map<Key, Artifact[]>): Key[] {
  const all = [...folders].map(([key, artifacts]) => ({
    key,
    isState: holdsOnlyState(artifacts),
    ...contentsOf(artifacts),
  }));
  const models = all.filter(
    ({ holdings }) => holdings.has('weights') && !holdings.has('full') && !holdings.has('optimizer'),
  );
  const halves = all
    .filter(({ isState }) => isState)
    .flatMap((state) => {
      const isWrittenWith = ({ times }: Contents): boolean =>
        [...times].some(([moment, time]) => Math.abs(time - (state.times.get(moment) ?? NaN)) <= LONGEST_SAVE_MS);
      const partners = models.filter(isWrittenWith);
      return partners.length > 0 ? [state, ...partners] : [];
    });
  return [...new Set(halves.map(({ key }) => key))];
}

/** An artifact of a subfolder, as its parent sees it. */
function seenFromParent(subfolder: string, artifact: Artifact): Artifact {
  const inside = (name: string): string => `${subfolder}/${name}`;
  const { name, leftover } = artifact;
  const moved = { ...artifact, name: inside(name), leftover: leftover && { ...leftover, of: inside(leftover.of) } };
  if (moved.kind === 'pointer' && moved.reading.says === 'sibling')
    moved.reading = { ...moved.reading, target: inside(moved.reading.target) };
  return moved;
}

interface ScannedFolder {
  path: string;
  scanned: ReadonlyMap<string, ScannedEntry>;
  subfolders: ReadonlyMap<string, Subfolder>;
  triage: Triage;
}

/** Keeps track of which of a scan's folders are halves of a run. */
export class Halves<Folder extends ScannedFolder> {
  private readonly byParent = new Map<string, string[]>();

  constructor(
    private readonly disk: Disk,
    private readonly folders: ReadonlyMap<string, Folder>,
  ) {}

  /** Whether some of its subfolders are judged with it. */
  has(parent: string): boolean {
    return this.byParent.has(parent);
  }

  forget(parent: string): void {
    this.byParent.delete(parent);
  }

  /** The folder that a folder's files are judged in: itself, or its parent if it is a half. */
  hostOf(folder: string): string {
    return this.byParent.get(parentPath(folder))?.includes(folder) ? parentPath(folder) : folder;
  }

  /** What a folder is judged by: its `own` artifacts and its halves', or nothing if it is a half itself. */
  artifactsFor(path: string, own: Artifact[]): Artifact[] {
    const borrowed = allOf(this.byParent.get(path) ?? [], (half) =>
      artifactsOf(this.folders.get(half)?.scanned).map((artifact) => seenFromParent(baseName(half), artifact)),
    );
    return this.hostOf(path) === path ? own.concat(borrowed) : [];
  }

  /** Finds a folder's halves anew. Returns the folders that must be judged again, the parent last. */
  regroup(path: string): Folder[] {
    const [parent, before] = [this.folders.get(path), this.byParent.get(path) ?? []];
    const hasState = (folder: string): boolean =>
      holdsOnlyState(this.folders.get(folder)?.triage.judgement.artifacts ?? []);
    const subfolders = [...(parent?.subfolders.values() ?? [])];
    if (!parent || !(before.length > 0 || hasState(path) || subfolders.some((one) => hasState(one.path)))) return [];
    const own = subfolders.filter((one) => one.real === this.disk.absolute(one.path));
    const family = [parent, ...own.flatMap((one) => this.folders.get(one.path) ?? [])];
    const found = findHalves(new Map(family.map((one) => [one.path, artifactsOf(one.scanned)])));
    const halves = found.filter((one) => one !== path);
    if (halves.length > 0) this.byParent.set(path, halves);
    else this.forget(path);
    const changed = family.filter((one) => before.includes(one.path) || halves.includes(one.path));
    return before.length + halves.length > 0 ? [...changed, parent] : [];
  }
}
