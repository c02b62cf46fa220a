import { matchesGlob } from '../layout/globs';
import type { NamedProgress } from '../layout/steps';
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
  /** The user has said that these are one series. */
  isDeclared: boolean;
}

export const differsFromSums = ({ checkpoint }: Entry): boolean =>
  checkpoint?.finding.verdict === 'whole' && checkpoint.finding.differsFrom !== undefined;

/** The numbers in a name beside its labelled step and epoch, such as a client's. */
function otherNumbers({ counters, step, epoch }: NamedProgress): number[] {
  const rest = (step ?? epoch) === undefined ? [] : [...counters];
  for (const own of [step, epoch]) if (own !== undefined && rest.includes(own)) rest.splice(rest.lastIndexOf(own), 1);
  return rest;
}

const isSound = (save: Save, incomplete: ReadonlySet<string>): boolean =>
  mainsOf(save).every(
    (entry) => !incomplete.has(entry.name) && entry.status === 'healthy' && isTrusted(entry) && !differsFromSums(entry),
  );

/**
 * Divides more finely than the verdict does, which can only keep more. Exports, an earlier try, and saves with names of
 * another shape each stand apart, so that none is counted in the place of a save that training could go on from.
 */
export function divideIntoSeries(
  { saves, present, config }: Judgement,
  incomplete: ReadonlySet<string>,
): PruneSeries[] {
  const declaredOf = (save: Save): string | undefined =>
    config.series?.find((glob) => save.slots.some(({ name }) => matchesGlob(name, glob)));
  const keyOf = (save: Save): string => {
    const named = (loadableVersion(save)?.lead ?? entriesOfSave(save)[0])?.position.named;
    const shape = declaredOf(save) ?? [save.line, named?.series, named && otherNumbers(named)];
    return JSON.stringify([shape, present.past.has(save)]);
  };
  return [...groupBy(saves, keyOf).values()].flatMap((own) => {
    const versions = own
      .flatMap((save) => (isSound(save, incomplete) && loadableVersion(save)) || [])
      .sort(compareVersions);
    const counted = new Set(versions.map(({ save }) => save));
    const [full, weights] = [false, true].map((wanted) => versions.filter(({ weightsOnly }) => weightsOnly === wanted));
    const isDeclared = own.every(declaredOf);
    return [
      { versions: weights ?? [], others: [], isDeclared },
      { versions: full ?? [], others: own.filter((save) => !counted.has(save)), isDeclared },
    ];
  });
}
