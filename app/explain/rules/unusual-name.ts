import { greatest, groupBy } from '../../model/collections';
import { baseName, childPath, ROOT } from '../../model/files/paths';
import { folderOf, type Item } from '../../model/report';
import { parseName, type Name } from '../../names/name';
import { shellQuote } from '../../text/printable';
import type { Diagnosis, Rule, Scene } from '../scene';
import { shell } from '../steps';

/** The script reads the step from a save's name, and one save is named unlike the others. */

const LAST_NUMBER = /\d+(?=\D*$)/;
const nameOf = ({ path }: Item): Name => parseName(baseName(path));

/** What a save would be called if it were named as `usual` is. */
function usualNameFor(odd: Item, usual: Item): string | undefined {
  const count = nameOf(odd).numbers.at(-1) ?? odd[nameOf(usual).epoch === undefined ? 'step' : 'epoch'];
  const spell = (digits: string): string => String(count).padStart(digits.startsWith('0') ? digits.length : 0, '0');
  return count === undefined ? undefined : childPath(folderOf(odd), baseName(usual.path).replace(LAST_NUMBER, spell));
}

function explain(scene: Scene, run: string, piece: string): Diagnosis | undefined {
  const saves = scene.savesIn(run);
  const lines = groupBy(
    saves.filter((item) => nameOf(item).numbers.length === 1),
    (item) => nameOf(item).pattern,
  );
  const [usual] =
    greatest(lines, ([a, own], [b, other]) => own.length - other.length || b.length - a.length)?.[1] ?? [];
  const isOdd = (item: Item): boolean =>
    baseName(item.path).includes(piece) && nameOf(item).pattern !== (usual && nameOf(usual).pattern);
  const odd = [...scene.named(), ...saves].find(isOdd);
  if (!usual || !odd) return undefined;
  const name = usualNameFor(odd, usual);
  const isFree = name !== undefined && !scene.itemAt(name);
  const move = isFree && `mv -n ${shellQuote(scene.localPath(odd.path))} ${shellQuote(scene.localPath(name))}`;
  return {
    path: odd.path,
    meaning: `${odd.path} is whole, but the job reads a number from its name, which is unlike that of ${baseName(usual.path)}.`,
    remedy: isFree
      ? `Named like the run's other saves, it would be ${baseName(name)}.`
      : 'Move it out of the folder, or have the script pass it over.',
    steps: move ? [shell('Rename it, and give the job the new name:', move)] : [],
    isUnsure: !scene.named().includes(odd),
  };
}

export const unusualName: Rule = (scene) => {
  const piece = /invalid literal for int\(\) with base 10: '([^']+)'/.exec(scene.text)?.[1];
  const run = scene.named().map(folderOf)[0] ?? scene.runsIn(ROOT)[0]?.path;
  return piece === undefined || run === undefined ? undefined : explain(scene, run, piece);
};
