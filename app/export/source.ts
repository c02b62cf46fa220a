import { SaveReader, type SaveContents, type SavedTensor } from '../contents/save-reader';
import { Failure, Refusal } from '../model/failure';
import { baseName, isWithin, parentPath } from '../model/files/paths';
import { isBad, type Item } from '../model/report';
import type { Scanner } from '../scan/scanner';

/** Reads the save at a path, unless it is not whole, or only its own framework can put its weights together. */
export async function readForExport(
  { disk, frameworks }: Scanner,
  items: Item[],
  path: string,
  out: string,
): Promise<SaveContents> {
  const own = items.filter((item) => isWithin(item.path, path));
  const item = own.find((one) => one.path === path);
  // A torn folder's weights may be whole, and each file that is copied from is checked.
  if (item && item.format !== 'folder' && item.check === undefined) {
    const hint = isBad(item.status) && item.can?.includes('salvage') ? ' "salvage" copies what is whole.' : '';
    throw new Refusal(`${baseName(path)} is ${item.status}. ${item.reason}${hint}`);
  }

  const shards = frameworks.findShards(own.map((one) => one.path));
  const unsharded = own.filter((one) => parentPath(one.path) !== shards?.folder);
  const reading = new SaveReader(disk, frameworks.formats, unsharded).read(path);
  if (!shards) return reading;

  // The Trainer saves whole weights beside DeepSpeed's shards, unless it has left them ungathered.
  const isGathered = ({ part, file }: SavedTensor): boolean =>
    part === 'weights' &&
    unsharded.some((one) => one.path === file.path && !one.warnings.includes('no-usable-weights'));
  const save = await reading.catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
  });
  if (save?.tensors.some(isGathered)) return save;
  const command = shards.sharding.merge(disk.location(shards.folder), out.replace(/\.\w+$/, ''));
  throw new Refusal(
    `Its weights lie in ${shards.sharding.noun}, which only their own framework can put together. Run: ${command}`,
  );
}
