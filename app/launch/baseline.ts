import { posix } from 'node:path';
import { contentStampOf, type Artifact } from '../model/artifact';
import { allOf, isDefined } from '../model/collections';
import type { Sample } from '../model/facts';
import { sameStamp } from '../model/files/stamp';
import type { Baseline, Counters, Handed } from '../model/launch';
import { isNumbered } from '../names/name';
import type { Scanner } from '../scan/scanner';
import { isWhole, type Entry } from '../series/entries';
import type { Version } from '../series/resume';
import type { ChosenRun } from '../triage/latest';

/** Notes how a folder stood when its job started, and tells what has been written since. */

/** Setting a file's time rounds it. */
const ROUNDING_MS = 0.01;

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

export const sampleIn = ({ matrices }: Baseline): Sample => ({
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
  ...{ files: listFiles(scanner), outlines: [], matrices: {}, twins: [], pointers: [] },
});

export async function handOver(
  scanner: Scanner,
  { folder, judgement }: ChosenRun,
  path: string,
): Promise<{ handed: Handed; baseline: Baseline }> {
  const version = judgement.latest as Version;
  const { counters, sample, outlines } = await weigh(scanner, folder, version);
  const isTwin = (entry: Entry): boolean =>
    !version.entries.includes(entry) &&
    version.entries.length === 1 &&
    isWhole(entry) &&
    !entry.checkpoint?.leftover &&
    !isNumbered(entry.parsed) &&
    entry.series === version.lead.series &&
    entry.rank === version.lead.rank &&
    entry.holding === version.lead.holding;
  const inBase64 = ([key, values]: [string, Float32Array]): [string, string] => [
    key,
    Buffer.from(values.buffer, values.byteOffset, values.byteLength).toString('base64'),
  ];
  return {
    handed: { path, folder, names: version.entries.map(({ name }) => name), counters },
    baseline: {
      ...{ files: listFiles(scanner), line: version.save.line, outlines, weightsOnly: version.weightsOnly },
      matrices: Object.fromEntries([...(sample?.matrices ?? [])].map(inBase64)),
      twins: [...judgement.entries.values()].filter(isTwin).map(({ name }) => name),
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
export const isNew = ({ files }: Baseline, artifact: Artifact | undefined): boolean =>
  !!artifact?.stamp && !Object.values(files).some((before) => matches(before, artifact));

/** Whether a name still holds what it held. */
export function isUnchanged({ folders }: Scanner, { files }: Baseline, folder: string, name: string): boolean {
  const before = files[posix.join(folder, name)];
  const now = folders.get(folder)?.triage.judgement.artifacts.find((one) => one.name === name);
  return before !== undefined && matches(before, now);
}
