import type { Evidence } from '../../model/evidence';
import { lossOf } from '../../model/facts';
import { isDamaged } from '../../model/finding';
import { GOING_BACK, isBad, type Run, type RunEvent, type RunState } from '../../model/report';
import { isNumbered } from '../../names/name';
import { findWayBack } from '../../series/course/course';
import { isSearched } from '../../series/course/divergence';
import { findingOf, isHollow, isWhole, type Entry } from '../../series/entries';
import { gapBetween } from '../../series/order';
import { holdsNoTensor, type Version } from '../../series/resume';
import { describeRefusedClasses } from '../../text/refused-classes';
import { wayBack } from '../../text/verdict/course';
import * as will from '../../text/verdict/forecast';
import * as say from '../../text/verdict/remarks';
import { listOf, mentions, sentences, statusClauses } from '../../text/wording';
import { divergenceIn } from '../divergence';
import { findUnsettled, type Judgement, type Unsettled } from '../judge';
import type { Forecast } from '../restart';
import { nameWithProgress } from './describe';
import { measureLoss } from './loss';
import { findObstacles, findOtherDamage, isOlder, isSaid, type Damaged, type Obstacles } from './obstacles';

/** Decides a run's state, and which sentences its verdict is made of: what is wrong, then what is safe and what it costs. */

type Verdict = Pick<Run, 'state' | 'verdict' | 'detail' | 'notes' | 'resumesAsItIs'>;

interface Findings {
  forecast: Forecast;
  events: RunEvent[];
  /** The entries of the present series. */
  current: Entry[];
  /** For the resume point. */
  evidence?: Evidence;
  loss?: say.Loss;
  salvageable?: Entry;
}

/** What is known of a run that has a resume point. */
interface Situation extends Findings, Obstacles {
  resume: Version;
  picked?: Entry;
  unsettled: Unsettled[];
}

type Sentence = string | false | undefined;

const namesOf = (entries: Entry[]): string[] => entries.map(({ name }) => name);
const untold = <T extends { name: string }>(told: string, all: T[]): T[] =>
  all.filter(({ name }) => !mentions(told, name));

/** The first sentence is the verdict, and the rest its detail. */
function toVerdict(state: RunState, all: Sentence[], notes: Sentence[] = []): Verdict {
  const [verdict = '', ...rest] = all.filter(isSaid);
  return { state, verdict, detail: sentences(...rest), notes: notes.some(Boolean) ? notes.filter(isSaid) : undefined };
}

const findBroken = ({ entries }: Judgement): Entry[] =>
  [...entries.values()].filter((entry) => isBad(entry.status) || (entry.status === 'orphaned' && !isWhole(entry)));

/** A damaged file that still has its list of tensors, without which nothing can be salvaged. */
export function findSalvageable(judgement: Judgement): Entry | undefined {
  return findBroken(judgement).find((entry) => {
    const finding = findingOf(entry);
    if (!isDamaged(finding) || finding.salvaged || !finding.facts.tensors) return false;
    return judgement.frameworks.formats.named(finding.format)?.salvage !== undefined;
  });
}

function withoutResumePoint(judgement: Judgement, { forecast, events, salvageable }: Findings): Verdict {
  const { entries, saves, hasFullState, finishedBy } = judgement;
  const told = events.map(({ summary }) => summary);
  if (finishedBy) {
    const damage = statusClauses(findOtherDamage(judgement));
    const state = damage || events.some(({ kind }) => kind !== 'finished') ? 'attention' : 'ready';
    return toVerdict(state, [say.FINISHED, say.finalWeights(finishedBy.name), damage, ...told]);
  }
  const [all, unsettled] = [[...entries.values()], findUnsettled(judgement, undefined)];
  const broken = findBroken(judgement).map((entry): Damaged => ({
    name: entry.name,
    status: entry.status === 'orphaned' ? (findingOf(entry)?.verdict ?? 'torn') : entry.status,
  }));
  const weights = all.filter((entry) => isWhole(entry) && entry.holding === 'weights' && !isHollow(entry));
  const restart = unsettled.length === 0 && forecast.outcome !== 'unknown' ? forecast.summary : '';
  const [tensorless, hollow] = [holdsNoTensor, isHollow].map((test) => namesOf(untold(restart, all.filter(test))));
  return toVerdict(unsettled.length > 0 ? 'undecided' : 'unresumable', [
    unsettled.length > 0 ? say.NOTHING_INTACT_YET : say.NOTHING_INTACT,
    ...told,
    restart,
    say.unsettled(unsettled),
    statusClauses(untold(restart, broken)),
    broken.length === 0 && tensorless?.[0] && say.noTensorIn(tensorless),
    hollow?.[0] && say.noUsableWeightsIn(hollow),
    all.every(({ holding }) => holding === 'optimizer') && say.ONLY_OPTIMIZER,
    saves.some(({ isMixed }) => isMixed) && say.FILES_OF_TWO_STEPS,
    hasFullState && weights.length > 0 && say.onlyWeightsIn(namesOf(weights)),
    salvageable && say.MAY_SALVAGE,
  ]);
}

const isTwin = ({ picked, resume }: Situation): boolean =>
  !!picked && !resume.entries.includes(picked) && isWhole(picked) && gapBetween(picked, resume.counter) === 0;

/** Whether a restart gets all that the resume point has to give. */
function loadsResumePoint(situation: Situation): boolean {
  const { forecast, picked, resume } = situation;
  const loads = forecast.outcome === 'loads' || (forecast.outcome === 'loses-optimizer' && resume.weightsOnly);
  return loads && !!picked && (resume.entries.includes(picked) || isTwin(situation));
}

const isInDoubt = ({ present }: Judgement, { evidence, resume }: Situation): boolean =>
  evidence?.basis === 'guessed' && [present.evidence, present.own.doubt, resume.save.doubt].includes(evidence);

const isObstructed = ({ damaged, flaws, others }: Obstacles): boolean =>
  damaged.length + flaws.length + others.length > 0;

function stateOf(judgement: Judgement, situation: Situation): RunState {
  const { unsettled, otherDamage, forecast, resume } = situation;
  if (unsettled.length > 0) return 'undecided';
  if (isObstructed(situation) || otherDamage.length > 0) return 'attention';
  // Series that can each be resumed leave the user a choice, but nothing is wrong with them.
  const { rivals, own } = judgement.present;
  const isChoice =
    rivals.length > 0 &&
    !own.doubt &&
    rivals.every(({ latest, saves }) => latest && saves.every(({ doubt }) => !doubt));
  if (isInDoubt(judgement, situation) && !isChoice) return 'undecided';
  const { outcome, guess } = forecast;
  return outcome === 'crashes' || (!guess && outcome !== 'loads' && !resume.weightsOnly) ? 'attention' : 'ready';
}

/** Where it is only guessed what a restart loads, that may be any file without a number. */
function hasOnlyHarmlessDamage(judgement: Judgement, situation: Situation): boolean {
  const mayBeLoaded = ({ name }: Damaged): boolean => {
    const entry = judgement.entries.get(name);
    return situation.forecast.guess && entry !== undefined && !isNumbered(entry.parsed);
  };
  return (
    !isObstructed(situation) &&
    loadsResumePoint(situation) &&
    judgement.present.rivals.length === 0 &&
    !isInDoubt(judgement, situation) &&
    !situation.otherDamage.some(mayBeLoaded)
  );
}

/** What a restart would do, if that is anything but to load the resume point. */
function describeMiss(situation: Situation): string | undefined {
  const { forecast, picked, resume, unsettled } = situation;
  if (loadsResumePoint(situation) || (forecast.outcome === 'unknown' && unsettled.length > 0)) return undefined;
  return forecast.outcome === 'loads' && picked && isOlder(picked, resume)
    ? will.forecast(will.missNewer(nameWithProgress(picked)), forecast.guess)
    : forecast.summary;
}

/** The obstacles that the text so far has not told of. */
function describeObstacles(told: string, { damaged, others, unsettled, resume }: Situation): Sentence[] {
  const isTold = (name: string): boolean => mentions(told, name) || damaged.some((one) => one.name === name);
  return [
    statusClauses(untold(told, damaged)),
    say.unsettled(unsettled.filter(({ name }) => !resume.entries.some((entry) => entry.name === name))),
    ...others.map(({ text, about, again }) => (about.some(isTold) ? again : text)),
  ];
}

/** What is safe, and what it costs. */
function describeResumePoint(told: string, judgement: Judgement, situation: Situation): Sentence[] {
  const { resume, evidence, flaws, loss, unsettled } = situation;
  const { lead, entries, counter, weightsOnly } = resume;
  const loadedAs = judgement.restartRule?.loadedAs?.(lead.name) ?? lead.name;
  const files = entries.length > 1 ? listOf(namesOf([...new Set([lead, ...entries])]), 2) : nameWithProgress(lead);
  const name = loadedAs === lead.name ? files : loadedAs;
  const isGuess = evidence?.basis === 'guessed';
  const advice = unsettled.length > 0 && !isGuess ? say.newestIntact(name) : say.resumeFrom(name, isGuess);
  const isTold = mentions(told, lead.name);
  return [
    isTold ? flaws.length === 0 && (weightsOnly ? say.NO_FULL_STATE : say.STILL_RESUME_POINT) : advice,
    ...flaws,
    weightsOnly && !isTold && say.WEIGHTS_ONLY,
    lossOf(counter.facts).nonFiniteLoss === 'NaN' && !isSearched(resume) && say.NAN_LOSS,
    loss && say.youLose(loss),
    isInDoubt(judgement, situation) && evidence?.why,
  ];
}

/** What happened to the training comes before what its files allow. What is safe is then the save from before. */
function afterEvents(judgement: Judgement, situation: Situation, summaries: string[]): Sentence[] {
  const { forecast, picked, resume, otherDamage } = situation;
  const event = judgement.course.find(({ kind }) => kind !== 'finished');
  const divergence = divergenceIn(judgement);
  const back = divergence ? divergence.lastSound : event && findWayBack(event);
  const isEarlier = !divergence && !!event && GOING_BACK.includes(event.kind);
  const loadsBack = forecast.outcome === 'loads' && !!picked && !!back?.entries.includes(picked);
  const restart =
    divergence && forecast.outcome === 'loads-damage' && picked && isWhole(picked)
      ? will.forecast(will.GO_ON_DIVERGED, forecast.guess)
      : !loadsBack && describeMiss(situation);
  const told = sentences(...summaries, restart);
  return [
    ...summaries,
    back && !divergence && wayBack(back.lead.name, isEarlier, loadsBack ? { isGuess: forecast.guess } : undefined),
    back && !isEarlier && say.goingBackLoses(measureLoss(resume.counter, back)),
    restart,
    ...describeObstacles(told, situation),
    statusClauses(untold(told, otherDamage)),
    ...(back || divergence || mentions(told, resume.lead.name) ? [] : describeResumePoint('', judgement, situation)),
  ];
}

function withResumePoint(judgement: Judgement, situation: Situation): Verdict {
  const { present, restartRule, course } = judgement;
  const { events, resume, picked, otherDamage } = situation;
  const classes = restartRule?.loadsAnyClass
    ? []
    : [...new Set(resume.entries.flatMap(({ facts }) => facts.refusedClasses?.split(' ') ?? []))];
  const notes = [
    ...situation.notes,
    present.evidence?.basis === 'known' &&
      !course.some(({ kind }) => GOING_BACK.includes(kind)) &&
      present.evidence.why,
    picked && isTwin(situation) && say.isTwin(picked.name),
    resume.entries.some(({ checkpoint }) => checkpoint?.folder?.warnings.includes('no-random-state')) &&
      say.NO_RANDOM_STATE,
  ];
  const refusal = classes.length > 0 && describeRefusedClasses(classes, 1);
  const finished = events.filter(({ kind }) => kind === 'finished').map(({ summary }) => summary);
  const alarms = events.filter(({ kind }) => kind !== 'finished').map(({ summary }) => summary);
  if (alarms.length > 0)
    return toVerdict('attention', afterEvents(judgement, situation, alarms), [...finished, ...notes, refusal]);

  const state = stateOf(judgement, situation);
  if (state === 'ready' && finished.length > 0) return toVerdict(state, finished, [...notes, refusal]);
  if (state === 'ready') return toVerdict(state, [...describeResumePoint('', judgement, situation), refusal], notes);

  const resumesAsItIs = state === 'attention' && hasOnlyHarmlessDamage(judgement, situation);
  const isOnlyInDoubt = state === 'undecided' && !isObstructed(situation) && situation.forecast.outcome === 'loads';
  const miss = isOnlyInDoubt ? undefined : describeMiss(situation);
  const obstacles = describeObstacles(miss ?? '', situation);
  const damage = untold(sentences(miss, ...obstacles), otherDamage);
  const [first = '', ...rest] = [miss, ...obstacles, !resumesAsItIs && statusClauses(damage)].filter(isSaid);
  const verdict = toVerdict(
    state,
    [first, ...describeResumePoint(first, judgement, situation), ...rest, resumesAsItIs && say.notNeeded(damage)],
    [...finished, ...notes, refusal],
  );
  return { ...verdict, resumesAsItIs: resumesAsItIs || undefined };
}

export function reachVerdict(judgement: Judgement, findings: Findings): Verdict {
  const { resume, entries, config } = judgement;
  if (config.fault) return toVerdict('undecided', [say.badConfig(config.fault)]);
  if (!resume) return withoutResumePoint(judgement, findings);
  const { picks } = findings.forecast;
  const [picked, unsettled] = [picks === undefined ? undefined : entries.get(picks), findUnsettled(judgement, resume)];
  const obstacles = findObstacles(judgement, resume, { ...findings, picked, isSettled: unsettled.length === 0 });
  return withResumePoint(judgement, { ...findings, ...obstacles, resume, picked, unsettled });
}
