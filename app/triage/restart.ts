import { isBestName, isSideName, meansLatest } from '../layout/names';
import { isAccessoryName, isOptimizerName } from '../layout/paired-files';
import type { RestartRule } from '../model/artifact';
import { allOf, greatest, isDefined } from '../model/collections';
import type { OnLoad } from '../model/finding';
import { childPath } from '../model/paths';
import { isBad, type Restart, type RestartOutcome } from '../model/report';
import { hangsRestart } from './auxiliary';
import { nameWithProgress } from './describe';
import { holdsNaN } from './divergence';
import { findingOf, isUnknown, mainsOf, type Entry } from './entries';
import type { Judgement, Unsettled } from './judge';
import { compareProgress, compareTimes } from './order';
import type { JudgedPointer } from './pointers';

const byProgress = (a: Entry, b: Entry): number =>
  compareProgress(a.position, b.position) ?? compareTimes(a.position, b.position);

/** The framework that saved the run: of its folders, the newest that is certain of its writer. */
export function restartRuleOf({ entries, artifacts, frameworks }: Judgement): RestartRule | undefined {
  const folders = [...entries.values()].filter(({ checkpoint }) => checkpoint?.folder?.restartRule);
  const certainty = ({ checkpoint }: Entry): number => (checkpoint?.folder?.restartRule?.guess ? 0 : 1);
  const newest = greatest(folders, (a, b) => certainty(a) - certainty(b) || byProgress(a, b));
  return newest?.checkpoint?.folder?.restartRule ?? frameworks.restartRuleOfFiles(artifacts.map(({ name }) => name));
}

interface Prediction {
  picks?: string;
  outcome: RestartOutcome;
  error?: string;
  /** Follows "A restart will". */
  does: string;
}

/** What the job would pick if it were restarted as things stand, and what would then happen. */
export function predictRestart(folder: string, judgement: Judgement): Restart {
  const restartRule = restartRuleOf(judgement);
  const guess = restartRule === undefined || restartRule.guess === true;
  const { picks, outcome, error, does } = predict(judgement, restartRule, guess);
  const hanging = judgement.auxiliary.find(hangsRestart);
  const path = picks === undefined ? null : childPath(folder, picks);
  if (hanging) {
    const summary = `A restart will ${guess ? 'probably ' : ''}hang on ${hanging.name}, before it loads anything.`;
    return { picks: path, outcome: 'hangs', guess, summary };
  }
  const summary = `A restart will ${guess ? 'probably ' : ''}${does}.`;
  return { picks: path, outcome, error, guess, summary };
}

function onLoadOf(entry: Entry): OnLoad | undefined {
  const finding = findingOf(entry);
  return finding && 'onLoad' in finding ? finding.onLoad : undefined;
}

function predict(judgement: Judgement, restartRule: RestartRule | undefined, guess: boolean): Prediction {
  const pointers = judgement.pointers.filter(({ pointer }) => !pointer.leftover && pointer.followsNewest);
  const sees = (name: string): boolean => restartRule?.sees?.test(name) ?? true;
  const mains = allOf(judgement.saves, mainsOf).filter(
    (entry) => sees(entry.name) && onLoadOf(entry)?.outcome !== 'skipped',
  );
  const present = mains.filter(({ checkpoint }) => checkpoint);

  let choice: Entry | JudgedPointer | undefined;
  if (restartRule?.picks === 'pointer') {
    choice = pointers.find(({ pointer }) => pointer.name === restartRule.pointerName);
  } else if (restartRule?.picks === 'last-modified') {
    // A dangling link is not found at all.
    const linked = pointers.flatMap(({ pointer, target }) => (sees(pointer.name) && target?.checkpoint ? target : []));
    choice = greatest([...present, ...linked], (a, b) => compareTimes(a.position, b.position));
    choice ??= pointers.find(({ pointer }) => sees(pointer.name) && pointer.reading.says === 'elsewhere');
  } else {
    choice = guess ? (pointers[0] ?? likeliest(mains, judgement.hasFullState)) : greatest(present, byProgress);
  }

  if (choice)
    return 'pointer' in choice ? follow(choice, judgement, restartRule) : load(choice, judgement, restartRule);
  const error = restartRule?.errorWithNothing;
  if (error) return { outcome: 'crashes', error, does: 'find nothing to load, and crash' };
  const what = restartRule?.pointerName ?? 'checkpoint that it loads';
  return { outcome: 'starts-over', does: `find no ${what}, and silently start from step 0` };
}

/** What most scripts do: load a fixed name, or else the highest step. */
function likeliest(mains: Entry[], hasFullState: boolean): Entry | undefined {
  const isCounted = ({ position }: Entry): boolean => position.named.counters.length > 0;
  const standing = (entry: Entry): number => {
    const { name, position, checkpoint } = entry;
    if (
      isAccessoryName(name) ||
      isOptimizerName(name) ||
      (isSideName(name) && position.contents.state !== 'full') ||
      (isCounted(entry) && !checkpoint)
    )
      return -2;
    if (isBestName(name) || (hasFullState && position.contents.state === 'weights')) return -1;
    return isCounted(entry) ? 1 : meansLatest(name) ? 2 : 0;
  };
  return greatest(mains, (a, b) => standing(a) - standing(b) || byProgress(a, b));
}

function follow(judged: JudgedPointer, judgement: Judgement, restartRule: RestartRule | undefined): Prediction {
  const { name, reading } = judged.pointer;
  if (judged.status === 'writing' || judged.status === 'unreadable') {
    return { outcome: 'unknown', does: `read ${name}, which ${describeUnsettled(judged.status)}` };
  }
  if (reading.says === 'elsewhere' && !reading.damage) {
    return {
      outcome: 'unknown',
      does: `follow ${name} to ${reading.target}, which is not one of this run's checkpoints`,
    };
  }
  const isMisread = reading.says === 'sibling' && reading.flaw !== undefined;
  if (judged.target && !isMisread) return load(judged.target, judgement, restartRule);
  const error =
    reading.says === 'nothing' ? restartRule?.errorWithEmptyPointer : isMisread ? undefined : 'FileNotFoundError';
  const cause =
    reading.says === 'sibling' && !isMisread
      ? `it names ${reading.target}, which is not there`
      : `it is ${judged.status}`;
  return { outcome: 'crashes', error, does: `read ${name} and crash: ${cause}` };
}

const describeUnsettled = (status: Unsettled['status']): string =>
  status === 'writing' ? 'is still being written' : 'could not be checked';

function load(entry: Entry, { saves }: Judgement, restartRule: RestartRule | undefined): Prediction {
  const picks = entry.name;
  const save = saves.findLast(({ slots }) => slots.some(({ main }) => main === entry));
  const members = save ? mainsOf(save) : [entry];
  const loads = `load ${nameWithProgress(entry)}`;

  const bad = [entry, ...members].find(({ status }) => isBad(status));
  if (bad) {
    const onLoad =
      onLoadOf(bad) ?? (bad.checkpoint ? undefined : ({ outcome: 'crashes', error: 'FileNotFoundError' } as const));
    const cause = describeFault(bad, entry);
    if (onLoad?.outcome === 'loads-damage')
      return { picks, outcome: 'loads-damage', does: `${loads} and silently train on damaged values: ${cause}` };
    if (onLoad?.outcome === 'loses-optimizer')
      return { picks, outcome: 'loses-optimizer', does: `${loads} and silently lose the optimizer: ${cause}` };
    const error = onLoad?.outcome === 'crashes' ? onLoad.error : undefined;
    return {
      picks,
      outcome: 'crashes',
      error,
      does: `${bad.checkpoint || bad !== entry ? loads : `look for ${picks}`} and crash: ${cause}`,
    };
  }
  for (const { status } of members) {
    if (status === 'writing' || isUnknown(status)) {
      return { picks, outcome: 'unknown', does: `pick ${picks}, which ${describeUnsettled(status)}` };
    }
  }
  const finding = findingOf(entry);
  if (finding?.verdict === 'whole' && finding.zeroed) {
    return { picks, outcome: 'loads-damage', does: `${loads}, whose zeros may stand for data that was never written` };
  }
  if (holdsNaN({ entries: members }))
    return { picks, outcome: 'loads-damage', does: `${loads} and go on from values that are NaN` };
  if (members.every(({ name, position }) => position.contents.state === 'weights' && !isOptimizerName(name))) {
    const error = restartRule?.errorWithWeightsOnly;
    if (error) return { picks, outcome: 'crashes', error, does: `${loads} and crash: it holds only weights` };
    return { picks, outcome: 'loses-optimizer', does: `${loads} with a fresh optimizer: it holds only weights` };
  }
  return { picks, outcome: 'loads', does: loads };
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
  const clauses = [...named].map(({ name, status, noun }) => `${noun ? `a ${noun}` : name} is ${status}`);
  if (clauses.length > 0) return clauses.join(' and ');
  return `${bad === picked ? 'it' : bad.name} is ${bad.status}`;
}
