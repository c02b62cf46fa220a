import nodePath from 'node:path';
import type { FrameworkRegistry } from '../layout/registry';
import { Failure } from '../model/failure';
import { compareNames, ROOT } from '../model/files/paths';
import { isReportName, type FolderChoices, type Opening } from '../model/protocol/opening';
import { listFolder } from '../scan/listing';
import { Disk } from '../storage/disk';
import { StorageError, withStorageFailure } from '../storage/errors';
import { MARKDOWN_HEADING } from '../text/reports/markdown';

export interface Opened {
  disk: Disk;
  file?: string;
  /** The folder that the user is kept to, if there is one. */
  limit?: Disk;
}

export async function openWithin({ path, timeoutSeconds, within }: Opening): Promise<Opened> {
  if (within === undefined) return Disk.open(path, timeoutSeconds);
  const limit = await Disk.open(within, timeoutSeconds);
  if (path === within) return { ...limit, limit: limit.disk };
  const refusal = new Failure(`Only ${within} and what lies in it can be opened here.`);
  const spelled = [limit.disk, new Disk(nodePath.resolve(within), timeoutSeconds)];
  // The path is refused before it is looked at, so that the answer does not tell what exists elsewhere.
  if (limit.file || spelled.every((disk) => disk.relative(nodePath.resolve(path)) === undefined)) throw refusal;
  const opened = await Disk.open(path, timeoutSeconds);
  if (limit.disk.relative(opened.disk.root) === undefined) throw refusal;
  return { ...opened, limit: limit.disk };
}

/** The window's Markdown report holds too little to be opened again, and would pass for a folder with no checkpoint. */
export async function refuseMarkdownReport(disk: Disk, file: string): Promise<void> {
  const start = await withStorageFailure(`read ${file}`, disk.readStart(file, 64));
  if (new TextDecoder().decode(start).startsWith(MARKDOWN_HEADING))
    throw new Failure(`${file} is a report in Markdown, which is for reading. To open a report here, save it as JSON.`);
}

/** One level of a folder picker. */
export async function browse(opening: Opening, frameworks: FrameworkRegistry): Promise<FolderChoices> {
  const { disk, file, limit } = await openWithin(opening);
  if (file && isReportName(file)) await refuseMarkdownReport(disk, file);
  if (file) return { path: disk.absolute(file), folders: [] };
  const top = limit?.root;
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
