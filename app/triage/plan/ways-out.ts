import { allOf } from '../../model/collections';
import { known } from '../../model/evidence';
import { baseName, siblingFor } from '../../model/files/paths';
import type { EventKind } from '../../model/report';
import { findWayBack } from '../../series/course/course';
import type { WentBack } from '../../series/course/going-back';
import { entriesOfSave, isUnknown, lastTimeOf, type Save } from '../../series/entries';
import { progressOf } from '../../series/tries';
import { CAUTIONS, GROUNDS, SUMMARIES } from '../../text/verdict/fixes';
import { sentences } from '../../text/wording';
import type { Judgement } from '../judge';
import { isPinned, trashSteps, type Planner, type Proposal, type Step } from './planner';
import { proposeRollBack } from './roll-back';

/** They are renamed, and not linked: a job that overwrites in place would write through a hard link. */
function proposeMove(
  { kind, earlier, since, evidence }: WentBack,
  { location, pointers }: Judgement,
): Proposal | undefined {
  const isStill = (save: Save): boolean =>
    save.activeAt === undefined &&
    entriesOfSave(save).every(
      (entry) =>
        !isUnknown(entry.status) &&
        !isPinned(entry.checkpoint) &&
        entry.checkpoint?.stamp?.kind !== 'link' &&
        !pointers.some(({ pointer, target }) => pointer.followsNewest && target === entry),
    );
  const isInReach = (save: Save): boolean =>
    kind !== 'counter-reset' || progressOf(save) >= progressOf(since[0] as Save);
  const entries = allOf(earlier.filter(isStill).filter(isInReach), entriesOfSave).filter(
    ({ checkpoint }) => checkpoint,
  );
  if (entries.length === 0) return undefined;
  const sibling = siblingFor(baseName(location), lastTimeOf(earlier));
  const names = entries.map(({ name }) => name);
  return {
    kind: 'move-away',
    summary: SUMMARIES.moveAway(names, sibling),
    evidence,
    caution: CAUTIONS.splitsRun,
    names,
    steps: trashSteps(entries.map(({ checkpoint }) => checkpoint)).map(
      (step) => ({ ...step, does: 'rename', to: `${sibling}/${'name' in step ? step.name : ''}` }) as Step,
    ),
    sibling,
  };
}

/** Offers the ways out of each event. They are judged on the folder as it stands, before any other fix. */
export function planWaysOut(planner: Planner): void {
  const { before: judgement } = planner;
  const kinds = new Set<Exclude<EventKind, 'finished'>>();
  for (const event of judgement.course) {
    if (event.kind === 'finished') continue;
    const target = findWayBack(event);
    const rollBack = target && proposeRollBack(judgement, target);
    if (typeof rollBack === 'object' && event.kind === 'started-over')
      rollBack.caution = sentences(rollBack.caution, CAUTIONS.mayStartOverAgain);
    const move = 'earlier' in event ? proposeMove(event, judgement) : undefined;
    for (const proposal of [move, rollBack])
      if (typeof proposal === 'object')
        planner.add({ ...proposal, event: event.kind, ...('evidence' in event && { evidence: event.evidence }) });
    kinds.add(event.kind);
  }
  for (const kind of kinds) {
    planner.add({
      kind: 'accept',
      event: kind,
      summary: SUMMARIES.accept(kind),
      evidence: known(GROUNDS.usersWord),
      caution: CAUTIONS.accepting[kind],
      names: [],
      steps: [],
      meant: { kind, upTo: lastTimeOf(judgement.saves) },
    });
  }
}
