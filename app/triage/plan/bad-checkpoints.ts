import { guessed, known, type Guessed } from '../../model/evidence';
import { isBad } from '../../model/report';
import { configLine } from '../../model/run-config';
import { compareNumbers, isNumbered } from '../../names/name';
import {
  firstTimeOf,
  lastTimeOf,
  entriesOfSlot,
  isTrusted,
  isWhole,
  mainsOf,
  type Entry,
  type Save,
} from '../../series/entries';
import { APART_MS } from '../../series/habits';
import { compareTimes, gapBetween } from '../../series/order';
import type { Version } from '../../series/resume';
import { CAUTIONS, GROUNDS, SUMMARIES, theDamaged } from '../../text/verdict/fixes';
import { sentences, statusClauses } from '../../text/wording';
import { findUnsettled, type Judgement } from '../judge';
import { asPresent } from '../latest';
import { nameWithProgress } from '../report/describe';
import { evidenceForOrder, evidenceForResume } from '../resume-evidence';
import { isPinned, trashSteps, type Planner } from './planner';
import { isAtRest } from './restore';

/** Replaces or sets aside what is still bad once every restore and promotion is done. */
export function planBadCheckpoints(planner: Planner): void {
  const { state } = planner;
  if (findUnsettled(state, state.resume).length > 0) return;
  for (const save of state.saves) {
    const bad = save.slots.find(({ main }) => main && isBad(main.status))?.main;
    if (!bad || !isAtRest(save)) continue;
    // Where series overlap in time, a save is held only against its own.
    const rival = state.present.rivals.find((series) => series === bad.series);
    const own = rival ? asPresent(state, rival) : state;
    if (!proposeReplace(planner, own, save, bad)) proposeSetAside(planner, own, save, bad);
  }
}

/** Only a full state of the same series stands in for a file that jobs load by name. Returns whether it is recommended. */
function proposeReplace(planner: Planner, judgement: Judgement, save: Save, bad: Entry): boolean {
  const { name, parsed, holding } = bad;
  const { latest: source, config, frameworks } = judgement;
  const isDeclared = config.loads === name;
  const mayBeLoaded = parsed.standing ? parsed.standing === 'last' : parsed.hasCheckpointStem;
  if (save.slots.length > 1 || isNumbered(parsed) || !(isDeclared || mayBeLoaded || save.isRewritten)) return false;
  if (holding === 'optimizer' || holding === 'bookkeeping' || source?.lead.series !== bad.series) return false;
  const stamp = source?.lead.checkpoint?.stamp;
  if (!source || source.entries.length > 1 || source.weightsOnly || !stamp) return false;
  const [isFolder, wasFolder] = [source.lead, bad].map(({ checkpoint }) => checkpoint?.folder !== undefined);
  if ((bad.checkpoint && isFolder !== wasFolder) || (isFolder && stamp.kind !== 'folder') || isPinned(bad.checkpoint))
    return false;
  if (!frameworks.formats.areInterchangeable(name, `model${source.lead.parsed.extension}`)) return false;

  const isRewritten = save.isRewritten && holding !== 'weights' && config.loads === undefined;
  const doubts = [
    evidenceForResume(judgement, source),
    isDeclared ? undefined : save.misfit,
    doubtAboutSource(bad, source),
    isDeclared || isRewritten ? undefined : guessed(GROUNDS.mayLoadByName(name), configLine('loads', name)),
  ];
  const fix = planner.add({
    kind: 'replace',
    summary: SUMMARIES.replace(
      name,
      nameWithProgress(source.lead),
      bad.checkpoint && theDamaged(bad.status, isFolder ? 'folder' : 'file'),
    ),
    evidence:
      doubts.find((doubt) => doubt?.basis === 'guessed') ??
      known(GROUNDS.loadsByName(name, source.lead.name, isDeclared)),
    caution:
      isFolder && doubts.every((doubt) => doubt?.basis !== 'guessed') ? CAUTIONS.copiesRanks(stamp.size) : undefined,
    names: [name],
    steps: [...trashSteps([bad.checkpoint]), { does: 'copy', name: source.lead.name, stamp, to: name }],
    reliesOn: source.entries,
  });
  return fix.recommended;
}

/** A source that is ahead of the bad file may be of an earlier training, unless it was plainly written last. */
function doubtAboutSource(bad: Entry, { lead, counter, save }: Version): Guessed | undefined {
  const isFurther = (gapBetween(counter, bad) ?? 0) > 0 && compareTimes(counter, bad) <= APART_MS;
  return save.misfit ?? (isFurther ? guessed(GROUNDS.mayBeOfAnother(lead.name, bad.name)) : undefined);
}

const isAhead = (save: Save, { counter }: Version): boolean =>
  mainsOf(save).some(({ checkpoint, rank }) => checkpoint && rank > counter.rank);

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
  // What the times suggest does not count here: the save would not load, whichever try it is of.
  const ofResume = latest && evidenceForOrder(judgement, latest);
  const damage =
    bad.evidence ?? bad.checkpoint?.folder?.evidence ?? known(sentences(statusClauses([bad]), save.grouping?.why));
  // Each fix can be applied alone, so its summary must be true without the others.
  const isLastInTheWay =
    !caution && latest && judgement.present.own.saves.every((other) => other === save || !isAhead(other, latest));
  planner.add({
    kind: 'set-aside',
    summary: SUMMARIES.setAside(names, isLastInTheWay ? latest.lead.name : undefined),
    evidence: ofResume?.basis === 'guessed' ? ofResume : damage,
    caution,
    names: [...new Set([bad.name, ...names])],
    steps: trashSteps(removed.map(({ checkpoint }) => checkpoint)),
    reliesOn: caution ? [] : latest?.entries,
  });
}

/** Another network's save at the same step, where neither is a full state and a copy has left no pace in the times. */
function findPossiblePartner(saves: Save[], save: Save): Save | undefined {
  const own = saves.filter(({ line }) => line === save.line);
  const isCopied = lastTimeOf(own) - firstTimeOf(own) < (own.length - 1) * 2 * APART_MS;
  const isPartner = (other: Save): boolean =>
    compareNumbers(other.lead.parsed, save.lead.parsed) === 0 &&
    other.lead.holding === 'weights' &&
    own.some(({ lead }) => lead.holding === 'weights' && lead.facts.outline !== other.lead.facts.outline);
  return isCopied ? saves.find((other) => other.line !== save.line && isPartner(other)) : undefined;
}

function cautionAgainstSetAside(
  { resume, latest, present, saves }: Judgement,
  save: Save,
  bad: Entry,
): string | undefined {
  if (!resume || !latest) return CAUTIONS.lastCopy;
  if (bad.series !== present.own) return CAUTIONS.otherSeries;
  if (save.slots.every((slot) => entriesOfSlot(slot).some(isTrusted))) {
    return CAUTIONS.hasStandIn;
  }
  if (!isNumbered(bad.parsed)) {
    return CAUTIONS.loadedByName(bad.name);
  }
  if (bad.rank <= resume.counter.rank) {
    return compareTimes(bad, resume.counter) > 0 ? CAUTIONS.writtenLater : CAUTIONS.notNewer;
  }
  const partner = findPossiblePartner(saves, save);
  if (partner) return CAUTIONS.mayHavePartner(partner.lead.name);
  const isUsual = ({ lead, isStranger }: Save): boolean => !isStranger && isNumbered(lead.parsed) && isWhole(lead);
  if (save.isStranger && present.own.saves.some(isUsual)) return CAUTIONS.stranger;
  const hadOne = latest.entries.some(({ parsed }) => parsed.stem === bad.parsed.stem);
  if (!hadOne && mainsOf(save).some((entry) => isWhole(entry) && entry.holding === 'full'))
    return CAUTIONS.mayBeExtra(bad.name);
  const isFindable = ({ lead, isRewritten }: Save): boolean =>
    lead.status === 'healthy' && lead.parsed.standing !== 'best' && (isNumbered(lead.parsed) || isRewritten === true);
  if (!present.own.saves.some((other) => other !== save && isFindable(other))) {
    return CAUTIONS.onlyOfItsName;
  }
  return undefined;
}
