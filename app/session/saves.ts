import nodePath from 'node:path';
import { compareSaves } from '../contents/compare';
import { SaveReader, toInspection, type SaveContents, type SavedTensor } from '../contents/save-reader';
import { exportSave, formatToWrite } from '../export/export';
import { allOf } from '../model/collections';
import { CANCELLED, Failure, Refusal } from '../model/failure';
import { baseName, childPath, isWithin, parentPath, ROOT } from '../model/files/paths';
import type { Arguments } from '../model/protocol/api';
import { isBad, type Item } from '../model/report';
import type { Comparison, Exported, Inspection, SaveRow, Shown } from '../model/results/inspection';
import { refuseIfTaken, type Target } from '../repair/new-file';
import type { Scanner } from '../scan/scanner';
import { weighSaves } from '../scan/weight-sizes';
import { Changes } from '../storage/changes';
import { withStorageFailure } from '../storage/errors';
import type { ChangeControl, Repairer } from './repairer';
import { targetAt } from './salvage';
import type { TaskQueue } from './task-queue';

/** Each rank's file has the same names, so more say nothing new. */
const MOST_RANKS_SHOWN = 8;

interface Surroundings {
  /** If a file was opened. */
  file?: string;
  timeoutSeconds: number;
  trustMount: boolean;
  /** Opens and scans another path on this machine. */
  openOther: (path: string) => Promise<Saves>;
}

/** The requests of a session that look into saves: show, diff and export. */
export class Saves {
  private looking = new AbortController();

  constructor(
    private readonly scanner: Scanner,
    private readonly repairer: Repairer,
    private readonly tasks: TaskQueue,
    private readonly surroundings: Surroundings,
  ) {}

  /** It does not wait its turn, and ends the reading of every byte that an earlier look has begun. */
  async inspect({ item, verify = false }: Arguments<'inspect'>): Promise<Inspection> {
    const signal = this.beginLook();
    const reading = this.reader(MOST_RANKS_SHOWN).read(this.listed(item).path, verify ? { signal } : {}, verify);
    return toInspection(await (verify ? unlessCancelled(reading, signal) : reading), verify);
  }

  async show(): Promise<Shown> {
    const { file } = this.surroundings;
    if (file === undefined && !this.scanner.rootCheckpoint) return { saves: await this.listSaves() };
    const path = this.openedSave();
    const item = this.items().find((one) => one.path === path);
    return { item, inspection: toInspection(await this.reader(MOST_RANKS_SHOWN).read(path), false) };
  }

  async compare({ a, b }: Arguments<'compare'>): Promise<Comparison> {
    return this.compareWith(this.listed(a).path, this, this.listed(b).path);
  }

  async diff({ other }: Arguments<'diff'>): Promise<Comparison> {
    const [own, saves] = [this.openedSave(), await this.surroundings.openOther(other)];
    return this.compareWith(own, saves, saves.openedSave());
  }

  /** A folder checkpoint's loader may read every entry in it, so the new file goes beside the folder. */
  exportBeside({ item, name, trustMount, ...choices }: Arguments<'exportBeside'>): Promise<Exported> {
    return this.write(trustMount, async (control) => {
      const { disk } = this.scanner;
      const { path, partOf } = this.listed(item);
      const folder = parentPath(partOf ?? path);
      if ((await disk.realPath(folder)) !== disk.absolute(folder))
        throw new Refusal(`${baseName(path)} lies behind a link, so nothing is written beside it.`);
      const isInCheckpoint = this.scanner.rootCheckpoint !== undefined;
      const target = {
        changes: new Changes(disk, control),
        path: childPath(folder, name),
        mayBeLoaded: false,
        isInCheckpoint,
      };
      const exported = await this.export(path, choices, target, control);
      await this.scanner.refresh([target.path]);
      return exported;
    });
  }

  exportTo({ out, ...choices }: Arguments<'exportTo'>): Promise<Exported> {
    return this.write(undefined, async (control) => {
      const target = await targetAt(out, this.scanner.frameworks, this.surroundings.timeoutSeconds, control);
      return this.export(this.openedSave(), choices, target, control);
    });
  }

  /** A page may name only what the report has shown it. */
  listed(path: string): Item {
    const { scanner } = this;
    const item = scanner.folders.get(scanner.hostOf(path))?.triage.report.items.find((one) => one.path === path);
    if (!item) throw new Failure(`${path} is not in the report.`);
    return item;
  }

  reader(mostRanks?: number): SaveReader {
    return new SaveReader(this.scanner.disk, this.scanner.frameworks.formats, this.items(), mostRanks);
  }

  private async export(
    path: string,
    choices: Omit<Arguments<'exportTo'>, 'out'>,
    target: Target,
    control: ChangeControl,
  ): Promise<Exported> {
    const { disk, frameworks } = this.scanner;
    const format = formatToWrite(baseName(target.path), frameworks.formats);
    await refuseIfTaken(target, Refusal);
    const own = this.items().filter((item) => isWithin(item.path, path));
    const item = own.find((one) => one.path === path);
    if (item && item.format !== 'folder' && item.check === undefined)
      throw new Refusal(
        `${baseName(path)} is not whole. ${item.reason}${isBad(item.status) && item.can?.includes('salvage') ? ' "salvage" copies what is.' : ''}`,
      );

    const shards = frameworks.findShards(own.map((one) => one.path));
    const unsharded = own.filter((one) => parentPath(one.path) !== shards?.folder);
    const save = await new SaveReader(disk, frameworks.formats, unsharded).read(path).catch((error: unknown) => {
      if (!shards || !(error instanceof Failure)) throw error;
    });
    // The Trainer saves whole weights beside DeepSpeed's shards, unless it has left them ungathered.
    const isGathered = ({ part, file }: SavedTensor): boolean =>
      part === 'weights' &&
      unsharded.some((one) => one.path === file.path && !one.warnings.includes('no-usable-weights'));
    if (shards && !save?.tensors.some(isGathered)) {
      const out = target.changes.disk.location(target.path).replace(/\.\w+$/, '');
      const command = shards.sharding.merge(disk.location(shards.folder), out);
      throw new Refusal(
        `Its weights lie in ${shards.sharding.noun}, which only their own framework can put together. Run: ${command}`,
      );
    }
    return withStorageFailure(
      `export ${path}`,
      exportSave(disk, save as SaveContents, choices, { ...target, format }, control),
    );
  }

  private write(
    trustMount: boolean | undefined,
    work: (control: ChangeControl) => Promise<Exported>,
  ): Promise<Exported> {
    return this.tasks.run('export', (control) => {
      this.repairer.refuseIfReadOnly();
      return work({ ...control, trustMount: trustMount ?? this.surroundings.trustMount });
    });
  }

  private async compareWith(path: string, other: Saves, otherPath: string): Promise<Comparison> {
    const signal = this.beginLook();
    const [a, b] = await Promise.all([this.reader().read(path), other.reader().read(otherPath)]);
    const comparing = compareSaves(
      { disk: this.scanner.disk, save: a },
      { disk: other.scanner.disk, save: b },
      { signal },
    );
    return unlessCancelled(withStorageFailure('compare them', comparing), signal);
  }

  private async listSaves(): Promise<SaveRow[]> {
    const { scanner } = this;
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
          parts: [...new Set(allOf(facts, ({ parts = [] }) => parts))],
        }));
    });
    return (await Promise.all(rows)).flat();
  }

  /** The save that the opened path stands for. */
  private openedSave(): string {
    const { scanner } = this;
    const { file } = this.surroundings;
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

  private items(): Item[] {
    return allOf(this.scanner.folders.values(), ({ triage }) => triage.report.items);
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
