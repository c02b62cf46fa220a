import { allOf, isDefined } from '../../model/collections';
import { known } from '../../model/evidence';
import { isBad } from '../../model/report';
import { mainsOf, type Entry, type Save } from '../../series/entries';
import { mayBeNewer, type Version } from '../../series/resume';
import { listOf } from '../../text/wording';
import { findDivergence } from '../divergence';
import { findUnsettled, type Judgement } from '../judge';
import { nameWithProgress } from '../report/describe';
import { isPinned, trashSteps, type Planner, type Step } from './planner';
import { repointSteps } from './repoint';

/** The files of the damaged saves after a version. A restart would pick one of those, and miss the rollback. */
function findBadSince({ present }: Judgement, version: Version): Entry[] {
  const isInTheWay = (save: Save): boolean =>
    save.lead.parsed.standing !== 'best' &&
    mainsOf(save).some((entry) => isBad(entry.status) && (mayBeNewer(entry, version) || save.isRewritten));
  return allOf(present.own.saves.filter(isInTheWay), mainsOf).filter(({ checkpoint }) => checkpoint);
}

/** Offers to go back to the last finite save. It is judged on the folder as it stands, before any other fix. */
export function planRollBack(planner: Planner): void {
  const { before } = planner;
  const { lastFinite, after = [] } = findDivergence(before) ?? {};
  if (!lastFinite || after.length === 0 || findUnsettled(before, lastFinite).length > 0) return;
  const removed = [...new Set([...after.flatMap(({ entries }) => entries), ...findBadSince(before, lastFinite)])];
  if (removed.some(({ checkpoint }) => isPinned(checkpoint))) return;

  const { lead, entries } = lastFinite;
  const stamp = lead.checkpoint?.stamp;
  // Without the name that it loads, a job would silently start from step 0.
  const fixed = before.saves.flatMap(({ lead, isRewritten }) => (isRewritten && removed.includes(lead) ? lead : []));
  if (!stamp || (fixed.length > 0 && (entries.length > 1 || stamp.kind !== 'file'))) return;
  const pointers = before.pointers.filter(
    ({ pointer, target, status }) =>
      !pointer.leftover && pointer.followsNewest && (target ? removed.includes(target) : isBad(status)),
  );
  const repoints = pointers.map(({ pointer }) => repointSteps(before, pointer.name, pointer, pointer, lead));
  if (!repoints.every(isDefined)) return;
  const names = removed.map(({ name }) => name).reverse();
  const redirected = [...fixed, ...pointers.map(({ pointer }) => pointer)].map(({ name }) => name);
  planner.add({
    kind: 'roll-back',
    summary: (remove) =>
      `Roll back to ${nameWithProgress(lead)}: ${remove(listOf(names))}${redirected.length > 0 ? `, and make ${listOf(redirected)} stand for it` : ''}.`,
    evidence: known(`${lead.name} is the last save that holds no NaN.`),
    caution: 'The saves that hold NaN are whole, and the same data and settings may diverge again.',
    names,
    steps: [
      ...repoints.flat(),
      ...trashSteps(removed.map(({ checkpoint }) => checkpoint)),
      ...fixed.map(({ name }): Step => ({ does: 'copy', name: lead.name, stamp, to: name })),
    ],
    reliesOn: entries,
  });
}
