import { childPath, pathInside } from '../model/files/paths';
import type { SumProblem } from '../model/sums';
import { parseName, type Name } from '../names/name';
import type { Scanner } from '../scan/scanner';
import { StorageError } from '../storage/errors';

function compareCounters(a: Name, b: Name): number {
  return a.numbers.map((value, index) => value - (b.numbers[index] ?? value)).find((gap) => gap !== 0) ?? 0;
}

/** Whether a run has a later save of this name, and nothing of this one. Anything else may be a copy that was cut short. */
async function isOlderSave(scanner: Scanner, run: string, name: string): Promise<boolean> {
  const gone = parseName(name);
  const entries = scanner.rootCheckpoint ? undefined : scanner.folders.get(run)?.triage.judgement.entries;
  const left = [...(entries?.values() ?? [])].flatMap((entry) => (entry.save ? parseName(entry.name) : []));
  const counted = left.filter(({ numbers }) => numbers.length > 0 && numbers.length === gone.numbers.length);
  if (counted.some((one) => compareCounters(one, gone) === 0)) return false;
  if (!counted.some((one) => one.pattern === gone.pattern && compareCounters(one, gone) > 0)) return false;
  try {
    return !(await scanner.disk.stamp(childPath(run, name)));
  } catch (error) {
    if (error instanceof StorageError) return false;
    throw error;
  }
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
