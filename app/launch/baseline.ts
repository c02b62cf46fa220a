import { posix } from 'node:path';
import { contentStampOf, type Artifact } from '../model/artifact';
import { allOf, groupBy, isDefined } from '../model/collections';
import type { Sample } from '../model/facts';
import { baseName, parentPath } from '../model/files/paths';
import { sameStamp } from '../model/files/stamp';
import type { Baseline, Counters, Handed } from '../model/launch';
import { isNumbered } from '../names/name';
import type { Scanner } from '../scan/scanner';
import { trailOf } from '../series/course/trail';
import type { Entry } from '../series/entries';
import { loadableVersion, type Version } from '../series/resume';
import type { ChosenRun } from '../triage/latest';

/** Notes how a folder stood when its job started, and tells what has been written since. */

/** Setting a file's time rounds it. */
const ROUNDING_MS = 0.01;

const secondOf = (time: number): number => Math.floor((time + ROUNDING_MS) / 1000);
/** A run may hold thousands of saves, and each is looked up at every look. */
const BY_SECOND = new WeakMap<Baseline['files'], Map<number, [number, number][]>>();

export interface Weighed {
  counters: Counters;
  sample: Sample | undefined;
  outlines: string[];
}

export async function weigh(scanner: Scanner, folder: string, { lead, entries, counter }: Version): Promise<Weighed> {
  const all = [...new Set([lead, counter, ...entries])];
  const weighty = all.filter((entry) => entry === lead || entry === all.find(({ holding }) => holding === 'optimizer'));
  const samples = await Promise.all(
    weighty.map(async ({ checkpoint }) => checkpoint && scanner.samples.of(folder, checkpoint)),
  );
  const fact = (field: 'step' | 'epoch' | 'optimizerStep' | 'schedulerStep'): number | undefined =>
    all.map(({ facts }) => facts[field]).find(isDefined);
  const partsOf = ({ facts, checkpoint }: Entry): (string | undefined)[] => [
    facts.outline,
    ...(checkpoint?.folder?.parts.map(({ whole }) => whole?.facts?.outline) ?? []),
  ];
  return {
    counters: {
      ...{ step: fact('step'), epoch: fact('epoch'), schedulerStep: fact('schedulerStep') },
      optimizerStep: fact('optimizerStep') ?? samples.map((sample) => sample?.optimizerStep).find(isDefined),
      ...{ namedStep: counter.parsed.step, namedEpoch: counter.parsed.epoch },
    },
    sample: samples[0] ?? undefined,
    outlines: [...new Set(allOf(all, partsOf).filter(isDefined))],
  };
}

const toText = (sample: Sample | undefined): Baseline['matrices'] =>
  Object.fromEntries(
    [...(sample?.matrices ?? [])].map(([key, { buffer, byteOffset, byteLength }]) => [
      key,
      Buffer.from(buffer, byteOffset, byteLength).toString('base64'),
    ]),
  );

export const toSample = (matrices: Baseline['matrices'] = {}): Sample => ({
  matrices: new Map(
    Object.entries(matrices).map(([key, text]) => {
      const bytes = Uint8Array.from(Buffer.from(text, 'base64'));
      return [key, new Float32Array(bytes.buffer, 0, bytes.length >> 2)];
    }),
  ),
});

function listFiles({ folders }: Scanner): Baseline['files'] {
  const filesIn = (folder: string, artifacts: Artifact[]): [string, [number, number]][] =>
    artifacts.flatMap((one): [string, [number, number]][] => {
      const stamp = contentStampOf(one);
      return stamp && one.kind !== 'auxiliary' ? [[posix.join(folder, one.name), [stamp.size, stamp.modified]]] : [];
    });
  return Object.fromEntries(allOf(folders.values(), ({ path, triage }) => filesIn(path, triage.judgement.artifacts)));
}

export const freshBaseline = (scanner: Scanner): Baseline => ({
  ...{ files: listFiles(scanner), outlines: [], matrices: {}, aliases: [], pointers: [] },
});

export async function handOver(
  scanner: Scanner,
  { folder, judgement }: ChosenRun,
  path: string,
): Promise<{ handed: Handed; baseline: Baseline }> {
  const version = judgement.latest as Version;
  const { counters, sample, outlines } = await weigh(scanner, folder, version);
  const isAlias = ({ entries: [entry, other], save, lead }: Version): boolean =>
    !other &&
    version.entries.length === 1 &&
    entry !== version.lead &&
    !isNumbered(lead.parsed) &&
    lead.holding === version.lead.holding &&
    (lead.rank === version.lead.rank ||
      lead.parsed.standing === 'last' ||
      (save.isRewritten === true && lead.parsed.standing !== 'best'));
  const { own } = judgement.present;
  const aliases = own.saves.map(loadableVersion).filter(isDefined).filter(isAlias);
  const before = trailOf(own).findLast(({ counter }) => counter.rank < version.counter.rank);
  return {
    handed: { path, folder, names: version.entries.map(({ name }) => name), counters },
    baseline: {
      ...{ files: listFiles(scanner), line: version.save.line, outlines, weightsOnly: version.weightsOnly },
      matrices: toText(sample),
      matricesBefore: before && toText((await weigh(scanner, folder, before)).sample),
      aliases: await Promise.all(
        aliases.map(async (one) => ({ name: one.lead.name, counters: (await weigh(scanner, folder, one)).counters })),
      ),
      pointers: judgement.pointers
        .filter(({ pointer, works }) => works && !pointer.leftover)
        .map(({ pointer: { name, text, stamp } }) => ({ name, text, isLink: stamp?.kind === 'link' })),
      isOneOfSeveral: scanner.folders.get(folder)?.triage.judgement.present.rivals.length ? true : undefined,
    },
  };
}

function matches([size, modified]: [number, number], artifact: Artifact | undefined): boolean {
  const stamp = artifact && contentStampOf(artifact);
  if (stamp?.size !== size) return false;
  return Math.abs(stamp.modified - modified) < ROUNDING_MS || sameStamp(stamp, { kind: stamp.kind, size, modified });
}

/** Whether the job wrote it. A file that it has only renamed, as to a backup, is not new. */
export function isNew({ files }: Baseline, artifact: Artifact | undefined): boolean {
  const stamp = artifact && contentStampOf(artifact);
  const index = BY_SECOND.get(files) ?? groupBy(Object.values(files), ([, modified]) => secondOf(modified));
  BY_SECOND.set(files, index);
  return !!stamp && !index.get(secondOf(stamp.modified))?.some((before) => matches(before, artifact));
}

/** A lone folder is taken for a run until the next save beside it shows it to be a save. Its files are then that save's parts. */
function artifactsIn({ folders }: Scanner, folder: string): Artifact[] {
  const asRun = folders.get(folder)?.triage.judgement.artifacts;
  const asSave = folders.get(parentPath(folder))?.triage.judgement.entries.get(baseName(folder));
  return asRun ?? asSave?.checkpoint?.folder?.parts ?? [];
}

/** Whether what a name held is still in its folder, if under another name. */
export function isStillThere(scanner: Scanner, { files }: Baseline, folder: string, name: string): boolean {
  const before = files[posix.join(folder, name)];
  return !!before && artifactsIn(scanner, folder).some((one) => matches(before, one));
}

/** Whether a name still holds what it held. */
export function isUnchanged(scanner: Scanner, { files }: Baseline, folder: string, name: string): boolean {
  const before = files[posix.join(folder, name)];
  const now = artifactsIn(scanner, folder).find((one) => one.name === name);
  return before !== undefined && matches(before, now);
}
