import { greatest, isDefined } from '../../model/collections';
import { guessed, known } from '../../model/evidence';
import { isBad } from '../../model/report';
import { entriesOfSave, isTrusted, isWhole, type Entry, type Save, type Slot } from '../../series/entries';
import { belongTogether, compareInSlot } from '../../series/resume';
import { CAUTIONS, GROUNDS, SUMMARIES, theDamaged } from '../../text/verdict/fixes';
import { nameWithProgress } from '../report/describe';
import { isPinned, trashSteps, type PlannedFix, type Planner } from './planner';

/** Gives an intact backup or temp file the name that a job loads. */
export function proposeTakeover(planner: Planner, slot: Slot, winner: Entry, caution?: string): PlannedFix | undefined {
  const { stamp, leftover } = winner.checkpoint ?? {};
  if (!stamp || !leftover || leftover.isNameless || isPinned(winner.checkpoint) || isPinned(slot.main?.checkpoint))
    return undefined;
  const displaced = slot.main?.checkpoint && slot.main;
  const kind = leftover.kind === 'backup' ? 'restore' : 'promote';
  const old = displaced && (isWhole(displaced) ? nameWithProgress(displaced) : theDamaged(displaced.status, 'one'));
  return planner.add({
    kind,
    summary: SUMMARIES[kind](slot.name, nameWithProgress(winner), old),
    evidence: leftover.isDoubtful
      ? guessed(GROUNDS.mayStandFor(winner.name, slot.name))
      : known(GROUNDS.standsFor(winner.name, slot.name)),
    caution,
    names: displaced && isWhole(displaced) ? [winner.name] : [slot.name, winner.name],
    steps: [...trashSteps([displaced?.checkpoint]), { does: 'rename', name: winner.name, stamp, to: slot.name }],
    reliesOn: [winner],
  });
}

export function planRestores(planner: Planner): void {
  const { saves, pointers, artifacts } = planner.state;
  const taken = new Set(artifacts.filter(({ kind }) => kind !== 'checkpoint').map(({ name }) => name));
  const pointedAt = new Set(pointers.filter(({ works }) => works).map(({ target }) => target));

  for (const save of saves
    .filter(({ slots }) => slots.some(({ leftovers }) => leftovers.length > 0))
    .filter(isAtRest)) {
    const winners = new Map<Slot, Entry>();
    for (const slot of save.slots) {
      if (taken.has(slot.name) || (slot.main && !isBad(slot.main.status))) continue;
      const winner = greatest(slot.leftovers.filter(isTrusted), compareInSlot);
      if (winner) winners.set(slot, winner);
    }
    const result = save.slots.map((slot) => winners.get(slot) ?? slot.main).filter(isTrusted);
    let caution: string | undefined;
    if (result.length < save.slots.length) caution = CAUTIONS.partnerLost;
    else if (!belongTogether(result, save)) caution = CAUTIONS.mayMixSteps;
    else if (result.some((entry) => pointedAt.has(entry) && entry.checkpoint?.leftover)) {
      caution = CAUTIONS.pointedAt;
    }

    const fixes = [...winners]
      .map(([slot, winner]) => proposeTakeover(planner, slot, winner, caution))
      .filter(isDefined);
    for (const fix of fixes) fix.together.push(...fixes.filter((other) => other !== fix).map(({ id }) => id));
  }
}

/** Nothing in the save is being written, or could not be read and so may be better than what we would choose. */
export function isAtRest(save: Save): boolean {
  return save.activeAt === undefined && entriesOfSave(save).every(({ status }) => status !== 'unreadable');
}
