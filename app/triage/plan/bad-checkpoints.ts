import { wordsOf } from '../../formats/name-words';
import { isBestName, isFixedName, isSideName, isStartingPointName } from '../../layout/names';
import { isAccessoryName, isOptimizerName, networkOf } from '../../layout/paired-files';
import { isBad } from '../../model/report';
import { listOf } from '../../text/wording';
import { nameWithProgress } from '../describe';
import { entriesOfSlot, isTrusted, isWhole, mainsOf, type Entry, type Save } from '../entries';
import { findUnsettled, type Judgement } from '../judge';
import { compareProgress, compareTimes } from '../order';
import type { Version } from '../resume';
import { isPinned, trashSteps, type Planner } from './planner';
import { isAtRest } from './restore';

export const LAST_COPY =
  'This run has no intact checkpoint. Part of this one may be recoverable, and without it a restart may silently begin at step 0.';

/** Replaces or sets aside what is still bad once every restore and promotion is done. */
export function planBadCheckpoints(planner: Planner): void {
  const { state } = planner;
  if (findUnsettled(state, state.resume).length > 0) return;
  for (const save of state.saves) {
    const bad = save.slots.find(({ main }) => main && isBad(main.status))?.main;
    if (!bad || !isAtRest(save)) continue;
    const replaced = save.slots.length === 1 && proposeReplace(planner, bad, state.latest);
    if (!replaced) proposeSetAside(planner, save, bad);
  }
}

/** Returns whether it is recommended. */
function proposeReplace(planner: Planner, bad: Entry, source: Version | undefined): boolean {
  const { name, position } = bad;
  if (position.named.counters.length > 0 || isBestName(name) || isOptimizerName(name) || isAccessoryName(name))
    return false;
  const stamp = source?.lead.checkpoint?.stamp;
  if (!source || source.entries.length > 1 || source.weightsOnly || !stamp) return false;
  if (source.lead.checkpoint?.folder || bad.checkpoint?.folder) return false;
  if (!planner.state.frameworks.formats.areInterchangeable(name, source.lead.name)) return false;

  if (networkOf(name) !== '' && networkOf(name) !== networkOf(source.lead.name)) return false;
  const sameThing = position.contents.state !== 'weights' && !wordsOf(name).includes('ema');
  const mayBeLoaded = wordsOf(name).some((word) => /^(last|latest|checkpoint|ckpt|snapshot|model)$/.test(word));
  if (!isFixedName(name) && !mayBeLoaded) return false;
  const fix = planner.add({
    kind: 'replace',
    summary: (remove) =>
      `Replace ${name} with a copy of ${nameWithProgress(source.lead)}${bad.checkpoint ? ` and ${remove(`the ${bad.status} file`)}` : ''}.`,
    caution:
      cautionAgainstSource(planner.state, bad, source) ??
      (isFixedName(name) && sameThing ? undefined : `Only right if the job resumes from the name ${name}.`),
    names: [name],
    steps: [...trashSteps([bad.checkpoint]), { does: 'copy', name: source.lead.name, stamp, to: name }],
    reliesOn: source.entries,
  });
  return fix.recommended;
}

/** A source that is far ahead of the bad file, yet older than other saves, is of an earlier training. */
function cautionAgainstSource({ entries }: Judgement, bad: Entry, { lead, position }: Version): string | undefined {
  const isAhead = (compareProgress(position, bad.position) ?? 0) > 0;
  const isSuperseded = (other: Entry): boolean =>
    other.status === 'healthy' &&
    other.position.named.series !== position.named.series &&
    other.position.named.counters.length > 0 &&
    compareTimes(other.position, position) > 0;
  const isForeign =
    isStartingPointName(lead.name) || isSideName(lead.name) || (isAhead && [...entries.values()].some(isSuperseded));
  return isForeign ? `${lead.name} may be of another training than ${bad.name}.` : undefined;
}

function proposeSetAside(planner: Planner, save: Save, bad: Entry): void {
  const present = mainsOf(save).filter(({ checkpoint }) => checkpoint);
  if (present.length === 0 || present.some(({ checkpoint }) => isPinned(checkpoint))) return;
  // Left behind, one whole file of a pair would pass for a save of its own.
  const goesAlong = (entry: Entry): boolean =>
    isWhole(entry) ? save.slots.length > 1 : entry.checkpoint?.leftover?.kind === 'backup';
  const removed = [...present, ...save.slots.flatMap(({ leftovers }) => leftovers).filter(goesAlong)];
  const names = removed.map(({ name }) => name);
  const { latest } = planner.state;
  const caution = cautionAgainstSetAside(planner.state, save, bad);
  planner.add({
    kind: 'set-aside',
    summary: (remove) =>
      `${remove(listOf(names))}${caution || !latest ? '' : `, so that ${latest.lead.name} is the newest`}.`,
    caution,
    names: [...new Set([bad.name, ...names])],
    steps: trashSteps(removed.map(({ checkpoint }) => checkpoint)),
    reliesOn: caution ? [] : latest?.entries,
  });
}

function cautionAgainstSetAside({ resume, latest, saves }: Judgement, save: Save, bad: Entry): string | undefined {
  if (!resume || !latest) return LAST_COPY;
  if (save.slots.every((slot) => entriesOfSlot(slot).some(isTrusted))) {
    return 'An intact backup or temp file of it is there, and may be the better choice.';
  }
  if (bad.position.named.counters.length === 0) {
    return `A job that loads ${bad.name} by name would no longer find it, and may silently begin at step 0.`;
  }
  if ((compareProgress(bad.position, resume.position) ?? 0) <= 0) {
    return 'It is not newer than the resume point, so it is not in the way of a restart.';
  }
  if (isSideName(bad.name) && save.slots.length === 1)
    return 'It does not look like a checkpoint, so it may not be in the way of a restart.';
  const isFull = (entry: Entry): boolean => isWhole(entry) && entry.position.contents.state === 'full';
  const hadOne = latest.entries.some(({ position }) => position.named.series === bad.position.named.series);
  if (!hadOne && mainsOf(save).some(isFull))
    return `The rest of its save is whole, and the save before has no file like ${bad.name} either.`;
  const findable = ({ name, position, status }: Entry): boolean =>
    status === 'healthy' && !isBestName(name) && (position.named.counters.length > 0 || isFixedName(name));
  if (!saves.some((other) => other !== save && mainsOf(other).some(findable))) {
    return 'No other checkpoint is named like it, so a restart may find none and silently begin at step 0.';
  }
  return undefined;
}
