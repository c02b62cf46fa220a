import { createHash } from 'node:crypto';
import { parseJson } from '../../formats/json';
import { LIMITS } from '../../formats/limits';
import { isDefined } from '../../model/collections';
import { baseName, childPath } from '../../model/files/paths';
import type { Launch } from '../../model/launch';
import type { Changes } from '../../storage/changes';
import type { Disk } from '../../storage/disk';
import { unlessAbsent } from '../../storage/errors';
import { entriesIn, nameFrom, trashIn } from './trash';

/** The records of `run` lie in the trash, one file for each launch. A record's time is its heartbeat. */

const RECORD = '.launch';

export interface Recorded {
  holder: string;
  path: string;
  /** Absent if it is damaged, or a later release's. */
  launch?: Launch;
  heartbeat: number;
}

export type Readable = Required<Recorded>;

export const isReadable = (record: Recorded): record is Readable => record.launch !== undefined;

/** A sweep's runs may share a trash, and each finds its own records by their names alone. */
const endingFor = (disk: Disk, holder: string, folder: string): string =>
  `-${createHash('sha256')
    .update(nameFrom(disk, holder, folder))
    .digest('hex')
    .slice(0, 8)}${RECORD}`;

export const idOf = ({ path }: Pick<Recorded, 'path'>): string => baseName(path).replace(/-[\da-f]{8}\.launch$/, '');

export const recordPath = (disk: Disk, holder: string, folder: string, id: string): string =>
  childPath(trashIn(holder), id + endingFor(disk, holder, folder));

export async function readRecord(disk: Disk, holder: string, path: string): Promise<Recorded | undefined> {
  // Opening the file makes NFS ask the server for its time.
  const bytes = await disk.readStart(path, LIMITS.jsonBytes).catch(unlessAbsent);
  const stamp = bytes && (await disk.stamp(path));
  if (!bytes || !stamp) return undefined;
  // Loaded late, since it would slow every command's start.
  const { launchSchema } = await import('./launch-schema');
  return { holder, path, launch: launchSchema.safeParse(parseJson(bytes)).data, heartbeat: stamp.modified };
}

/** The paths of the records among a trash's names, the oldest first. Without `folder`, those of every folder. */
export function findRecords(disk: Disk, holder: string, names: Iterable<string>, folder?: string): string[] {
  const records = [...names].filter((name) => name.endsWith(RECORD));
  const ending = folder === undefined || records.length === 0 ? RECORD : endingFor(disk, holder, folder);
  return records.flatMap((name) => (name.endsWith(ending) ? childPath(trashIn(holder), name) : [])).sort();
}

/** The oldest first. */
export async function readRecords(disk: Disk, holder: string, folder?: string): Promise<Recorded[]> {
  const paths = findRecords(disk, holder, (await entriesIn(disk, holder)).keys(), folder);
  return (await disk.inFlight.map(paths, (path) => readRecord(disk, holder, path))).filter(isDefined);
}

export async function writeRecord(
  changes: Changes,
  { path, launch }: Pick<Readable, 'path' | 'launch'>,
): Promise<void> {
  await changes.rewrite(path, JSON.stringify(launch));
}
