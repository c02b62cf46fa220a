import { matchesGlob } from '../layout/globs';
import { groupBy } from '../model/collections';
import { entriesOfSave, isTrusted, mainsOf, type Entry, type Save } from '../triage/entries';
import type { Judgement } from '../triage/judge';
import { compareVersions, loadableVersion, type Version } from '../triage/resume';

/** The saves that the rules count together. */
export interface PruneSeries {
  /** Those that would load as they stand, the oldest first. */
  versions: Version[];
  /** Those that would not, and so count towards no rule. */
  others: Save[];
}

export const differsFromSums = ({ checkpoint }: Entry): boolean =>
  checkpoint?.finding.verdict === 'whole' && checkpoint.finding.differsFrom !== undefined;

const isSound = (save: Save): boolean =>
  mainsOf(save).every((entry) => entry.status === 'healthy' && isTrusted(entry) && !differsFromSums(entry));

/**
 * Divides more finely than the verdict does, which can only keep more. Exports, an earlier try, and saves with names of
 * another shape each stand apart, so that none is counted in the place of a save that training could go on from.
 */
export function divideIntoSeries({ saves, present, config }: Judgement): PruneSeries[] {
  const keyOf = (save: Save): string => {
    const declared = config.series?.find((glob) => save.slots.some(({ name }) => matchesGlob(name, glob)));
    const shape = (loadableVersion(save)?.lead ?? entriesOfSave(save)[0])?.position.named.series;
    return JSON.stringify([declared, save.line, shape, present.past.has(save)]);
  };
  return [...groupBy(saves, keyOf).values()].flatMap((own) => {
    const versions = own.flatMap((save) => (isSound(save) && loadableVersion(save)) || []).sort(compareVersions);
    const counted = new Set(versions.map(({ save }) => save));
    const [full, weights] = [false, true].map((wanted) => versions.filter(({ weightsOnly }) => weightsOnly === wanted));
    return [
      { versions: weights ?? [], others: [] },
      { versions: full ?? [], others: own.filter((save) => !counted.has(save)) },
    ];
  });
}
