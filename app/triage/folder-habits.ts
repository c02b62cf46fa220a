import { stemOf } from '../formats/name-words';
import { matchesGlob } from '../layout/globs';
import { isSidePath } from '../layout/names';
import type { FrameworkRegistry } from '../layout/registry';
import { isPartName, nameAtSameStep } from '../layout/roles';
import { hasCounter, progressInName, type NamedProgress } from '../layout/steps';
import type { Artifact, AuxiliaryFile, Checkpoint } from '../model/artifact';
import { groupBy } from '../model/collections';
import { guessed, known, type Evidence, type Guessed } from '../model/evidence';
import { crashing, torn } from '../model/finding';
import { baseName } from '../model/paths';
import { isBad } from '../model/report';
import { CONFIG_FILE, configLine, type RunConfig } from '../model/run-config';
import type { Stamp } from '../model/stamp';
import { formatBytes, listOf } from '../text/wording';
import { APART_MS, describeHabit, writingSpan } from './habits';
import { compareCounters } from './order';

/** Holds a run's newest step folder against the ones before it, which judges a framework that we do not know. */

/** Smaller files, such as a config or a step in a text file, vary in size from save to save. */
const STEADY_SIZE_BYTES = 4096;

interface Lack {
  path: string;
  /** For a file that is there, but cut. */
  damage?: string;
  evidence: Evidence;
}

/** A folder's files, by their paths with its own step blanked. */
function filesOf({ name, folder }: Checkpoint): Map<string, { path: string; stamp: Stamp }> {
  const { counters } = progressInName(name);
  const blank = (path: string): string =>
    path.replace(/\d+/g, (digits) => (digits.length > 1 && counters.includes(Number(digits)) ? '#' : digits));
  const files = [...(folder?.files ?? [])].filter(
    ([path, { content }]) =>
      content.kind !== 'folder' &&
      !folder?.optional?.test(path) &&
      !isSidePath(path) &&
      !baseName(path).startsWith('.'),
  );
  return new Map(files.map(([path, { content }]) => [blank(path), { path, stamp: content }]));
}

function findLacks(newest: Checkpoint, earlier: Checkpoint[], frameworks: FrameworkRegistry): Lack[] {
  const before = earlier.at(-1);
  if (!before) return [];
  const [own, previous, all] = [filesOf(newest), filesOf(before), earlier.map(filesOf)];
  const parts = new Map(newest.folder?.parts.map((part) => [part.name, part]));
  const startOf = (files: typeof own): number => Math.min(...[...files.values()].map(({ stamp }) => stamp.modified));
  const span = writingSpan([startOf(previous), startOf(own)]);
  const starts = all.map(startOf);
  const [last, beforeLast] = [...previous].sort(([, a], [, b]) => b.stamp.modified - a.stamp.modified);
  // If what the save before wrote last is there, this save has probably finished, and the script has changed.
  const seemsFinished =
    !!last && own.has(last[0]) && last[1].stamp.modified - (beforeLast?.[1].stamp.modified ?? 0) >= 1;
  // A layout's index has already said which of its shards must be there.
  const indexed = new Set(before.folder?.parts.filter(({ isIndexed }) => isIndexed).map(({ name }) => name));

  const seemedTorn = new Set(before.folder?.parts.filter(({ status }) => status === 'torn').map(({ name }) => name));

  const newStems = new Set(
    [...own.keys()].filter((key) => !previous.has(key) && frameworks.formats.claimOf(baseName(key))).map(stemOf),
  );
  // After a plain copy, the times no longer tell a part from weights that were exported later.
  const stateOf = ({ whole }: AuxiliaryFile): string | undefined => whole?.contents?.state;
  const mayBeExport = (path: string): boolean =>
    startOf(own) - startOf(previous) < APART_MS &&
    [...parts.values()].some((part) => stateOf(part) === 'full') &&
    before.folder?.parts.some((part) => part.name === path && stateOf(part) === 'weights' && !isPartName(path)) ===
      true;

  return [...previous].flatMap(([key, { path, stamp }]): Lack[] => {
    if (indexed.has(path) || frameworks.leftoverOf(baseName(path))) return [];
    const stamps = all.map((files) => files.get(key)?.stamp);
    const isHabit = stamps.every((one, index) => one !== undefined && one.modified - (starts[index] as number) <= span);
    const found = own.get(key);
    const name = found?.path ?? (key === path ? path : nameAtSameStep(path, before.name, newest.name));
    const part = parts.get(name);
    const needs = configLine('needs', [key.replaceAll('#', '*')]);
    if (!found) {
      // The script may have gone over to another format.
      if (part || (frameworks.formats.claimOf(baseName(path)) && newStems.has(stemOf(key)))) return [];
      const doubt = guessed(`It has no ${name}, though ${before.name} has one.`, needs);
      return [
        {
          path: name,
          evidence: isHabit && !seemsFinished && !mayBeExport(path) ? describeHabit(earlier.length) : doubt,
        },
      ];
    }
    if (!isHabit) return [];
    if (part)
      return part.status === 'torn' && !seemedTorn.has(path)
        ? [{ path: name, damage: part.reason, evidence: describeHabit(earlier.length) }]
        : [];
    const { size } = found.stamp;
    const sizes = stamps.map((one) => one?.size ?? 0);
    if (size >= Math.min(...sizes)) return [];
    const isSteady = sizes.length > 1 && stamp.size >= STEADY_SIZE_BYTES && sizes.every((one) => one === stamp.size);
    const damage = `It has ${formatBytes(size)}, where the one in ${before.name} has ${formatBytes(stamp.size)}.`;
    if (size === 0 || isSteady) return [{ path: name, damage, evidence: describeHabit(earlier.length) }];
    return stamp.size >= STEADY_SIZE_BYTES && size < stamp.size / 2
      ? [{ path: name, damage, evidence: guessed(`${name} may be cut. ${damage}`) }]
      : [];
  });
}

/** A folder whose only damage is to files that the save before did without may still be good. */
function withDoubtedDamage(checkpoint: Checkpoint, before: Checkpoint | undefined): Checkpoint {
  const { folder, finding } = checkpoint;
  if (!folder?.isLearned || !folder.restartRule?.guess || !before || finding.verdict !== 'torn') return checkpoint;
  const [own, previous] = [filesOf(checkpoint), filesOf(before)];
  const added = new Set([...own].flatMap(([key, { path }]) => (previous.has(key) ? [] : path)));
  const bad = folder.parts.filter(({ status }) => isBad(status)).map(({ name }) => name);
  if (bad.length === 0 || !bad.every((name) => added.has(name)) || ![...previous.keys()].every((key) => own.has(key)))
    return checkpoint;
  const evidence = guessed(`${before.name} has no ${listOf(bad, 2)}, so a restart may not need it.`);
  return { ...checkpoint, folder: { ...folder, evidence } };
}

function declaredLacks({ folder }: Checkpoint, { needs = [] }: RunConfig): Lack[] {
  const paths = [...(folder?.files?.keys() ?? [])];
  const evidence = known(`${CONFIG_FILE} says that a save needs it.`);
  return needs.filter((glob) => !paths.some((path) => matchesGlob(path, glob))).map((path) => ({ path, evidence }));
}

function withLacks(checkpoint: Checkpoint, lacks: Lack[]): Checkpoint {
  const { finding, folder } = checkpoint;
  if (!folder || finding.verdict !== 'whole' || lacks.length === 0) return checkpoint;
  const certain = lacks.filter(({ evidence }) => evidence.basis === 'known');
  const [first] = certain;
  if (!first) return { ...checkpoint, folder: { ...folder, doubt: lacks[0]?.evidence as Guessed } };

  const listed = new Set(folder.parts.map(({ name }) => name));
  const parts = certain
    .filter(({ path }) => !listed.has(path))
    .map(({ path, damage, evidence }): AuxiliaryFile => ({
      kind: 'auxiliary',
      name: path,
      ...folder.files?.get(path),
      role: 'part',
      status: damage ? 'torn' : 'missing',
      reason: damage ?? `Not there. ${evidence.why}`,
      evidence,
    }));
  const clauses = [true, false].flatMap((isCut) => {
    const paths = certain.filter(({ damage }) => (damage !== undefined) === isCut).map(({ path }) => path);
    return paths.length > 0
      ? `${listOf(paths)} ${paths.length === 1 ? 'is' : 'are'} ${isCut ? 'torn' : 'missing'}`
      : [];
  });
  const { state, ...contents } = finding.contents;
  const damage = torn(`${clauses.join('; ')}. ${first.evidence.why}`, 'folder', {
    ...contents,
    state: state === 'full' ? state : undefined,
  });
  return {
    ...checkpoint,
    finding: first.damage ? damage : crashing(damage, `FileNotFoundError: ${baseName(first.path)}`),
    // A copy that keeps its files' times shows only in the folder's own.
    content: checkpoint.content && {
      ...checkpoint.content,
      modified: Math.max(checkpoint.content.modified, folder.listed ?? 0),
    },
    folder: { ...folder, parts: [...folder.parts, ...parts], evidence: first.evidence },
  };
}

/** The artifacts, with each step folder that lacks a part made torn. It gives the same result if it is asked again. */
export function holdAgainstEarlier(
  artifacts: Artifact[],
  frameworks: FrameworkRegistry,
  config: RunConfig,
): Artifact[] {
  const isStep = (one: Artifact): one is Checkpoint =>
    one.kind === 'checkpoint' && one.folder !== undefined && hasCounter(one.leftover?.of ?? one.name);
  const folders = artifacts.filter(isStep);
  if (folders.length === 0) return artifacts;
  const lacks = new Map<Artifact, Lack[]>(folders.map((one) => [one, declaredLacks(one, config)]));
  const doubted = new Map<Artifact, Checkpoint>();
  const progressOf = ({ name, leftover }: Checkpoint): NamedProgress => progressInName(leftover?.of ?? name);

  for (const series of groupBy(folders, (one) => progressOf(one).series).values()) {
    series.sort((a, b) => compareCounters(progressOf(a).counters, progressOf(b).counters) ?? 0);
    const whole = series.filter((one) => one.finding.verdict === 'whole' && lacks.get(one)?.length === 0);
    // A staging folder is held against the saves too, since it may be promoted.
    const saves = whole.filter(({ leftover }) => !leftover);
    const [last, lastWhole] = [series.at(-1) as Checkpoint, saves.at(-1)];
    doubted.set(last, withDoubtedDamage(last, lastWhole));
    for (const newest of [...saves.slice(-1), ...whole.filter(({ leftover }) => leftover?.kind === 'temp')]) {
      const earlier = saves.filter(
        (one) => (compareCounters(progressOf(one).counters, progressOf(newest).counters) ?? 0) < 0,
      );
      const isTaught =
        earlier.at(-1)?.folder?.isLearned && (newest.folder?.isLearned ?? newest.folder?.restartRule?.guess);
      if (isTaught) lacks.set(newest, findLacks(newest, earlier, frameworks));
    }
  }
  return artifacts.map((one) => (isStep(one) ? withLacks(doubted.get(one) ?? one, lacks.get(one) ?? []) : one));
}
