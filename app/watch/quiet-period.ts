import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_QUIET_SECONDS } from '../model/report';
import type { Folder, Scanner } from '../scan/scanner';
import { isRecent, type Clock } from '../series/entries';
import { unlessStorageError } from '../storage/errors';
import { timesOf } from '../triage/triage';
import { findChanges } from './poller';

/** Longer than the 3 seconds for which NFS caches a busy file's attributes. */
const STILLNESS_SECONDS = 5;

const timesIn = ({ triage }: Folder): number[] => timesOf(triage.judgement);

/** The quiet period of each folder, and the user's ways to cut it short. Neither is taken on trust. */
export class QuietPeriod {
  /** For each folder, the times of the files that were watched and did not change. */
  private readonly watched = new Map<string, Set<number>>();
  private readonly declaredDead = new Map<string, Set<number>>();
  /** Folders in which something grew under our eyes. They keep the usual period. */
  private readonly live = new Set<string>();

  /** Set by `run`, whose records show when the last job died. */
  deadUpTo?: number;

  constructor(readonly seconds: number) {}

  clockOf(folder: string): Clock {
    const seconds = this.live.has(folder) ? Math.max(this.seconds, DEFAULT_QUIET_SECONDS) : this.seconds;
    return { now: Date.now(), quietMs: seconds * 1000, still: this.declaredDead.get(folder), deadUpTo: this.deadUpTo };
  }

  /** Where a period shorter than the usual one changes a verdict, watches that nothing grows. */
  async confirm(scanner: Scanner, onWatch: () => void): Promise<void> {
    if (this.seconds >= DEFAULT_QUIET_SECONDS) return;
    const usual = { now: Date.now(), quietMs: DEFAULT_QUIET_SECONDS * 1000, deadUpTo: this.deadUpTo };
    const doubtful = [...scanner.folders.values()].filter(
      (folder) =>
        (folder.triage.report.items.some(({ status }) => status !== 'healthy') ||
          folder.triage.judgement.course.some(({ kind }) => kind !== 'finished')) &&
        timesIn(folder).some((time) => isRecent(time, { ...usual, still: this.watched.get(folder.path) })),
    );
    if (doubtful.length === 0) return;
    onWatch();
    // With no period at all, the user vouches even for files that a wrong clock has dated in the future.
    await this.watch(scanner, doubtful, this.seconds === 0);
  }

  /** Takes what is in the folder now as a dead job's, unless something changes. Returns the path that did. */
  async declareDead(scanner: Scanner, path: string): Promise<string | undefined> {
    await scanner.refresh([path]);
    const folder = scanner.folders.get(path);
    return folder && (await this.watch(scanner, [folder], true))[0];
  }

  private async watch(scanner: Scanner, folders: Folder[], isDead: boolean): Promise<string[]> {
    await sleep(STILLNESS_SECONDS * 1000);
    const changes = await Promise.all(
      folders.map(async (folder) => {
        const changed = await findWrites(scanner, folder);
        if (changed.length > 0) this.live.add(folder.path);
        else {
          this.live.delete(folder.path);
          this.watched.set(folder.path, new Set(timesIn(folder)));
          if (isDead) this.declaredDead.set(folder.path, new Set(timesIn(folder)));
        }
        await scanner.refresh([folder.path, ...changed]);
        return changed;
      }),
    );
    return changes.flat();
  }
}

async function findWrites({ disk }: Scanner, folder: Folder): Promise<string[]> {
  const changed: string[] = [];
  const seen = [...folder.scanned.values()].flatMap((entry) => (entry.artifacts.length > 0 ? entry.seen : []));
  const recent = seen.filter(([, stamp]) => stamp && Date.now() - stamp.modified < 2 * DEFAULT_QUIET_SECONDS * 1000);
  const watched = [...recent, [folder.path, folder.stamp] as const].map(([path, stamp]) => ({ path, stamp }));
  // NFS refreshes a file's attributes when it is opened.
  for (const { path, stamp } of watched)
    if (stamp?.kind === 'file') await disk.readStart(path, 0).catch(unlessStorageError);
  await findChanges(disk, watched, (path) => changed.push(path));
  return changed;
}
