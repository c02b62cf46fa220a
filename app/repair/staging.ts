import { posix } from 'node:path';
import { Failure } from '../model/failure';
import { childPath } from '../model/files/paths';
import type { Stamp } from '../model/files/stamp';
import type { Changes } from '../storage/changes';
import type { Disk } from '../storage/disk';
import { hasCode, unlessAbsent } from '../storage/errors';
import type { ReadControl } from '../storage/io/file-source';
import { handOver, permissionsForFileIn, permissionsOf } from '../storage/permissions';
import { identityOf } from '../storage/tree';
import type { Step } from '../triage/plan/planner';
import { copy } from './copy';

export type MakingStep = Extract<Step, { does: 'copy' | 'write' | 'link' }> & {
  /** The present name of a link's target, if an earlier step is yet to rename it. */
  targetNow?: string;
};

type LinkStep = Extract<MakingStep, { does: 'link' }>;

const targetOf = ({ to, target }: LinkStep): string => posix.join(to, '..', target);

async function typeOfLink(disk: Disk, folder: string, step: LinkStep): Promise<'file' | 'dir'> {
  // A target that is not there yet is a file that an earlier step makes.
  const target = await disk
    .stampOfTarget(childPath(folder, step.targetNow ?? targetOf(step)))
    .catch((error: unknown) => (hasCode(error, 'ELOOP') ? undefined : unlessAbsent(error)));
  return target?.kind === 'folder' ? 'dir' : 'file';
}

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
  if (step.does === 'link') await changes.link(path, step.target, await typeOfLink(disk, folder, step));
  else if (step.does === 'write') {
    await changes.writeText(path, step.text);
    await handOver(disk, path, replaced ?? (await permissionsForFileIn(disk, folder)), destination);
  } else await copy({ changes, control, owner: replaced, destination }, childPath(folder, step.name), path);
  const stamp = await identityOf(disk, path);
  if (!stamp) throw new Failure(`${path} has gone since it was written.`);
  return stamp;
}

/** The step with a copy's source or a link's target under the name that it has before the earlier steps have run. */
export function beforeRenames(step: MakingStep, earlier: Step[]): MakingStep {
  if (step.does === 'write') return step;
  const name = step.does === 'copy' ? step.name : targetOf(step);
  const rename = earlier.find((other) => other.does === 'rename' && other.to === name);
  if (rename?.does !== 'rename') return step;
  return step.does === 'copy' ? { ...step, name: rename.name } : { ...step, targetNow: rename.name };
}
