import { cutJsonReader } from '../formats/json-file';
import type { FormatRegistry } from '../formats/registry';
import type { RestartRule } from '../model/artifact';
import { isDefined } from '../model/collections';
import type { Facts } from '../model/facts';
import { baseName, ROOT } from '../model/files/paths';
import type { EntryKind } from '../model/files/stamp';
import { isDamaged, torn, type Whole } from '../model/finding';
import { isLabelled, isNumbered, parseName } from '../names/name';
import type { Checklist } from './checklist';
import { isSidePath, mayBeCheckpoint } from './file-kinds';
import type { Framework } from './framework';
import type { Shape } from './shape';

export const STEP_FOLDER_RULE: RestartRule = { name: 'a folder for each step', picks: 'highest', guess: true };

/** Orbax and others name a step's folder by its bare number. A sweep's or a seed's number is rarely so round. */
const ROUND_STEP = 50;
/** A smaller file in an unknown format is bookkeeping, such as a marker or a step. */
const SMALLEST_UNREAD_BYTES = 4096;
const TEMP_ENDING = /\.te?mp(\.\d+)?$/;

const UNCHECKED_TEXT: Whole = { verdict: 'whole', format: 'bytes', depth: 'quick', checksums: false, facts: {} };

/** Whether a folder is named for a step or an epoch, and for nothing else that would make it a run's name. */
export function isStepName(name: string): boolean {
  if (/^\d+$/.test(name)) return Number(name) > 0 && Number(name) % ROUND_STEP === 0;
  const parsed = parseName(name);
  const isCounted = isLabelled(parsed)
    ? !/steps|epochs|iters/i.test(name)
    : /^(checkpoint|chkpn?t|ckpt|snapshot|save|weights)/i.test(name);
  return isNumbered(parsed) && parsed.experiment === '' && isCounted;
}

/** A step's name with more in it, such as `seed0_step100`, counts only beside another of its kind. */
export const mayBeStepName = (name: string): boolean => isStepName(name) || isLabelled(parseName(name));

/** Whether it is one more save beside a run's step folders, such as `final/`. */
export function standsBesideSteps(shape: Shape, formats: FormatRegistry): boolean {
  const { standing, subject, numbers } = parseName(shape.name);
  const isNamed = standing !== undefined && subject.length + numbers.length === 0;
  return isNamed && shape.files.some((name) => isPart(name, formats)) && showsOneSave(shape, formats);
}

const withoutDigits = (name: string): string => parseName(name).pattern.replace(/\d+/g, '');

/** Whether the name is a step's. One seed's only save counts beside another seed's line of them. */
export function isNamedForStep({ name, siblings = new Set() }: Shape): boolean {
  if (isStepName(name) && !/^\d/.test(name)) return true;
  if (!mayBeStepName(name)) return false;
  const [kind, seen] = [withoutDigits(name), new Set<string>()];
  for (const other of siblings) {
    if (withoutDigits(other) !== kind) continue;
    const { pattern } = parseName(other);
    if (seen.has(pattern)) return true;
    seen.add(pattern);
  }
  return false;
}

/** A name that holds tensors, going by a format or a framework, or that sounds as if it did. */
function isPart(path: string, formats: FormatRegistry): boolean {
  const name = baseName(path);
  if (isSidePath(path)) return false;
  return (
    formats.claimOf(name) !== undefined ||
    /\.(distcp|data-\d+-of-\d+)$/.test(name) ||
    (mayBeCheckpoint(name, formats) && parseName(name).hasCheckpointStem && name.includes('.'))
  );
}

/** A file that only its content can show to be a part. */
export function mayBePart(path: string, formats: FormatRegistry): boolean {
  const name = baseName(path);
  const isResult = isSidePath(path) && (path !== name || !formats.claimOf(name));
  return !isResult && !name.startsWith('.') && !TEMP_ENDING.test(name) && mayBeCheckpoint(name, formats);
}

/** Files with such names show that the numbered folder is a run, and not one save. */
function showsRun(path: string, own: number[], formats: FormatRegistry): boolean {
  if (!isPart(path, formats) && !/\.bak$/.test(path)) return false;
  const isOtherStep = (name: string): boolean => parseName(name).numbers.some((counter) => !own.includes(counter));
  const name = baseName(path);
  const folders = path.split('/').slice(0, -1);
  if (folders.some((folder) => mayBeStepName(folder) && isOtherStep(folder))) return true;
  const { standing, suggests, ranks } = parseName(name);
  const isModel = !name.endsWith('.distcp') && !suggests && ranks.length === 0;
  return /\.bak$/.test(name) || standing === 'last' || standing === 'best' || (isModel && isOtherStep(name));
}

export function showsOneSave({ name, files, below = [] }: Shape, formats: FormatRegistry): boolean {
  return ![...files, ...below].some((path) => showsRun(path, parseName(name).numbers, formats));
}

async function inspect(checklist: Checklist): Promise<void> {
  const { tree, formats, nestedLayouts } = checklist;
  checklist.restartRule = STEP_FOLDER_RULE;
  checklist.isLearned = true;
  const paths = [...tree.entries.keys()].filter((path) => !isSidePath(path) || mayBePart(path, formats));
  const kindOf = (path: string): EntryKind | undefined => tree.entries.get(path)?.content.kind;
  for (const folder of [ROOT, ...paths.filter((path) => kindOf(path) === 'folder')]) {
    const shape = checklist.shapeOf(folder);
    await nestedLayouts.find((layout) => layout.recognises(shape))?.inspect(checklist, folder);
  }

  const files = paths.filter((path) => kindOf(path) !== 'folder' && !checklist.parts.has(path));
  const meant = files.map((path) => path.replace(TEMP_ENDING, ''));
  const parts = [...new Set(meant)].filter(
    (path) => isPart(path, formats) && !checklist.parts.has(path) && !path.endsWith('.distcp'),
  );
  const [named, unnamed] = [true, false].map((isNamed) =>
    parts.filter((path) => {
      const claim = formats.claimOf(baseName(path));
      return (claim !== undefined && claim.sharedWith !== 'anything') === isNamed;
    }),
  ) as [string[], string[]];
  const others = files.filter((path) => !isPart(path, formats) && mayBePart(path, formats));
  await Promise.all([
    ...others.map((path) => checklist.checkByContent(path)),
    ...named.map((path) => checklist.needTensors(path, { why: 'the save stopped at its temp file.' })),
    ...unnamed.map((path) => checklist.checkIfKnown(path)),
  ]);
  const jsonFiles = files.filter((path) => path.endsWith('.json'));
  const states = await Promise.all(jsonFiles.map((path) => checklist.check(path, cutJsonReader, false)));
  checklist.stateFiles = states.filter(isDefined);
  // Scores with no counter beside them are an evaluation's, whatever the file is called.
  const holdsScores = ({ metrics, step, epoch }: Facts = {}): boolean => !!metrics && (step ?? epoch) === undefined;
  checklist.results = jsonFiles.filter((_, index) => holdsScores(states[index]));

  for (const part of checklist.parts.values()) {
    // SpeechBrain keeps its counters as text in `.ckpt` files.
    const isText =
      isDamaged(part.finding) && part.finding.cause === 'text' && !parseName(baseName(part.path)).hasCheckpointStem;
    if (isText) Object.assign(part, { finding: UNCHECKED_TEXT, needed: false });
  }

  const foreign = unnamed.filter((path) => checklist.has(path) && !checklist.parts.has(path));
  const isLarge = (path: string): boolean => (tree.entries.get(path)?.content.size ?? 0) >= SMALLEST_UNREAD_BYTES;
  const unread = foreign.concat(
    others.filter((path) => !checklist.parts.has(path) && isLarge(path) && !isSidePath(path)),
  );
  const hasTensors = [...checklist.parts.values()].some(({ needed }) => needed);
  if (foreign.length > 0 && !hasTensors) checklist.markForeign(foreign);
  else if (!hasTensors) checklist.faults.push(torn('It holds no checkpoint, as the folders beside it do.'));
  else if (unread.length > 0) checklist.leaveUnread(unread);
}

/**
 * A folder for each step, as a script of one's own or an unknown framework saves them, with everything below it.
 * Nothing says which parts are needed, so triage learns that from the saves before it.
 */
export const stepFolder: Framework = {
  folder: {
    recognises(shape, formats) {
      const { files, below, siblings } = shape;
      // The folder that the user opened is a run of its own files, unless its parts lie deeper.
      if (!isNamedForStep(shape) || (!siblings && !below?.some((path) => isPart(path, formats)))) return false;
      return [...files, ...(below ?? [])].some((path) => isPart(path, formats)) && showsOneSave(shape, formats);
    },
    resembles: showsOneSave,
    inspect,
  },
};
