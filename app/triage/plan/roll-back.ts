import { allOf, isDefined } from '../../model/collections';
import { known } from '../../model/evidence';
import { isBad } from '../../model/report';
import { isNumbered } from '../../names/name';
import { divergenceOf } from '../../series/course/course';
import { isFoundNaN } from '../../series/course/divergence';
import { entriesOfSave, lastTimeOf, writtenOf, type Entry, type Save } from '../../series/entries';
import { compareProgress } from '../../series/order';
import { isLeftover, mayBeNewer, type Version } from '../../series/resume';
import type { Series } from '../../series/series';
import { CAUTIONS, GROUNDS, NO_ROLLBACK, SUMMARIES } from '../../text/verdict/fixes';
import { statusClauses } from '../../text/wording';
import { findUnsettled, type Judgement } from '../judge';
import { nameWithProgress } from '../report/describe';
import { isPinned, trashSteps, type Proposal, type Step } from './planner';
import { repointSteps } from './repoint';

/** The saves that the job left behind when it went back, whether or not that was meant. */
function findEarlier({ course, series, present }: Judgement): Save[] {
  const overtaken = series.filter((one) => one.overtaken?.by === present.own);
  const told = course.flatMap((event) => ('earlier' in event && event.series === present.own ? event.earlier : []));
  return [...new Set([...allOf(overtaken, ({ saves }) => saves), ...told])];
}

/** The files that a restart could take in the target's place: those further on, and those of a training that came after it. */
function findInTheWay(judgement: Judgement, target: Version, earlier: Save[]): Entry[] {
  const { own } = judgement.present;
  const series = target.lead.series as Series;
  const ended = earlier.includes(target.save) ? lastTimeOf(earlier) : Infinity;
  const isAhead = (entry: Entry): boolean => {
    const save = entry.save as Save;
    if (isBad(entry.status) && entry.parsed.standing !== 'best' && entry.series === series)
      return mayBeNewer(entry, target) || save.isRewritten === true;
    if (writtenOf(save) > ended) return true;
    return entry.series === series
      ? entry.rank > target.counter.rank
      : (compareProgress(entry, target.counter) ?? 0) > 0;
  };
  const saves = new Set([...series.saves, ...(series === own || ended < Infinity ? [...own.saves, ...earlier] : [])]);
  // The files of a numbered save go together, or those that stay would be a torn one.
  return allOf(saves, (save) => {
    const ahead = entriesOfSave(save).filter(isAhead);
    return ahead.length > 0 && isNumbered(save.lead.parsed) && save !== target.save ? entriesOfSave(save) : ahead;
  }).filter((entry) => entry.checkpoint && !target.entries.includes(entry));
}

/** Without the name that it loads, a job would silently start from step 0. Nothing if the target cannot take that name. */
function copySteps(fixed: Entry[], { entries }: Version): Step[] | undefined {
  const steps = fixed.map(({ name: to, parsed, save, checkpoint }): Step | undefined => {
    const isOneFile = entries.length === 1 && save?.slots.length === 1;
    const source = isOneFile ? entries[0] : entries.find((entry) => entry.parsed.stem === parsed.stem);
    const stamp = source?.checkpoint?.stamp;
    return source &&
      stamp &&
      stamp.kind === checkpoint?.stamp?.kind &&
      stamp.kind !== 'link' &&
      save?.slots.length === entries.length
      ? { does: 'copy', name: source.name, stamp, to }
      : undefined;
  });
  return steps.every(isDefined) ? steps : undefined;
}

/** The fix that makes a restart load one of a run's saves, or why there can be none. It is never recommended. */
export function proposeRollBack(judgement: Judgement, target: Version): Proposal | string {
  const { present, restartRule: rule, course } = judgement;
  const { lead, entries } = target;
  const earlier = findEarlier(judgement);
  if (![present.own, ...present.rivals].includes(lead.series as Series) && !earlier.includes(target.save))
    return NO_ROLLBACK.seriesEnded(lead.name);
  if (target.weightsOnly && (lead.series as Series).hasFullState) return NO_ROLLBACK.weightsOnly(lead.name);
  if (divergenceOf(course, lead.series as Series)?.since.some(({ counter }) => counter.rank === target.counter.rank))
    return NO_ROLLBACK.diverged(lead.name);
  if (isFoundNaN(target)) return NO_ROLLBACK.holdsNaN(lead.name);
  if (rule?.picks === 'highest' && rule.sees?.test(lead.name) === false)
    return NO_ROLLBACK.unseen(rule.name, lead.name);

  const removed = findInTheWay(judgement, target, earlier);
  const unsettled = statusClauses(findUnsettled(judgement, target));
  const busy = removed.find(({ save, checkpoint }) => save?.activeAt !== undefined || isPinned(checkpoint));
  if (unsettled) return unsettled;
  if (busy) return NO_ROLLBACK.busy(busy.name);
  if (removed.length === 0) return NO_ROLLBACK.isNewest(lead.name);

  const fixed = removed.filter(
    (entry) => !isLeftover(entry) && (entry.save?.isRewritten || entry.save === target.save),
  );
  const copies = copySteps(fixed, target);
  const pointers = judgement.pointers
    .filter(
      ({ pointer, target: named, status }) =>
        !pointer.leftover && pointer.followsNewest && (named ? removed.includes(named) : isBad(status)),
    )
    .map(({ pointer }) => pointer);
  const repoints = pointers.map((pointer) => repointSteps(judgement, pointer.name, pointer, pointer, lead));
  const namesOf = (some: { name: string }[]): string[] => some.map(({ name }) => name);
  if (!copies || !repoints.every(isDefined))
    return NO_ROLLBACK.cannotRedirect(namesOf([...fixed, ...pointers]), lead.name);

  const names = namesOf(removed).reverse();
  return {
    kind: 'roll-back',
    summary: SUMMARIES.rollBack({
      target: nameWithProgress(lead),
      isOfEarlierTraining: earlier.includes(target.save),
      removed: names,
      copies: namesOf(fixed),
      pointers: namesOf(pointers),
    }),
    evidence: known(GROUNDS.intact(lead.name)),
    caution: CAUTIONS.stopJobFirst,
    names,
    steps: [...repoints.flat(), ...trashSteps(removed.map(({ checkpoint }) => checkpoint)), ...copies],
    reliesOn: entries,
  };
}
