import type { FormatRegistry } from '../../formats/registry';
import { allOf, greatest, sumOf } from '../../model/collections';
import { lossOf } from '../../model/facts';
import { childPath } from '../../model/files/paths';
import { isDamaged } from '../../model/finding';
import { meantUpTo } from '../../model/notes';
import { GOING_BACK, isBad, NOTHING_TO_ADD, type Run, type RunEvent, type RunState } from '../../model/report';
import { isSearched } from '../../series/course/divergence';
import {
  awaitsCommit,
  entriesOfSave,
  findingOf,
  isHollow,
  isUnknown,
  isWhole,
  sizeOf,
  slotNameOf,
  wholeFindingOf,
  type Entry,
} from '../../series/entries';
import { compareEntries, compareTimes, gapBetween } from '../../series/order';
import { isPast } from '../../series/present';
import { holdsNoTensor, isLeftover, mayBeNewer, type Version } from '../../series/resume';
import { countOf, formatDuration, listOf, sentences, statusClauses } from '../../text/wording';
import { divergenceIn, findEarlierNaN, findLastFinite } from '../divergence';
import { findUnsettled, type Judgement, type Unsettled } from '../judge';
import { predictRestart } from '../restart';
import { evidenceForResume } from '../resume-evidence';
import { nameWithProgress, unitOf } from './describe';
import { describeEvents } from './events';
import { describeJob } from './job';
import {
  describeLoadingRisks,
  describeOtherDamage,
  describePassedOver,
  describeRenamed,
  describeSideFiles,
} from './obstacles';

/** The answer for one run, or nothing if the folder holds no checkpoint. */
export function summariseRun(folder: string, judgement: Judgement): Run | undefined {
  const { resume, latest, finishedBy, saves, present, location, restartRule: rule } = judgement;
  if (saves.length === 0) return undefined;
  const loadedAs = (name: string): string => childPath(folder, rule?.loadedAs?.(name) ?? name);
  const pathOf = (version: Version | undefined): string | null => (version ? loadedAs(version.lead.name) : null);
  const { evidence: restartEvidence, picks, ...restart } = predictRestart(judgement);
  const evidence = resume && evidenceForResume(judgement, resume);
  const current = allOf(present.own.saves, entriesOfSave);
  const divergence = divergenceIn(judgement);
  const events = describeEvents(folder, judgement);
  const lostMs = resume && findTimeLost(current, resume);
  const words = describeRun(judgement, current, picks);
  const goesWrong =
    restart.outcome === 'crashes' || (!restart.guess && restart.outcome !== 'loads' && !resume?.weightsOnly);
  const isMissed = goesWrong && resume && words.state === 'ready' && !divergence;
  const safe = divergence ? divergence.lastSound : present.own.doubt ? undefined : resume;
  const target = safe && `${location}/${slotNameOf(safe.lead)}`;
  return {
    path: folder,
    resume: pathOf(resume),
    latest: divergence ? null : pathOf(latest),
    ...leadWithEvents(
      isMissed ? { ...words, state: 'attention', detail: 'A restart would not load it.' } : words,
      events,
      safe === resume,
    ),
    events,
    finished: finishedBy && true,
    job: describeJob(judgement),
    framework: rule?.name ?? null,
    writer: rule?.name ?? null,
    restart: { picks: picks === undefined ? null : loadedAs(picks), ...restart },
    evidence: { resume: evidence, restart: restartEvidence },
    series:
      present.series.length === 0
        ? undefined
        : present.series.map(({ name, resume: own, saves: its }) => ({
            name,
            resume: pathOf(own),
            current: its.some(({ lead }) => !isPast(present, lead)),
          })),
    checksums: resume?.entries.every((entry) => wholeFindingOf(entry)?.checksums),
    stepsLost: resume && findLoss(current, resume, 'step'),
    secondsLost: lostMs && Math.round(lostMs / 1000),
    check: resume && (resume.entries.every(isReadThrough) ? 'deep' : 'quick'),
    lastFinite: pathOf(findLastFinite(judgement)) ?? undefined,
    lastSound: pathOf(divergence?.lastSound) ?? undefined,
    saveBytes: resume && sumOf(resume.entries, sizeOf),
    resumeWith: target && (rule?.resumeWith?.(target) ?? target),
  };
}

const namesOf = (entries: Entry[]): string =>
  listOf(
    entries.map((entry) => entry.name),
    2,
  );

interface Words {
  state: RunState;
  verdict: string;
  detail: string;
}

/** Whether a damaged file still has its list of tensors, without which nothing can be salvaged. */
function maySalvage(entry: Entry, formats: FormatRegistry): boolean {
  const finding = findingOf(entry);
  if (!isDamaged(finding)) return false;
  return !finding.salvaged && !!finding.facts.tensors && formats.named(finding.format)?.salvage !== undefined;
}

function describeFinished(judgement: Judgement, mark: Entry): Words {
  const damage = describeOtherDamage(judgement);
  const detail = sentences(damage, `${mark.name} holds its final weights, and there is nothing to resume.`);
  return { state: damage ? 'attention' : 'ready', verdict: 'The training has finished.', detail };
}

function describeUnresumable({ entries, saves, hasFullState, frameworks }: Judgement, unsettled: Unsettled[]): Words {
  const all = [...entries.values()];
  const broken = all.filter((entry) => isBad(entry.status) || (entry.status === 'orphaned' && !isWhole(entry)));
  const weights = all.filter((entry) => isWhole(entry) && entry.holding === 'weights' && !isHollow(entry));
  const salvageable = broken.find((entry) => maySalvage(entry, frameworks.formats));
  const detail = sentences(
    statusClauses([
      ...unsettled,
      ...broken.map((entry) => ({
        name: entry.name,
        status: entry.status === 'orphaned' ? (findingOf(entry)?.verdict ?? 'torn') : entry.status,
      })),
    ]),
    all.some(holdsNoTensor) && broken.length === 0 && `${namesOf(all.filter(holdsNoTensor))} holds no tensor.`,
    all.some(isHollow) && `There are no usable weights in ${namesOf(all.filter(isHollow))}.`,
    all.every(({ holding }) => holding === 'optimizer') && 'It holds only optimizer state.',
    saves.some(({ isMixed }) => isMixed) && 'The files of its save hold different steps.',
    hasFullState && weights.length > 0 && `Only weights are left, in ${namesOf(weights)}.`,
    salvageable && `Salvage can copy what is whole in ${salvageable.name} to a new file.`,
  );
  if (unsettled.length > 0) return { state: 'undecided', verdict: 'No checkpoint is known to be intact yet.', detail };
  return { state: 'unresumable', verdict: 'There is no intact checkpoint to resume from.', detail };
}

function describeRun(judgement: Judgement, all: Entry[], picks?: string): Words {
  const { present, resume, finishedBy } = judgement;
  const unsettled = findUnsettled(judgement, resume);
  if (!resume) return finishedBy ? describeFinished(judgement, finishedBy) : describeUnresumable(judgement, unsettled);
  const inTheWay = all.filter(
    (entry) =>
      isBad(entry.status) &&
      !resume.entries.includes(entry) &&
      (mayBeNewer(entry, resume) ||
        entry.save?.isRewritten ||
        entry.name === judgement.config.loads ||
        entry.save === resume.save),
  );
  const pointers = judgement.pointers.filter(({ pointer }) => !pointer.leftover && pointer.followsNewest);
  const badPointers = pointers
    .filter(({ status }) => isBad(status))
    .map(({ pointer, status, target }) => ({
      name: pointer.name,
      status: target && isBad(target.status) ? `pointing at ${target.name}` : status,
    }));
  const uncommitted = resume.entries.find(awaitsCommit);
  const earlierNaN = !divergenceIn(judgement) && findEarlierNaN(judgement);
  const behind = pointers.find((pointer) => pointer.behind);
  const renamed = resume.entries.some(isLeftover);
  const fatalBackup = findFatalBackup(judgement, resume);

  const picked = picks === undefined ? undefined : judgement.entries.get(picks);
  const { passedOver, exported } = describePassedOver(judgement, resume);
  const loadsPast =
    picked && isPast(present, picked) && isWhole(picked) && `A restart may load ${picked.name} instead.`;
  const isMeant = (picked?.modified ?? NaN) < meantUpTo(judgement.notes, ...GOING_BACK);
  const hasGoneBack = judgement.course.some(({ kind }) => GOING_BACK.includes(kind));
  const obstacles = sentences(
    statusClauses([...inTheWay, ...badPointers]),
    uncommitted && 'Its parts are whole, but it will not load until its save is finished by a rename.',
    earlierNaN && `${earlierNaN.lead.name} holds NaN, so ${resume.lead.name} may too.`,
    behind?.target && `${behind.pointer.name} still names ${behind.target.name}.`,
    renamed && unsettled.length === 0 && `No job loads ${namesOf(resume.entries.filter(isLeftover))} under that name.`,
    fatalBackup && `The job's next save may die on ${fatalBackup.name}.`,
    passedOver,
    !isMeant && !hasGoneBack && loadsPast,
    describeRenamed(judgement, resume, picked),
    describeOtherDamage(judgement, new Set([...inTheWay, ...resume.entries])),
    resume.entries.length === 1 &&
      resume.lead.facts.ungathered &&
      `${resume.lead.name} holds no usable weights: its tensors are ${resume.lead.facts.ungathered}.`,
    describeSideFiles(judgement),
    judgement.restartRule?.warning,
  );
  const isTwin =
    picked && !resume.entries.includes(picked) && isWhole(picked) && gapBetween(picked, resume.counter) === 0;
  const evidence = evidenceForResume(judgement, resume);
  const isInDoubt =
    evidence.basis === 'guessed' && [present.evidence, present.own.doubt, resume.save.doubt].includes(evidence);
  // Series that can each be resumed leave the user a choice, but nothing is wrong with them.
  const { rivals } = present;
  const isChoice =
    rivals.length > 0 &&
    !present.own.doubt &&
    rivals.every(({ latest, saves }) => latest && saves.every(({ doubt }) => !doubt));
  const loadedAs = judgement.restartRule?.loadedAs?.(resume.lead.name) ?? resume.lead.name;
  const names =
    loadedAs !== resume.lead.name
      ? loadedAs
      : resume.entries.length > 1
        ? namesOf([...new Set([resume.lead, ...resume.entries])])
        : nameWithProgress(resume.lead);
  const detail = sentences(
    obstacles,
    statusClauses(unsettled.filter(({ name }) => !resume.entries.some((entry) => entry.name === name))),
    present.evidence?.basis === 'known' && !hasGoneBack && present.evidence.why,
    isMeant && loadsPast,
    isInDoubt && evidence.why,
    isTwin && !divergenceIn(judgement) && `${picked.name} is the same save under another name.`,
    exported,
    describeLoadingRisks(judgement, resume),
    describeLoss(all, resume),
    lossOf(resume.counter.facts).nonFiniteLoss === 'NaN' &&
      !isSearched(resume) &&
      !divergenceIn(judgement) &&
      `The loss in ${resume.lead.name} is NaN, so its weights may be too.`,
    resume.weightsOnly &&
      `${obstacles ? resume.lead.name : 'It'} holds weights only, so the optimizer would start afresh.`,
  );
  return {
    state:
      unsettled.length > 0 ? 'undecided' : obstacles ? 'attention' : isInDoubt && !isChoice ? 'undecided' : 'ready',
    verdict: `Resume from ${names}.`,
    detail: detail || NOTHING_TO_ADD,
  };
}

/** Finds a backup that would make the job's next save fail, since it lies beside a name that is saved again. */
function findFatalBackup({ saves }: Judgement, resume: Version): Entry | undefined {
  const isBackupFile = ({ status, checkpoint }: Entry): boolean =>
    status === 'orphaned' && checkpoint?.leftover?.blocksSaveWith !== undefined && !checkpoint.folder;
  for (const { slots } of saves) {
    for (const { main, leftovers } of slots) {
      const backup = main?.status === 'healthy' ? leftovers.find(isBackupFile) : undefined;
      if (backup && main && (main.parsed.numbers.length === 0 || resume.entries.includes(main))) return backup;
    }
  }
  return undefined;
}

/** What happened to the training comes before what its files allow. That it has finished comes after any damage. */
function leadWithEvents(words: Words, events: RunEvent[], canResume: boolean): Words {
  const alarms = events.filter(({ kind }) => kind !== 'finished');
  const [first, ...rest] = [...alarms, ...events.filter(({ kind }) => kind === 'finished')];
  if (!first) return words;
  const [detail, others] = [words.detail !== NOTHING_TO_ADD && words.detail, rest.map(({ summary }) => summary)];
  if (alarms.length === 0)
    return words.state === 'ready' && rest.length === 0
      ? { ...words, verdict: first.summary, detail: detail || NOTHING_TO_ADD }
      : { ...words, detail: sentences(detail, first.summary, ...others) };
  return {
    state: words.state === 'unresumable' ? words.state : 'attention',
    verdict: first.summary,
    detail: sentences(...others, canResume && words.verdict, detail),
  };
}

function isReadThrough(entry: Entry): boolean {
  const finding = wholeFindingOf(entry);
  return finding?.depth === 'deep' && !finding.hasUnreadParts;
}

function describeLoss(entries: Entry[], resume: Version): string | undefined {
  const units = [unitOf(resume.counter), 'step', 'epoch'] as const;
  const [count] = units.flatMap((unit) => {
    const lost = findLoss(entries, resume, unit);
    return lost ? countOf(lost, unit) : [];
  });
  const time = findTimeLost(entries, resume);
  const lost = [count, time && `about ${formatDuration(time)}`].filter(Boolean).join(', ');
  return lost ? `You lose ${lost}.` : undefined;
}

function furthestLost(entries: Entry[]): Entry | undefined {
  const lost = entries.filter((entry) => entry.status !== 'writing' && !isUnknown(entry.status) && !isWhole(entry));
  return greatest(lost, compareEntries);
}

/** Files less than a minute apart have more likely been copied than trained. */
function findTimeLost(entries: Entry[], resume: Version): number | undefined {
  const furthest = furthestLost(entries);
  const gap = furthest && mayBeNewer(furthest, resume) ? compareTimes(furthest, resume.counter) : 0;
  return gap >= 60_000 ? gap : undefined;
}

/** How far training had got beyond the resume point, going by the saves that did not survive. */
function findLoss(entries: Entry[], resume: Version, unit: 'step' | 'epoch'): number | undefined {
  const furthest = furthestLost(entries);
  if (!furthest) return 0;
  const { parsed, step, epoch } = resume.counter;
  const number = parsed.numbers.at(-1) ?? 0;
  // The name may give the true step, and the counter inside something coarser.
  if (parsed.counts !== 'time' && number > Math.max(step ?? 0, epoch ?? 0)) return undefined;
  const gap = (furthest[unit] ?? NaN) - (resume.counter[unit] ?? NaN);
  return Number.isNaN(gap) ? undefined : Math.max(0, gap);
}
