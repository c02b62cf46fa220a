import type { Artifact } from '../../model/artifact';
import { known } from '../../model/evidence';
import { findingOf, isTrusted, isWhole, mainsOf, type Entry, type Save, type Slot } from '../../series/entries';
import { compareProgress, hasProgress } from '../../series/order';
import { compareInSlot } from '../../series/resume';
import { CAUTIONS, GROUNDS, SUMMARIES } from '../../text/verdict/fixes';
import { describeProgress, nameWithProgress } from '../report/describe';
import { isPinned, trashSteps, type Planner } from './planner';
import { proposeTakeover } from './restore';

/** Decides on the temp files and backups that nothing else has used. */
export function planLeftovers(planner: Planner): void {
  const { saves, pointers, resume } = planner.state;
  const lastCopy = resume ? undefined : CAUTIONS.lastCopy;

  for (const save of saves) {
    for (const slot of save.slots) {
      for (const entry of slot.leftovers.filter(({ status }) => status === 'orphaned')) {
        if (slot.main?.status === 'unreadable') continue;
        const onlyTrace = slot.main?.status === 'missing' && save.slots.length > 1 ? CAUTIONS.onlyTrace : undefined;
        if (entry.checkpoint?.leftover?.kind === 'backup') planBackup(planner, entry, slot, save);
        else if (!isWhole(entry)) proposeDelete(planner, entry.checkpoint, lastCopy ?? onlyTrace);
        else offerBothSides(planner, entry, slot, CAUTIONS.isWhole);
      }
    }
  }

  for (const { pointer, status, works, target } of pointers) {
    if (status !== 'orphaned' || planner.fixThatRemoves(pointer.name)) continue;
    const agrees = pointers.some(
      (other) => other.pointer.name === pointer.leftover?.of && other.works && other.target === target,
    );
    const isSpent = pointer.leftover?.kind === 'temp' && (!works || agrees);
    const caution = isSpent ? undefined : CAUTIONS.mayRecordChoice;
    proposeDelete(planner, pointer, resume ? caution : CAUTIONS.noResumePoint);
  }
}

function proposeDelete(planner: Planner, artifact?: Artifact, caution?: string, reliesOn?: Entry[]): void {
  if (!artifact?.stamp || isPinned(artifact)) return;
  const named = planner.state.pointers.find(({ works, target }) => works && target?.name === artifact.name);
  planner.add({
    kind: 'delete',
    summary: SUMMARIES.delete(artifact.name, artifact.stamp.size),
    evidence: known(GROUNDS.neverLoaded(artifact.name)),
    caution: caution ?? (named && CAUTIONS.dangles(named.pointer.name)),
    names: [artifact.name],
    steps: trashSteps([artifact]),
    reliesOn,
  });
}

/** Two whole files for one name: either may be the one that is wanted. */
function offerBothSides(planner: Planner, entry: Entry, slot: Slot, caution: string): void {
  const { main } = slot;
  const isTemp = entry.checkpoint?.leftover?.kind === 'temp';
  if (main && isWhole(main) && isTrusted(entry) && !planner.fixThatFills(slot.name)) {
    const choice = CAUTIONS.bothWhole(nameWithProgress(main));
    if (compareInSlot(entry, main) > 0 || isTemp || !isTrusted(main)) proposeTakeover(planner, slot, entry, choice);
  }
  proposeDelete(planner, entry.checkpoint, caution, main && isWhole(main) ? [main] : []);
}

function planBackup(planner: Planner, backup: Entry, slot: Slot, save: Save): void {
  const { main } = slot;
  const finding = findingOf(main);
  if (!main || finding?.verdict !== 'whole') {
    const caution = planner.state.resume ? CAUTIONS.mainNotIntact(slot.name) : CAUTIONS.lastCopy;
    return proposeDelete(planner, backup.checkpoint, caution);
  }

  const gap = compareProgress(backup, main);
  let caution: string | undefined;
  if (gap === undefined ? hasProgress(backup) : gap > 0) {
    caution = CAUTIONS.mayBeAhead(nameWithProgress(main), describeProgress(backup));
  } else if (!finding.checksums) {
    caution = CAUTIONS.noChecksums(slot.name);
  } else if (main.holding === 'weights' && backup.holding === 'full') {
    caution = CAUTIONS.hasOptimizer(slot.name);
  } else if (!mainsOf(save).every(isWhole)) {
    caution = CAUTIONS.saveNotIntact;
  }
  if (caution) offerBothSides(planner, backup, slot, caution);
  else proposeDelete(planner, backup.checkpoint, undefined, mainsOf(save));
}
