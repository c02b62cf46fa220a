import { isGlob, matchesGlob } from '../layout/globs';
import type { RestartRule } from '../model/artifact';
import { allOf, greatest, isDefined } from '../model/collections';
import { guessed, known, type Evidence } from '../model/evidence';
import type { OnLoad } from '../model/finding';
import { isBad, type Restart, type RestartOutcome } from '../model/report';
import { configLine, HIGHEST } from '../model/run-config';
import { compareNumbers, isNumbered } from '../names/name';
import { divergenceOf } from '../series/course/course';
import { isFoundNaN } from '../series/course/divergence';
import { findingOf, isHollow, isUnknown, mainsOf, wholeFindingOf, type Entry, type Save } from '../series/entries';
import { compareEntries, compareTimes } from '../series/order';
import { areWeightsOnly, holdsNoTensor } from '../series/resume';
import type { Series } from '../series/series';
import * as will from '../text/verdict/forecast';
import * as because from '../text/verdict/reasons';
import { hangsRestart } from './auxiliary';
import type { Judgement } from './judge';
import type { JudgedPointer } from './pointers';
import { nameWithProgress } from './report/describe';

interface Prediction {
  picks?: string;
  outcome: RestartOutcome;
  error?: string;
  /** Follows "A restart will". */
  does: string;
}

/** What a restart opens, and how that is known. */
interface Choice {
  picked: Entry | JudgedPointer | undefined;
  evidence: Evidence;
}

export type Forecast = Omit<Restart, 'picks'> & { picks?: string; evidence: Evidence };

/** What the job would pick if it were restarted as things stand, and what would then happen. */
export function predictRestart(judgement: Judgement): Forecast {
  const { picked, evidence } = choose(judgement);
  const guess = evidence.basis === 'guessed';
  const { picks, outcome, error, does } = meetSideFiles(judgement, predict(picked, judgement));
  return { picks, outcome, error, guess, summary: will.forecast(does, guess), evidence };
}

/** A job may hang or crash before it gets to any checkpoint. */
function meetSideFiles({ auxiliary }: Judgement, usual: Prediction): Prediction {
  const hanging = auxiliary.find(hangsRestart)?.name;
  if (hanging) return { picks: usual.picks, outcome: 'hangs', does: will.hangOn(hanging) };
  const fatal = auxiliary.find((one) => one.auxiliary.crashesRestart && one.status !== 'writing');
  if (!fatal) return usual;
  const does = will.crashOnSideFile(fatal.name, isBad(fatal.status) ? fatal.status : undefined);
  return { outcome: 'crashes', error: fatal.auxiliary.crashesRestart, does };
}

function onLoadOf(entry: Entry): OnLoad | undefined {
  const finding = findingOf(entry);
  return finding && 'onLoad' in finding ? finding.onLoad : undefined;
}

/** A loader that takes the highest step reads it from the name, even where a count that began again belies that. */
function compareAsLoader(a: Entry, b: Entry): number {
  const isCounted = ({ parsed, step, epoch }: Entry): boolean => [step, epoch].includes(parsed.numbers.at(-1) ?? NaN);
  const areAlike = a.parsed.pattern === b.parsed.pattern && isCounted(a) && isCounted(b);
  return (areAlike && compareNumbers(a.parsed, b.parsed)) || compareEntries(a, b);
}

function choose(judgement: Judgement): Choice {
  const { restartRule: rule, config, saves, present } = judgement;
  const pointers = judgement.pointers.filter(({ pointer }) => !pointer.leftover && pointer.followsNewest);
  const sees = (name: string): boolean => rule?.sees?.test(name) ?? true;
  const mainsIn = (some: Save[]): Entry[] =>
    allOf(some, mainsOf).filter(
      (entry) => sees(entry.name) && (rule?.guess === true || onLoadOf(entry)?.outcome !== 'skipped'),
    );
  const existing = (): Entry[] => mainsIn(saves).filter(({ checkpoint }) => checkpoint);

  const { loads } = config;
  if (loads !== undefined) {
    const evidence = known(because.declaredToLoad(loads, isGlob(loads)));
    const numbered = allOf(saves, mainsOf).filter(({ parsed }) => isNumbered(parsed));
    if (loads === HIGHEST) return { picked: likeliest(numbered, judgement), evidence };
    if (isGlob(loads)) {
      const matching = allOf(saves, mainsOf).filter(({ name }) => matchesGlob(name, loads));
      return { picked: likeliest(matching, judgement), evidence };
    }
    return {
      picked: judgement.pointers.find(({ pointer }) => pointer.name === loads) ?? judgement.entries.get(loads),
      evidence,
    };
  }
  if (rule && !rule.guess) {
    const evidence = rule.doubt ?? known(because.frameworkPicks(rule.name));
    const called = (name: string | undefined): JudgedPointer | undefined =>
      pointers.find(({ pointer }) => pointer.name === name);
    if (rule.picks === 'pointer') return { picked: called(rule.pointerName) ?? called(rule.fallbackPointer), evidence };
    if (rule.picks === 'highest') return { picked: greatest(existing(), compareAsLoader), evidence };
    // A dangling link is not found at all.
    const linked = pointers.flatMap(({ pointer, target }) => (sees(pointer.name) && target?.checkpoint ? target : []));
    const last = greatest([...existing(), ...linked], (a, b) => compareTimes(a, b));
    const isAway = ({ pointer, status }: JudgedPointer): boolean =>
      sees(pointer.name) && (pointer.reading.says === 'elsewhere' || status === 'unreadable');
    return { picked: last ?? pointers.find(isAway), evidence };
  }
  const [pointer] = pointers;
  if (pointer) {
    const { name } = pointer.pointer;
    const save = pointer.target?.save;
    const evidence =
      save && areWeightsOnly(mainsOf(save))
        ? guessed(because.pointsAtWeights(name), configLine('loads', name))
        : known(because.hasPointer(name));
    return { picked: pointer, evidence };
  }

  // A script that takes the highest step takes it from an earlier try too, but not from another series.
  const lines = new Set(present.own.saves.map(({ line }) => line));
  const picked = likeliest(mainsIn(saves.filter(({ line }) => lines.has(line))), judgement);
  const isNamed = picked !== undefined && !isNumbered(picked.parsed);
  const why = because.mostScriptsLoad(isNamed ? picked.name : undefined, rule !== undefined);
  const highest = present.series.length > 0 ? present.own.name : HIGHEST;
  return { picked, evidence: guessed(why, configLine('loads', isNamed ? picked.name : highest)) };
}

function predict(picked: Choice['picked'], judgement: Judgement): Prediction {
  const { restartRule, config } = judgement;
  if (picked && 'pointer' in picked) return follow(picked, judgement, restartRule);
  if (picked) {
    const fallback = isBad(picked.status) ? judgement.entries.get(restartRule?.fallsBackOn ?? '') : undefined;
    return load(fallback ?? picked, judgement, restartRule);
  }
  if (config.loads !== undefined && config.loads !== HIGHEST)
    return { outcome: 'unknown', does: will.missDeclared(config.loads) };
  const error = restartRule?.errorWithNothing;
  if (error) return { outcome: 'crashes', error, does: will.CRASH_ON_NOTHING };
  return { outcome: 'starts-over', does: will.startOver(restartRule?.pointerName) };
}

/** What most scripts do: load a fixed name, or else the highest step. */
function likeliest(mains: Entry[], { hasFullState, latest }: Judgement): Entry | undefined {
  const usual = new Set(latest?.entries.map(({ parsed }) => parsed.pattern));
  const standing = (entry: Entry): number => {
    const { parsed, holding, checkpoint } = entry;
    if (holding === 'optimizer' || holding === 'bookkeeping' || (isNumbered(parsed) && !checkpoint)) return -2;
    // Weights alone are an export, unless they are named like the run's own saves.
    const isExport = hasFullState && holding === 'weights' && !usual.has(parsed.pattern);
    if (parsed.standing === 'best' || isExport || entry.save?.isStranger) return -1;
    return isNumbered(parsed) ? 1 : entry.save?.isRewritten ? 2 : 0;
  };
  const isLead = (entry: Entry): number => Number(entry.save?.lead === entry);
  return greatest(mains, (a, b) => standing(a) - standing(b) || compareAsLoader(a, b) || isLead(a) - isLead(b));
}

function follow(judged: JudgedPointer, judgement: Judgement, restartRule: RestartRule | undefined): Prediction {
  const { name, reading } = judged.pointer;
  if (judged.status === 'writing' || judged.status === 'unreadable') {
    return { outcome: 'unknown', does: will.meetUnsettled(will.read(name), judged.status === 'writing') };
  }
  if (reading.says === 'elsewhere' && !reading.damage) {
    return {
      outcome: 'unknown',
      does: will.followElsewhere(name, reading.target),
    };
  }
  const isMisread = reading.says === 'sibling' && reading.flaw !== undefined;
  const isAbsent = reading.says === 'sibling' && !isMisread && !judged.target?.checkpoint;
  if (
    isAbsent
      ? restartRule?.startsOverWithoutTarget
      : reading.says === 'nothing' && restartRule?.startsOverWithBadPointer
  )
    return { outcome: 'starts-over', does: will.startOverThrough(name) };
  if (judged.target && !isMisread) return load(judged.target, judgement, restartRule);
  const error =
    reading.says === 'nothing' ? restartRule?.errorWithEmptyPointer : isMisread ? undefined : 'FileNotFoundError';
  const cause =
    reading.says === 'sibling' && !isMisread
      ? will.FAULTS.namesAbsent(reading.target)
      : will.FAULTS.damage([{ status: judged.status }]);
  return { outcome: 'crashes', error, does: will.crash(will.read(name), cause) };
}

function load(entry: Entry, { finishedBy, course }: Judgement, restartRule: RestartRule | undefined): Prediction {
  const { name: picks, save } = entry;
  const members = save?.slots.some(({ main }) => main === entry) ? mainsOf(save) : [entry];
  const named = nameWithProgress(entry);
  const loads = will.load(named);
  const crash = (does: string, error?: string): Prediction => ({ picks, outcome: 'crashes', error, does });
  const damage = (does: string): Prediction => ({ picks, outcome: 'loads-damage', does });

  const bad = [entry, ...members].find(({ status }) => isBad(status));
  if (bad) {
    const onLoad =
      onLoadOf(bad) ?? (bad.checkpoint ? undefined : ({ outcome: 'crashes', error: 'FileNotFoundError' } as const));
    const cause = describeFault(bad, entry);
    if (onLoad?.outcome === 'loads-damage') return damage(will.trainOnDamage(named, cause));
    if (onLoad?.outcome === 'loses-optimizer')
      return { picks, outcome: 'loses-optimizer', does: will.loseOptimizer(named, cause) };
    const tries = bad.checkpoint || bad !== entry ? loads : will.lookFor(picks);
    return crash(will.crash(tries, cause), onLoad?.outcome === 'crashes' ? onLoad.error : undefined);
  }
  for (const { status } of members) {
    if (status === 'writing' || isUnknown(status)) {
      return { picks, outcome: 'unknown', does: will.meetUnsettled(will.pick(picks), status === 'writing') };
    }
  }
  if (entry.checkpoint?.folder?.isUnfamiliar) return { picks, outcome: 'unknown', does: will.pickUnfamiliar(picks) };
  if (save?.isMixed) return damage(will.mixSteps(named));
  if (members.every(holdsNoTensor)) return crash(will.crash(loads, will.FAULTS.noTensor));
  const refusal = restartRule?.errorWithWeightsOnly;
  if (entry === finishedBy) return crash(will.refuseFinished(picks), refusal);
  if (wholeFindingOf(entry)?.zeroed) return damage(will.loadZeros(named));
  if (isHollow(entry)) return crash(will.crash(loads, will.FAULTS.emptyTensors), 'size mismatch');
  if (isFoundNaN({ entries: members })) return damage(will.loadNaN(named));
  if (entry.rank >= (divergenceOf(course, entry.series as Series)?.since[0]?.counter.rank ?? NaN))
    return damage(will.loadDiverged(named));
  if (!areWeightsOnly(members)) return { picks, outcome: 'loads', does: loads };
  if (refusal && entry.step !== 0) return crash(will.crash(loads, will.FAULTS.weightsOnly), refusal);
  return { picks, outcome: 'loses-optimizer', does: will.loadWeightsOnly(named) };
}

/** "it is torn", "optimizer.pt is torn". */
function describeFault(bad: Entry, picked: Entry): string {
  const parts = bad.checkpoint?.folder?.parts.filter(({ status }) => isBad(status)) ?? [];
  const onLoad = onLoadOf(bad);
  // The part that the loader meets first, and beside it the one that was being written.
  const first = parts.find(({ loaderError }) => onLoad?.outcome === 'crashes' && loaderError === onLoad.error);
  const named = new Set(
    [first, parts.find(({ status }) => status !== 'missing') ?? first ?? parts[0]].filter(isDefined),
  );
  const files = [...named].map(({ name, status, noun }) => ({ name: noun ? `a ${noun}` : name, status }));
  return will.FAULTS.damage(
    files.length > 0 ? files : [{ name: bad === picked ? undefined : bad.name, status: bad.status }],
  );
}
