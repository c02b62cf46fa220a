import { isBestName, isSideName } from '../layout/names';
import { nameAtSameStep } from '../layout/paired-files';
import { progressInName } from '../layout/steps';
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
