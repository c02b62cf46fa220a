import { LONG_ZERO_RUN } from '../../formats/binary/zeros';
import { holdingOf, type Facts } from '../../model/facts';
import type { Whole } from '../../model/finding';
import { isNumbered } from '../../names/name';
import { findingOf, isWhole, mainsOf, type Clock, type Entry, type Save, type Slot } from '../../series/entries';
import { compareProgress } from '../../series/order';
import { countOf, formatBytes, formatDuration, formatNumber, listOf, sentences } from '../../text/wording';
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
  if (modified > now + 2000) {
    return `Dated ${formatDuration(modified - now)} in the future, so the storage's clock may be ahead of this machine's. It is left alone.`;
  }
  return `A job may still be saving: it is left alone until it has been quiet for ${formatDuration(quietMs)}.`;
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
  if (isSalvage) return sentences(`Salvaged from ${slot.name}, with nothing lost.`, writing);
  const noun = leftover.kind === 'backup' ? 'backup' : entry.checkpoint?.folder ? 'temp folder' : 'temp file';
  const progress = describeProgress(entry);
  const own =
    finding.verdict === 'whole'
      ? sentences(`Whole ${noun} of ${slot.name}${progress ? ` at ${progress}` : ''}.`, describeZeroed(finding))
      : `${finding.verdict === 'torn' ? 'Partial' : 'Damaged'} ${noun} of ${slot.name}. ${finding.reason}`;
  if (writing) return sentences(own, writing);
  return sentences(own, leftover.kind === 'backup' ? describeBackup(entry, slot) : describeTemp(entry, slot));
}

function describeCommit({ checkpoint }: Entry): string | undefined {
  const renames = checkpoint?.folder?.commit?.renames;
  if (!renames) return undefined;
  const [from, to] = [listOf(renames.map(({ from }) => from)), listOf(renames.map(({ to }) => to))];
  return `Every part is whole, but the save stopped before renaming ${from} to ${to}.`;
}

function describeMissing(slot: Slot, save: Save): string {
  const backup = slot.leftovers.find((entry) => entry.checkpoint?.leftover?.kind === 'backup');
  if (backup) return `Not there: a save moved it to ${backup.name} and stopped before writing it again.`;
  const partners = mainsOf(save).filter((entry) => entry.checkpoint);
  if (save.slots.length === 1 && slot.main?.evidence) return `Not there. ${slot.main.evidence.why}`;
  const others = partners.length > 0 ? partners : save.slots.flatMap(({ leftovers }) => leftovers);
  return `Not there, though it belongs with ${listOf(others.map(({ name }) => name))}: the save stopped between its files.`;
}

function describeZeroed({ zeroed }: Whole): string | undefined {
  if (!zeroed) return undefined;
  return `It ends in ${formatBytes(LONG_ZERO_RUN)} or more of zeros and has no checksum, so that data may never have been written.`;
}

export const describeUngathered = ({ ungathered }: Facts = {}): string | undefined =>
  ungathered &&
  `It holds no usable weights: its tensors are ${ungathered}, as ZeRO-3 and FSDP leave them unless they are gathered.`;

function describeHealthy(finding: Whole, entry: Entry, save: Save): string {
  const [{ tensors }, state] = [finding.facts, holdingOf(finding.facts)];
  const holds = [
    describeProgress(entry),
    tensors ? countOf(tensors, 'tensor') : undefined,
    state === 'full' ? 'with optimizer state' : undefined,
    state === 'weights' && save.slots.length === 1 ? 'weights only' : undefined,
  ].filter(Boolean);
  const passed = finding.depth === 'deep' && finding.checksums ? 'Every checksum matches' : 'Whole';
  const broken = save.slots.length > 1 ? mainsOf(save).filter((partner) => !isWhole(partner)) : [];
  return sentences(
    `${passed}${holds.length > 0 ? `${holds[0]?.startsWith('with ') ? ',' : ':'} ${holds.join(', ')}` : ''}.`,
    broken.length > 0 && `It cannot be used without ${listOf(broken.map(({ name }) => name))}.`,
    save.isMixed && 'The files of its save hold different steps, so they cannot be used together.',
    tensors === 0 && save.slots.length === 1 && 'It holds no tensor, so it is nothing to resume from.',
    entry.parsed.ranks.length === 0 && describeUngathered(finding.facts),
    describeZeroed(finding),
    describeValues(finding.values),
    finding.note,
  );
}

function describeBackup(entry: Entry, { name, main }: Slot): string | undefined {
  if (!main?.checkpoint || main.checkpoint.folder) return undefined;
  const error = entry.checkpoint?.leftover?.blocksSaveWith;
  const dies = error && `If the job's script made it, its next save dies on it with "${error}".`;
  const ahead = isWhole(main) && isWhole(entry) && (compareProgress(entry, main) ?? 0) > 0;
  return sentences(
    ahead && `It is further on than ${name}, which is at ${describeProgress(main) ?? 'an earlier step'}.`,
    dies,
  );
}

function describeTemp(entry: Entry, { main }: Slot): string | undefined {
  if (!isWhole(entry)) return undefined;
  const stopped = 'The save stopped just before its rename';
  return main && isWhole(main) ? `${stopped}, so a job still loads ${nameWithProgress(main)}.` : `${stopped}.`;
}
