import { allOf } from '../../model/collections';
import { known } from '../../model/evidence';
import { baseName, siblingFor } from '../../model/files/paths';
import type { EventKind } from '../../model/report';
import type { CourseEvent } from '../../series/course/course';
import type { WentBack } from '../../series/course/going-back';
import { entriesOfSave, isUnknown, lastTimeOf, type Save } from '../../series/entries';
import { loadableVersion, type Version } from '../../series/resume';
import { progressOf } from '../../series/tries';
import { listOf } from '../../text/wording';
import type { Judgement } from '../judge';
import { isPinned, trashSteps, type Planner, type Proposal, type Step } from './planner';
import { proposeRollBack } from './roll-back';

const MAY_OVERWRITE = 'Nothing then keeps the job from overwriting the earlier saves.';

/** For each kind of event: what the user accepts, and what follows from that. */
const WAS_MEANT: Record<Exclude<EventKind, 'finished'>, [string, string]> = {
  diverged: ['these weights are', 'They are then handed out for a resume, and the saves before them may be pruned.'],
  'started-over': ['starting over was', MAY_OVERWRITE],
  'rolled-back': ['going back was', MAY_OVERWRITE],
  'counter-reset': ['counting from the start again was', MAY_OVERWRITE],
  'state-lost': ['going on without that state was', 'The saves from before may then be pruned.'],
};

/** The save that undoes an event. */
function findWayBack(event: CourseEvent): Version | undefined {
  if (event.kind === 'diverged') return event.lastSound;
  if (event.kind === 'state-lost') return event.before;
  return event.kind === 'started-over' || event.kind === 'rolled-back' ? loadableVersion(event.reached) : undefined;
}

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
    summary: `Move ${listOf(names)} out of the job's reach, to ${sibling}.`,
    evidence,
    caution: 'The job goes on with its new training, and the earlier one becomes a run of its own.',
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
  const kinds = new Set<EventKind>();
  for (const event of judgement.course) {
    if (event.kind === 'finished') continue;
    const target = findWayBack(event);
    const rollBack = target && proposeRollBack(judgement, target);
    const move = 'earlier' in event ? proposeMove(event, judgement) : undefined;
    for (const proposal of [move, rollBack])
      if (typeof proposal === 'object')
        planner.add({ ...proposal, event: event.kind, ...('evidence' in event && { evidence: event.evidence }) });
    kinds.add(event.kind);
  }
  for (const kind of kinds as Set<keyof typeof WAS_MEANT>) {
    planner.add({
      kind: 'accept',
      event: kind,
      summary: `Remember that ${WAS_MEANT[kind][0]} meant, and end the warning.`,
      evidence: known('Only you can tell.'),
      caution: WAS_MEANT[kind][1],
      names: [],
      steps: [],
      meant: { kind, upTo: lastTimeOf(judgement.saves) },
    });
  }
}
