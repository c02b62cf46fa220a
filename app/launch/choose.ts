import { Refusal } from '../model/failure';
import { childPath, depthOf, isWithin } from '../model/files/paths';
import type { Launch } from '../model/launch';
import type { LatestAnswer } from '../model/results/latest';
import { checkDeeply } from '../scan/deep/deep-check';
import type { Scanner } from '../scan/scanner';
import { firstTimeOf, lastTimeOf, wholeFindingOf, type Entry } from '../series/entries';
import { gapBetween } from '../series/order';
import type { Judgement } from '../triage/judge';
import { findLatest, type ChosenRun } from '../triage/latest';
import type { Workbench } from './workbench';

/** Chooses the save that a job is given. */

export interface Choice {
  answer: LatestAnswer;
  chosen?: ChosenRun;
}

/** A job that saves to a new subfolder at each start leaves several runs. The last launch shows which is the present. */
function judgementsOf({ folders }: Scanner, last: Launch | undefined): Map<string, Judgement> {
  const all = new Map([...folders].map(([path, { triage }]) => [path, triage.judgement]));
  const went = last?.wasTakenBack ? undefined : last?.firstSave;
  const folder = went?.folder ?? last?.handed?.folder;
  const own = folder === undefined ? undefined : all.get(folder);
  if (folder === undefined || !own?.latest) return all;
  // What the job saves below its own folder is a side model.
  const isAside = ([path, { latest, saves }]: [string, Judgement]): boolean =>
    !latest ||
    isWithin(path, folder) ||
    (depthOf(path) === depthOf(folder) && lastTimeOf(saves) <= firstTimeOf(own.saves));
  return [...all].every(isAside) ? new Map([[folder, own]]) : all;
}

/** Mends and reads until the answer is a save whose every byte has been read since `since`. */
export async function chooseSave(
  { scanner, control }: Workbench,
  mend: () => Promise<void>,
  { series, last, since }: { series?: string; last?: Launch; since: number },
): Promise<Choice> {
  const isRead = (entry: Entry): boolean => Date.parse(wholeFindingOf(entry)?.verified ?? '') >= since;
  for (const read = new Set<string>(); ;) {
    await mend();
    const choice = findLatest(judgementsOf(scanner, last), series);
    const { answer, chosen } = choice;
    const paths = (answer.found === 'one' ? (chosen?.judgement.latest?.entries ?? []) : [])
      .filter((entry) => !isRead(entry))
      .map(({ name }) => scanner.pathOf(chosen?.folder ?? '', name))
      .filter((path) => !read.has(path));
    if (paths.length === 0) return choice;
    await checkDeeply(scanner, new Set(paths), control);
    for (const path of paths) read.add(path);
  }
}

/** A job that is not told which save to load chooses by its framework's rule, which must lead to the same one. */
export function refuseIfRestartMisses({ folders }: Scanner, { folder, judgement }: ChosenRun, isTold: boolean): void {
  const restart = folders.get(folder)?.triage.report.run?.restart;
  if (restart?.outcome === 'hangs') throw new Refusal(restart.summary);
  if (isTold || !restart || restart.guess || restart.outcome === 'unknown') return;
  const picked = [...judgement.entries.values()].find(({ name }) => restart.picks === childPath(folder, name));
  const isBehind = picked && judgement.latest && (gapBetween(picked, judgement.latest.counter) ?? 0) < 0;
  if (isBehind || (restart.outcome !== 'loads' && !judgement.latest?.weightsOnly))
    throw new Refusal(`${restart.summary} Tell the job which save to load with --with, or see what "fix" offers.`);
}
