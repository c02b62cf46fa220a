import { allOf } from '../model/collections';
import type { Checkpoint } from '../model/artifact';
import type { WeightSize } from '../model/results/inspection';
import { trailOf } from '../series/course/trail';
import { sizeOfWeights } from '../series/weights';
import type { Scanner } from './scanner';

/** A chart has no room for more, so a longer run is sampled evenly. */
const MOST_WEIGHED = 400;

/** The size of the weights in each of a run's saves that can be sampled. */
export async function weighSaves(scanner: Scanner, run: string): Promise<WeightSize[]> {
  const trails =
    scanner.folders
      .get(run)
      ?.triage.judgement.series.map(trailOf)
      .filter(({ length }) => length > 0) ?? [];
  const every = Math.ceil(allOf(trails, (trail) => trail).length / MOST_WEIGHED);
  const weighed = trails.slice(-MOST_WEIGHED).map(async (trail) => {
    const leads = trail.filter((_, index) => (trail.length - 1 - index) % every === 0).map(({ lead }) => lead);
    const samples = await Promise.all(leads.map(({ checkpoint }) => scanner.samples.of(run, checkpoint as Checkpoint)));
    return leads.flatMap(({ name }, index) => {
      const sample = samples[index];
      if (!sample?.matrices.size) return [];
      const size = sizeOfWeights(sample, samples[0] ?? undefined, samples.at(-1) ?? undefined);
      return { path: scanner.pathOf(run, name), size: Number.isFinite(size) ? size : null };
    });
  });
  return (await Promise.all(weighed)).flat();
}
