import { posix } from 'node:path';
import { modifiedOf, type Artifact } from '../model/artifact';
import { allOf } from '../model/collections';
import { known } from '../model/evidence';
import type { Baseline, Handed } from '../model/launch';
import type { Recorded } from '../repair/trash/launches';
import type { Scanner } from '../scan/scanner';
import { listOf } from '../text/wording';
import { Planner, trashSteps, type PlannedFix, type Step } from '../triage/plan/planner';
import { isNew, isUnchanged } from './baseline';
import { keptPathOf } from './kept-copy';
import type { Workbench } from './workbench';

/** Takes back what a launch has done to its folder. Each step can be taken again if it is cut off. */

export interface Written {
  folder: string;
  artifacts: Artifact[];
}

/** The checkpoints and pointers that have been written since the hand-over. */
export const findWritten = ({ folders }: Scanner, baseline: Baseline): Written[] =>
  [...folders.values()]
    .map(({ path: folder, triage }) => ({
      folder,
      artifacts: triage.judgement.artifacts.filter(
        (one) => (one.kind === 'checkpoint' || one.kind === 'pointer') && isNew(baseline, one),
      ),
    }))
    .filter(({ artifacts }) => artifacts.length > 0);

export const timesIn = (written: Written[]): number[] =>
  allOf(written, ({ artifacts }) => artifacts.map((one) => modifiedOf(one) ?? 0));

function plan(
  scanner: Scanner,
  folder: string,
  kind: 'set-aside' | 'roll-back',
  summary: string,
  steps: Step[],
): PlannedFix[] {
  const judgement = scanner.folders.get(folder)?.triage.judgement;
  if (!judgement || steps.length === 0) return [];
  const names = steps.map((step) => ('name' in step ? step.name : step.to));
  const evidence = known('The record of the launch shows it.');
  return [new Planner(folder, judgement).add({ kind, summary, evidence, names, steps })];
}

export function planSettingAside(scanner: Scanner, written: Written[], because: string): PlannedFix[] {
  return allOf(written, ({ folder, artifacts }) => {
    const summary = `Move ${listOf(artifacts.map(({ name }) => name))} to the trash: ${because}.`;
    return plan(scanner, folder, 'set-aside', summary, trashSteps(artifacts));
  });
}

/** The handed save's files that are no longer as they were. */
export const findLost = (scanner: Scanner, { folder, names }: Handed, baseline: Baseline): string[] =>
  names.filter((name) => !isUnchanged(scanner, baseline, folder, name));

export async function canPutBack(
  scanner: Scanner,
  record: Recorded,
  handed: Handed,
  baseline: Baseline,
): Promise<boolean> {
  const kept = findLost(scanner, handed, baseline).map((name) =>
    scanner.disk.stamp(keptPathOf(record, handed.names, name)),
  );
  return !(await Promise.all(kept)).includes(undefined);
}

/** Moves what the job wrote to the trash, and gives the handed save its place, its other names and its pointers again. */
export async function putBack(
  { scanner, changes, apply }: Workbench,
  record: Recorded,
  { handed, baseline, written }: { handed: Handed; baseline: Baseline; written: Written[] },
  because: string,
): Promise<void> {
  const { folder, names } = handed;
  const lost = findLost(scanner, handed, baseline);
  await apply(planSettingAside(scanner, written, because));
  for (const name of lost) {
    const [kept, path] = [keptPathOf(record, names, name), posix.join(folder, name)];
    await changes.makeFolder(posix.dirname(path));
    await changes.move(kept, path, await changes.disk.stampOfTarget(kept));
    await changes.syncFolder(posix.dirname(path));
  }
  await scanner.scan();

  const present = new Map(scanner.folders.get(folder)?.triage.judgement.artifacts.map((one) => [one.name, one]));
  const [source = ''] = names;
  const stamp = present.get(source)?.stamp;
  const steps = [
    ...baseline.aliases.flatMap(({ name: to }): Step[] => (stamp ? [{ does: 'copy', name: source, stamp, to }] : [])),
    ...baseline.pointers.map(({ name: to, text, isLink }): Step =>
      isLink ? { does: 'link', to, target: text } : { does: 'write', to, text },
    ),
  ].filter((step) => 'to' in step && !present.has(step.to));
  const again = listOf(steps.flatMap((step) => ('to' in step ? step.to : [])));
  await apply(plan(scanner, folder, 'roll-back', `Put ${again} back as before the job.`, steps));
}
