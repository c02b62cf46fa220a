import { readJsonFile } from '../formats/json-file';
import { hasCheckpointStem } from '../formats/name-words';
import type { Reader } from '../formats/reader';
import type { FormatRegistry } from '../formats/registry';
import type { RestartRule } from '../model/artifact';
import { torn } from '../model/finding';
import { baseName } from '../model/paths';
import type { EntryKind } from '../model/stamp';
import type { Checklist } from './checklist';
import type { Framework } from './framework';
import { isBestName, isSideName, mayBeCheckpoint, meansLatest } from './names';
import { isPartName, lineOf } from './roles';
import { progressInName } from './steps';

const RESTART_RULE: RestartRule = { name: 'a folder for each step', picks: 'highest', guess: true };

/** Orbax and others name a step's folder by its bare number. A sweep's or a seed's number is rarely so round. */
const ROUND_STEP = 50;

/** Whether a folder is named for a step or an epoch, and for nothing else that would make it a run's name. */
export function isStepName(name: string): boolean {
  const { step, epoch, counters } = progressInName(name);
  if (/^\d+$/.test(name)) return Number(name) > 0 && Number(name) % ROUND_STEP === 0;
  const isLabelled = (step ?? epoch) !== undefined && !/steps|epochs|iters/i.test(name);
  return (
    counters.length > 0 && lineOf(name) === '' && (isLabelled || /^(checkpoint|ckpt|chkpt|snapshot|save)/i.test(name))
  );
}

/** A step's name with more in it, such as `seed0_step100`, counts only beside another of its kind. */
export function mayBeStepName(name: string): boolean {
  const { step, epoch } = progressInName(name);
  return isStepName(name) || (step ?? epoch) !== undefined;
}

/** A name that holds tensors, going by a format or a framework, or that sounds as if it did. */
function isPart(path: string, formats: FormatRegistry): boolean {
  const name = baseName(path);
  if (path.split('/').some(isSideName)) return false;
  return (
    formats.claimOf(name) !== undefined ||
    name.endsWith('.distcp') ||
    (mayBeCheckpoint(name, formats) && hasCheckpointStem(name) && name.includes('.'))
  );
}

/** Files with such names show that the numbered folder is a run, and not one save. */
function showsRun(path: string, own: number[], formats: FormatRegistry): boolean {
  if (!isPart(path, formats) && !/\.bak$/.test(path)) return false;
  const isOtherStep = (name: string): boolean =>
    progressInName(name).counters.some((counter) => !own.includes(counter));
  const name = baseName(path);
  const folders = path.split('/').slice(0, -1);
  if (folders.some((folder) => mayBeStepName(folder) && isOtherStep(folder))) return true;
  return (
    /\.bak$/.test(name) ||
    meansLatest(name) ||
    isBestName(name) ||
    (!name.endsWith('.distcp') && !isPartName(name) && isOtherStep(name))
  );
}

/** Any JSON value will do, since nothing says what this file should hold. Only a cut one is damaged. */
const cutJsonReader: Reader = {
  key: 'cut json',
  async read(source) {
    const { finding } = await readJsonFile(source, () => ({}));
    return { finding: finding?.verdict === 'torn' ? finding : undefined };
  },
};

async function inspect(checklist: Checklist): Promise<void> {
  const { tree, formats, nestedLayouts } = checklist;
  checklist.restartRule = RESTART_RULE;
  checklist.isLearned = true;
  const paths = [...tree.entries.keys()].filter((path) => !path.split('/').some(isSideName));
  const kindOf = (path: string): EntryKind | undefined => tree.entries.get(path)?.content.kind;
  for (const folder of paths.filter((path) => kindOf(path) === 'folder')) {
    const shape = checklist.shapeOf(folder);
    await nestedLayouts.find((layout) => layout.recognises(shape))?.inspect(checklist, folder);
  }

  const files = paths.filter((path) => kindOf(path) !== 'folder' && !checklist.parts.has(path));
  const meant = files.map((path) => path.replace(/\.te?mp(\.\d+)?$/, ''));
  const parts = [...new Set(meant)].filter(
    (path) => isPart(path, formats) && !checklist.parts.has(path) && !path.endsWith('.distcp'),
  );
  const [named, unnamed] = [true, false].map((isNamed) =>
    parts.filter((path) => {
      const claim = formats.claimOf(baseName(path));
      return (claim !== undefined && claim.sharedWith !== 'anything') === isNamed;
    }),
  ) as [string[], string[]];
  await Promise.all([
    ...named.map((path) => checklist.needTensors(path, { why: 'the save stopped at its temp file.' })),
    ...unnamed.map((path) => checklist.checkIfKnown(path)),
    ...files.filter((path) => path.endsWith('.json')).map((path) => checklist.check(path, cutJsonReader, false)),
  ]);

  const foreign = unnamed.filter((path) => checklist.has(path) && !checklist.parts.has(path));
  const hasTensors = [...checklist.parts.values()].some(({ needed }) => needed);
  if (foreign.length > 0 && !hasTensors) checklist.markForeign(foreign);
  else if (foreign.length > 0) checklist.leaveUnread(foreign);
  else if (!hasTensors) checklist.faults.push(torn('It holds no checkpoint, as the folders beside it do.'));
}

/**
 * A folder for each step, as a script of one's own or an unknown framework saves them, with everything below it.
 * Nothing says which parts are needed, so triage learns that from the saves before it.
 */
export const stepFolder: Framework = {
  folder: {
    recognises({ name, files, below, siblings }, formats) {
      const { series, counters } = progressInName(name);
      const hasPeer = (): boolean =>
        [...(siblings ?? [])].some((other) => other !== name && progressInName(other).series === series);
      const isStep = isStepName(name) && !/^\d/.test(name) ? true : mayBeStepName(name) && hasPeer();
      // The folder that the user opened is a run of its own files, unless its parts lie deeper.
      if (!isStep || (!siblings && !below?.some((path) => isPart(path, formats)))) return false;
      const paths = [...files, ...(below ?? [])];
      return paths.some((path) => isPart(path, formats)) && !paths.some((path) => showsRun(path, counters, formats));
    },
    resembles: ({ name, files, below = [] }, formats) =>
      ![...files, ...below].some((path) => showsRun(path, progressInName(name).counters, formats)),
    inspect,
  },
};
