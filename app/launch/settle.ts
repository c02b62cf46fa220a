import { posix } from 'node:path';
import { allOf } from '../model/collections';
import { childPath } from '../model/files/paths';
import { mustStop, UNWATCHED, type Baseline, type FirstSave, type Handed, type Launch } from '../model/launch';
import { idOf, writeRecord, type Readable } from '../repair/trash/launches';
import { writeNote } from '../repair/trash/notes';
import { trashIn } from '../repair/trash/trash';
import type { Scanner } from '../scan/scanner';
import { isWhole, isWholeSave } from '../series/entries';
import type { Changes } from '../storage/changes';
import { describeFirstSave, describeHanded } from '../text/jobs/launches';
import { listOf } from '../text/wording';
import { isStillThere } from './baseline';
import { findNewSaves, judgeFirstSave } from './first-save';
import { dropKeptCopy, hasKeptCopy, keptPathOf } from './kept-copy';
import { canPutBack, findLost, findWritten, planSettingAside, putBack, timesIn, type Written } from './put-back';
import type { Workbench } from './workbench';

/** Judges a launch by what its job has written, and puts right what it must once the job is over. */

/** A job that started over this long ago, unseen, and has since got further than the old save, is left to go on. */
const LONG_AGO_MS = 10 * 60_000;

/** Between this machine and the storage. */
export const MOST_CLOCK_SKEW_MS = 2 * 60_000;

export async function update({ changes }: Workbench, record: Readable, change: Partial<Launch>): Promise<void> {
  Object.assign(record.launch, change);
  await writeRecord(changes, record);
}

/** Records what the job's first save shows, once there is one that tells. */
export async function judgeLaunch(bench: Workbench, record: Readable): Promise<void> {
  const { scanner, changes, say } = bench;
  const { handed, baseline, firstSave: earlier } = record.launch;
  const judged = baseline && !earlier ? await judgeFirstSave(scanner, handed, baseline) : undefined;
  if (!judged) return;
  const { firstSave, hasOvertaken } = judged;
  if (firstSave.verdict === 'started-over' && hasOvertaken && Date.now() - firstSave.modified > LONG_AGO_MS)
    Object.assign(firstSave, { verdict: 'unclear', why: `${firstSave.why}, though it has since got further` });
  const isStopped = mustStop({ ...record.launch, firstSave });
  // A job that must be stopped is, even if it has filled the disk and that cannot be put on record.
  if (isStopped) await changes.tidy(update(bench, record, { firstSave }));
  else {
    if (firstSave.verdict === 'continues') await dropKeptCopy(changes, record);
    if (firstSave.verdict === 'started-over') await noteAsMeant(changes, record, firstSave);
    await update(bench, record, { firstSave, baseline: undefined });
  }
  if (firstSave.verdict === 'continues') return;
  say(describeFirstSave(firstSave));
  if (!isStopped) await tellOfCopy(bench, record);
}

async function noteAsMeant(changes: Changes, record: Readable, { folder, modified }: FirstSave): Promise<void> {
  const meant = [{ kind: 'started-over' as const, upTo: modified }];
  await changes.tidy(writeNote(changes, childPath(trashIn(record.holder), idOf(record)), folder, { meant }));
}

export async function tellOfCopy({ changes: { disk }, say }: Workbench, record: Readable): Promise<void> {
  const { handed } = record.launch;
  if (!handed || !(await hasKeptCopy(disk, record))) return;
  const copies = handed.names.map((name) => disk.absolute(keptPathOf(record, handed.names, name)));
  say(
    `A copy of ${describeHanded(handed)} is kept as ${listOf(copies)}. Move it back if you need it, or delete it with "purge".`,
  );
}

/** Of a folder with several series, only the files of this job's. */
function findOwn(scanner: Scanner, handed: Handed, baseline: Baseline, folders: string[]): Written[] {
  const written = findWritten(scanner, baseline).filter(({ folder }) => folders.includes(folder));
  const entries = scanner.folders.get(handed.folder)?.triage.judgement.entries;
  return baseline.isOneOfSeveral
    ? written.map(({ folder, artifacts }) => ({
        folder,
        artifacts: artifacts.filter(({ name }) => entries?.get(name)?.save?.line === baseline.line),
      }))
    : written;
}

async function takeBack(bench: Workbench, record: Readable, handed: Handed, baseline: Baseline): Promise<void> {
  const { scanner, changes, say } = bench;
  if (!(await canPutBack(scanner, record, handed, baseline))) {
    say(
      `The job has overwritten or deleted ${handed.path}, of which there is no copy. What it wrote is left in place.`,
    );
    return update(bench, record, { baseline: undefined });
  }
  const folders = [handed.folder, record.launch.firstSave?.folder ?? handed.folder];
  const written = findOwn(scanner, handed, baseline, folders);
  await putBack(bench, record, { handed, baseline, written }, 'the job started over');
  await update(bench, record, { baseline: undefined, wasTakenBack: true });
  await dropKeptCopy(changes, record);
  const there = await Promise.all(
    Object.keys(baseline.files).map(async (path) => ((await changes.disk.stamp(path)) ? [] : path)),
  );
  const gone = there.flat().map((path) => posix.basename(path));
  say(`${describeHanded(handed)} is intact, and the next start resumes from it. What the job wrote is in the trash.`);
  if (gone.length > 0) say(`The job had already overwritten or deleted ${listOf(gone)}.`);
}

/** Only the record can show that a torn save had no whole one before it. */
async function setAsideFirstSave(bench: Workbench, record: Readable, baseline: Baseline): Promise<void> {
  const { scanner, changes, apply, say } = bench;
  const judgements = [...scanner.folders.values()].map(({ triage }) => triage.judgement);
  const isKnownBad = judgements.every(
    ({ saves, entries, closed }) =>
      closed.length === 0 &&
      !saves.some((save) => save.slots.some(({ leftovers }) => leftovers.some(isWhole)) || isWholeSave(save)) &&
      [...entries.values()].every(({ status }) => status !== 'unreadable'),
  );
  const written = findWritten(scanner, baseline);
  if (!isKnownBad || written.length === 0 || (await changes.disk.stamp(record.path + UNWATCHED))) return;
  const fixes = planSettingAside(scanner, written, 'the first save of the job was cut short');
  await apply(fixes, record.holder === '..');
  const names = allOf(written, ({ artifacts }) => artifacts.map(({ name }) => name));
  say(`The first save of the last job was cut short, so ${listOf(names)} went to the trash.`);
}

/**
 * For a launch that is over. Until `isLater`, what the job has started may still be saving, so only a job that started
 * over has its files moved.
 */
export async function settleLaunch(bench: Workbench, record: Readable, isLater: boolean): Promise<void> {
  const { scanner, changes, say } = bench;
  const { launch } = record;
  const { handed, baseline, ended } = launch;
  if (!baseline || !ended) return;
  const written = findWritten(scanner, baseline);
  // A file from before or after the job's life was put there by somebody else.
  const since = isLater ? Date.parse(launch.time) - MOST_CLOCK_SKEW_MS : -Infinity;
  const isOwn = timesIn(written).every((time) => time >= since && time <= ended.upTo);
  if (isOwn) await judgeLaunch(bench, record);
  if (!launch.baseline) return;
  if (isOwn && handed && mustStop(launch)) return takeBack(bench, record, handed, baseline);

  const isIntact = !handed || findLost(scanner, handed, baseline).length === 0;
  const isOver = isIntact && written.length === 0 && !ended.exit?.wasSignalled;
  if (!isLater && !isOver) {
    if (handed && !isIntact && (await canPutBack(scanner, record, handed, baseline)))
      say(
        `The job ended while it was replacing ${handed.path}. There is a copy, so the next "run" can resume from it.`,
      );
    return;
  }
  // Saves that were removed after the job's end were meant to go.
  const isCutOff = isOwn && (written.length > 0 || !ended.exit) && findNewSaves(scanner, baseline).length === 0;
  if (!handed && isCutOff) await setAsideFirstSave(bench, record, baseline);
  if (handed && !isIntact && isCutOff && (await canPutBack(scanner, record, handed, baseline))) {
    const own = findOwn(scanner, handed, baseline, [handed.folder]);
    await putBack(bench, record, { handed, baseline, written: own }, 'the job was cut off while it saved');
    say(`The last job was cut off while it replaced ${handed.path}, so its copy has been put back.`);
  } else if (handed?.names.some((name) => !isStillThere(scanner, baseline, handed.folder, name))) {
    await update(bench, record, { baseline: undefined });
    return tellOfCopy(bench, record);
  }
  await update(bench, record, { baseline: undefined });
  await dropKeptCopy(changes, record);
}
