import { isSidePath } from '../../layout/file-kinds';
import { matchesGlob } from '../../layout/globs';
import type { FrameworkRegistry } from '../../layout/registry';
import { holdingOfPart, type Artifact, type AuxiliaryFile, type Checkpoint } from '../../model/artifact';
import { groupBy } from '../../model/collections';
import { guessed, known, type Evidence, type Guessed } from '../../model/evidence';
import { holdsTrainingState, whatSurvives } from '../../model/facts';
import { baseName } from '../../model/files/paths';
import { crashing, torn } from '../../model/finding';
import { isBad } from '../../model/report';
import { CONFIG_FILE, configLine, type RunConfig } from '../../model/run-config';
import { compareNumbers, isNumbered, nameAtSameStep, parseName, withoutExtension, type Name } from '../../names/name';
import { formatBytes, listOf, statusClauses } from '../../text/wording';
import type { JudgeContext } from '../context';
import { APART_MS, Habits, startOf, type Parts } from '../habits';
import { findUnfamiliar } from './presumed';

/** Holds a run's newest step folder against the ones before it, which judges a framework that we do not know. */

/** Smaller files, such as a config or a step in a text file, vary in size from save to save. */
const STEADY_SIZE_BYTES = 4096;

interface Lack {
  path: string;
  /** For a file that is there, but cut. */
  damage?: string;
  evidence: Evidence;
}

/** A folder's files, by their paths with its own step blanked. What is named as a result counts only if it holds weights. */
function filesOf({ name, folder }: Checkpoint): Parts {
  const { numbers } = parseName(name);
  const blank = (path: string): string =>
    path.replace(/\d+/g, (digits) => (digits.length > 1 && numbers.includes(Number(digits)) ? '#' : digits));
  const mayHoldState = ({ whole }: AuxiliaryFile): boolean => !whole || holdsTrainingState(whole.facts ?? {});
  const states = new Set(folder?.parts.filter(mayHoldState).map((part) => part.name));
  const files = [...(folder?.files ?? [])].filter(
    ([path, { content }]) =>
      content.kind !== 'folder' &&
      !folder?.optional?.test(path) &&
      !folder?.results?.includes(path) &&
      (states.has(path) || !isSidePath(path)) &&
      !baseName(path).startsWith('.'),
  );
  return new Map(files.map(([path, { content }]) => [blank(path), { ...content, name: path }]));
}

function findLacks(newest: Checkpoint, earlier: Checkpoint[], frameworks: FrameworkRegistry): Lack[] {
  const before = earlier.at(-1);
  if (!before) return [];
  const [own, previous, all] = [filesOf(newest), filesOf(before), earlier.map(filesOf)];
  const habits = new Habits(own, all);
  const partsIn = ({ folder }: Checkpoint): Map<string, AuxiliaryFile> =>
    new Map(folder?.parts.map((part) => [part.name, part]));
  const [parts, partsBefore] = [partsIn(newest), partsIn(before)];
  const isClaimed = (path: string): boolean => frameworks.formats.claimOf(baseName(path)) !== undefined;
  const newStems = new Set([...own.keys()].filter((key) => !previous.has(key) && isClaimed(key)).map(withoutExtension));
  // No kill makes a file that the saves before did not have, so the script has changed.
  const added = [...own].flatMap(([key, { name }]) =>
    previous.has(key) || (parts.has(name) && !parts.get(name)?.whole) ? [] : name,
  );
  const hasNewState =
    findUnfamiliar(added, earlier, frameworks.formats).length > 0 ||
    added.some((name) => holdingOfPart(parts.get(name)) === 'full');
  // After a plain copy, the times no longer tell a part from weights that were exported later.
  const mayBeExport = (path: string): boolean =>
    startOf(own) - startOf(previous) < APART_MS &&
    [...parts.values()].some((part) => holdingOfPart(part) === 'full') &&
    holdingOfPart(partsBefore.get(path)) === 'weights' &&
    parseName(path).ranks.length === 0;

  return [...previous].flatMap(([key, { name: path, size: usual }]): Lack[] => {
    // A layout's index has already said which of its shards must be there.
    if (partsBefore.get(path)?.isIndexed || frameworks.leftoverOf(baseName(path))) return [];
    const [habit, found] = [habits.of(key), own.get(key)];
    const name = found?.name ?? (key === path ? path : nameAtSameStep(path, before.name, newest.name));
    const part = parts.get(name);
    if (!found) {
      // The script may have gone over to another format.
      if (part || (isClaimed(path) && newStems.has(withoutExtension(key)))) return [];
      const doubt = guessed(
        `It has no ${name}, though ${before.name} has one.`,
        configLine('needs', [key.replaceAll('#', '*')]),
      );
      return [
        {
          path: name,
          evidence: (hasNewState || habits.seemsFinished() || mayBeExport(path) ? undefined : habit) ?? doubt,
        },
      ];
    }
    if (!habit) return [];
    const isNewlyTorn = part?.status === 'torn' && partsBefore.get(path)?.status !== 'torn';
    if (part) return isNewlyTorn ? [{ path: name, damage: part.reason, evidence: habit }] : [];
    const { size } = found;
    const sizes = all.map((files) => files.get(key)?.size ?? 0);
    if (size >= Math.min(...sizes)) return [];
    const isSteady = sizes.length > 1 && usual >= STEADY_SIZE_BYTES && sizes.every((one) => one === usual);
    const damage = `It has ${formatBytes(size)}, where the one in ${before.name} has ${formatBytes(usual)}.`;
    if (size === 0 || isSteady) return [{ path: name, damage, evidence: habit }];
    return usual >= STEADY_SIZE_BYTES && size < usual / 2
      ? [{ path: name, damage, evidence: guessed(`${name} may be cut. ${damage}`) }]
      : [];
  });
}

/** A folder whose only damage is to files that the save before did without may still be good. */
function withDoubtedDamage(checkpoint: Checkpoint, before: Checkpoint | undefined): Checkpoint {
  const { folder, finding } = checkpoint;
  if (!folder?.isLearned || !folder.restartRule?.guess || !before || finding.verdict !== 'torn') return checkpoint;
  const [own, previous] = [filesOf(checkpoint), filesOf(before)];
  const added = new Set([...own].flatMap(([key, { name }]) => (previous.has(key) ? [] : name)));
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
  const bad = certain.map(({ path, damage, evidence }): AuxiliaryFile => {
    const [status, reason] = [damage ? 'torn' : 'missing', damage ?? `Not there. ${evidence.why}`] as const;
    return { kind: 'auxiliary', name: path, ...folder.files?.get(path), role: 'part', status, reason, evidence };
  });
  const parts = bad.filter(({ name }) => !listed.has(name));
  const damage = torn(`${statusClauses(bad)} ${first.evidence.why}`, 'folder', whatSurvives(finding.facts));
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
export function holdAgainstEarlier(artifacts: Artifact[], { frameworks, config }: JudgeContext): Artifact[] {
  const isStep = (one: Artifact): one is Checkpoint =>
    one.kind === 'checkpoint' && one.folder !== undefined && isNumbered(parseName(one.leftover?.of ?? one.name));
  const folders = artifacts.filter(isStep);
  if (folders.length === 0) return artifacts;
  const lacks = new Map<Artifact, Lack[]>(folders.map((one) => [one, declaredLacks(one, config)]));
  const doubted = new Map<Artifact, Checkpoint>();
  const parsedOf = ({ name, leftover }: Checkpoint): Name => parseName(leftover?.of ?? name);
  const compare = (a: Checkpoint, b: Checkpoint): number => compareNumbers(parsedOf(a), parsedOf(b)) ?? 0;

  for (const series of groupBy(folders, (one) => parsedOf(one).pattern).values()) {
    series.sort(compare);
    const whole = series.filter((one) => one.finding.verdict === 'whole' && lacks.get(one)?.length === 0);
    // A staging folder is held against the saves too, since it may be promoted.
    const saves = whole.filter(({ leftover }) => !leftover);
    const [last, lastWhole] = [series.at(-1) as Checkpoint, saves.at(-1)];
    doubted.set(last, withDoubtedDamage(last, lastWhole));
    for (const newest of [...saves.slice(-1), ...whole.filter(({ leftover }) => leftover?.kind === 'temp')]) {
      const earlier = saves.filter((one) => compare(one, newest) < 0);
      const isTaught =
        earlier.at(-1)?.folder?.isLearned && (newest.folder?.isLearned ?? newest.folder?.restartRule?.guess);
      if (isTaught && !newest.folder?.isUnfamiliar) lacks.set(newest, findLacks(newest, earlier, frameworks));
    }
  }
  return artifacts.map((one) => (isStep(one) ? withLacks(doubted.get(one) ?? one, lacks.get(one) ?? []) : one));
}
