import { posix } from 'node:path';
import { Refusal } from '../model/failure';
import { ROOT } from '../model/files/paths';
import { HEARTBEAT_MS, LAUNCH_VERSION, wasStarted, type Launch, type Starter } from '../model/launch';
import { newBatch } from '../repair/apply';
import { idOf, readRecords, recordPath, writeRecord, type Recorded } from '../repair/trash/launches';
import { PATIENT_ATTEMPTS, withLock } from '../repair/trash/lock';
import { chooseHolder, HOLDERS_ABOVE_ROOT, makeTrash, nameFrom } from '../repair/trash/trash';
import type { Scanner } from '../scan/scanner';
import type { Changes } from '../storage/changes';
import type { Disk } from '../storage/disk';
import { hasCode, isForbidden } from '../storage/errors';
import { isRunning } from '../storage/processes';
import { describeRival } from '../text/jobs/launches';
import { uploadsRun } from '../triage/triage';

/** A launch that has not ended is the lock on its folder. */

/** A live job's heartbeat is never this late, unless its storage hangs. */
export const MISSED_BEATS_MS = 2.5 * HEARTBEAT_MS;

export function recordsOfRoot(disk: Disk): Promise<Recorded[]> {
  const holders = new Map([...HOLDERS_ABOVE_ROOT.toReversed(), ROOT].map((holder) => [disk.absolute(holder), holder]));
  const readIn = (holder: string): Promise<Recorded[]> =>
    readRecords(disk, holder, ROOT).catch((error: unknown) => {
      if (holder === ROOT || !isForbidden(error)) throw error;
      return [];
    });
  return Promise.all([...holders.values()].map(readIn)).then((all) =>
    all.flat().sort((a, b) => (posix.basename(a.path) < posix.basename(b.path) ? -1 : 1)),
  );
}

export const isRequeueOf = ({ job }: Starter, { by }: Launch): boolean =>
  job !== undefined && job.id === by.job?.id && job.restarts > by.job.restarts;

/** Whether a launch's job still runs. Nothing if only its heartbeat can tell. */
export async function isAlive(disk: Disk, { launch }: Recorded, asker: Starter): Promise<boolean | undefined> {
  if (!launch) return undefined;
  const { by, child, ended, location } = launch;
  if (ended) return false;
  if (by.machine === asker.machine) {
    // The record of a live job elsewhere came along when its folder was copied.
    if (location !== disk.location(ROOT)) return false;
    const processes = [by.run, child ?? by.sentinel].filter((one) => one !== undefined);
    return (await Promise.all(processes.map(({ pid, started }) => isRunning(pid, started)))).includes(true);
  }
  if (!by.job || by.job.id !== asker.job?.id) return undefined;
  return isRequeueOf(asker, launch) ? false : by.rank !== asker.rank || undefined;
}

/** The job would publish whatever lay in its folder, a record or a kept copy too. */
export const isUploaded = ({ folders }: Scanner): boolean =>
  folders.get(ROOT)?.triage.judgement.artifacts.some(uploadsRun) === true;

/** Many scripts take any entry in their folder for a save, or refuse to start there. So an empty one stays empty. */
async function makeTrashFor(changes: Changes, scanner: Scanner): Promise<[holder: string, trash: string]> {
  const { disk } = changes;
  const last = (await recordsOfRoot(disk)).findLast(({ launch }) => launch && wasStarted(launch));
  const mayBeEmptied = last?.holder === '..' && !last.launch?.handed && !last.launch?.firstSave;
  if (mayBeEmptied || isUploaded(scanner) || (await disk.list(ROOT)).entries.size === 0) {
    try {
      return ['..', await makeTrash(changes, '..')];
    } catch (error) {
      if (!isForbidden(error) && !hasCode(error, 'EROFS')) throw error;
    }
  }
  const holder = await chooseHolder(disk, ROOT, scanner.frameworks);
  return [holder, await makeTrash(changes, holder)];
}

/** Ids give the order of launches, though the last one's node may have a clock that is ahead. */
function idAfter(last: Recorded | undefined): string {
  const id = newBatch();
  return last && idOf(last) >= id ? `${idOf(last)}0` : id;
}

/** Writes a new launch's record, unless another job is known to be at work in the folder. Returns its path. */
export async function claimFolder(
  changes: Changes,
  scanner: Scanner,
  start: Pick<Launch, 'by' | 'allowsFreshStart'>,
): Promise<string> {
  const { disk } = changes;
  changes.trust.require(ROOT);
  const [holder, trash] = await makeTrashFor(changes, scanner);
  const claim = async (): Promise<string> => {
    const records = await recordsOfRoot(disk);
    for (const record of records)
      if (record.launch && (await isAlive(disk, record, start.by)))
        throw new Refusal(describeRival(record.launch, start.by));
    const path = recordPath(disk, holder, ROOT, idAfter(records.at(-1)));
    const place = { folder: nameFrom(disk, holder, ROOT), location: disk.location(ROOT) };
    await writeRecord(changes, {
      path,
      launch: { version: LAUNCH_VERSION, ...place, time: new Date().toISOString(), ...start },
    });
    return path;
  };
  return withLock(changes, trash, false, claim, PATIENT_ATTEMPTS);
}
