import { sumOf } from '../model/collections';
import type { SaveFate } from '../model/results/prune';
import type { Run, Space } from '../model/report';
import { formatBytes, listOf } from './wording';

/** A sentence, if the run's next save will not fit on its disk. */
export function describeShortage({ saveBytes }: Run, space: Space | null | undefined): string | undefined {
  if (!space) return undefined;
  if (space.freeInodes === 0) return 'The next save will not fit: the disk has no inodes left.';
  if (!saveBytes || saveBytes <= space.freeBytes) return undefined;
  return `The next save will not fit: it needs about ${formatBytes(saveBytes)}, and ${formatBytes(space.freeBytes)} is free.`;
}

/** The same for all the runs of one disk. */
export function describeFullDisk(runs: Run[], space: Space | null | undefined, disk = 'The disk'): string | undefined {
  if (!space) return undefined;
  if (space.freeInodes === 0) return `${disk} is full: it has no inodes left, so no save will fit.`;
  if (space.freeBytes === 0) return `${disk} is full, so no save will fit.`;
  const names = runs.filter((run) => describeShortage(run, space)).map(({ name, path }) => name ?? path);
  if (names.length === 0) return undefined;
  return `${disk} is too full for the next save of ${listOf(names)}: ${formatBytes(space.freeBytes)} is free.`;
}

/** Why pruning passes a folder by. */
export const describeLinked = (name: string, linkedTo: string): string =>
  `${name} lies behind a link that leads out of this folder, so it is left alone. To prune it, open ${linkedTo}.`;

export const describeAllLinked = (names: string[]): string =>
  `${listOf(names)} ${names.length === 1 ? 'lies behind a link, and is' : 'lie behind links, and are'} left alone.`;

export const QUOTA_UNSEEN = 'A quota may leave you less, and does not show here.';

export const STALE_LISTINGS = 'This mount caches its listings, so a new save can take minutes to show.';

/** What pruning these saves frees in the end. */
export function describeFreed(going: SaveFate[]): string {
  const [taken, freed] = [sumOf(going, ({ diskBytes }) => diskBytes), sumOf(going, ({ freedBytes }) => freedBytes)];
  const rest = freed < taken ? `; another ${formatBytes(taken - freed)} has other hard links` : '';
  return `Once they are gone for good, that frees ${formatBytes(freed)}${rest}.`;
}

export const KEPT_BY_RUN =
  '"run" keeps this copy of a save that it gave to a job, since no later save is known to continue it.';

export const MAY_BE_FINAL = 'A save with whole weights that are newer than any left in its run may be a final model';
export const SPARED_WEIGHTS = `${MAY_BE_FINAL}, so it only ever goes to the trash.`;

export const RECORDED_AS_BEST = 'Its framework records it as the best.';
