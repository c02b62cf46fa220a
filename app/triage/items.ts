import { contentStampOf, modifiedOf, type Artifact } from '../layouts/artifact';
import { isAccessoryName, isOptimizerName } from '../layouts/paired-files';
import { rankOf } from '../layouts/ranks';
import { isBad, type Item, type Status, type Warning } from '../report';
import { childPath } from '../text/paths';
import { sentences } from '../text/wording';
import { describeQuietPeriod, reasonFor } from './describe';
import { describeValues } from './divergence';
import { entriesOfSlot, findingOf, isWhole, mainsOf, type Clock, type Entry, type Save, type Slot } from './entries';
import type { Judgement } from './judge';
import type { JudgedLoose } from './loose';
import { countsOf } from './order';
import type { JudgedPointer } from './pointers';

/** A judged folder as the rows of a report. */
export function listItems(folder: string, { saves, pointers, closed, loose, clock }: Judgement): Item[] {
  const checkpoints: Item[] = [];
  for (const save of saves) {
    const weightsOnly = isWeightsOnly(save);
    for (const slot of save.slots)
      for (const entry of entriesOfSlot(slot))
        checkpoints.push(checkpointItem(folder, entry, slot, save, weightsOnly, clock));
  }
  return [
    ...checkpoints,
    ...pointers.map((pointer) => pointerItem(folder, pointer, clock)),
    ...loose.map((one) => looseItem(folder, one, clock)),
    ...closed.map(({ name, reason }): Item => ({
      path: childPath(folder, name),
      status: 'unreadable',
      kind: 'folder',
      reason,
      warnings: [],
    })),
  ];
}

/** A model's file is not weights-only while its optimizer lies in the next one. */
function isWeightsOnly(save: Save): boolean {
  if (save.slots.length === 1) return true;
  const substantial = mainsOf(save).filter(({ name }) => !isAccessoryName(name));
  return (
    substantial.length <= 1 ||
    substantial.every(({ name, position }) => position.contents.state === 'weights' && !isOptimizerName(name))
  );
}

/** Only an orphan says whether it is intact. */
function withIntact(item: Omit<Item, 'status'> & { status: Status }, intact: boolean): Item {
  return (item.status === 'orphaned' ? Object.assign(item, { intact }) : item) as Item;
}

const sizeOf = (artifact: Artifact | undefined): number | undefined => artifact && contentStampOf(artifact)?.size;

function timeOf(artifact: Artifact | undefined): string | undefined {
  const modified = new Date((artifact && modifiedOf(artifact)) ?? NaN);
  return Number.isNaN(modified.getTime()) ? undefined : modified.toISOString();
}

function checkpointItem(
  folder: string,
  entry: Entry,
  slot: Slot,
  save: Save,
  weightsOnly: boolean,
  clock: Clock,
): Item {
  const finding = findingOf(entry);
  const whole = finding?.verdict === 'whole' ? finding : undefined;
  const { step, epoch } = countsOf(entry.position);
  const { state, loss, tensors } = entry.position.contents;
  const warnings: Warning[] = whole ? [...(entry.checkpoint?.folder?.warnings ?? [])] : [];
  if (whole && state === 'weights' && weightsOnly && !isAccessoryName(slot.name)) warnings.push('weights-only');
  if (whole && !whole.checksums) warnings.push('no-checksum');
  if (whole?.zeroed) warnings.push('zeroed');
  if (whole?.values?.nanTensors) warnings.push('non-finite');
  const onLoad = finding && 'onLoad' in finding && isBad(entry.status) ? finding.onLoad : undefined;
  return withIntact(
    {
      path: childPath(folder, entry.name),
      status: entry.status,
      kind: entry.checkpoint?.leftover?.kind ?? 'checkpoint',
      leftoverOf: entry.checkpoint?.leftover && childPath(folder, slot.name),
      reason: reasonFor(entry, slot, save, clock),
      // An array that has been pushed to keeps room for 16 more.
      warnings: warnings.slice(),
      loaderError: onLoad?.outcome === 'crashes' ? onLoad.error : undefined,
      check: whole?.depth,
      verified: finding && 'verified' in finding ? finding.verified : undefined,
      nanTensors: whole?.values?.names,
      infinities: whole?.values?.infinite,
      format: finding?.verdict === 'unreadable' ? undefined : finding?.format,
      size: sizeOf(entry.checkpoint),
      modified: timeOf(entry.checkpoint),
      step,
      epoch,
      loss,
      tensors,
      optimizer: state === undefined || state === 'unclear' ? undefined : state !== 'weights',
      onTape: finding?.verdict === 'unreadable' ? finding.onTape : undefined,
    },
    isWhole(entry),
  );
}

function pointerItem(folder: string, { pointer, status, reason, works, behind }: JudgedPointer, clock: Clock): Item {
  return withIntact(
    {
      path: childPath(folder, pointer.name),
      status: status,
      kind: pointer.leftover?.kind ?? 'pointer',
      reason: sentences(
        reason,
        status === 'writing' && describeQuietPeriod(pointer.stamp?.modified ?? clock.now, clock),
      ),
      warnings: behind ? ['behind'] : [],
      check: status === 'healthy' ? 'quick' : undefined,
      size: sizeOf(pointer),
      modified: timeOf(pointer),
    },
    works,
  );
}

function looseItem(folder: string, { name, loose, status, owner }: JudgedLoose, clock: Clock): Item {
  const { role, reason, whole } = loose;
  const warnings: Warning[] = role === 'salvage' ? ['partial'] : whole?.zeroed ? ['zeroed'] : [];
  if (whole?.values?.nanTensors) warnings.push('non-finite');
  const since = owner?.status === 'writing' ? owner.position.modified : modifiedOf(loose);
  return withIntact(
    {
      path: childPath(folder, name),
      status: status,
      kind: role,
      partOf: owner && role !== 'marker' ? childPath(folder, owner.name) : undefined,
      reason: sentences(
        reason,
        describeValues(whole?.values),
        status === 'writing' && describeQuietPeriod(since ?? clock.now, clock),
      ),
      warnings,
      rank: role === 'part' ? rankOf(loose.name) : undefined,
      loaderError: isBad(status) ? loose.loaderError : undefined,
      check: whole?.depth,
      verified: whole?.verified,
      format: whole?.format ?? loose.format,
      nanTensors: whole?.values?.names,
      infinities: whole?.values?.infinite,
      size: sizeOf(loose),
      modified: timeOf(loose),
      tensors: whole?.contents?.tensors,
      onTape: loose.onTape,
    },
    whole !== undefined,
  );
}
