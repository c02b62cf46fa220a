import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../model/failure';
import { childPath } from '../../model/files/paths';
import type { Changes } from '../../storage/changes';
import type { Disk } from '../../storage/disk';
import { hasCode, isOutOfRoom, unlessAbsent, unlessStorageError } from '../../storage/errors';
import { isRunning, THIS_PROCESS, type ProcessName } from '../../storage/processes';

const HEARTBEAT_MS = 30_000;
/** A holder on another host cannot be asked, so it is taken as dead once its lock has gone untouched this long. */
const ABANDONED_MS = 10 * 60_000;
const ATTEMPTS = 4;
/** For a lock that others hold only briefly, and that a change which is under way needs: about half a minute. */
export const PATIENT_ATTEMPTS = 60;
const LOCK_NAME = /^lock\.([^@]*)@(.*)\.(\d+)$/;

/** Locks with our own process id are live only if they are these. An earlier process may have had the same id. */
const held = new Map<string, Changes>();

const plain = (text: string): string => text.replace(/[^\w.-]/g, '_').slice(0, 80);
const OWN_NAME = `lock.${plain(THIS_PROCESS.user)}@${plain(THIS_PROCESS.host)}.${THIS_PROCESS.pid}`;
/** Named as a lock is, so that the next holder clears it away if we are killed. */
const PROBE_NAME = OWN_NAME.replace('lock.', 'lock.probe-');

export interface LockHolder extends ProcessName {
  path: string;
  alive: boolean;
}

export async function findLockHolders(disk: Disk, trash: string): Promise<LockHolder[]> {
  const names = [...((await disk.list(trash).catch(unlessAbsent))?.entries.keys() ?? [])];
  const holders: LockHolder[] = [];
  for (const name of names) {
    const [, user, host, digits] = LOCK_NAME.exec(name) ?? [];
    if (user === undefined || host === undefined) continue;
    const [path, pid] = [childPath(trash, name), Number(digits)];
    let alive: boolean;
    if (host !== plain(THIS_PROCESS.host))
      alive = Date.now() - ((await disk.stamp(path))?.modified ?? 0) < ABANDONED_MS;
    else alive = pid === THIS_PROCESS.pid ? held.has(disk.absolute(path)) : await isRunning(pid);
    holders.push({ user, host, pid, path, alive });
  }
  return holders;
}

/**
 * Runs `work` while nobody else changes the folders that share this trash. Each contender creates an empty file named
 * for itself and then lists the others, which needs nothing of a mount but that a listing shows a new file.
 * With `evenIfFull`, a disk too full for that file only gets the look at the others.
 */
export async function withLock<T>(
  changes: Changes,
  trash: string,
  evenIfFull: boolean,
  work: () => Promise<T>,
  attempts = ATTEMPTS,
): Promise<T> {
  const { disk } = changes;
  const own = childPath(trash, OWN_NAME);
  const release = async (): Promise<void> => {
    held.delete(disk.absolute(own));
    await changes.tidy(changes.remove(own));
  };

  changes.trust.require(trash);
  let isWritten = true;
  for (let attempt = 1; ; attempt++) {
    held.set(disk.absolute(own), changes);
    let rival: LockHolder | undefined;
    try {
      await changes.writeText(own, '').catch((error: unknown) => {
        if (evenIfFull && isOutOfRoom(error)) isWritten = false;
        else if (!hasCode(error, 'EEXIST')) throw error;
      });
      const others = (await findLockHolders(disk, trash)).filter(({ path }) => path !== own);
      for (const { path } of others.filter(({ alive }) => !alive)) await changes.remove(path).catch(unlessStorageError);
      rival = others.find(({ alive }) => alive);
    } catch (error) {
      await release();
      throw error;
    }
    if (!rival) break;
    await release();
    if (attempt === attempts) {
      const who = `${rival.user} on ${rival.host} (process ${rival.pid})`;
      throw new Failure(
        `${who} is changing this folder. If that process is dead, remove ${disk.absolute(rival.path)}.`,
      );
    }
    // Two contenders who came at once have both stepped back, so each waits a random time.
    await sleep(50 + Math.random() * (attempt < ATTEMPTS ? 250 : 1000));
  }

  const heartbeat = setInterval(
    () => void changes.setModified(own, Date.now()).catch(unlessStorageError),
    HEARTBEAT_MS,
  );
  try {
    if (isWritten) await changes.trust.probe(own, childPath(trash, PROBE_NAME));
    return await work();
  } finally {
    clearInterval(heartbeat);
    await release();
  }
}

/** Whether this very change holds the lock of a trash. */
export const holdsLock = (changes: Changes, trash: string): boolean =>
  held.get(changes.disk.absolute(childPath(trash, OWN_NAME))) === changes;

/** Holds the locks of several trashes, and removes the trashes that end up empty. */
export async function withLocks<T>(
  changes: Changes,
  trashes: string[],
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  const within = (inner: () => Promise<T>, trash: string) => async (): Promise<T> => {
    signal.throwIfAborted();
    changes.trust.require(trash);
    try {
      return await withLock(changes, trash, true, inner);
    } finally {
      await changes.tidy(changes.removeFolderIfEmpty(trash));
    }
  };
  return [...new Set(trashes)].sort().reduceRight(within, work)();
}
