import nodePath from 'node:path';
import type { FormatRegistry } from '../../formats/registry';
import type { FrameworkRegistry } from '../../layout/registry';
import { mightBePickedUp, salvageNameOf } from '../../layout/salvage-names';
import { Failure } from '../../model/failure';
import { baseName, parentPath, ROOT } from '../../model/files/paths';
import { sameStamp } from '../../model/files/stamp';
import type { Arguments } from '../../model/protocol/api';
import type { Salvaged, SalvagePlan } from '../../model/results/inspection';
import type { Item } from '../../model/report';
import { planSalvage } from '../../repair/salvage-plan';
import { refuseIfTaken, writeNewFile, type Target } from '../../repair/new-file';
import { chooseHolder } from '../../repair/trash/trash';
import type { DeepControl } from '../../scan/deep/deep-check';
import { Changes } from '../../storage/changes';
import { Disk } from '../../storage/disk';
import { unlessStorageError, withStorageFailure } from '../../storage/errors';
import { permissionsOf, setPermissions } from '../../storage/permissions';
import type { OpenFolder } from '../open-folder';
import type { ChangeControl } from '../repairer';

/** Why the new file cannot be written beside the damaged one. */
async function findObstacleBeside(disk: Disk, path: string, isPartial: boolean): Promise<string | undefined> {
  const [folder, name] = [parentPath(path), salvageNameOf(path, isPartial)];
  if ((await disk.realPath(folder)) !== disk.absolute(folder))
    return `${baseName(path)} lies behind a link, so nothing is written beside it.`;
  return (await disk.stamp(name)) && `It has been salvaged before: ${name} is already there, and is not overwritten.`;
}

function assessSalvage(disk: Disk, formats: FormatRegistry, path: string, control: DeepControl): Promise<SalvagePlan> {
  const assess = disk.withFile(path, control, async (source) => {
    control.onPlanned?.(source.size);
    const { summary, whole, lost } = await planSalvage(source, formats);
    return { summary, whole, lost, obstacle: await findObstacleBeside(disk, path, lost.length > 0) };
  });
  return withStorageFailure(`read ${path}`, assess);
}

/** Anywhere that the user names. */
export async function targetAt(
  out: string,
  frameworks: FrameworkRegistry,
  timeoutSeconds: number,
  control: ChangeControl,
): Promise<Target> {
  const { formats } = frameworks;
  const { disk, file } = await Disk.open(nodePath.dirname(out), timeoutSeconds);
  if (file) throw new Failure(`${nodePath.dirname(out)} is not a folder.`);
  const { entries } = await withStorageFailure(`list ${disk.root}`, disk.list(ROOT));
  const amongCheckpoints = [...entries.keys()].some((name) => formats.claimOf(name));
  const mayBeLoaded = amongCheckpoints && mightBePickedUp(nodePath.basename(out), formats);
  const isInCheckpoint = (await chooseHolder(disk, ROOT, frameworks).catch(unlessStorageError)) !== ROOT;
  return { changes: new Changes(disk, control), path: nodePath.basename(out), mayBeLoaded, isInCheckpoint };
}

/** Without a target, the new file goes beside the old, under a name that says what it is. */
function salvage(
  disk: Disk,
  formats: FormatRegistry,
  { path, partOf }: Pick<Item, 'path' | 'partOf'>,
  control: DeepControl & ChangeControl,
  given?: Target,
): Promise<Salvaged> {
  const work = disk.withFile(path, control, async (source, stamp): Promise<Salvaged> => {
    if (given) await refuseIfTaken(given);
    control.onPlanned?.(2 * source.size);
    const plan = await planSalvage(source, formats);
    const { summary, whole, lost } = plan;
    if (whole === 0) return { summary, whole, lost };

    const obstacle = given ? undefined : await findObstacleBeside(disk, path, lost.length > 0);
    if (obstacle) throw new Failure(obstacle);
    const target = given ?? {
      changes: new Changes(disk, control),
      path: salvageNameOf(path, lost.length > 0),
      mayBeLoaded: false,
      isInCheckpoint: partOf !== undefined,
    };
    if (lost.length > 0 && target.mayBeLoaded) {
      throw new Failure(
        `A job might take ${baseName(target.path)} for a checkpoint, and this one is partial. Choose another name or folder.`,
      );
    }
    await writeNewFile({ segments: plan.segments, source, modified: stamp.modified }, target, async (draft) => {
      if (!sameStamp(stamp, await disk.stampOfTarget(path)))
        throw new Failure(`${path} changed while it was being read.`);
      await setPermissions(target.changes.disk, draft, await permissionsOf(disk, path));
    });
    return { summary, whole, lost, written: target.changes.disk.absolute(target.path) };
  });
  return withStorageFailure(`salvage ${path}`, work);
}

/** The requests that copy what is whole out of a damaged file. */
export class Salvaging {
  constructor(private readonly folder: OpenFolder) {}

  assessSalvage({ item }: Arguments<'assessSalvage'>): Promise<SalvagePlan> {
    return this.folder.tasks.run('deep', (control) =>
      assessSalvage(
        this.folder.disk,
        this.folder.formats,
        item === this.folder.file ? item : this.folder.listed(item).path,
        control,
      ),
    );
  }

  /** Writes the new file beside the damaged one. */
  salvage({ item, trustMount }: Arguments<'salvage'>): Promise<Salvaged> {
    return this.folder.change('salvage', trustMount, async (control) => {
      this.folder.repairer.refuseIfReadOnly();
      const result = await salvage(this.folder.disk, this.folder.formats, this.folder.listed(item), control);
      await this.folder.scanner.refresh([item]);
      return result;
    });
  }

  /** Writes it to any path, so only the command line may ask. */
  salvageTo({ item, out }: Arguments<'salvageTo'>): Promise<Salvaged> {
    return this.folder.change('salvage', undefined, async (control) => {
      this.folder.repairer.refuseIfReadOnly();
      const target = await targetAt(out, this.folder.scanner.frameworks, this.folder.options.timeoutSeconds, control);
      return salvage(this.folder.disk, this.folder.formats, { path: item }, control, target);
    });
  }
}
