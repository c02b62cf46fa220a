import nodePath from 'node:path';
import type { FrameworkRegistry } from '../layout/registry';
import { Failure } from '../model/failure';
import { compareNames, ROOT } from '../model/files/paths';
import type { FolderChoices, Opening } from '../model/protocol/opening';
import { listFolder } from '../scan/listing';
import { Disk } from '../storage/disk';
import { StorageError } from '../storage/errors';

export async function openWithin({ path, timeoutSeconds, within }: Opening): ReturnType<typeof Disk.open> {
  if (within === undefined || path === within) return Disk.open(path, timeoutSeconds);
  const limit = await Disk.open(within, timeoutSeconds);
  const refusal = new Failure(`Only ${within} and what lies in it can be opened here.`);
  const spelled = [limit.disk, new Disk(nodePath.resolve(within), timeoutSeconds)];
  // The path is refused before it is looked at, so that the answer does not tell what exists elsewhere.
  if (limit.file || spelled.every((disk) => disk.relative(nodePath.resolve(path)) === undefined)) throw refusal;
  const opened = await Disk.open(path, timeoutSeconds);
  if (limit.disk.relative(opened.disk.root) === undefined) throw refusal;
  return opened;
}

/** One level of a folder picker. */
export async function browse(opening: Opening, frameworks: FrameworkRegistry): Promise<FolderChoices> {
  const { disk, file } = await openWithin(opening);
  if (file) return { path: disk.absolute(file), folders: [] };
  const top = opening.within && (await Disk.open(opening.within, opening.timeoutSeconds)).disk.root;
  const { entries, targets } = await listFolder(disk, ROOT, frameworks).catch((error: unknown) => {
    throw error instanceof StorageError ? new Failure(`Cannot list ${disk.root}: ${error.message}.`) : error;
  });
  const isFolder = (name: string): boolean =>
    entries.get(name) === 'folder' || (!top && targets.get(name)?.kind === 'folder');
  const names = [...entries.keys()].filter((name) => isFolder(name) && !name.startsWith('.')).sort(compareNames);
  const parent = disk.absolute('..');
  return {
    path: disk.root,
    parent: disk.root === top || parent === disk.root ? undefined : parent,
    folders: names.map((name) => ({ name, path: disk.absolute(name) })),
  };
}
