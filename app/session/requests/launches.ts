import { posix } from 'node:path';
import { freshBaseline, handOver } from '../../launch/baseline';
import { chooseSave, refuseIfRestartMisses } from '../../launch/choose';
import { countHandOvers, removeRecord, trimRecords, Vigil } from '../../launch/earlier-launches';
import { listGlimpses } from '../../launch/glimpses';
import { hasKeptCopy, keepCopy } from '../../launch/kept-copy';
import { claimFolder, isUploaded, recordsOfRoot } from '../../launch/lock';
import { judgeLaunch, MOST_CLOCK_SKEW_MS, settleLaunch, tellOfCopy, update } from '../../launch/settle';
import type { Workbench } from '../../launch/workbench';
import { allOf } from '../../model/collections';
import { Failure, Refusal } from '../../model/failure';
import { isOutside, ROOT } from '../../model/files/paths';
import {
  mustStop,
  UNWATCHED,
  wasStarted,
  type Checked,
  type Claim,
  type LaunchSummary,
  type Prepared,
} from '../../model/launch';
import type { Arguments } from '../../model/protocol/api';
import type { FixResult } from '../../model/results/changes';
import {
  idOf,
  isReadable,
  readRecord,
  readRecords,
  recordPath,
  writeRecord,
  type Readable,
} from '../../repair/trash/launches';
import { chooseHolder, fromHolder, makeTrash, nameFrom, trashIn } from '../../repair/trash/trash';
import { Changes } from '../../storage/changes';
import { unlessStorageError, withStorageFailure } from '../../storage/errors';
import { alarmsOf } from '../../text/events';
import { describeHanded, describeLaunch } from '../../text/jobs/launches';
import { formatDuration, listOf } from '../../text/wording';
import { timesOf } from '../../triage/triage';
import type { OpenFolder } from '../open-folder';
import type { ChangeControl } from '../repairer';

const HAND_OVERS_OF_A_LOOP = 3;

interface Turn extends Workbench {
  control: ChangeControl;
  notes: string[];
}

/** The requests of `run`. Between two of them nothing is kept but the record, so that no engine need stay with a job. */
export class Launches {
  private readonly vigil: Vigil;
  private readonly openedAt = Date.now();
  /** What was being written at the first look, and when that was. */
  private writing?: { stamps: string; at: number };

  constructor(private readonly folder: OpenFolder) {
    this.vigil = new Vigil(1000 * folder.quiet.seconds);
  }

  /** The newest first. */
  async listLaunches(): Promise<LaunchSummary[]> {
    const { disk } = this.folder.scanner;
    const holders = await withStorageFailure(`read ${disk.root}`, this.folder.repairer.holders());
    const found = await Promise.all(holders.map((holder) => readRecords(disk, holder).catch(unlessStorageError)));
    return found
      .flatMap((records) => records?.filter(isReadable) ?? [])
      .filter(({ launch }) => wasStarted(launch))
      .map((record) => {
        const { folder, time, by } = record.launch;
        const who = `${by.user}@${by.host}${by.job ? `, job ${by.job.id}` : ''}`;
        const run = fromHolder(disk, record.holder, folder);
        return { id: idOf(record), run, time, by: who, summary: describeLaunch(record.launch) };
      })
      .filter(({ run }) => !isOutside(run))
      .sort((a, b) => (a.time < b.time ? 1 : -1));
  }

  claimFolder(start: Arguments<'claimFolder'>): Promise<Claim> {
    return this.take(async ({ scanner, changes }) => {
      if (this.folder.file === undefined) await scanner.scan();
      if (this.folder.file !== undefined || scanner.rootCheckpoint)
        throw new Failure('That is one save. Give the folder that the job saves into.');
      return { record: changes.disk.absolute(await claimFolder(changes, scanner, start)) };
    });
  }

  /** It is asked again for as long as it answers that it waits. */
  prepareLaunch({ record, series, isTold, keepsCopy }: Arguments<'prepareLaunch'>): Promise<Prepared> {
    return this.take(async (turn) => {
      const { scanner, changes, control, notes, say } = turn;
      const own = await this.read(record);
      const others = (await recordsOfRoot(changes.disk)).filter((one) => idOf(one) < idOf(own));
      const waitsFor =
        (await this.vigil.confirmOver(turn, own, others)) ??
        (await this.scanAtRest(others.filter(isReadable), control));
      if (waitsFor) return { is: 'waiting', notes: [waitsFor] };

      await this.folder.repairer.recover(control);
      const earlier = await trimRecords(changes, others.filter(isReadable));
      for (const one of earlier) await settleLaunch(turn, one, true);
      const launches = earlier.map(({ launch }) => launch);
      const request = { series, last: launches.at(-1), since: this.openedAt };
      const { answer, chosen } = await chooseSave(turn, () => this.mend(turn), request);
      if (answer.found === 'nothing') {
        const hadSaves = launches.some(({ handed, firstSave }) => handed ?? firstSave);
        say(`There is no save${hadSaves ? ' any more' : ' yet'}, so the job starts afresh.`);
        await update(turn, own, { baseline: freshBaseline(scanner) });
        return { is: 'ready', resume: null, notes, events: [], watch: listGlimpses(scanner) };
      }
      if (answer.found !== 'one' || !chosen) {
        for (const one of earlier) await tellOfCopy(turn, one);
        return { is: 'refused', notes, answer };
      }

      refuseIfRestartMisses(scanner, chosen, isTold);
      const { handed, baseline } = await handOver(scanner, chosen, answer.path);
      for (const { summary } of answer.events) say(summary);
      if (answer.evidence.basis === 'guessed') say(`This is a guess. ${answer.evidence.why}`);
      const times = countHandOvers(launches, handed);
      if (times >= HAND_OVERS_OF_A_LOOP)
        say(
          `${handed.path} has now been handed over ${times} times, and no job has got further. Look at the log before it is requeued again.`,
        );
      control.onPhase('apply');
      const noCopy = keepsCopy ? await keepCopy(changes, own, handed, control) : undefined;
      if (noCopy) say(`No copy of ${handed.path} is kept, so a job that starts over may destroy it. ${noCopy}`);
      await update(turn, own, { handed, baseline });
      say(`Resuming from ${describeHanded(handed)}.`);
      const events = answer.events.map(({ kind }) => kind);
      return { is: 'ready', resume: handed.path, notes, events, watch: listGlimpses(scanner) };
    });
  }

  checkLaunch({ record, child }: Arguments<'checkLaunch'>): Promise<Checked> {
    return this.take(async (turn) => {
      const { scanner, notes } = turn;
      const own = await this.read(record);
      if (!own.launch.child) await update(turn, own, { child });
      await scanner.scan();
      await judgeLaunch(turn, own);
      const runs = allOf(scanner.folders.values(), ({ triage }) => (triage.report.run ? [triage.report.run] : []));
      const events = allOf(runs, alarmsOf).filter(({ kind }) => kind === 'diverged' || kind === 'state-lost');
      const isJudged = own.launch.firstSave !== undefined;
      return { notes, isJudged, mustStop: mustStop(own.launch), events, watch: listGlimpses(scanner) };
    });
  }

  /** Without `exit`, the job was never started. */
  endLaunch({
    record,
    child,
    exit,
    wasUnwatched,
  }: Arguments<'endLaunch'>): Promise<Pick<Checked, 'notes' | 'mustStop'>> {
    return this.take(async (turn) => {
      const { scanner, changes, notes } = turn;
      const own = await this.read(record);
      if (!exit) {
        await removeRecord(changes, own);
        await changes.removeFolderIfEmpty(trashIn(own.holder));
        return { notes, mustStop: false };
      }
      if (wasUnwatched) await changes.tidy(changes.writeText(own.path + UNWATCHED, ''));
      this.folder.quiet.deadUpTo = Infinity;
      await scanner.scan();
      // The storage's clock may be ahead of this machine's.
      const times = allOf(scanner.folders.values(), ({ triage }) => timesOf(triage.judgement));
      const upTo = times
        .filter((time) => time <= own.heartbeat + MOST_CLOCK_SKEW_MS)
        .reduce((a, b) => Math.max(a, b), Date.now());
      await update(turn, own, { child, ended: { upTo, exit } });
      await settleLaunch(turn, own, false);
      await this.bringHome(changes, own);
      return { notes, mustStop: mustStop(own.launch) };
    });
  }

  /** A folder that was empty has its first record above it, where no scan of it looks. */
  private async bringHome(changes: Changes, own: Readable): Promise<void> {
    const { disk } = changes;
    if (!(own.launch.handed ?? own.launch.firstSave) || (await hasKeptCopy(disk, own))) return;
    const holder = await chooseHolder(disk, ROOT, this.folder.scanner.frameworks);
    if (holder === own.holder || isUploaded(this.folder.scanner)) return;
    await makeTrash(changes, holder);
    const launch = { ...own.launch, folder: nameFrom(disk, holder, ROOT) };
    await writeRecord(changes, { path: recordPath(disk, holder, ROOT, idOf(own)), launch });
    await removeRecord(changes, own);
    await changes.removeFolderIfEmpty(trashIn(own.holder));
  }

  /** Returns what must be waited for, if a file that no dead launch accounts for may still be written. */
  private async scanAtRest(earlier: Readable[], control: ChangeControl): Promise<string | undefined> {
    const { scanner } = this.folder;
    const { quiet } = this.folder;
    const quietMs = 1000 * quiet.seconds;
    // A wrong clock can date a file so far ahead that its quiet period never ends.
    const hasWaited = this.writing !== undefined && Date.now() - this.writing.at > quietMs;
    quiet.deadUpTo = hasWaited ? Infinity : Math.max(...earlier.map(({ launch }) => launch.ended?.upTo ?? -Infinity));
    await scanner.scan();
    await quiet.confirm(scanner, () => control.onPhase('stillness'));
    const items = allOf(scanner.folders.values(), ({ triage }) => triage.report.items).filter(
      ({ status }) => status === 'writing',
    );
    if (items.length === 0) return undefined;
    const names = listOf(items.filter(({ partOf }) => !partOf).map(({ path }) => path));
    const stamps = items.map(({ path, size, modified }) => `${path} ${size} ${modified}`);
    this.writing ??= { stamps: stamps.join('\n'), at: Date.now() };
    if (hasWaited || stamps.some((stamp) => !this.writing?.stamps.includes(stamp)))
      throw new Refusal(`Something is still writing ${names}, so another job may be at work in this folder.`);
    return `${names} may still be in use by a job that "run" did not start. Waiting up to ${formatDuration(quietMs)} to see whether it changes.`;
  }

  private async mend({ scanner, control, notes, say }: Turn): Promise<void> {
    if (![...scanner.folders.values()].some(({ triage }) => triage.plan.some(({ recommended }) => recommended))) return;
    const { outcomes } = await this.folder.repairer.fix(
      {},
      { ...control, forGood: false, justChecked: false, isTrashAbove: isUploaded(scanner) },
    );
    for (const { fix, refusal } of outcomes) {
      const line = refusal === undefined ? `Mended: ${fix.summary}` : `Not mended: ${fix.summary} ${refusal}`;
      if (!notes.includes(line)) say(line);
    }
  }

  private async read(absolute: string): Promise<Readable> {
    const { disk } = this.folder.scanner;
    const path = posix.relative(disk.location(ROOT), absolute.replaceAll('\\', '/'));
    const record = await readRecord(disk, posix.join(path, '../..'), path);
    if (record && isReadable(record)) return record;
    throw new Failure(`The record of this launch, ${absolute}, has been removed or damaged.`);
  }

  private take<T>(work: (turn: Turn) => Promise<T>): Promise<T> {
    const { scanner, repairer } = this.folder;
    return this.folder.change('verify', undefined, (control) => {
      repairer.refuseIfReadOnly();
      const notes: string[] = [];
      const refuseIfUndone = ({ outcomes }: Pick<FixResult, 'outcomes'>): void => {
        const failed = outcomes.find(({ refusal }) => refusal !== undefined);
        if (failed) throw new Refusal(`This could not be done: ${failed.fix.summary} ${failed.refusal}`);
      };
      const turn: Turn = {
        ...{ scanner, control, notes, changes: new Changes(scanner.disk, control) },
        apply: async (fixes, isTrashAbove = isUploaded(scanner)) =>
          refuseIfUndone(await repairer.apply(fixes, { ...control, forGood: false, isTrashAbove })),
        say: (text) => void notes.push(text),
      };
      return withStorageFailure(`use ${scanner.disk.root}`, work(turn));
    });
  }
}
