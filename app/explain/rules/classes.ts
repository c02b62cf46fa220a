import type { SaveFile } from '../../contents/save-reader';
import { findRefusedClasses } from '../../formats/facts/origin';
import { walkValues } from '../../formats/facts/tensors';
import { typeName } from '../../formats/pickle/values';
import { baseName } from '../../model/files/paths';
import { countOf, sentences } from '../../text/wording';
import { listKeys, networksOf } from '../holdings';
import type { Diagnosis, Rule, Save, Scene } from '../scene';
import { exportStep, literal, python } from '../steps';

/** The save holds Python objects, which `torch.load` refuses or cannot import. */

const REFUSED =
  /Unsupported global: GLOBAL ([\w.]+)|Can only (?:build|append|SETITEMS?)\b.*?<class '([\w.]+)'>|Trying to call reduce for unrecognized function/;
/** The opcode that starts a frame, which only protocol 4 and later have. */
const NEWER_PROTOCOL = /Unsupported operand 149/;
const NOT_IMPORTED = /No module named '([\w.]+)'|Can't get attribute '(\w+)' on <module '([\w.]+)'/;
/** No training state needs these, and allowing one lets the file run anything. */
const RUNS_CODE =
  /^(os|posix|nt|subprocess|sys|socket|shutil|runpy|importlib|pty)\.|^builtins\.(eval|exec|compile|open|__import__|getattr)$/;
const IDENTIFIER = /^[A-Za-z_]\w*(\.[A-Za-z_]\w*)+$/;

const refusedIn = ({ map }: SaveFile): string[] => (map?.classes ? findRefusedClasses(map.value, map.classes) : []);

/** The restricted loader fills only plain lists and dictionaries, whatever it is told to allow. */
function findUnfillable({ map }: SaveFile): string | undefined {
  let found: string | undefined;
  walkValues(map?.value ?? null, (node) => {
    const isFilled = node.kind === 'instance' && (node.pairs?.length ?? 0) + (node.items?.length ?? 0) > 0;
    if (isFilled && !/^collections\.(OrderedDict|Counter)$/.test(typeName(node))) found ??= typeName(node);
  });
  return found;
}

function allowInPython(classes: string[]): string[] {
  // NumPy 2 has moved this module, and the allowance goes by the name in the file.
  const today = (name: string): string => name.replace(/^numpy\.core\./, 'numpy._core.');
  const modules = new Set(classes.map((name) => today(name).replace(/\.\w+$/, '')));
  const entries = classes.map((name) => (today(name) === name ? name : `(${today(name)}, ${literal(name)})`));
  return [`import ${[...modules].sort().join(', ')}`, `torch.serialization.add_safe_globals([${entries.join(', ')}])`];
}

function exportWeights(scene: Scene, save: Save, says: string): Diagnosis['steps'] {
  const [network, other] = networksOf(save.contents).filter(([first]) => first?.part === 'weights');
  const isStateDict = network?.every(({ key, name }) => key.includes('.') || key === name) && !other;
  return network && isStateDict ? [exportStep(scene, says, save, network, { weights: true })] : [];
}

function explainRefusal(scene: Scene, save: Save, files: SaveFile[]): Diagnosis {
  const classes = [...new Set(files.flatMap(refusedIn))].sort();
  const name = save.item.format === 'folder' ? `${files[0]?.path}` : save.item.path;
  const risky = classes.filter((one) => RUNS_CODE.test(one) || !IDENTIFIER.test(one));
  const obstacle = NEWER_PROTOCOL.test(scene.text)
    ? 'a newer pickle protocol'
    : files.map(findUnfillable).find(Boolean);
  const withoutCode = exportWeights(scene, save, 'To take the weights out of it without running any of it:');
  const meaning = `${name} is whole, but holds ${classes.length > 0 ? `Python objects of ${countOf(classes.length, 'class', 'classes')}` : 'a pickle'} that torch.load refuses under weights_only=True.`;
  const listed = classes.length > 0 && `They are ${listKeys(classes, 20)}.`;
  if (risky.length > 0)
    return {
      path: save.item.path,
      meaning,
      remedy: sentences(
        listed,
        `With ${listKeys(risky, 3)} it can run any code. Load it only if you made it yourself.`,
      ),
      steps: withoutCode,
    };
  if (obstacle) {
    const load = `state = torch.load(${literal(scene.jobPath(files[0]?.path ?? name))}, weights_only=False)`;
    const remedy = sentences(listed, `Allowing classes will not do, since that loader cannot read ${obstacle}.`);
    return {
      path: save.item.path,
      meaning,
      remedy,
      steps: [python('If you trust the file, which can then run any code:', load), ...withoutCode],
    };
  }
  const remedy = sentences(listed, classes.length > 1 && 'The error names only the first.');
  return {
    path: save.item.path,
    meaning,
    remedy,
    steps: [python('If you trust the file, allow them before loading it:', ...allowInPython(classes))],
  };
}

export const refusedClasses: Rule = (scene) => {
  const match = REFUSED.exec(scene.text);
  if (!match && !NEWER_PROTOCOL.test(scene.text)) return undefined;
  const named = (match?.[1] ?? match?.[2])?.split('.').at(-1);
  const explain = (save: Save): Diagnosis | undefined => {
    // The Trainer saves its arguments, and does not load them to resume.
    const pickles = save.contents.files.filter(
      ({ map, path }) => map?.classes && (baseName(path) !== 'training_args.bin' || named?.endsWith('Arguments')),
    );
    const files = match ? pickles.filter((file) => refusedIn(file).length > 0) : pickles;
    const isThere = named === undefined || files.flatMap(refusedIn).some((one) => one.endsWith(`.${named}`));
    return files.length > 0 && isThere ? explainRefusal(scene, save, files) : undefined;
  };
  return named === undefined ? scene.search(scene.candidates().slice(0, 1), explain) : scene.identify(explain);
};

export const unimportedClass: Rule = (scene) => {
  const [, absent, attribute, module] = NOT_IMPORTED.exec(scene.text) ?? [];
  if (!(absent ?? attribute) || !scene.frames.some((line) => /find_class|unpickler\.load|pickle\.load/.test(line)))
    return undefined;
  const isMeant = (name: string): boolean => (absent ? name.startsWith(`${absent}.`) : name.endsWith(`.${attribute}`));
  return scene.identify((save) => {
    const classes = save.contents.files.flatMap(refusedIn).filter(isMeant);
    if (classes.length === 0) return undefined;
    return {
      path: save.item.path,
      meaning: `${scene.nameOf(save.item.path)} is whole, but holds objects of ${listKeys(classes, 3)}, which the job cannot import.`,
      remedy:
        absent === 'numpy._core'
          ? 'It was saved with NumPy 2. Install that, or NumPy 1.26.1 or later.'
          : `The code that saved it had ${absent ? `the module ${absent}` : `${attribute} in ${module}`}. Make that importable under the same name.`,
      steps: exportWeights(scene, save, 'To take the weights out of it, which needs none of its classes:'),
    };
  });
};
