import { childPath, pathInside } from '../model/files/paths';
import type { SumProblem } from '../model/results/sums';
import { compareNumbers, parseName } from '../names/name';
import type { Scanner } from '../scan/scanner';
import { unlessStorageError } from '../storage/errors';

/** Whether a run has a later save of this name, and nothing of this one. Anything else may be a copy that was cut short. */
async function isOlderSave(scanner: Scanner, run: string, name: string): Promise<boolean> {
  const gone = parseName(name);
  const entries = scanner.rootCheckpoint ? undefined : scanner.folders.get(run)?.triage.judgement.entries;
  const left = [...(entries?.values() ?? [])].flatMap((entry) => (entry.save ? parseName(entry.name) : []));
  if (left.some((one) => compareNumbers(one, gone) === 0)) return false;
  if (!left.some((one) => one.pattern === gone.pattern && (compareNumbers(one, gone) ?? 0) > 0)) return false;
  const isAbsent = scanner.disk.stamp(childPath(run, name)).then((stamp) => !stamp);
  return (await isAbsent.catch(unlessStorageError)) ?? false;
}

/** Marks the absent files whose whole save has gone from a run that went on, as a framework's own limit leaves it. */
export async function markOlderSaves(scanner: Scanner, problems: SumProblem[]): Promise<SumProblem[]> {
  const answers = new Map<string, Promise<boolean>>();
  const mark = async (problem: SumProblem): Promise<SumProblem> => {
    if (problem.status !== 'absent') return problem;
    const run = scanner.ownerOf(problem.path);
    const [name = ''] = pathInside(run, problem.path).split('/', 1);
    const save = childPath(run, name);
    const answer = answers.get(save) ?? isOlderSave(scanner, run, name);
    answers.set(save, answer);
    return (await answer) ? { ...problem, olderSave: save } : problem;
  };
  return scanner.disk.inFlight.map(problems, mark);
}
