import { posix } from 'node:path';
import { Refusal } from '../model/failure';
import { isWithin, pathInside, ROOT, sortedByPath } from '../model/files/paths';
import { withoutSpace } from '../model/files/stamp';
import { isDamaged } from '../model/finding';
import type { FixOutcome, FixSelection } from '../model/results/changes';
import { isProblem } from '../model/report';
import { checkDeeply, type DeepControl } from '../scan/deep/deep-check';
import type { Scanner } from '../scan/scanner';
import { backupsOf } from '../series/course/trail';
import { findingOf, type Save } from '../series/entries';
import { loadableVersion } from '../series/resume';
import { withCompanions } from '../triage/plan';
import { Planner, type PlannedFix } from '../triage/plan/planner';
import { proposeRollBack } from '../triage/plan/roll-back';
import { toFix } from '../triage/triage';

/** Each round finds one more checkpoint bad, or one that a job has just rewritten. */
const MOST_ROUNDS = 100;

/** The fix that rolls a run back to the save at this path, or why there is none. */
export function planRollBack(scanner: Scanner, path: string): PlannedFix | string {
  const folder = scanner.folders.get(scanner.hostOf(path));
  if (!folder || scanner.rootCheckpoint) return 'This folder is one save. Open the run that holds it.';
  const { judgement } = folder.triage;
  const name = pathInside(folder.path, path);
  const entry = [...judgement.entries.values()].find((one) =>
    [one.name, judgement.restartRule?.loadedAs?.(one.name)].includes(name),
  );
  if (!entry) return `${path} is not one of the saves that "scan --all" lists.`;
  const versions = [loadableVersion(entry.save as Save), ...backupsOf(entry.save as Save)];
  const target = versions.find((version) => version?.entries.includes(entry));
  if (!target) return `${path} is not an intact save under a name that a job loads.`;
  if (scanner.isBehindLink(folder)) return `${path} lies behind a link, so it is not changed.`;
  const proposal = proposeRollBack(judgement, target);
  return typeof proposal === 'string'
    ? proposal
    : { ...new Planner(folder.path, judgement).add(proposal), backTo: path };
}

export function selectFixes(scanner: Scanner, selection: FixSelection): PlannedFix[] {
  if ('ids' in selection && selection.backTo !== undefined) {
    const fix = planRollBack(scanner, selection.backTo);
    return typeof fix === 'object' && selection.ids.includes(fix.id) ? [fix] : [];
  }
  const ids = 'ids' in selection ? new Set(selection.ids) : undefined;
  const isChosen = ({ id, recommended, folder, kind }: PlannedFix): boolean =>
    'ids' in selection
      ? ids?.has(id) === true && (recommended || !selection.ifRecommended)
      : recommended &&
        (selection.runs?.some((run) => isWithin(folder, run)) ?? true) &&
        (selection.kinds?.includes(kind) ?? true);
  // In the report's order, not that in which the storage answered.
  const folders = [...scanner.folders.values()].filter(({ triage }) => triage.plan.length > 0);
  return sortedByPath(folders, ROOT).flatMap(({ triage: { plan } }) =>
    withCompanions(
      plan,
      plan.filter(isChosen).map(({ id }) => id),
    ),
  );
}

interface Verified {
  fixes: PlannedFix[];
  /** Those that were chosen at first, but did not survive the closer look. */
  dropped: FixOutcome[];
}

export interface VerifyOptions extends DeepControl {
  /** Before anything is destroyed, the resume point that makes it dispensable is verified too. */
  forGood: boolean;
  /** This very command has just read every byte. */
  justChecked: boolean;
}

/** Reads every byte of what the fixes rely on, and plans again until the plan stands on nothing unverified. */
export async function verifyFixes(
  scanner: Scanner,
  selection: FixSelection,
  options: VerifyOptions,
  skips: (fix: PlannedFix) => boolean,
): Promise<Verified> {
  const all = selectFixes(scanner, selection);
  // A fix that is no longer in the plan gets no outcome, and does not hold up those that still are.
  if ('ids' in selection && all.length === 0)
    throw new Refusal('The folder has changed since that fix was proposed. Look at it again.');
  const first = all.filter((fix) => !skips(fix));
  const keyed = (fixes: PlannedFix[]): Map<string, string> =>
    new Map(fixes.flatMap((fix) => reliancesOf(scanner, fix, options.forGood)));
  const verified = new Set(options.justChecked ? keyed(first.filter(({ kind }) => kind !== 'roll-back')).keys() : []);
  await scanner.refresh(first.flatMap(({ folder, items }) => [folder, ...items]));

  for (let round = 0; round < MOST_ROUNDS; round++) {
    options.signal?.throwIfAborted();
    const fixes = selectFixes(scanner, selection).filter((fix) => !skips(fix));
    const unverified = [...keyed(fixes)].filter(([key]) => !verified.has(key));
    if (unverified.length === 0) {
      const kept = new Set(fixes.map(({ id }) => id));
      const dropped = first.filter(({ id }) => !kept.has(id));
      // A fix that was recommended when it was chosen may since have become a matter of choice.
      const doubted = fixes.filter(
        ({ id, recommended }) => !recommended && first.some((fix) => fix.id === id && fix.recommended),
      );
      // The others were chosen along with it, unless it only tidied up.
      const lost = new Set([...dropped, ...doubted].flatMap(({ folder, kind }) => (kind === 'delete' ? [] : folder)));
      const isHeld = (fix: PlannedFix): boolean =>
        'ids' in selection && (lost.has(fix.folder) || doubted.includes(fix));
      const held = new Map([...dropped, ...fixes.filter(isHeld)].map((fix) => [fix.id, fix]));
      return {
        fixes: fixes.filter((fix) => !isHeld(fix)),
        dropped: [...held.values()]
          .filter((fix) => 'ids' in selection || !isSuperseded(fix, fixes))
          .map((fix) => ({ fix: toFix(fix), refusal: explainDrop(scanner, fix) })),
      };
    }
    // A sample cannot show that the save which a run goes back to is free of NaN.
    const values = fixes.some(({ kind }) => kind === 'roll-back');
    await checkDeeply(scanner, new Set(unverified.map(([, path]) => path)), { ...options, values });
    for (const [key] of unverified) verified.add(key);
  }
  throw new Refusal('The folder keeps changing, so nothing was done. A job may be saving in it.');
}

const spell = (value: unknown): string => JSON.stringify(value, withoutSpace);

/** Whether the plan now has a fix with the same steps, which relies on another checkpoint. */
function isSuperseded(fix: PlannedFix, fixes: PlannedFix[]): boolean {
  return fixes.some((other) => other.folder === fix.folder && spell(other.steps) === spell(fix.steps));
}

/** The files that a fix relies on. Each is a key that changes when the file does, and a path. */
function reliancesOf(scanner: Scanner, { folder, reliesOn, steps }: PlannedFix, forGood: boolean): [string, string][] {
  const judgement = scanner.folders.get(folder)?.triage.judgement;
  const resume = forGood ? (judgement?.resume?.entries ?? []) : [];
  // A bad deep verdict may be a remembered one, of a file that has since been replaced by a good copy.
  const condemned = steps.flatMap((step) => {
    const entry = step.does === 'trash' ? judgement?.entries.get(step.name) : undefined;
    const finding = findingOf(entry);
    return entry && isDamaged(finding) && (finding.verdict === 'corrupt' || finding.verified) ? entry : [];
  });
  const extra = [...resume, ...condemned].map(({ name, checkpoint }) => ({
    name: scanner.rootCheckpoint ? '.' : name,
    stamp: checkpoint?.stamp,
  }));
  return [...reliesOn, ...extra].map(({ name, stamp }) => [spell([folder, name, stamp]), posix.join(folder, name)]);
}

function explainDrop(scanner: Scanner, { folder, reliesOn }: PlannedFix): string {
  const paths = new Set(reliesOn.map(({ name }) => posix.join(folder, name)));
  const items = scanner.folders.get(folder)?.triage.report.items ?? [];
  const failed = items.find(
    (item) => paths.has(item.path) && isProblem(item.status) && !(item.status === 'orphaned' && item.intact),
  );
  const diverged = items.find((item) => paths.has(item.path) && item.warnings.includes('non-finite'));
  if (diverged) return `${diverged.path} holds NaN too. Look at the run again, for an earlier save.`;
  if (failed) return `${failed.path} did not pass the deep check. ${failed.reason}`;
  return 'The folder has changed since it was proposed, so it no longer applies.';
}
