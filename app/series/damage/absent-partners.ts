import { groupBy, sumOf } from '../../model/collections';
import { guessed, type Evidence } from '../../model/evidence';
import { configLine } from '../../model/run-config';
import { compareNumbers, globOf, isNumbered, nameAtSameStep, withoutExtension } from '../../names/name';
import { existingOf, sizeOf, slotNameOf, type Entry, type Save } from '../entries';
import { Habits, type Parts } from '../habits';
import { BY_CONFIG, BY_FRAMEWORK } from '../joins';

export interface AbsentPartner {
  save: Save;
  name: string;
  evidence: Evidence;
}

/** A save's files, by the place that each has in every save. Shards may differ in nothing but their last number. */
function placeFiles({ slots }: Save, isSharded: boolean): Map<string, Entry> {
  const placeOf = ({ name, parsed: { pattern } }: Entry): string =>
    isSharded && /#.*#/.test(pattern) ? `${pattern} ${withoutExtension(name).match(/\d+/g)?.at(-1)}` : pattern;
  return new Map(slots.map(existingOf).map((entry) => [placeOf(entry), entry]));
}

const toParts = (files: Map<string, Entry>): Parts =>
  new Map(
    [...files].map(([place, one]) => [
      place,
      { name: one.name, modified: one.modified ?? Infinity, size: sizeOf(one) },
    ]),
  );

/**
 * A job killed between the files of a save leaves only whole ones: `G_300.pth` and no `D_300.pth`. It shows against
 * the saves before it in its line. Only the newest save counts, since people prune the parts of old ones.
 */
export function findAbsentPartners(saves: Save[]): AbsentPartner[] {
  if (saves.every(({ slots }) => slots.length === 1)) return [];
  const numbered = saves.filter(({ lead: { parsed } }) => isNumbered(parsed) && parsed.standing !== 'best');
  return [...groupBy(numbered, ({ line }) => line).values()].flatMap((line) =>
    findInLine(line.sort((a, b) => compareNumbers(a.lead.parsed, b.lead.parsed) ?? 0)),
  );
}

function findInLine(line: Save[]): AbsentPartner[] {
  const isSharded = line.some((save) => placeFiles(save, false).size < save.slots.length);
  const filesOf = (save: Save): Map<string, Entry> => placeFiles(save, isSharded);
  const newest = line.at(-1) as Save;
  const own = filesOf(newest);
  const [place, partner] = [...own][0] as [string, Entry];
  const earlier = line.slice(0, -1).filter((save) => filesOf(save).has(place));
  const model = earlier.at(-1);
  if (!model) return [];

  const [previous, habits] = [filesOf(model), new Habits(toParts(own), earlier.map(filesOf).map(toParts))];
  const isSelfSufficient = [...own.values()].some(({ holding, facts }) => holding === 'full' && !facts.optimizesMore);
  const isStated = model.grouping === BY_CONFIG || model.grouping === BY_FRAMEWORK;
  // No line of the user's regroups what a framework has grouped.
  const globs = [...previous.values()].map(({ parsed }) => globOf(parsed));
  const setting = model.grouping === BY_FRAMEWORK ? undefined : configLine('together', globs);
  const growth = sumOf([...own], ([key, entry]) => Math.max(0, sizeOf(entry) - sizeOf(previous.get(key) ?? entry)));
  return [...previous].flatMap(([key, entry]): AbsentPartner[] => {
    // Beside a full checkpoint, a file with no training state is an export that a restart does not need.
    const isExport = isSelfSufficient && entry.holding !== 'full' && entry.holding !== 'optimizer';
    if (own.has(key) || (isExport && !isStated)) return [];
    const name = nameAtSameStep(slotNameOf(entry), slotNameOf(previous.get(place) as Entry), slotNameOf(partner));
    // A job that goes over to fewer shards makes the others larger. Shards are written in no fixed order.
    const isShard = model.grouping === BY_FRAMEWORK || entry.parsed.ranks.length > 0;
    const mayBeMeant = isShard ? growth > sizeOf(entry) / 2 : habits.seemsFinished();
    // A file of nothing but numbers may be an evaluation's, which the newest save has not had yet.
    const mayBeResult = !isStated && entry.holding === 'bookkeeping' && entry.facts.parts?.length === 0;
    const doubt = guessed(`It has no ${name}, though the save before it has ${entry.name}.`, setting);
    const evidence =
      model.grouping === BY_CONFIG ? BY_CONFIG : ((mayBeMeant || mayBeResult ? undefined : habits.of(key)) ?? doubt);
    return [{ save: newest, name, evidence }];
  });
}
