import nodePath from 'node:path';
import { Failure } from '../failure';
import type { Salvaged, SalvagePlan } from '../inspection';
import { claimOf } from '../layouts/names';
import { salvageNameOf } from '../layouts/salvaged';
import { planSalvage } from '../salvage/plan';
import { refuseIfTaken, writeSalvage, type Target } from '../salvage/write';
import { Changes } from '../storage/changes';
import { Disk } from '../storage/disk';
import { permissionsOf, setPermissions } from '../storage/permissions';
import { sameStamp } from '../storage/stamp';
import { baseName, parentPath, ROOT } from '../text/paths';
import type { DeepControl } from './deep-check';
import { explaining } from './explaining';
import type { ChangeControl } from './mender';

export function assessSalvage(disk: Disk, path: string, control: DeepControl): Promise<SalvagePlan> {
  const assess = disk.withFile(path, control, async (source) => {
    control.onPlanned?.(source.size);
    const { summary, whole, lost } = await planSalvage(source);
    return { summary, whole, lost };
  });
  return explaining(`read ${path}`, assess);
}

/** Anywhere that the user names. */
export async function targetAt(out: string, timeoutSeconds: number, trustMount: boolean): Promise<Target> {
  const { disk, file } = await Disk.open(nodePath.dirname(out), timeoutSeconds);
  if (file) throw new Failure(`${nodePath.dirname(out)} is not a folder.`);
  const { entries } = await explaining(`list ${disk.root}`, disk.list(ROOT));
  const amongCheckpoints = [...entries.keys()].some((name) => claimOf(name) !== 'none');
  const target = { changes: new Changes(disk, trustMount), path: nodePath.basename(out), amongCheckpoints };
  await refuseIfTaken(target);
  return target;
}

/** Without a target, the new file goes beside the old, under a name that says what it is. */
export function salvage(
  disk: Disk,
  path: string,
  control: DeepControl & ChangeControl,
  given?: Target,
): Promise<Salvaged> {
  const work = disk.withFile(path, control, async (source, stamp): Promise<Salvaged> => {
    control.onPlanned?.(2 * source.size);
    const plan = await planSalvage(source);
    const { summary, whole, lost } = plan;
    if (whole === 0) return { summary, whole, lost };

    const folder = parentPath(path);
    if (!given && (await disk.realPath(folder)) !== disk.absolute(folder)) {
      throw new Failure(`${baseName(path)} lies behind a link, so nothing is written beside it.`);
    }
    const target = given ?? {
      changes: new Changes(disk, control.trustMount),
      path: salvageNameOf(path, lost.length > 0),
      amongCheckpoints: true,
    };
    await writeSalvage(source, stamp, plan, target, async (draft) => {
      if (!sameStamp(stamp, await disk.stampOfTarget(path)))
        throw new Failure(`${path} changed while it was being read.`);
      await setPermissions(target.changes.disk, draft, await permissionsOf(disk, path));
    });
    return { summary, whole, lost, written: target.changes.disk.absolute(target.path) };
  });
  return explaining(`salvage ${path}`, work);
}
