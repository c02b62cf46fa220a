import { groupBy } from '../model/collections';
import { isTrusted, mainsOf, type Entry, type Save } from '../series/entries';
import { loadableVersion, type Version } from '../series/resume';
import type { Series } from '../series/series';

export const differsFromSums = ({ checkpoint }: Entry): boolean =>
  checkpoint?.finding.verdict === 'whole' && checkpoint.finding.differsFrom !== undefined;

/**
 * The saves of a series that the rules count together, each oldest first: those that would load as they stand, and that
 * are known to continue one another. Weights alone are never counted in the place of a full state.
 */
export function findChains({ saves }: Series, incomplete: ReadonlySet<string>): Version[][] {
  const firsts = new Map<Save, Save>();
  for (const save of saves)
    firsts.set(save, (save.link?.evidence.basis === 'known' && firsts.get(save.link.before)) || save);
  const isSound = (entry: Entry): boolean =>
    !incomplete.has(entry.name) && entry.status === 'healthy' && isTrusted(entry) && !differsFromSums(entry);
  const versions = saves.flatMap((save) => (mainsOf(save).every(isSound) && loadableVersion(save)) || []);
  return [...groupBy(versions, ({ save }) => firsts.get(save)).values()].flatMap((chain) => [
    ...groupBy(chain, ({ weightsOnly }) => weightsOnly).values(),
  ]);
}
