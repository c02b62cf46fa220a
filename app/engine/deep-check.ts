import pLimit from 'p-limit';
import { sumOf } from '../collections';
import { WORTH_WORKERS_BYTES } from '../formats/digest/stretches';
import { contentStampOf } from '../layouts/artifact';
import type { ReadControl } from '../storage/file-source';
import { childPath, compareNames } from '../text/paths';
import { startWorkers } from '../workers';
import type { Pass } from './inspector';
import type { Survey } from './survey';
import type { Unit } from './unit';

const UNITS_IN_FLIGHT = 4;
const SHOW_EVERY_MS = 500;

export interface DeepControl extends ReadControl, Pick<Pass, 'values' | 'only'> {
  /** Told how much there is to read, before any of it is. */
  onPlanned?: (bytes: number) => void;
}

interface Work extends Required<Pick<Unit, 'reread' | 'seen'>> {
  path: string;
  bytes: number;
}

/** Each run's newest first. */
export function listDeepWork(survey: Survey, paths: ReadonlySet<string> | 'all'): Work[] {
  return [...survey.folders.values()].flatMap((folder) =>
    [...folder.units]
      .sort(([a], [b]) => compareNames(b, a))
      .flatMap(([name, { artifacts, reread, seen }]) => {
        const path = name === '.' ? folder.path : childPath(folder.path, name);
        const isWanted =
          paths === 'all' || paths.has(path) || artifacts.some((one) => paths.has(childPath(folder.path, one.name)));
        return reread && isWanted
          ? { path, reread, seen, bytes: sumOf(artifacts, (one) => contentStampOf(one)?.size ?? 0) }
          : [];
      }),
  );
}

/** Reads every byte of the checkpoints at `paths`, or of all. Live changes keep showing meanwhile. */
export async function checkDeeply(
  survey: Survey,
  paths: ReadonlySet<string> | 'all',
  control: DeepControl,
): Promise<void> {
  const work = listDeepWork(survey, paths);
  control.onPlanned?.(sumOf(work, ({ bytes }) => bytes) * (control.values ? 2 : 1));

  if (work.some(({ bytes }) => bytes >= WORTH_WORKERS_BYTES)) startWorkers('all');
  const pass: Pass = { ...control, depth: 'deep' };
  const limit = pLimit(UNITS_IN_FLIGHT);
  const done: string[] = [];
  let shownAt = Date.now();
  let showing = Promise.resolve();
  const outcomes = await Promise.allSettled(
    work.map(({ path, reread }) =>
      limit(async () => {
        await reread(pass);
        done.push(path);
        if (Date.now() - shownAt < SHOW_EVERY_MS) return;
        shownAt = Infinity;
        // A failure to list shows again in the last refresh.
        showing = survey
          .refresh(done.splice(0))
          .catch(() => undefined)
          .then(() => void (shownAt = Date.now()));
      }),
    ),
  );
  await showing;
  await survey.inspector.verdicts.save();
  await survey.refresh(done);
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  await survey.confirmInPlace();
}

/** Reads only as far back as it must: until each run's answer, or one run's, is a save that has just been read through. */
export async function verifyNewest(
  survey: Survey,
  which: 'resume' | 'latest',
  control: DeepControl,
  run?: string,
): Promise<void> {
  for (const read = new Set<string>(); ;) {
    const folders = [...survey.folders.values()].filter(({ path }) => run === undefined || path === run);
    const paths = folders
      .flatMap(
        ({ path, triage }) => triage.judgement[which]?.entries.map(({ name }) => survey.pathOf(path, name)) ?? [],
      )
      .filter((path) => !read.has(path));
    if (paths.length === 0) return;
    await checkDeeply(survey, new Set(paths), control);
    for (const path of paths) read.add(path);
  }
}
