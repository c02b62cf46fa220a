import { isBad } from '../../model/report';
import { describeRefusedClasses } from '../../text/refused-classes';
import { listOf, sentences } from '../../text/wording';
import { hangsRestart } from '../auxiliary';
import { counterOf, isWholeSave, wholeFindingOf, type Entry, type Save } from '../../series/entries';
import type { Judgement } from '../judge';
import { gapBetween } from '../../series/order';
import { holdsNoTensor, type Version } from '../../series/resume';

/** Sentences about what is wrong in a run that can be resumed. Any of them denies the run its tick. */

/** "a is torn", "a and b are torn; c is missing". */
export function statusClauses(named: { name: string; status: string }[]): string | undefined {
  const statuses = [...new Set(named.map(({ status }) => status))];
  const clauses = statuses.map((status) => {
    const names = named.filter((one) => one.status === status).map(({ name }) => name);
    return `${listOf(names, 2)} ${names.length === 1 ? 'is' : 'are'} ${status === 'writing' ? 'still being written' : status}`;
  });
  return clauses.length > 0 ? `${clauses.join('; ')}.` : undefined;
}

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
    if (!save) return undefined;
    const { lead } = save;
    const why = wholeFindingOf(lead)?.zeroed
      ? 'ends in zeros'
      : holdsNoTensor(lead)
        ? 'holds no tensor'
        : lead.holding === 'weights'
          ? 'holds only weights'
          : 'is not a whole save';
    return `${lead.name} is newer, but ${why}.`;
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

/** Damage that a restart does not meet, such as an older save's. */
export function describeOtherDamage(
  { entries, auxiliary }: Judgement,
  mentioned: ReadonlySet<Entry>,
): string | undefined {
  const saves = [...entries.values()].filter((entry) => isBad(entry.status) && !mentioned.has(entry));
  const files = auxiliary.filter(({ status, owner }) => isBad(status) && (!owner || owner.status === 'healthy'));
  return statusClauses([...saves, ...files]);
}

export function describeRendezvous({ auxiliary }: Judgement): string | undefined {
  const stale = auxiliary.find(
    (one) => one.auxiliary.role === 'rendezvous' && one.status === 'orphaned' && !hangsRestart(one),
  );
  return stale && `${stale.name} is a rendezvous file, on which a restart may hang if its job is dead.`;
}

export function describeStrays({ auxiliary }: Judgement): string | undefined {
  const names = auxiliary.filter((one) => one.auxiliary.crashesRestart).map(({ name }) => name);
  return names.length > 0 ? `Move ${listOf(names, 3)} out of this folder first.` : undefined;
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
