import { distance } from 'fastest-levenshtein';
import { isDefined } from '../../model/collections';
import { baseName, childPath, foldersAbove, isWithin, parentPath, pathInside, ROOT } from '../../model/files/paths';
import { folderOf, type Item } from '../../model/report';
import { parseName, withoutExtension } from '../../names/name';
import { shellQuote } from '../../text/printable';
import { excerpt, formatAge, listOf, sentences } from '../../text/wording';
import { namesOf } from '../named-paths';
import type { Diagnosis, Rule, Scene } from '../scene';
import { passPath, shell, withProgress } from '../steps';
import { ABSENCE } from '../suspects';

/** The job was given a path at which nothing is. */

const NOT_THERE = new RegExp(
  `${ABSENCE.source}|Not a directory|Repo id must|no file named|not appear to have a file`,
  'i',
);

/** What a job can load in a folder: the newest save of the run that is there, or of the only run below. */
export function newestIn(scene: Scene, folder: string): Item | undefined {
  const runs = scene.runsIn(folder).filter(({ latest }) => latest);
  const run = runs.find(({ path }) => path === folder) ?? (runs.length === 1 ? runs[0] : undefined);
  return scene.itemAt(run?.latest ?? '') ?? (run && scene.savesIn(run.path)[0]);
}

export const answer = (scene: Scene, path: string, meaning: string, remedy: string, pass: string): Diagnosis => ({
  path,
  meaning,
  remedy,
  steps: [passPath(scene, pass)],
});

async function findInTrash(scene: Scene, absent: string): Promise<Diagnosis | undefined> {
  const trashed = (await scene.files.listTrash()).find(({ from }) => from !== undefined && isWithin(absent, from));
  if (!trashed?.from) return undefined;
  const { id, from, time, by } = trashed;
  const newest = newestIn(scene, parentPath(from));
  const undo = `ckpt-triage undo ${shellQuote(scene.localPath(ROOT))} --id ${id}`;
  return {
    path: from,
    meaning: `${from} is in this tool's trash${time ? `: ${by} had it moved there ${formatAge(time, Date.now())}` : ''}.`,
    remedy: sentences(
      '"history" says why. If it was set aside as damaged, it will not load once it is back.',
      newest && `The newest save here is ${withProgress(newest)}.`,
    ),
    steps: [...(newest ? [passPath(scene, newest.path)] : []), shell(`${newest ? 'Or put' : 'Put'} it back:`, undo)],
  };
}

/** The loader adds a file's name to the folder that it is given, and that file lies a level up or down. */
async function findOtherLevel(scene: Scene, absent: string): Promise<Diagnosis | undefined> {
  const [given, name] = [parentPath(absent), baseName(absent)];
  const [save, newest] = [scene.saveAround(given), newestIn(scene, given)];
  const inside = save ? scene.partsOf(save).map(({ path }) => parentPath(path)) : [];
  const folders = save
    ? [...foldersAbove(given), ...inside].filter((one) => isWithin(one, save.path))
    : newest?.format === 'folder'
      ? [newest.path]
      : [];
  for (const folder of new Set(folders)) {
    if (!(await scene.files.sideFiles.list(folder))?.has(name)) continue;
    const where = isWithin(given, folder) ? 'too deep' : 'too shallow';
    const what =
      scene.itemAt(given)?.format && scene.itemAt(given)?.format !== 'folder'
        ? 'one file of a save, where it wants the folder'
        : where;
    const meaning = `The job was given ${scene.nameOf(given)}, which is ${what}: ${name} lies in ${scene.nameOf(folder)}.`;
    return answer(
      scene,
      (save ?? newest)?.path ?? folder,
      meaning,
      save ? 'The save is whole.' : 'That is the newest save there.',
      folder,
    );
  }
  // A loader that tries several names tells only of its last, which the saves may not have.
  const isOfPart = !/\d/.test(name) && (scene.frameworks.formats.claimOf(name) ?? name.endsWith('.json'));
  if (save || newest?.format !== 'folder' || !isOfPart || !/load|resume|restore/i.test(scene.frames.join()))
    return undefined;
  const meaning = `The job was given ${scene.nameOf(given)}, which is too shallow: it holds saves, and is none itself.`;
  return answer(scene, newest.path, meaning, `The newest is ${withProgress(newest)}.`, newest.path);
}

/** Another number is another save and no slip of the hand, however few letters differ. */
function findMeant(name: string, names: string[]): { name: string; why: string } | undefined {
  const numbersOf = (text: string): string => String((text.match(/\d+/g) ?? []).map(Number));
  const plain = (text: string): string => text.toLowerCase().replace(/\d+/g, (digits) => String(Number(digits)));
  const asDigits = name.replace(/(?<=\d)[oO]/g, '0');
  const same = names.filter((one) => [name, asDigits].some((own) => numbersOf(one) === numbersOf(own)));
  const near = same
    .map((one) => ({ name: one, slips: distance(plain(one), plain(asDigits)) }))
    .sort((a, b) => a.slips - b.slips);
  const [best, next] = near;
  if (best && best.slips <= Math.min(2, name.length / 4) && best.slips !== next?.slips)
    return { name: best.name, why: 'is spelled nearly so' };
  const stem = withoutExtension(name);
  const [other, rival] = same.filter((one) => withoutExtension(one) === stem);
  if (other && !rival) return { name: other, why: 'differs only in its extension' };
  const [renamed, second] = /\d/.test(name) ? same : same.filter((one) => one.includes(stem));
  return renamed && !second ? { name: renamed, why: 'may be that save under another name' } : undefined;
}

async function findMisspelled(scene: Scene, absent: string): Promise<Diagnosis | undefined> {
  const { sideFiles } = scene.files;
  let [path, slip]: [string, { from: string; name: string; why: string } | undefined] = [ROOT, undefined];
  for (const name of namesOf(absent)) {
    const entries = await sideFiles.list(path);
    const isOurs = (one: string): boolean =>
      scene.report.items.some((item) => isWithin(item.path, childPath(path, one)) && item.status === 'healthy');
    const meant = entries?.has(name) ? undefined : findMeant(name, [...(entries?.keys() ?? [])]);
    if (!entries?.has(name) && (!meant || slip || !isOurs(meant.name))) return undefined;
    slip ??= meant && { ...meant, from: childPath(path, name), name: childPath(path, meant.name) };
    path = childPath(path, meant?.name ?? name);
  }
  const save = scene.saveAround(path);
  // The name of a file inside a save is the loader's, and no slip of the user's.
  if (!slip || (save && save.path !== slip.name && isWithin(slip.name, save.path))) return undefined;
  if (save && save.status !== 'healthy') return undefined;
  return answer(
    scene,
    save?.path ?? path,
    `There is no ${slip.from}, but ${slip.name} ${slip.why}.`,
    save ? 'It is whole.' : '',
    save?.path ?? path,
  );
}

/** A save of that very name in another folder. Of several, the nearest. */
function findElsewhere(scene: Scene, names: string[], near: string): Diagnosis | undefined {
  const saves = scene.report.items.filter(
    ({ kind, partOf, status }) => kind === 'checkpoint' && !partOf && status === 'healthy',
  );
  const name = names.findLast((one) => saves.some(({ path }) => baseName(path) === one));
  const alike = saves.filter(({ path }) => baseName(path) === name);
  const [save, rival] =
    [near, ...foldersAbove(near)]
      .map((folder) => alike.filter(({ path }) => isWithin(path, folder)))
      .find(({ length }) => length > 0) ?? [];
  const isSameRun = save && (isWithin(near, parentPath(save.path)) || isWithin(save.path, near));
  if (!save || rival || !isSameRun) return undefined;
  return answer(
    scene,
    save.path,
    `The job looks for ${name} in the wrong folder.`,
    `${save.path} is whole.`,
    save.path,
  );
}

function describeOthers(scene: Scene, absent: string): Diagnosis | undefined {
  const run = [...foldersAbove(absent)]
    .map((folder) => scene.report.runs.find(({ path }) => path === folder))
    .find(isDefined);
  const name = run && (namesOf(pathInside(run.path, absent))[0] ?? '');
  const newest = run && newestIn(scene, run.path);
  if (!name || !newest || scene.itemAt(childPath(run.path, name))) return undefined;
  const saves = scene.savesIn(folderOf(newest)).map(({ path }) => baseName(path));
  const isLikeSave =
    scene.frameworks.formats.claimOf(name) ?? saves.some((one) => parseName(one).pattern === parseName(name).pattern);
  const remedy = `The whole saves there are ${listOf(saves, 4)}, and the newest is ${withProgress(newest)}.`;
  const meaning = `There is no ${childPath(run.path, name)}, here or in the trash.`;
  return isLikeSave ? { ...answer(scene, childPath(run.path, name), meaning, remedy, newest.path) } : undefined;
}

/** The save is here, so the job's path to it leads elsewhere on the job's machine. */
function findOtherWay(scene: Scene, save: Item, given: string): Diagnosis | undefined {
  const here = scene.localPath(save.path);
  if (given === here || baseName(given) !== baseName(here)) return undefined;
  const isRelative = !/^([a-z]:)?[\\/]/i.test(given);
  return {
    path: save.path,
    meaning: `${save.path} is here, and whole. The job looked for it as ${excerpt(given, 200)}.`,
    remedy: isRelative
      ? "A relative path starts from the job's working folder, which may have been another."
      : "The job's node may mount this storage elsewhere, or not at all.",
    steps: [{ says: 'On this machine, its full path is:', language: 'path', code: here }],
    // It may have been written since.
    isUnsure: true,
  };
}

export const absentPath: Rule = async (scene) => {
  if (!NOT_THERE.test(scene.error.line?.text ?? '')) return undefined;
  const { path: absent, text: given = '' } = scene.given.find(({ role }) => role === 'error') ?? {};
  if (absent === undefined) {
    // A path that leads nowhere under the opened folder may be relative to another working folder.
    const relative = scene.mentions.find(({ role, text }) => role === 'error' && !/^([a-z]:)?[\\/]/i.test(text));
    return relative && findElsewhere(scene, relative.names, ROOT);
  }
  const save = scene.saveAround(absent);
  if (save?.path === absent && save.status === 'healthy') return findOtherWay(scene, save, given);
  if ((save && save.status !== 'healthy') || (await scene.files.sideFiles.look(absent)).state !== 'absent')
    return undefined;
  return (
    (await findInTrash(scene, absent)) ??
    (await findOtherLevel(scene, absent)) ??
    (await findMisspelled(scene, absent)) ??
    findElsewhere(scene, namesOf(save ? pathInside(save.path, absent) : absent), parentPath(absent)) ??
    (save ? undefined : describeOthers(scene, absent))
  );
};
