import { childPath, isWithin, parentPath } from '../model/files/paths';
import type { Explanation } from '../model/results/explanation';
import { folderOf, isBad, type Item, type Report } from '../model/report';
import { excerpt, sentences } from '../text/wording';
import type { LastError } from './last-error';
import { namesOf, overlapOf } from './named-paths';
import type { SideFiles } from './side-files';
import { ABSENCE, fixesFor, MOST_SUSPECTS } from './suspects';

const MOST_POINTERS = 2000;

/** The paths in a pointer's text: all of it, or what it quotes. A bare name holds wherever its folder is moved. */
const pathsIn = (text: string): string[] =>
  [text.trim(), ...Array.from(text.matchAll(/"([^"]+)"/g), (match) => match[1] ?? '')]
    .map((path) => path.replace(/^\.\/|[\\/]+$/g, ''))
    .filter((path) => namesOf(path).length > 1);

/** What the error has below a path, as a whole: nothing if it lacks the path, and no names if it ends there. */
function namesBelow(path: string, error: string): string[] | undefined {
  // Python doubles the backslashes of a path that it quotes.
  const escaped = path.replace(/[$()*+.?[\]^{|}]|\\/g, (sign) => (sign === '\\' ? '\\\\+' : `\\${sign}`));
  const match = new RegExp(String.raw`(?<![\w.-])${escaped}([\\/][^\s'"]*|\.index)?(?![\w-]|\.\w)`).exec(error);
  return match ? namesOf(match[1]?.replace(/^\.index$|\.$/, '') ?? '') : undefined;
}

/** The save under a pointer's folder whose path ends most like the one that the pointer holds. */
function findTarget(pointer: Item, path: string, { items, root }: Report): Item | undefined {
  const [names, folder] = [namesOf(path), parentPath(pointer.path)];
  const overlap = (item: Item): number => overlapOf(`${root}/${item.loadedAs ?? item.path}`, { names }).length;
  return items
    .filter((item) => item !== pointer && isWithin(item.path, folder) && overlap(item) > 0)
    .sort((a, b) => overlap(b) - overlap(a))[0];
}

/** The answer where a job could not open the very path that a pointer holds, as after its folder was copied or moved. */
export async function findStalePointers(
  { lines, line }: LastError,
  report: Report,
  sideFiles: SideFiles,
): Promise<Pick<Explanation, 'damage' | 'meaning' | 'remedy' | 'suspects'> | undefined> {
  const error = [...(line ? [line] : []), ...lines.filter(({ kind }) => kind === 'exception')]
    .map(({ text }) => text)
    .filter((text) => ABSENCE.test(text) || text.includes('Permission denied'))
    .join('\n');
  if (!error) return undefined;
  const pointers = report.items.filter(({ kind }) => kind === 'pointer').slice(0, MOST_POINTERS);
  const texts = await sideFiles.readPointers(pointers.map(({ path }) => path));

  const stale: { pointer: Item; path: string; target?: Item }[] = [];
  for (const [index, pointer] of pointers.entries()) {
    const path = pathsIn(texts[index] ?? '').find((one) => namesBelow(one, error));
    if (path === undefined) continue;
    const target = findTarget(pointer, path, report);
    if (target) {
      // The pointer is not at fault if it leads to its save, or if the save lacks the part that the job asked for.
      if (namesOf(`${report.root}/${target.loadedAs ?? target.path}`).join() === namesOf(path).join()) continue;
      const below = namesBelow(path, error) ?? [];
      const asked = below.reduce(childPath, target.path);
      if (target.status === 'missing' || (await sideFiles.look(asked)).state === 'absent') continue;
    }
    stale.push({ pointer, path, target });
  }
  const [first] = stale;
  if (!first) return undefined;

  const { pointer, target } = first;
  const resume = report.runs.find(({ path }) => path === folderOf(target ?? pointer))?.latest;
  const save = target && !isBad(target.status) ? (target.loadedAs ?? target.path) : resume;
  return {
    damage: isBad(pointer.status),
    meaning: sentences(
      `The job took this path from ${pointer.path}, and could not open it.`,
      target
        ? 'A save of that name lies here, so the folder was probably copied or moved after the pointer was written.'
        : 'No save of that name lies here either.',
    ),
    remedy: save
      ? `Make ${pointer.path} name ${save} by the path at which the job now finds it. On this machine that is ${report.root}/${save}.`
      : `Make ${pointer.path} name an intact save, by the path at which the job now finds it.`,
    suspects: stale.slice(0, MOST_SUSPECTS).map(({ pointer, path }) => ({
      path: pointer.path,
      folder: folderOf(pointer),
      reason: sentences(`Holds ${excerpt(path, 200)}.`, isBad(pointer.status) && pointer.reason),
      named: true,
      fixes: fixesFor(pointer, report),
    })),
  };
}
