import { distance } from 'fastest-levenshtein';
import { fieldOf, isNode, type Value } from '../../formats/pickle/values';
import { partOf } from '../../formats/tensors/pickled';
import { greatest } from '../../model/collections';
import { excerpt, sentences } from '../../text/wording';
import { isBareWeights, keysOf, listKeys, networksOf } from '../holdings';
import type { Diagnosis, Rule, Save, Scene } from '../scene';
import { literal, ownSourceLines, passPath, python, withProgress } from '../steps';
import { explainWeightsOnly } from './absent-parts';

/** The script reads a key that the save never had. */

const OF_WEIGHTS = /^(model|net(work)?|weights|params|state_dict|module)(_?state(_?dict)?)?$/;
const OF_OPTIMIZER = /^opt(im(i[sz]er)?)?s?(_|$)/;
const PLAIN_WORD = /^(opt(im(i[sz]er)?)?s?|states?|dict)$/;
const HAS_RESUMED = /\b(resumed|restored|loaded)\b/i;
/** What scripts call what they have loaded. A `KeyError` in anything else is seldom about a save. */
const HOLDS_A_SAVE = /ckpt|check_?point|state|snapshot|saved|resume|load|payload|^(sd|ck|cp)$/i;

interface Lookup {
  key: string;
  /** The keys that the script went through to get there. */
  parents: string[];
  /** The source line, what it looks the key up in, and the subscript as it is spelled. */
  line?: string;
  variable?: string;
  subscript?: string;
}

export const readMissingKey = ({ error }: Scene): string | undefined =>
  /\bKeyError: (['"])([\w./-]+)\1\s*$/.exec(error.line?.text ?? '')?.[2];

function readLookup(scene: Scene, key: string): Lookup {
  const line = scene.frames.findLast((one) => !/^[\s~^]*$/.test(one));
  for (const [, variable, chain = ''] of line?.matchAll(/([\w.]+|\))((?:\[(?:"[^"]*"|'[^']*')\])+)/g) ?? []) {
    const subscripts = chain.match(/\[.*?["']\]/g) ?? [];
    const keys = subscripts.map((one) => one.slice(2, -2));
    if (keys.includes(key))
      return {
        key,
        parents: keys.slice(0, keys.indexOf(key)),
        line,
        variable,
        subscript: subscripts[keys.indexOf(key)],
      };
  }
  return { key, parents: [] };
}

const wordsOf = (text: string): string[] =>
  text
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);

/** The keys that lead to what the script most likely means: first by what it holds, and then by its spelling. */
function findNear({ contents }: Save, holder: Value | undefined, { key, parents }: Lookup): string[] | undefined {
  const keys = keysOf(holder);
  const deeper = keys.find(
    (one) =>
      fieldOf(fieldOf(holder, one), key) !== undefined &&
      !networksOf(contents).some(([first]) => first?.holder === fieldOf(holder, one)),
  );
  const network = networksOf(contents)[0]?.[0]?.holder;
  const isOptimizer = (value: Value | undefined): boolean => isNode(value) && partOf(value) === 'optimizer';
  // `optimizer_D` is not met by `optimizer_G`, nor `model` by one of two networks.
  const isMeant = (one: string): boolean =>
    wordsOf(key).every((word) => PLAIN_WORD.test(word) || wordsOf(one).includes(word));
  const hasOneNetwork = networksOf(contents).filter(([first]) => first?.part === 'weights').length <= 1;
  const [holding, rival] = keys.filter(
    (one) =>
      (OF_WEIGHTS.test(key) && hasOneNetwork && fieldOf(holder, one) === network) ||
      (OF_OPTIMIZER.test(key) && isOptimizer(fieldOf(holder, one)) && isMeant(one)),
  );
  const byContent = rival === undefined ? holding : undefined;
  const includes = (a: string, b: string): boolean =>
    wordsOf(b).every((word) => wordsOf(a).some((own) => own === word || (word.length > 2 && own.startsWith(word))));
  const alike = keys.filter(
    (one) =>
      includes(one, key) || includes(key, one) || distance(one.toLowerCase(), key.toLowerCase()) <= key.length / 4,
  );
  // A key that holds a network or an optimizer is no stand-in for any other.
  const isState = (one: string): boolean =>
    isOptimizer(fieldOf(holder, one)) || (parents.length === 0 && fieldOf(holder, one) === network);
  const near =
    byContent ??
    greatest(
      alike.filter((one) => !isState(one) && OF_OPTIMIZER.test(one) === OF_OPTIMIZER.test(key)),
      (a, b) => distance(b, key) - distance(a, key),
    );
  return near !== undefined ? [near] : deeper === undefined ? undefined : [deeper, key];
}

function holderIn({ contents }: Save, { parents }: Lookup): Value | undefined {
  const [file, other] = contents.files;
  return other ? undefined : parents.reduce<Value | undefined>(fieldOf, file?.map?.value);
}

async function explain(scene: Scene, save: Save, lookup: Lookup): Promise<Diagnosis | undefined> {
  const { key, parents, line, variable = '', subscript } = lookup;
  const { item, contents } = save;
  const holder = holderIn(save, lookup);
  const isBare = isBareWeights(contents) && parents.length === 0;
  if (!isNode(holder) || fieldOf(holder, key) !== undefined || (keysOf(holder).length === 0 && !isBare))
    return undefined;
  const near = isBare ? undefined : findNear(save, holder, lookup);
  // Once the job has said that it resumed, a name such as `state` may well be any other dictionary's.
  const hasResumed = scene.error.before.some(({ kind, text }) => kind !== 'frame' && HAS_RESUMED.test(text));
  const isOfSave =
    (HOLDS_A_SAVE.test(variable) && (!hasResumed || /ckpt|check_?point/i.test(variable))) ||
    /load/.test(line ?? '') ||
    (!line && scene.frames.some((frame) => /, in \w*(load|resume|restore)/.test(frame)));
  if (!isOfSave && (scene.named().length === 0 || (!near && line !== undefined))) return undefined;

  const isOwnLine = line !== undefined && subscript !== undefined && ownSourceLines(scene).includes(line);
  const rewrite = (says: string, keys: string[]): Diagnosis['steps'] =>
    isOwnLine
      ? [
          python(
            says,
            line.replace(subscript, () => keys.map((one) => `[${literal(one)}]`).join('')),
          ),
        ]
      : [];
  const lacksOptimizer =
    OF_OPTIMIZER.test(key) && !contents.parts.includes('optimizer') && contents.parts.includes('weights');
  if (isBare || lacksOptimizer) {
    const diagnosis = explainWeightsOnly(scene, save, `a full training state, with the key "${key}"`);
    const onlyWeights =
      isBare && OF_WEIGHTS.test(key) && diagnosis.steps.length === 0 ? rewrite('To load just these weights:', []) : [];
    return { ...diagnosis, steps: [...diagnosis.steps, ...onlyWeights], isUnsure: !isOfSave };
  }
  const hasKey = (other: Save): Save['item'] | undefined =>
    fieldOf(holderIn(other, lookup), key) === undefined ? undefined : other.item;
  const own = scene.neighboursOf(item).filter((other) => scene.runOf(other) === scene.runOf(item));
  const holding = near ? undefined : await scene.search(own, hasKey);
  const place = parents.map((one) => `[${literal(one)}]`).join('');
  return {
    path: item.path,
    meaning: `${scene.nameOf(item.path)} is whole, but has no key "${key}"${place && ` under ${place}`}.`,
    remedy: sentences(
      `The keys that it has are ${listKeys(keysOf(holder))}.`,
      near &&
        (near.length > 1
          ? `It keeps "${key}" under "${excerpt(near[0] ?? '')}".`
          : `The nearest is "${excerpt(near[0] ?? '')}".`),
      holding && `${withProgress(holding)} has the key.`,
      !near && !holding && 'None is like it, so the script must do without.',
    ),
    steps: near
      ? rewrite('If that is what the script means, read it so:', near)
      : holding
        ? [passPath(scene, holding.path, 'If that is the save that you mean, give the job this:')]
        : [],
    isUnsure: !isOfSave,
  };
}

export const keyNeverSaved: Rule = async (scene) => {
  const key = readMissingKey(scene);
  if (key === undefined) return undefined;
  const ask = (save: Save): Promise<Diagnosis | undefined> => explain(scene, save, readLookup(scene, key));
  const [likeliest] = scene.candidates();
  const found = likeliest && (await scene.search([likeliest], ask));
  if (!likeliest || scene.named().length > 0) return found;
  if (found) return { ...found, isAssumed: true };
  const own = scene.neighboursOf(likeliest).filter((other) => scene.runOf(other) === scene.runOf(likeliest));
  const other = await scene.search(own, (save) => (isBareWeights(save.contents) ? ask(save) : undefined));
  return other && { ...other, isUnsure: true };
};
