import { stemOf } from '../formats/name-words';
import { matchesGlob } from '../layout/globs';
import { isBestName, isSideName, isStartingPointName } from '../layout/names';

import {
  isAccessoryName,
  isEmaName,
  isOptimizerName,
  isPartName,
  lineOf,
  networkOf,
  standingOf,
} from '../layout/roles';
import { hasCounter, progressInName } from '../layout/steps';
import { groupBy, isDefined, memoized } from '../model/collections';
import { known, type Known } from '../model/evidence';
import type { Contents } from '../model/finding';
import { compareNames } from '../model/paths';
import { CONFIG_FILE, type RunConfig } from '../model/run-config';

/** Decides which files of a folder are one save. A number that they share is not enough. */

/** What a file is to a save. A file that is too torn to tell is taken to hold what the rest of its series does. */
type Holding = 'full' | 'model' | 'optimizer' | 'nothing';

export interface FileGroup {
  names: string[];
  /** Why they are one save. Absent for a single file. */
  grouping?: Known;
  /** For the files that a framework has grouped, its key for their save. */
  key?: string;
}

const BY_NAMES = known('Their names give each a role or a rank in one save.');
const BY_CONTENTS = known('One holds the weights of this step, and another only its optimizer state.');
export const BY_FRAMEWORK = known('Their framework names them as the files of one save.');
export const BY_CONFIG = known(`${CONFIG_FILE} says that they make one save.`);

function holdingOf({ state, tensors, isData }: Contents): Holding | undefined {
  if (state === 'full' || state === 'optimizer') return state;
  return tensors === 0 || isData ? 'nothing' : state && 'model';
}

/** The step in a name, or else its word such as `last`. Files that differ in this are never one save. */
const momentOf = memoized((name): string => {
  if (isSideName(name)) return `/${name}`;
  const { counters } = progressInName(name);
  if (counters.length === 0) return standingOf(name);
  // `best_200.pt` and Lightning's `step=200-v1.ckpt` are saves of their own beside `step=200.ckpt`.
  const variant = isBestName(name) ? 'best' : (/-v\d+$/.exec(stemOf(name))?.[0] ?? '');
  return `${counters.join('.')} ${variant}`;
});

/** The saves whose files a framework knows by their names, and the files that are left. */
export function groupByFramework(
  names: string[],
  saveOf: ((name: string) => string | undefined) | undefined,
): [FileGroup[], string[]] {
  if (!saveOf) return [[], names];
  const bySave = groupBy(names, saveOf);
  const groups = [...bySave].flatMap(([key, own]) =>
    key === undefined ? [] : { names: own, key, grouping: own.length > 1 ? BY_FRAMEWORK : undefined },
  );
  return [groups, bySave.get(undefined) ?? []];
}

/** `contentsOf` gives what the file under a name holds, or else its backup or temp file. */
export function groupFiles(
  names: string[],
  contentsOf: (name: string) => Contents,
  tagOf: (name: string) => string | undefined,
  { together }: RunConfig,
): FileGroup[] {
  const moments = groupBy(names, momentOf);
  if (moments.size === names.length) return names.map((name) => ({ names: [name] }));

  const usual = new Map<string, Holding>();
  for (const name of names) {
    const own = holdingOf(contentsOf(name));
    if (own) usual.set(progressInName(name).series, own);
  }
  const holding = (name: string): Holding => {
    const found = holdingOf(contentsOf(name)) ?? usual.get(progressInName(name).series) ?? 'model';
    if (found !== 'full' && isOptimizerName(name)) return 'optimizer';
    return isAccessoryName(name) ? 'nothing' : found;
  };
  const holdsModel = (name: string): boolean => holding(name) === 'model' || holding(name) === 'full';
  const linesWithModel = new Set(names.filter(holdsModel).map(lineOf));

  const perSeries = groupBy(names, (name) => progressInName(name).series);
  // An EMA copy that no other step has is an export, if the step is whole without it.
  const isExport = (name: string, files: string[]): boolean =>
    isEmaName(name) &&
    perSeries.get(progressInName(name).series)?.length === 1 &&
    files.some((other) => holding(other) === 'full' && (perSeries.get(progressInName(other).series)?.length ?? 0) > 1);
  const candidates = [...moments.values()]
    .flatMap((files) => splitBySeries(files, tagOf))
    .flatMap((files) => [...groupBy(files, (name) => isExport(name, files)).values()]);
  return candidates.flatMap((files) => {
    const declared = files.filter((name) => together?.some((glob) => matchesGlob(name, glob)));
    const rest = declared.length > 1 ? files.filter((name) => !declared.includes(name)) : files;
    const groups = [...groupBy(rest, lineOf).values()].flatMap((line) => groupByRoles(line, holding));
    const withModel = groups.filter((group) => group.names.some(holdsModel));
    // A file of another line that has models of its own, such as another seed's optimizer, is not this save's.
    const strays = groups.filter(
      (group) => !withModel.includes(group) && !linesWithModel.has(lineOf(group.names[0] ?? '')),
    );
    const joined = joinStrays(withModel, strays, holding);
    return [
      ...(declared.length > 1 ? [{ names: declared, grouping: BY_CONFIG }] : []),
      ...groups.filter((group) => !joined.includes(group)),
    ];
  });
}

/** Files of different series are never one save, whatever roles their names give them. */
function splitBySeries(names: string[], tagOf: (name: string) => string | undefined): string[][] {
  const bySeries = groupBy(names, tagOf);
  return [...bySeries.keys()].filter(isDefined).length > 1 ? [...bySeries.values()] : [names];
}

/** Files of one step and one line. */
function groupByRoles(names: string[], holding: (name: string) => Holding): FileGroup[] {
  const networks = new Set(names.map(networkOf).filter(Boolean)).size;
  const hasRoles =
    names.some(isPartName) || networks > 1 || (hasCounter(names[0] ?? '') && (networks > 0 || names.some(isEmaName)));
  const models = names.filter((name) => holding(name) === 'model' || holding(name) === 'full');
  const differ = new Set(names.map(stemOf)).size > 1;
  if (differ && hasRoles) return [{ names, grouping: BY_NAMES }];
  if (!differ || models.length !== 1) return names.map((name) => ({ names: [name] }));
  const hasOptimizer = names.some((name) => holding(name) === 'optimizer');
  if (hasOptimizer) return [{ names, grouping: BY_CONTENTS }];
  return hasCounter(names[0] ?? '') ? [{ names, grouping: BY_NAMES }] : names.map((name) => ({ names: [name] }));
}

/**
 * Optimizer state under a stem of its own belongs with the weights of its step, if those have none. It joins them, and
 * the step's other files, to the first of `models`. Returns the groups that have been taken in.
 */
function joinStrays(models: FileGroup[], strays: FileGroup[], holding: (name: string) => Holding): FileGroup[] {
  const has = ({ names }: FileGroup, wanted: Holding): boolean => names.some((name) => holding(name) === wanted);
  const [save, ...others] = models.filter(({ names }) => !names.every(isStartingPointName));
  const optimizers = strays.filter((group) => has(group, 'optimizer'));
  const isServed = (group: FileGroup): boolean => has(group, 'optimizer') || has(group, 'full');
  if (!save || optimizers.length === 0 || models.some(isServed)) return [];
  const joined = [...others, ...(hasCounter(save.names[0] ?? '') ? strays : optimizers)];
  save.names = [...save.names, ...joined.flatMap(({ names }) => names)].sort(compareNames);
  save.grouping = BY_CONTENTS;
  return joined;
}
