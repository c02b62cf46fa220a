import nodePath, { posix } from 'node:path';
import { compareSaves } from '../../contents/compare';
import { SaveReader, toInspection } from '../../contents/save-reader';
import { exportSave, formatToWrite } from '../../export/export';
import { readForExport } from '../../export/source';
import type { ExportChoices } from '../../export/selection';
import { allOf } from '../../model/collections';
import { inUsualOrder } from '../../model/facts';
import { CANCELLED, Failure, Refusal } from '../../model/failure';
import { EXPORTS_FOLDER, isOutside, parentPath, ROOT } from '../../model/files/paths';
import type { Arguments } from '../../model/protocol/api';
import type { Comparison, Exported, Inspection, SaveRow, Shown } from '../../model/results/inspection';
import { refuseIfTaken } from '../../repair/new-file';
import { chooseHolder } from '../../repair/trash/trash';
import { weighSaves } from '../../scan/weight-sizes';
import { Changes } from '../../storage/changes';
import { Disk } from '../../storage/disk';
import { withStorageFailure } from '../../storage/errors';
import type { OpenFolder } from '../open-folder';
import type { ChangeControl } from '../repairer';
import { targetAt } from './salvage';

/** Each rank's file has the same names, so more say nothing new. */
const MOST_RANKS_SHOWN = 8;

/** The requests of a session that look into saves: show, diff and export. */
export class Saves {
  private looking = new AbortController();

  constructor(
    private readonly folder: OpenFolder,
    /** Opens and scans another path on this machine. */
    private readonly openOther: (path: string) => Promise<Saves>,
  ) {}

  /** It does not wait its turn, and ends the reading of every byte that an earlier look has begun. */
  async inspect({ item, verify = false }: Arguments<'inspect'>): Promise<Inspection> {
    const signal = this.beginLook();
    const reading = this.reader(MOST_RANKS_SHOWN).read(this.folder.listed(item).path, verify ? { signal } : {}, verify);
    return toInspection(await (verify ? unlessCancelled(reading, signal) : reading), verify);
  }

  async show(): Promise<Shown> {
    const { file } = this.folder;
    if (file === undefined && !this.folder.scanner.rootCheckpoint) return { saves: await this.listSaves() };
    const path = this.openedSave();
    const item = this.folder.items().find((one) => one.path === path);
    return { item, inspection: toInspection(await this.reader(MOST_RANKS_SHOWN).read(path), false) };
  }

  async compare({ a, b }: Arguments<'compare'>): Promise<Comparison> {
    return this.compareWith(this.folder.listed(a).path, this, this.folder.listed(b).path);
  }

  async diff({ other }: Arguments<'diff'>): Promise<Comparison> {
    const [own, saves] = [this.openedSave(), await this.openOther(other)];
    return this.compareWith(own, saves, saves.openedSave());
  }

  /** The exports' folder lies where the run's trash would. */
  exportBeside({ item, name, trustMount, ...choices }: Arguments<'exportBeside'>): Promise<Exported> {
    return this.write(trustMount, async (control) => {
      const { disk, frameworks } = this.folder.scanner;
      const { path, partOf } = this.folder.listed(item);
      const holder = await chooseHolder(disk, parentPath(partOf ?? path), frameworks);
      if (isOutside(holder) && this.folder.limit)
        throw new Refusal('A new file here could break the job. Open the folder above, or use "ckpt-triage export".');
      const folder = posix.join(holder, EXPORTS_FOLDER);
      const real = await disk
        .realPath(folder)
        .catch(() => disk.realPath(holder).then((one) => nodePath.join(one, EXPORTS_FOLDER)));
      if (real !== disk.absolute(folder))
        throw new Refusal(`${folder} lies behind a link, so nothing is written there.`);
      const exported = await this.export(path, choices, disk.absolute(`${folder}/${name}`), control);
      if (!isOutside(folder)) await this.folder.scanner.refresh([folder]);
      return exported;
    });
  }

  exportTo({ out, ...choices }: Arguments<'exportTo'>): Promise<Exported> {
    return this.write(undefined, (control) => this.export(this.openedSave(), choices, out, control));
  }

  reader(mostRanks?: number): SaveReader {
    return new SaveReader(
      this.folder.scanner.disk,
      this.folder.scanner.frameworks.formats,
      this.folder.items(),
      mostRanks,
    );
  }

  private async export(path: string, choices: ExportChoices, out: string, control: ChangeControl): Promise<Exported> {
    const { disk, frameworks } = this.folder.scanner;
    const format = formatToWrite(nodePath.basename(out), frameworks.formats);
    const save = await readForExport(this.folder.scanner, this.folder.items(), path, out);
    const write = async (): Promise<Exported> => {
      const target = await targetAt(out, frameworks, this.folder.options.timeoutSeconds, control);
      await refuseIfTaken(target, Refusal);
      return exportSave(disk, save, choices, { ...target, format }, control);
    };
    const folder = nodePath.dirname(out);
    const isOurs = nodePath.basename(folder) === EXPORTS_FOLDER;
    return withStorageFailure(`export ${path}`, isOurs ? this.inExportsFolder(folder, control, write) : write());
  }

  /** The folder is made if it is not there, and stays only if something is in it. */
  private async inExportsFolder<T>(folder: string, control: ChangeControl, write: () => Promise<T>): Promise<T> {
    const { disk } = await Disk.open(nodePath.dirname(folder), this.folder.options.timeoutSeconds);
    const changes = new Changes(disk, control);
    changes.trust.require(EXPORTS_FOLDER);
    await changes.makeFolder(EXPORTS_FOLDER);
    return write().finally(() => changes.tidy(changes.removeFolderIfEmpty(EXPORTS_FOLDER)));
  }

  private write(
    trustMount: boolean | undefined,
    work: (control: ChangeControl) => Promise<Exported>,
  ): Promise<Exported> {
    return this.folder.change('export', trustMount, (control) => {
      this.folder.repairer.refuseIfReadOnly();
      return work(control);
    });
  }

  private async compareWith(path: string, other: Saves, otherPath: string): Promise<Comparison> {
    const signal = this.beginLook();
    const [a, b] = await Promise.all([this.reader().read(path), other.reader().read(otherPath)]);
    const comparing = compareSaves(
      { disk: this.folder.disk, save: a },
      { disk: other.folder.disk, save: b },
      { signal },
    );
    return unlessCancelled(withStorageFailure('compare them', comparing), signal);
  }

  private async listSaves(): Promise<SaveRow[]> {
    const { scanner } = this.folder;
    const rows = [...scanner.folders].map(async ([folder, { triage }]) => {
      const sizes = new Map(
        (await weighSaves(scanner, folder)).map(({ path, size }) => [path, size ?? ('NaN' as const)]),
      );
      const items = new Map(triage.report.items.map((item) => [item.path, item]));
      const own = triage.judgement.saves.flatMap(({ lead, slots }) => {
        const item = items.get(scanner.pathOf(folder, lead.name));
        return item
          ? { item, facts: [lead, ...slots.flatMap(({ main }) => main ?? [])].map((entry) => entry.facts) }
          : [];
      });
      return own
        .sort((a, b) => (a.item.order ?? 0) - (b.item.order ?? 0))
        .map(({ item: { path, status, step, epoch }, facts }): SaveRow => ({
          ...{ path, status, step: step ?? null, epoch: epoch ?? null },
          metrics: Object.fromEntries(facts.toReversed().flatMap(({ metrics = {} }) => Object.entries(metrics))),
          learningRate: facts.find(({ learningRate }) => learningRate !== undefined)?.learningRate ?? null,
          norm: sizes.get(path) ?? null,
          parts: inUsualOrder(allOf(facts, ({ parts = [] }) => parts)),
        }));
    });
    return (await Promise.all(rows)).flat();
  }

  /** The save that the opened path stands for. */
  private openedSave(): string {
    const { scanner } = this.folder;
    const { file } = this.folder;
    if (file !== undefined) return file;
    const saves = allOf(scanner.folders.values(), ({ triage }) => triage.judgement.saves);
    if (
      scanner.rootCheckpoint ||
      (saves.length === 1 && scanner.folders.size === 1 && !saves[0]?.lead.checkpoint?.folder)
    )
      return ROOT;
    const resume = allOf(scanner.folders.values(), ({ triage }) => [triage.report.run?.resume]).find(Boolean);
    const example = resume && `, such as ${nodePath.join(scanner.disk.root, resume)}`;
    throw new Failure(
      example
        ? `${scanner.disk.root} is no single save. Give one${example}.`
        : `${scanner.disk.root} holds no whole save.`,
    );
  }

  private beginLook(): AbortSignal {
    this.looking.abort();
    return (this.looking = new AbortController()).signal;
  }
}

const unlessCancelled = <T>(work: Promise<T>, signal: AbortSignal): Promise<T> =>
  work.catch((error: unknown) => {
    throw signal.aborted ? new Failure(CANCELLED) : error;
  });
