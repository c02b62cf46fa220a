import type { Artifact } from '../model/artifact';
import { holdingOf, type Holding } from '../model/facts';
import { parseName } from '../names/name';
import { SAME_SAVE_MS } from '../series/habits';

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
export function holdsOnlyState(artifacts: Artifact[]): boolean {
  const has = (...holdings: (Holding | undefined)[]): boolean =>
    artifacts.some(
      (one) =>
        one.kind === 'checkpoint' && one.finding.verdict === 'whole' && holdings.includes(holdingOf(one.finding.facts)),
    );
  return !has('full', 'weights') && has('optimizer');
}

/** Of a parent's subfolders, and of the parent itself, those that complete each other. */
export function findHalves<Key>(folders: Map<Key, Artifact[]>): Key[] {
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
export function seenFromParent(subfolder: string, artifact: Artifact): Artifact {
  const inside = (name: string): string => `${subfolder}/${name}`;
  const { name, leftover } = artifact;
  const moved = { ...artifact, name: inside(name), leftover: leftover && { ...leftover, of: inside(leftover.of) } };
  if (moved.kind === 'pointer' && moved.reading.says === 'sibling')
    moved.reading = { ...moved.reading, target: inside(moved.reading.target) };
  return moved;
}
