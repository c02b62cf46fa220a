import { globOfSeries } from '../layout/globs';
import { isBestName, isSideName } from '../layout/names';
import { nameAtSameStep, withoutRank } from '../layout/roles';
import { progressInName } from '../layout/steps';
import { contentStampOf } from '../model/artifact';
import { groupBy, isDefined, sumOf } from '../model/collections';
import { guessed, type Evidence } from '../model/evidence';
import { configLine } from '../model/run-config';
import type { Entry, Save, Slot } from './entries';
import { BY_CONFIG, BY_FRAMEWORK } from './grouping';
import { describeHabit, writingSpan } from './habits';
import { compareCounters } from './order';

/** The same for the files that have one role in the saves of a line. */
const roleOf = ({ prefix }: Save, { name }: Slot): string =>
  prefix === undefined ? progressInName(name).series : `${progressInName(prefix).series}${name.slice(prefix.length)}`;

const entryOf = ({ main, leftovers }: Slot): Entry | undefined => (main?.checkpoint ? main : leftovers[0]);

const timeOf = (slot: Slot): number | undefined => entryOf(slot)?.position.modified;

function sizeOf(slot: Slot | undefined): number | undefined {
  const checkpoint = slot && entryOf(slot)?.checkpoint;
  return checkpoint && contentStampOf(checkpoint)?.size;
}

/** When the first of its files was written. */
const startOf = ({ slots }: Save): number => Math.min(...slots.map(timeOf).filter(isDefined));

function inStepOrder(saves: Save[]): Save[] {
  return saves
    .flatMap((save) => {
      const name = save.slots[0]?.name ?? '';
      const { counters } = progressInName(name);
      return counters.length > 0 && !isBestName(name) && !isSideName(name) ? [{ save, counters }] : [];
    })
    .sort((a, b) => compareCounters(a.counters, b.counters) ?? a.counters.length - b.counters.length)
    .map(({ save }) => save);
}

export interface AbsentPartner {
  save: Save;
  name: string;
  evidence: Evidence;
}

/**
 * A job killed between the files of a save leaves only whole ones: `G_300.pth` and no `D_300.pth`. It shows against
 * the saves before it in its line. Only the newest save counts, since people prune the parts of old ones.
 */
export function findAbsentPartners(saves: Save[]): AbsentPartner[] {
  if (saves.every(({ slots }) => slots.length === 1)) return [];
  const files = saves.filter(({ slots }) => slots.every((slot) => !entryOf(slot)?.checkpoint?.folder));
  return [...groupBy(files, ({ line }) => line).values()].flatMap((line) => findInLine(inStepOrder(line)));
}

function findInLine(ordered: Save[]): AbsentPartner[] {
  const newest = ordered.at(-1);
  const partner = newest?.slots[0];
  if (!newest || !partner) return [];
  const like = (save: Save, role: string): Slot | undefined => save.slots.find((slot) => roleOf(save, slot) === role);
  const earlier = ordered.slice(0, -1).filter((save) => like(save, roleOf(newest, partner)));
  const model = earlier.at(-1);
  const earlierPartner = model && like(model, roleOf(newest, partner));
  if (!model || !earlierPartner) return [];

  const stateOf = (slot: Slot): string | undefined => entryOf(slot)?.position.contents.state;
  const isSelfSufficient = newest.slots.some((slot) => stateOf(slot) === 'full');
  const span = writingSpan([startOf(model), startOf(newest)]);
  const declared = model.grouping === BY_CONFIG ? BY_CONFIG : undefined;
  // No line of the user's regroups what a framework has grouped.
  const globs = model.slots.map(({ name }) => globOfSeries(name));
  const setting = model.grouping === BY_FRAMEWORK ? undefined : configLine('together', globs);
  const growth = sumOf(newest.slots, (slot) => {
    const before = sizeOf(like(model, roleOf(newest, slot)));
    return before === undefined ? 0 : Math.max(0, (sizeOf(slot) ?? 0) - before);
  });
  // A job that goes over to fewer shards makes the others larger. A killed save leaves them as they were.
  const mayBeMerged = (slot: Slot): boolean =>
    (model.prefix !== undefined || withoutRank(slot.name) !== slot.name) && growth > (sizeOf(slot) ?? Infinity) / 2;
  return model.slots.flatMap((slot): AbsentPartner[] => {
    // Beside a full checkpoint, a file with no training state is an export that a restart does not need.
    const isExport = isSelfSufficient && stateOf(slot) !== 'full' && stateOf(slot) !== 'optimizer';
    const role = roleOf(model, slot);
    if (like(newest, role) || (isExport && !declared && model.grouping !== BY_FRAMEWORK)) return [];
    const name = nameAtSameStep(slot.name, earlierPartner.name, partner.name);
    const wroteIt = (save: Save): boolean => {
      const own = like(save, role);
      return own !== undefined && !((timeOf(own) ?? NaN) - startOf(save) > span);
    };
    const doubt = guessed(`It has no ${name}, though the save before it has ${slot.name}.`, setting);
    return [
      {
        save: newest,
        name,
        evidence: declared ?? (earlier.every(wroteIt) && !mayBeMerged(slot) ? describeHabit(earlier.length) : doubt),
      },
    ];
  });
}
