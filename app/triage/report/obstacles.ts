import { meantUpTo } from '../../model/notes';
import { GOING_BACK, isBad } from '../../model/report';
import {
  awaitsCommit,
  counterOf,
  isHollow,
  isWhole,
  isWholeSave,
  slotNameOf,
  wholeFindingOf,
  type Entry,
  type Save,
} from '../../series/entries';
import { APART_MS } from '../../series/habits';
import { compareTimes, gapBetween } from '../../series/order';
import { isPast } from '../../series/present';
import { holdsNoTensor, isLeftover, mayBeNewer, type Version } from '../../series/resume';
import * as say from '../../text/verdict/remarks';
import { hangsRestart } from '../auxiliary';
import { divergenceIn, findEarlierNaN } from '../divergence';
import type { Judgement } from '../judge';
import { isSalvageCommit } from './describe';

/** What is wrong in a run that can be resumed. Anything here but the notes denies the run its tick. */
export interface Obstacles {
  /** The saves and pointers that are damaged, and that a restart may meet. */
  damaged: Damaged[];
  /** Damage to anything else. */
  otherDamage: Damaged[];
  /** About the resume point itself. */
  flaws: string[];
  others: Obstacle[];
  notes: string[];
}

export interface Damaged {
  name: string;
  status: string;
}

export interface Obstacle {
  text: string;
  /** The files that it names. If the verdict has named one already, `again` is said in its place. */
  about: string[];
  again?: string;
}

export const isSaid = <T>(remark: T | false | undefined): remark is T => !!remark;

const about = (name: string, text: string, again?: string): Obstacle => ({ text, about: [name], again });

function shortcomingOf(lead: Entry): say.Shortcoming {
  if (wholeFindingOf(lead)?.zeroed) return 'zeroed';
  if (isHollow(lead)) return 'hollow';
  if (holdsNoTensor(lead)) return 'no-tensor';
  return lead.holding === 'weights' ? 'weights' : 'partial';
}

/** Whole saves that are newer than the resume point, and no use. One that is named unlike the run's saves is an export. */
function findPassedOver({ present }: Judgement, resume: Version): { passedOver?: Obstacle; exported?: Obstacle } {
  const { saves } = present.own;
  const mixed = saves.find(({ isMixed }) => isMixed)?.slots.map(({ name }) => name);
  const newer = saves.filter(
    (save) =>
      isWholeSave(save) && save.lead.status === 'healthy' && (gapBetween(counterOf(save), resume.counter) ?? 0) > 0,
  );
  const describe = (save: Save | undefined): Obstacle | undefined =>
    save && about(save.lead.name, say.newerBut(save.lead.name, shortcomingOf(save.lead)));
  const isSave = ({ line, isRewritten }: Save): boolean => line === resume.save.line || isRewritten === true;
  return {
    passedOver: mixed ? { text: say.mixedSteps(mixed), about: mixed } : describe(newer.findLast(isSave)),
    exported: describe(newer.findLast((save) => !isSave(save))),
  };
}

export const isOlder = (picked: Entry | undefined, { counter }: Version): boolean =>
  !!picked && isWhole(picked) && (gapBetween(counter, picked) ?? 0) > 0;

export function findOtherDamage({ entries, auxiliary }: Judgement, mentioned?: Set<Entry>): Damaged[] {
  const saves = [...entries.values()].filter((entry) => isBad(entry.status) && !mentioned?.has(entry));
  const files = auxiliary.filter(({ status, owner }) => isBad(status) && (!owner || owner.status === 'healthy'));
  return [...saves, ...files];
}

/** The files that are no checkpoints, and on which a restart may hang or crash. */
function findSideFiles({ auxiliary }: Judgement): Obstacle[] {
  const stale = auxiliary.filter((one) => one.auxiliary.role === 'rendezvous' && one.status === 'orphaned');
  const [cut, whole] = [stale.find(hangsRestart), stale.find((one) => !hangsRestart(one))];
  const strays = auxiliary
    .filter((one) => one.auxiliary.role === 'stray' && one.auxiliary.crashesRestart)
    .map(({ name }) => name);
  return [
    cut && about(cut.name, say.cutRendezvous(cut.name)),
    whole && about(whole.name, say.staleRendezvous(whole.name)),
    strays.length > 0 && { text: say.moveOut(strays), about: strays.length > 1 ? [] : strays, again: say.MOVE_IT_OUT },
  ].filter(isSaid);
}

/** Finds a backup that would make the job's next save fail, since it lies beside a name that is saved again. */
function findFatalBackup({ saves }: Judgement, resume: Version): Entry | undefined {
  const isBackupFile = ({ status, checkpoint }: Entry): boolean =>
    status === 'orphaned' && checkpoint?.leftover?.blocksSaveWith !== undefined && !checkpoint.folder;
  for (const { slots } of saves) {
    for (const { main, leftovers } of slots) {
      const backup = main?.status === 'healthy' ? leftovers.find(isBackupFile) : undefined;
      if (backup && main && (main.parsed.numbers.length === 0 || resume.entries.includes(main))) return backup;
    }
  }
  return undefined;
}

/** A cut save below the resume point that was written after it may be the first of a job that started over. */
function findLateLowSave(current: Entry[], resume: Version): Entry | undefined {
  return current.find(
    (entry) =>
      (entry.status === 'torn' || entry.status === 'writing') &&
      entry.save?.line === resume.save.line &&
      (gapBetween(entry, resume.counter) ?? 0) < 0 &&
      compareTimes(entry, resume.counter) > APART_MS,
  );
}

function findFlaws(judgement: Judgement, resume: Version, picked: Entry | undefined, isSettled: boolean): string[] {
  const { restartRule: rule } = judgement;
  const { entries, lead } = resume;
  const uncommitted = entries.find(awaitsCommit);
  const leftovers = isSettled ? entries.filter(isLeftover).map(({ name }) => name) : [];
  const earlierNaN = !divergenceIn(judgement) && findEarlierNaN(judgement);
  // A framework finds its saves by their names, and says nothing of one that has been given another.
  const isUnseen = rule?.picks === 'highest' && !rule.guess && rule.sees?.test(slotNameOf(lead)) === false;
  return [
    uncommitted && (isSalvageCommit(uncommitted) ? say.AWAITS_SALVAGE : say.AWAITS_RENAME),
    leftovers.length > 0 && (entries.length === 1 ? say.NEEDS_ITS_NAME : say.partsNeedNames(leftovers)),
    isUnseen && isOlder(picked, resume) && say.unseenBy(rule.name),
    entries.length === 1 && lead.facts.ungathered && say.ungathered(lead.facts.ungathered),
    earlierNaN && say.earlierNaN(earlierNaN.lead.name),
  ].filter(isSaid);
}

/** `current` are the entries of the present series, and `picked` is what a restart loads. */
export function findObstacles(
  judgement: Judgement,
  resume: Version,
  { current, picked, isSettled }: { current: Entry[]; picked: Entry | undefined; isSettled: boolean },
): Obstacles {
  const { present, config, notes, course, restartRule } = judgement;
  const inTheWay = current.filter(
    (entry) =>
      isBad(entry.status) &&
      !resume.entries.includes(entry) &&
      (mayBeNewer(entry, resume) ||
        entry.save?.isRewritten ||
        entry.name === config.loads ||
        entry.save === resume.save),
  );
  const pointers = judgement.pointers.filter(({ pointer }) => !pointer.leftover && pointer.followsNewest);
  const badPointers = pointers.filter(({ status }) => isBad(status));
  const misled = badPointers.filter(({ target }) => target && isBad(target.status));
  const behind = pointers.find((pointer) => pointer.behind);
  const fatalBackup = findFatalBackup(judgement, resume);
  const { passedOver, exported } = findPassedOver(judgement, resume);
  const loadsPast =
    picked && isPast(present, picked) && isWhole(picked) && about(picked.name, say.mayLoadInstead(picked.name));
  const isMeant = (picked?.modified ?? NaN) < meantUpTo(notes, ...GOING_BACK);
  const hasGoneBack = course.some(({ kind }) => GOING_BACK.includes(kind));
  const late = hasGoneBack ? undefined : findLateLowSave(current, resume);
  return {
    damaged: [
      ...inTheWay,
      ...badPointers
        .filter((one) => !misled.includes(one))
        .map(({ pointer, status }) => ({ name: pointer.name, status })),
    ],
    otherDamage: findOtherDamage(judgement, new Set([...inTheWay, ...resume.entries])),
    flaws: findFlaws(judgement, resume, picked, isSettled),
    others: [
      late && about(late.name, say.writtenLater(late.name)),
      ...misled.map(({ pointer, target }) => about(target?.name ?? pointer.name, say.pointsAtDamage(pointer.name))),
      behind?.target &&
        about(
          behind.target.name,
          say.stillNames(behind.pointer.name, behind.target.name),
          say.stillNames(behind.pointer.name),
        ),
      fatalBackup && about(fatalBackup.name, say.fatalBackup(fatalBackup.name)),
      passedOver,
      !isMeant && !hasGoneBack && loadsPast,
      ...findSideFiles(judgement),
      restartRule?.warning !== undefined && { text: restartRule.warning, about: [] },
    ].filter(isSaid),
    notes: [isMeant && loadsPast, exported].filter(isSaid).map(({ text }) => text),
  };
}
