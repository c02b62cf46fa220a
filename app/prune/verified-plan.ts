import { allOf, sumOf } from '../model/collections';
import { Failure, Refusal } from '../model/failure';
import { ROOT, sortedByPath } from '../model/files/paths';
import { hasRule, type PruneRules } from '../model/results/prune';
import { checkDeeply, type DeepControl } from '../scan/deep/deep-check';
import type { References } from '../scan/references/references';
import type { Folder, Scanner } from '../scan/scanner';
import { withStorageFailure } from '../storage/errors';
import { requireMetric } from './best-save';
import { indexRankFolders } from './partners';
import { planPruning, type PrunePlan } from './plan';
import { findIncomplete, readBestRecords } from './records';

/** Each round finds one more survivor damaged, so there can be one for each save, and this many for a live job's. */
const SPARE_ROUNDS = 20;

export interface PruneRequest {
  rules: PruneRules;
  /** By default, every run. */
  run?: string;
  /** The ids of the saves that the user was shown as going. */
  ids?: string[];
}

function listRuns(scanner: Scanner, run: string | undefined): Folder[] {
  const isOwn = (folder: Folder): boolean =>
    folder.triage.report.run !== undefined && (run ?? folder.path) === folder.path && !scanner.isBehindLink(folder);
  return sortedByPath([...scanner.folders.values()].filter(isOwn), ROOT);
}

/** What the rules would do, going by what is known so far. */
export async function previewPruning(
  scanner: Scanner,
  { rules, run, ids }: PruneRequest,
  references: References,
): Promise<PrunePlan[]> {
  if (!hasRule(rules)) throw new Failure('Give at least one rule for what to keep.');
  if (scanner.rootCheckpoint) throw new Failure('This folder is one save. Prune the run that holds it.');
  requireMetric(
    listRuns(scanner, run).map(({ triage }) => triage.judgement),
    rules,
  );
  const shown = ids && new Set(ids);
  const partnersOf = indexRankFolders([...scanner.folders.values()]);
  const plan = async (folder: Folder): Promise<PrunePlan> => {
    const records = await withStorageFailure(
      "read a run's record of its best save",
      readBestRecords(scanner, folder.path, folder.triage.judgement),
    );
    const incomplete = await withStorageFailure("read a run's sums", findIncomplete(scanner, folder));
    const { path, triage } = folder;
    const judgement = await scanner.samples.judge(path, triage.judgement.artifacts, {
      ...triage.judgement,
      comparesAll: true,
      followsAll: true,
    });
    return planPruning(path, judgement, {
      rules,
      references,
      records,
      incomplete,
      partners: partnersOf(folder),
      shown,
    });
  };
  return scanner.disk.inFlight.map(listRuns(scanner, run), plan);
}

/** Reads every byte of the survivors, and plans again, until none that the plan keeps is unverified. */
export async function verifyPruning(
  scanner: Scanner,
  request: PruneRequest,
  control: DeepControl,
): Promise<PrunePlan[]> {
  await scanner.refresh(listRuns(scanner, request.run).map(({ path }) => path));
  const [checked, searched] = [new Set<string>(), new Set<string>()];
  const read = async (plans: PrunePlan[], values: boolean): Promise<boolean> => {
    const done = values ? searched : checked;
    const due = allOf(plans, (plan) => (values ? plan.toSearch : plan.survivors)).filter(({ key }) => !done.has(key));
    const paths = allOf(due, (survivor) => survivor.paths);
    if (paths.length > 0) await checkDeeply(scanner, new Set(paths), { ...control, values });
    for (const { key } of due) [done, checked].forEach((keys) => keys.add(key));
    return paths.length > 0;
  };

  const saves = sumOf(listRuns(scanner, request.run), ({ triage }) => triage.judgement.saves.length);
  for (let round = 0; round < 2 * saves + SPARE_ROUNDS; round++) {
    control.signal?.throwIfAborted();
    // Links are looked for anew in each round, since a deep check can take hours.
    const plans = await previewPruning(scanner, request, await scanner.references.search());
    if (!(await read(plans, true)) && !(await read(plans, false))) return plans;
  }
  throw new Refusal('The folder keeps changing, so nothing was done. A job may be saving in it.');
}
