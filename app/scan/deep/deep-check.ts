import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { WORTH_WORKERS_BYTES } from '../../formats/digest/stretches';
import { contentStampOf } from '../../model/artifact';
import { sumOf } from '../../model/collections';
import { childPath, compareNames } from '../../model/files/paths';
import type { ReadControl } from '../../storage/io/file-source';
import type { ReadPass } from '../reads/file-result';
import type { DeepResult, Scanner } from '../scanner';

const CHECKPOINTS_IN_FLIGHT = 4;
const SHOW_EVERY_MS = 500;

export interface DeepControl
  extends ReadControl, Pick<ReadPass, 'values' | 'only' | 'amend' | 'onHash' | 'ignoresSums'> {
  /** Told how much there is to read, before any of it is. */
  onPlanned?: (bytes: number) => void;
}

/** Something that a deep check reads: a file, a folder checkpoint or a cache. */
interface DeepWork extends Omit<DeepResult, 'after'> {
  path: string;
  bytes: number;
}

/** What a deep check must read, with each run's newest saves first. */
export function listDeepWork(scanner: Scanner, paths: ReadonlySet<string> | 'all'): DeepWork[] {
  return [...scanner.folders.values()].flatMap((folder) =>
    [...folder.scanned]
      .sort(([a], [b]) => compareNames(b, a))
      .flatMap(([name, before]) => {
        const { artifacts, reread } = before;
        const path = name === '.' ? folder.path : childPath(folder.path, name);
        const isWanted =
          paths === 'all' || paths.has(path) || artifacts.some((one) => paths.has(childPath(folder.path, one.name)));
        return reread && isWanted
          ? {
              path,
              folder: folder.path,
              name,
              before,
              bytes: sumOf(artifacts, (one) => contentStampOf(one)?.size ?? 0),
            }
          : [];
      }),
  );
}

/** Reads every byte of the checkpoints at `paths`, or of all. The scanner is given the results as they come. */
export async function checkDeeply(
  scanner: Scanner,
  paths: ReadonlySet<string> | 'all',
  control: DeepControl,
): Promise<void> {
  const work = listDeepWork(scanner, paths);
  control.onPlanned?.(sumOf(work, ({ bytes }) => bytes) * (control.values ? 2 : 1));
  if (work.some(({ bytes }) => bytes >= WORTH_WORKERS_BYTES)) scanner.workers.start('digestFile');

  const pass: ReadPass = { ...control, depth: 'deep' };
  const limit = pLimit(CHECKPOINTS_IN_FLIGHT);
  const results: DeepResult[] = [];
  const read = async ({ folder, name, before }: DeepWork): Promise<void> => {
    results.push({ folder, name, before, after: (await before.reread?.(pass)) ?? before });
  };
  const reading = Promise.allSettled(work.map((one) => limit(read, one)));
  const failOnceRead = async (error: unknown): Promise<never> => {
    await reading;
    throw error;
  };
  // By the clock, so that damage in a small file shows while a large one is still being read.
  const isOver = reading.then(() => true);
  while (!(await Promise.race([isOver, sleep(SHOW_EVERY_MS, false, { ref: false })])))
    if (results.length > 0) await scanner.accept(results.splice(0)).catch(failOnceRead);
  const outcomes = await reading;
  await scanner.readCache.verdicts.save();
  await scanner.accept(results);
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  // A pointer into another folder took its target's verdict when it was read.
  const pointing = [...scanner.folders.values()].filter(({ triage }) =>
    triage.judgement.pointers.some(({ pointer }) => pointer.reading.says === 'elsewhere'),
  );
  if (!control.amend) await scanner.refresh(pointing.map(({ path }) => path));
  await scanner.confirmInPlace();
}

/** Reads a run's resume point through, and the next if that fails, until one passes. Returns the paths that it has read. */
export async function verifyResumePoint(scanner: Scanner, run: string, control: DeepControl): Promise<Set<string>> {
  for (const read = new Set<string>(); ;) {
    const entries = scanner.folders.get(run)?.triage.judgement.resume?.entries ?? [];
    const paths = entries.map(({ name }) => scanner.pathOf(run, name)).filter((path) => !read.has(path));
    if (paths.length === 0) return read;
    await checkDeeply(scanner, new Set(paths), control);
    for (const path of paths) read.add(path);
  }
}
