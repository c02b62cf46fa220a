import { wordsOf } from '../../formats/name-words';
import { isBestName, isFixedName, isSideName, isStartingPointName } from '../../layout/names';
import { isAccessoryName, isOptimizerName, lineOf, networkOf } from '../../layout/roles';
import { withoutGeneration } from '../../layout/steps';
import { isDefined } from '../../model/collections';
import { guessed, known, type Guessed } from '../../model/evidence';
import { isBad } from '../../model/report';
import { CONFIG_FILE, configLine } from '../../model/run-config';
import { listOf, sentences } from '../../text/wording';
import { nameWithProgress } from '../describe';
import { entriesOfSlot, isTrusted, isWhole, mainsOf, type Entry, type Save } from '../entries';
import { APART_MS } from '../habits';
import { findUnsettled, type Judgement } from '../judge';
import { withinSeries } from '../latest';
import { compareProgress, compareTimes } from '../order';
import type { Version } from '../resume';
import { evidenceForResume } from '../resume-evidence';
import { isRewrittenName } from '../series';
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
    const own = withinOwnSeries(state, save);
    const replaced = save.slots.length === 1 && proposeReplace(planner, own, bad);
    if (!replaced) proposeSetAside(planner, own, save, bad);
  }
}

/** Where series overlap in time, a save is held only against its own. */
function withinOwnSeries(judgement: Judgement, save: Save): Judgement {
  const series = judgement.present.rivals.find(({ saves }) => saves.includes(save));
  return (series && withinSeries(judgement, series.name)) ?? judgement;
}

/** Returns whether it is recommended. */
function proposeReplace(planner: Planner, judgement: Judgement, bad: Entry): boolean {
  const { name, position } = bad;
  const { latest: source, config, entries } = judgement;
  const isDeclared = config.loads === name;
  if (
    position.named.counters.length > 0 ||
    (isBestName(name) && !isDeclared) ||
    isOptimizerName(name) ||
    isAccessoryName(name)
  )
    return false;
  const stamp = source?.lead.checkpoint?.stamp;
  if (!source || source.entries.length > 1 || source.weightsOnly || !stamp) return false;
  if (source.lead.checkpoint?.folder || bad.checkpoint?.folder) return false;
  if (!planner.state.frameworks.formats.areInterchangeable(name, withoutGeneration(source.lead.name))) return false;

  if (networkOf(name) !== '' && networkOf(name) !== networkOf(source.lead.name)) return false;
  const sameThing = position.contents.state !== 'weights' && !wordsOf(name).includes('ema');
  const mayBeLoaded = wordsOf(name).some((word) => /^(last|latest|checkpoint|ckpt|snapshot|model)$/.test(word));
  const isRewritten = isRewrittenName(name, entries.values()) && sameThing && config.loads === undefined;
  if (!isDeclared && !isRewritten && !mayBeLoaded) return false;
  const line = lineOf(name);
  const doubts = [
    evidenceForResume(judgement, source),
    line !== '' && line !== source.save.line && judgement.present.series.length > 0
      ? guessed(`${source.lead.name} may be of another series than ${name}.`)
      : undefined,
    doubtAboutSource(judgement, bad, source),
    isDeclared || isRewritten
      ? undefined
      : guessed(`Only right if the job resumes from the name ${name}.`, configLine('loads', name)),
  ];
  const why = isDeclared
    ? `${CONFIG_FILE} says that a restart loads ${name}`
    : `Jobs write ${name} again at every save, and load it`;
  const fix = planner.add({
    kind: 'replace',
    summary: (remove) =>
      `Replace ${name} with a copy of ${nameWithProgress(source.lead)}${bad.checkpoint ? ` and ${remove(`the ${bad.status} file`)}` : ''}.`,
    evidence:
      doubts.find((doubt) => doubt?.basis === 'guessed') ?? known(`${why}. ${source.lead.name} is the resume point.`),
    names: [name],
    steps: [...trashSteps([bad.checkpoint]), { does: 'copy', name: source.lead.name, stamp, to: name }],
    reliesOn: source.entries,
  });
  return fix.recommended;
}

/** A source that is ahead of the bad file may be of an earlier training, unless it was plainly written last. */
function doubtAboutSource({ entries }: Judgement, bad: Entry, { lead, position }: Version): Guessed | undefined {
  const isAhead = (compareProgress(position, bad.position) ?? 0) > 0;
  const isSuperseded = (other: Entry): boolean =>
    other.status === 'healthy' &&
    other.position.named.series !== position.named.series &&
    other.position.named.counters.length > 0 &&
    compareTimes(other.position, position) > 0;
  const isLast = compareTimes(position, bad.position) > APART_MS && ![...entries.values()].some(isSuperseded);
  const isForeign = isStartingPointName(lead.name) || isSideName(lead.name) || (isAhead && !isLast);
  return isForeign ? guessed(`${lead.name} may be of another training than ${bad.name}.`) : undefined;
}

function proposeSetAside(planner: Planner, judgement: Judgement, save: Save, bad: Entry): void {
  const present = mainsOf(save).filter(({ checkpoint }) => checkpoint);
  if (present.length === 0 || present.some(({ checkpoint }) => isPinned(checkpoint))) return;
  // Left behind, one whole file of a pair would pass for a save of its own.
  const goesAlong = (entry: Entry): boolean =>
    isWhole(entry) ? save.slots.length > 1 : entry.checkpoint?.leftover?.kind === 'backup';
  const removed = [...present, ...save.slots.flatMap(({ leftovers }) => leftovers).filter(goesAlong)];
  const names = removed.map(({ name }) => name);
  const { latest } = judgement;
  const caution = cautionAgainstSetAside(judgement, save, bad);
  const ofResume = latest && evidenceForResume(judgement, latest);
  const damage =
    bad.evidence ??
    bad.checkpoint?.folder?.evidence ??
    known(sentences(`${bad.name} is ${bad.status}.`, save.grouping?.why));
  planner.add({
    kind: 'set-aside',
    summary: (remove) =>
      `${remove(listOf(names))}${caution || !latest ? '' : `, so that ${latest.lead.name} is the newest`}.`,
    evidence: ofResume?.basis === 'guessed' ? ofResume : damage,
    caution,
    names: [...new Set([bad.name, ...names])],
    steps: trashSteps(removed.map(({ checkpoint }) => checkpoint)),
    reliesOn: caution ? [] : latest?.entries,
  });
}

function cautionAgainstSetAside(
  { resume, latest, saves, present }: Judgement,
  save: Save,
  bad: Entry,
): string | undefined {
  if (!resume || !latest) return LAST_COPY;
  if (present.past.has(save)) return 'It is of an earlier try or series, so it may not be in the way of a restart.';
  if (save.slots.every((slot) => entriesOfSlot(slot).some(isTrusted))) {
    return 'An intact backup or temp file of it is there, and may be the better choice.';
  }
  if (bad.position.named.counters.length === 0) {
    return `A job that loads ${bad.name} by name would no longer find it, and may silently begin at step 0.`;
  }
  // An index carries fewer numbers than its shards, so it can be compared only with its like.
  const gap = [resume, ...resume.entries]
    .map(({ position }) => compareProgress(bad.position, position))
    .find(isDefined);
  if ((gap ?? 0) <= 0) {
    return compareTimes(bad.position, resume.position) > 0
      ? 'It does not have a higher step than the resume point, but was written later. It is in the way only of a job that loads the last file written.'
      : 'It is not newer than the resume point, so it is not in the way of a restart.';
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
