import { groupBy } from '../collections';
import { isBestName, isSideName } from '../layouts/names';
import { nameAtSameStep } from '../layouts/paired-files';
import { progressInName } from '../layouts/steps';
import type { Save, Slot } from './entries';
import { compareCounters } from './order';

const seriesOf = (slot: Slot): string => progressInName(slot.name).series;

const stateOf = ({ main, leftovers }: Slot): string | undefined =>
  (main?.checkpoint ? main : leftovers[0])?.position.contents.state;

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

/**
 * A job killed between the files of a save leaves only whole ones: `G_300.pth` and no `D_300.pth`. It shows against
 * the saves before it. Only the newest save counts, since people prune the parts of old ones.
 */
export function findAbsentPartners(saves: Save[]): [Save, string][] {
  if (saves.every(({ slots }) => slots.length === 1)) return [];
  const ordered = inStepOrder(saves);
  const [before, model, newest] = [ordered.at(-3), ordered.at(-2), ordered.at(-1)];
  const partner = newest?.slots[0];
  const earlierPartner = partner && model?.slots.find((slot) => seriesOf(slot) === seriesOf(partner));
  if (!model || !newest || !partner || !earlierPartner) return [];

  const has = (save: Save, slot: Slot): boolean => save.slots.some((other) => seriesOf(other) === seriesOf(slot));
  const selfSufficient = newest.slots.some((slot) => stateOf(slot) === 'full');
  return (
    model.slots
      .filter((slot) => !has(newest, slot) && (!before || has(before, slot)))
      // Beside a full checkpoint, a file with no training state is an export that a restart does not need.
      .filter((slot) => !selfSufficient || stateOf(slot) === 'full' || stateOf(slot) === 'optimizer')
      .map((slot) => [newest, nameAtSameStep(slot.name, earlierPartner.name, partner.name)])
  );
}

const NUMBERED_SHARD = /-(\d+)-of-(\d{1,5})(?=\.\w+$)/;

/** `model-00002-of-00003.safetensors` says how many it is one of. They count from 1, unless one is numbered 0. */
export function findAbsentShards(saves: Save[]): [Save, string][] {
  const sharded = saves.filter(({ slots }) => slots.some(({ name }) => name.includes('-of-')));
  return sharded.flatMap((save) => {
    const shards = save.slots.map(({ name }) => name).filter((name) => NUMBERED_SHARD.test(name));
    const sets = groupBy(shards, (name) => name.replace(NUMBERED_SHARD, '-#-of-$2'));
    return [...sets.values()].flatMap((names) => {
      const [name = ''] = names;
      const [, digits = '', total = ''] = NUMBERED_SHARD.exec(name) ?? [];
      const present = new Set(names.map((one) => Number(NUMBERED_SHARD.exec(one)?.[1])));
      const numbers = Array.from({ length: Number(total) }, (_, index) => index + Number(!present.has(0)));
      const nameOf = (number: number): string =>
        name.replace(NUMBERED_SHARD, `-${String(number).padStart(digits.length, '0')}-of-${total}`);
      return numbers.filter((number) => !present.has(number)).map((number): [Save, string] => [save, nameOf(number)]);
    });
  });
}
