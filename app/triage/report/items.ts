import { contentStampOf, modifiedOf, type Artifact } from '../../model/artifact';
import { lossOf } from '../../model/facts';
import { childPath } from '../../model/files/paths';
import { isDamaged, type Whole } from '../../model/finding';
import { isBad, type Item, type Status, type Warning } from '../../model/report';
import {
  entriesOfSlot,
  findingOf,
  isWhole,
  lastTimeOf,
  mainsOf,
  type Clock,
  type Entry,
  type Save,
  type Slot,
} from '../../series/entries';
import { areWeightsOnly } from '../../series/resume';
import { asIsoTime, sentences } from '../../text/wording';
import type { JudgedAuxiliary } from '../auxiliary';
import { describeValues } from '../divergence';
import type { Judgement } from '../judge';
import type { JudgedPointer } from '../pointers';
import { describeQuietPeriod, describeUngathered, reasonFor } from './describe';

/** A judged folder as the rows of a report. */
export function listItems(folder: string, judgement: Judgement): Item[] {
  const { series, pointers, closed, auxiliary, clock } = judgement;
  const checkpoints: Item[] = [];
  const isOne = series.length === 1 && !series[0]?.doubted;
  let [training, next] = [-1, 0];
  for (const { saves, doubted } of series.toSorted((a, b) => lastTimeOf(a.saves) - lastTimeOf(b.saves))) {
    const first = next;
    training += doubted ? 2 : 1;
    for (const save of saves)
      for (const slot of save.slots)
        for (const entry of entriesOfSlot(slot)) {
          if (entry.status === 'unread') continue;
          const item = checkpointItem(folder, entry, slot, first, judgement);
          if (!isOne) item.training = training - Number(doubted?.includes(save) === true);
          next = Math.max(next, first + entry.rank + 1);
          checkpoints.push(item);
        }
  }
  return [
    ...checkpoints,
    ...pointers.map((pointer) => pointerItem(folder, pointer, clock)),
    ...auxiliary
      // A stray that is a checkpoint has its row already.
      .filter(({ name, auxiliary: { role } }) => role !== 'stray' || !judgement.entries.has(name))
      .map((one) => auxiliaryItem(folder, one, judgement)),
    ...closed.map(({ name, reason }): Item => ({
      path: childPath(folder, name),
      status: 'unreadable',
      kind: 'folder',
      reason,
      warnings: [],
    })),
  ];
}

/** Only an orphan says whether it is intact. */
function withIntact(item: Omit<Item, 'status'> & { status: Status }, intact: boolean): Item {
  return (item.status === 'orphaned' ? Object.assign(item, { intact }) : item) as Item;
}

const sizeOf = (artifact: Artifact | undefined): number | undefined => artifact && contentStampOf(artifact)?.size;

const timeOf = (artifact: Artifact | undefined): string | undefined => asIsoTime(artifact && modifiedOf(artifact));

function warningsOf(whole: Partial<Whole> | undefined): Warning[] {
  const warnings: Warning[] = whole?.zeroed ? ['zeroed'] : [];
  if (whole?.differsFrom) warnings.push('differs-from-sum');
  if (whole?.values?.nanTensors) warnings.push('non-finite');
  if (whole?.facts?.refusedClasses) warnings.push('refused-classes');
  return warnings;
}

/** `first` is the place at which its series begins. */
function checkpointItem(folder: string, entry: Entry, slot: Slot, first: number, judgement: Judgement): Item {
  const [{ clock, frameworks, restartRule }, save] = [judgement, entry.save as Save];
  // A model's file is not weights-only while its optimizer lies in the next one.
  const weightsOnly = save.slots.length === 1 || areWeightsOnly(mainsOf(save));
  const finding = findingOf(entry);
  const whole = finding?.verdict === 'whole' ? finding : undefined;
  const { step, epoch, holding, parsed, facts } = entry;
  const { loss, nonFiniteLoss, lossKey } = lossOf(facts);
  const warnings: Warning[] = whole ? [...(entry.checkpoint?.folder?.warnings ?? [])] : [];
  if (whole && holding === 'weights' && weightsOnly) warnings.push('weights-only');
  if (whole && !whole.checksums) warnings.push('no-checksum');
  if (whole && facts.ungathered && parsed.ranks.length === 0) warnings.push('no-usable-weights');
  if (whole && save.isMixed) warnings.push('mixed-steps');
  const loadedAs =
    restartRule?.loadedAs && (entry === save.lead || parsed.ranks.length === 0)
      ? restartRule.loadedAs(entry.name)
      : undefined;
  const format = finding?.verdict === 'unreadable' ? undefined : finding?.format;
  const onLoad = finding && 'onLoad' in finding && isBad(entry.status) ? finding.onLoad : undefined;
  return withIntact(
    {
      path: childPath(folder, entry.name),
      status: entry.status as Status,
      kind: entry.checkpoint?.leftover?.kind ?? 'checkpoint',
      order: first + entry.rank,
      leftoverOf: entry.checkpoint?.leftover && childPath(folder, slot.name),
      reason: reasonFor(entry, slot, save, clock),
      cause: isDamaged(finding) ? finding.cause : undefined,
      evidence: entry.evidence ?? entry.checkpoint?.folder?.evidence ?? save.doubt ?? save.grouping,
      warnings: warnings.concat(warningsOf(whole)),
      refusedClasses: whole?.facts.refusedClasses?.split(' '),
      loadedAs: loadedAs && childPath(folder, loadedAs),
      loaderError: onLoad?.outcome === 'crashes' ? onLoad.error : undefined,
      check: whole?.depth,
      verified: finding && 'verified' in finding ? finding.verified : undefined,
      nanTensors: whole?.values?.names,
      infinities: whole?.values?.infinite,
      format,
      can: frameworks.formats.abilitiesOf(format),
      size: sizeOf(entry.checkpoint),
      modified: timeOf(entry.checkpoint),
      step,
      epoch,
      loss,
      nonFiniteLoss,
      lossKey,
      metrics: facts.metrics,
      metricSteps: facts.metricSteps,
      learningRate: facts.learningRate,
      tensors: facts.tensors,
      optimizer:
        facts.parts?.includes('optimizer') ||
        (!facts.parts || facts.mayHoldMore || facts.tensors === 0 ? undefined : false),
      onTape: finding?.verdict === 'unreadable' ? finding.onTape : undefined,
    },
    isWhole(entry),
  );
}

function pointerItem(folder: string, { pointer, status, reason, works, behind }: JudgedPointer, clock: Clock): Item {
  return withIntact(
    {
      path: childPath(folder, pointer.name),
      status,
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

function auxiliaryItem(
  folder: string,
  { name, auxiliary, status, owner }: JudgedAuxiliary,
  { clock, frameworks }: Judgement,
): Item {
  const { role, reason, whole } = auxiliary;
  // A rank's own file is meant to hold only that rank's share.
  const isUngathered = !!whole?.facts?.ungathered && !/rank/.test(auxiliary.name);
  const since = owner?.status === 'writing' ? owner.modified : modifiedOf(auxiliary);
  return withIntact(
    {
      path: childPath(folder, name),
      status,
      kind: role,
      partOf: owner && role !== 'marker' ? childPath(folder, owner.name) : undefined,
      reason: sentences(
        reason,
        isUngathered && describeUngathered(whole.facts),
        describeValues(whole?.values),
        status === 'writing' && describeQuietPeriod(since ?? clock.now, clock),
      ),
      cause: auxiliary.cause,
      evidence: auxiliary.evidence,
      warnings:
        role === 'salvage'
          ? ['partial']
          : [...warningsOf(whole), ...(isUngathered ? (['no-usable-weights'] as const) : [])],
      refusedClasses: whole?.facts?.refusedClasses?.split(' '),
      rank: role === 'part' ? frameworks.rankOf(auxiliary.name) : undefined,
      loaderError: isBad(status) ? auxiliary.loaderError : undefined,
      check: whole?.depth,
      verified: whole?.verified,
      format: whole?.format ?? auxiliary.format,
      can: frameworks.formats.abilitiesOf(whole?.format ?? auxiliary.format),
      nanTensors: whole?.values?.names,
      infinities: whole?.values?.infinite,
      size: sizeOf(auxiliary),
      modified: timeOf(auxiliary),
      tensors: whole?.facts?.tensors,
      onTape: auxiliary.onTape,
    },
    whole !== undefined,
  );
}
