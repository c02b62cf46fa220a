import { LONG_ZERO_RUN } from '../../formats/binary/zeros';
import { holdingOf, type Facts } from '../../model/facts';
import type { Whole } from '../../model/finding';
import { isNumbered } from '../../names/name';
import { findingOf, isWhole, mainsOf, type Clock, type Entry, type Save, type Slot } from '../../series/entries';
import { compareProgress } from '../../series/order';
import * as say from '../../text/verdict/items';
import { formatNumber, sentences } from '../../text/wording';
import { describeValues } from '../divergence';

/** The unit in which a file's progress is shown: that of its name, or else steps. */
export function unitOf({ parsed, step, epoch }: Entry): 'step' | 'epoch' {
  const number = parsed.numbers.at(-1);
  return step === undefined || (epoch !== undefined && epoch === number && step !== number) ? 'epoch' : 'step';
}

/** "step 1,200", "epoch 3", or nothing. */
export function describeProgress(entry: Entry): string | undefined {
  const count = entry[unitOf(entry)];
  return count === undefined ? undefined : `${unitOf(entry)} ${formatNumber(count)}`;
}

/** "last.pt (step 1,200)", unless the name says as much. */
export function nameWithProgress(entry: Entry): string {
  const progress = !isNumbered(entry.parsed) && describeProgress(entry);
  return progress ? `${entry.name} (${progress})` : entry.name;
}

export function describeQuietPeriod(modified: number, { now, quietMs }: Clock): string {
  return modified > now + 2000 ? say.datedAhead(modified - now) : say.mayBeSaving(quietMs);
}

export function reasonFor(entry: Entry, slot: Slot, save: Save, clock: Clock): string {
  const writing = entry.status === 'writing' && describeQuietPeriod(save.activeAt ?? clock.now, clock);
  const finding = findingOf(entry);
  if (!finding) return sentences(describeMissing(slot, save), writing);
  if (finding.verdict === 'unreadable') return finding.reason;
  const leftover = entry.checkpoint?.leftover;
  if (!leftover) {
    if (finding.verdict === 'whole') return describeHealthy(finding, entry, save);
    return sentences(describeCommit(entry) ?? finding.reason, writing);
  }

  const isSalvage = leftover.isSalvage && finding.verdict === 'whole';
  if (isSalvage) return sentences(say.salvagedFrom(slot.name), writing);
  const noun = leftover.kind === 'backup' ? 'backup' : entry.checkpoint?.folder ? 'temp folder' : 'temp file';
  const own =
    finding.verdict === 'whole'
      ? sentences(say.wholeLeftover(noun, slot.name, describeProgress(entry)), describeZeroed(finding))
      : sentences(say.brokenLeftover(noun, slot.name, finding.verdict === 'torn'), finding.reason);
  if (writing) return sentences(own, writing);
  return sentences(own, leftover.kind === 'backup' ? describeBackup(entry, slot) : describeTemp(entry, slot));
}

/** Whether what a folder checkpoint waits for is a part that the user has salvaged, and not a rename that its job missed. */
export function isSalvageCommit({ checkpoint }: Entry): boolean {
  const { commit, parts = [] } = checkpoint?.folder ?? {};
  return parts.some(({ name, leftover }) => leftover?.isSalvage && commit?.renames.some(({ from }) => from === name));
}

function describeCommit(entry: Entry): string | undefined {
  const renames = entry.checkpoint?.folder?.commit?.renames;
  if (!renames) return undefined;
  const [from, to] = [renames.map((one) => one.from), renames.map((one) => one.to)];
  return isSalvageCommit(entry) ? say.awaitsSalvage(from, to) : say.awaitsRenames(from, to);
}

function describeMissing(slot: Slot, save: Save): string {
  const backup = slot.leftovers.find((entry) => entry.checkpoint?.leftover?.kind === 'backup');
  if (backup) return say.movedToBackup(backup.name);
  const partners = mainsOf(save).filter((entry) => entry.checkpoint);
  if (save.slots.length === 1 && slot.main?.evidence) return say.absent(slot.main.evidence.why);
  const others = partners.length > 0 ? partners : save.slots.flatMap(({ leftovers }) => leftovers);
  return say.absentPartner(others.map(({ name }) => name));
}

const describeZeroed = ({ zeroed }: Whole): string | undefined => (zeroed ? say.endsInZeros(LONG_ZERO_RUN) : undefined);

export const describeUngathered = ({ ungathered }: Facts = {}): string | undefined =>
  ungathered && say.ungathered(ungathered);

function describeHealthy(finding: Whole, entry: Entry, save: Save): string {
  const [{ tensors }, state] = [finding.facts, holdingOf(finding.facts)];
  const broken = save.slots.length > 1 ? mainsOf(save).filter((partner) => !isWhole(partner)) : [];
  return sentences(
    say.whole({
      isVerified: finding.depth === 'deep' && finding.checksums,
      progress: describeProgress(entry),
      tensors,
      state: state === 'full' || (state === 'weights' && save.slots.length === 1) ? state : undefined,
    }),
    broken.length > 0 && say.needsPartners(broken.map(({ name }) => name)),
    save.isMixed && say.MIXED,
    tensors === 0 && save.slots.length === 1 && say.NO_TENSOR,
    entry.parsed.ranks.length === 0 && describeUngathered(finding.facts),
    describeZeroed(finding),
    describeValues(finding.values),
    finding.note,
  );
}

function describeBackup(entry: Entry, { name, main }: Slot): string | undefined {
  if (!main?.checkpoint || main.checkpoint.folder) return undefined;
  const error = entry.checkpoint?.leftover?.blocksSaveWith;
  const dies = error && say.blocksSave(error);
  const ahead = isWhole(main) && isWhole(entry) && (compareProgress(entry, main) ?? 0) > 0;
  return sentences(ahead && say.furtherOn(name, describeProgress(main)), dies);
}

function describeTemp(entry: Entry, { main }: Slot): string | undefined {
  if (!isWhole(entry)) return undefined;
  return say.stoppedBeforeRename(main && isWhole(main) ? nameWithProgress(main) : undefined);
}
