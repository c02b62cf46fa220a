import { isBad } from '../../model/report';
import {
  counterOf,
  isHollow,
  isWhole,
  isWholeSave,
  slotNameOf,
  wholeFindingOf,
  type Entry,
  type Save,
} from '../../series/entries';
import { gapBetween } from '../../series/order';
import { holdsNoTensor, type Version } from '../../series/resume';
import { describeRefusedClasses } from '../../text/refused-classes';
import { listOf, sentences, statusClauses } from '../../text/wording';
import { hangsRestart } from '../auxiliary';
import type { Judgement } from '../judge';

/** Sentences about what is wrong in a run that can be resumed. Any of them denies the run its tick. */

/** Whole saves that are newer than the resume point, and no use. One that is named unlike the run's saves is an export. */
export function describePassedOver(
  { present }: Judgement,
  resume: Version,
): { passedOver?: string; exported?: string } {
  const { saves } = present.own;
  const mixed = saves.find(({ isMixed }) => isMixed);
  const newer = saves.filter(
    (save) =>
      isWholeSave(save) && save.lead.status === 'healthy' && (gapBetween(counterOf(save), resume.counter) ?? 0) > 0,
  );
  const describe = (save: Save | undefined): string | undefined => {
    const lead = save?.lead;
    if (!lead) return undefined;
    if (wholeFindingOf(lead)?.zeroed) return `${lead.name} is newer, but ends in zeros.`;
    if (isHollow(lead)) return `${lead.name} is newer, but holds no usable weights.`;
    if (holdsNoTensor(lead)) return `${lead.name} is newer, but holds no tensor.`;
    return `${lead.name} is newer, but ${lead.holding === 'weights' ? 'holds only weights' : 'is not a whole save'}.`;
  };
  const isSave = ({ line, isRewritten }: Save): boolean => line === resume.save.line || isRewritten === true;
  const names = mixed?.slots.map(({ name }) => name);
  return {
    passedOver: names
      ? `${listOf(names, 2)} hold different steps, so they are no save.`
      : describe(newer.findLast(isSave)),
    exported: describe(newer.findLast((save) => !isSave(save))),
  };
}

/** A framework finds its saves by their names, and says nothing of one that has been given another. */
export function describeRenamed(
  { restartRule: rule }: Judgement,
  { lead, counter }: Version,
  picked?: Entry,
): string | false {
  const isUnseen = rule?.picks === 'highest' && !rule.guess && rule.sees?.test(slotNameOf(lead)) === false;
  const isOlder = !!picked && isWhole(picked) && (gapBetween(counter, picked) ?? 0) > 0;
  return (
    isUnseen &&
    isOlder &&
    `${rule.name} passes it over under that name, and takes ${picked.name}. Rename it, or give its path.`
  );
}

/** Damage that a restart does not meet, such as an older save's. */
export function describeOtherDamage({ entries, auxiliary }: Judgement, mentioned?: Set<Entry>): string | undefined {
  const saves = [...entries.values()].filter((entry) => isBad(entry.status) && !mentioned?.has(entry));
  const files = auxiliary.filter(({ status, owner }) => isBad(status) && (!owner || owner.status === 'healthy'));
  return statusClauses([...saves, ...files]);
}

/** The files that are no checkpoints, and on which a restart may hang or crash. */
export function describeSideFiles({ auxiliary }: Judgement): string {
  const stale = auxiliary.filter((one) => one.auxiliary.role === 'rendezvous' && one.status === 'orphaned');
  const [cut, whole] = [stale.find(hangsRestart), stale.find((one) => !hangsRestart(one))];
  const strays = auxiliary
    .filter((one) => one.auxiliary.role === 'stray' && one.auxiliary.crashesRestart)
    .map(({ name }) => name);
  return sentences(
    cut && `${cut.name} is a rendezvous file that a killed job left cut.`,
    whole && `${whole.name} is a rendezvous file, on which a restart may hang if its job is dead.`,
    strays.length > 0 && `Move ${listOf(strays, 3)} out of this folder first.`,
  );
}

/** What a job should know before it loads the resume point. It does not deny the run its tick. */
export function describeLoadingRisks({ restartRule }: Judgement, { entries }: Version): string | undefined {
  const classes = entries.flatMap(({ facts }) => facts.refusedClasses?.split(' ') ?? []);
  const lacksRandomState = entries.some(({ checkpoint }) => checkpoint?.folder?.warnings.includes('no-random-state'));
  return sentences(
    classes.length > 0 && !restartRule?.loadsAnyClass && describeRefusedClasses([...new Set(classes)]),
    lacksRandomState && 'It lacks its random state, so the run will not repeat exactly.',
  );
}
