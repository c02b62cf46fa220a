import type { Artifact } from '../../model/artifact';
import { known } from '../../model/evidence';
import { findingOf, isTrusted, isWhole, mainsOf, type Entry, type Save, type Slot } from '../../series/entries';
import { compareProgress, hasProgress } from '../../series/order';
import { compareInSlot } from '../../series/resume';
import { formatBytes } from '../../text/wording';
import { describeProgress, nameWithProgress } from '../report/describe';
import { LAST_COPY } from './bad-checkpoints';
import { isPinned, trashSteps, type Planner } from './planner';
import { proposeTakeover } from './restore';

const NO_RESUME_POINT = 'This run has no intact checkpoint, so nothing in it is removed unasked.';
const ONLY_TRACE = 'It is all that shows that the other files of its save lack a partner.';

/** Decides on the temp files and backups that nothing else has used. */
export function planLeftovers(planner: Planner): void {
  const { saves, pointers, resume } = planner.state;
  const lastCopy = resume ? undefined : LAST_COPY;

  for (const save of saves) {
    for (const slot of save.slots) {
      for (const entry of slot.leftovers.filter(({ status }) => status === 'orphaned')) {
        if (slot.main?.status === 'unreadable') continue;
        const onlyTrace = slot.main?.status === 'missing' && save.slots.length > 1 ? ONLY_TRACE : undefined;
        if (entry.checkpoint?.leftover?.kind === 'backup') planBackup(planner, entry, slot, save);
        else if (!isWhole(entry)) proposeDelete(planner, entry.checkpoint, lastCopy ?? onlyTrace);
        else offerBothSides(planner, entry, slot, 'It is whole, so only you can say that it is not needed.');
      }
    }
  }

  for (const { pointer, status, works, target } of pointers) {
    if (status !== 'orphaned' || planner.fixThatRemoves(pointer.name)) continue;
    const agrees = pointers.some(
      (other) => other.pointer.name === pointer.leftover?.of && other.works && other.target === target,
    );
    const isSpent = pointer.leftover?.kind === 'temp' && (!works || agrees);
    const caution = isSpent ? undefined : 'It may record which checkpoint was meant.';
    proposeDelete(planner, pointer, resume ? caution : NO_RESUME_POINT);
  }
}

function proposeDelete(planner: Planner, artifact?: Artifact, caution?: string, reliesOn?: Entry[]): void {
  if (!artifact?.stamp || isPinned(artifact)) return;
  const named = planner.state.pointers.find(({ works, target }) => works && target?.name === artifact.name);
  planner.add({
    kind: 'delete',
    summary: (remove) => `${remove(`${artifact.name} (${formatBytes(artifact.stamp?.size ?? 0)})`)}.`,
    evidence: known(`No job loads the name ${artifact.name}.`),
    caution: caution ?? (named && `${named.pointer.name} names it, and would be left naming nothing.`),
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
    const choice = `${nameWithProgress(main)} is whole too, so the choice is yours.`;
    if (compareInSlot(entry, main) > 0 || isTemp || !isTrusted(main)) proposeTakeover(planner, slot, entry, choice);
  }
  proposeDelete(planner, entry.checkpoint, caution, main && isWhole(main) ? [main] : []);
}

function planBackup(planner: Planner, backup: Entry, slot: Slot, save: Save): void {
  const { main } = slot;
  const finding = findingOf(main);
  if (!main || finding?.verdict !== 'whole') {
    const caution = planner.state.resume
      ? `${slot.name} is not intact, so this may be all that is left of it.`
      : LAST_COPY;
    return proposeDelete(planner, backup.checkpoint, caution);
  }

  const gap = compareProgress(backup, main);
  let caution: string | undefined;
  if (gap === undefined ? hasProgress(backup) : gap > 0) {
    caution = `It is at ${describeProgress(backup) ?? 'a later step'}, which ${nameWithProgress(main)} may not have reached.`;
  } else if (!finding.checksums) {
    caution = `${slot.name} has no checksums, so nothing can prove that its data is right.`;
  } else if (main.holding === 'weights' && backup.holding === 'full') {
    caution = `It holds optimizer state, and ${slot.name} does not.`;
  } else if (!mainsOf(save).every(isWhole)) {
    caution = 'Another file of the same save is not intact, so the whole save before it may be needed.';
  }
  if (caution) offerBothSides(planner, backup, slot, caution);
  else proposeDelete(planner, backup.checkpoint, undefined, mainsOf(save));
}
