import { Failure } from '../model/failure';
import { childPath } from '../model/files/paths';
import type { Stamp } from '../model/files/stamp';
import type { Changes } from '../storage/changes';
import { unlessAbsent } from '../storage/errors';
import type { ReadControl } from '../storage/io/file-source';
import { handOver, permissionsForFileIn, permissionsOf } from '../storage/permissions';
import { identityOf } from '../storage/tree';
import type { Step } from '../triage/plan/planner';
import { copy } from './copy';

export type MakingStep = Extract<Step, { does: 'copy' | 'write' | 'link' }>;

/** Makes a new file whole and durable at `path`, ready to move into place. The job must be able to write it again. */
export async function stage(
  changes: Changes,
  folder: string,
  step: MakingStep,
  path: string,
  control: ReadControl,
): Promise<Stamp> {
  const { disk } = changes;
  const destination = childPath(folder, step.to);
  const replaced = step.does === 'link' ? undefined : await permissionsOf(disk, destination).catch(unlessAbsent);
  if (step.does === 'link') await changes.link(path, step.target);
  else if (step.does === 'write') {
    await changes.writeText(path, step.text);
    await handOver(disk, path, replaced ?? (await permissionsForFileIn(disk, folder)), destination);
  } else await copy({ changes, control, owner: replaced, destination }, childPath(folder, step.name), path);
  const stamp = await identityOf(disk, path);
  if (!stamp) throw new Failure(`${path} has gone since it was written.`);
  return stamp;
}

/** The step with a copy's source under the name that it has now, before the steps that come earlier have run. */
export function beforeRenames(step: MakingStep, earlier: Step[]): MakingStep {
  if (step.does !== 'copy') return step;
  const rename = earlier.find((other) => other.does === 'rename' && other.to === step.name);
  return rename?.does === 'rename' ? { ...step, name: rename.name } : step;
}
