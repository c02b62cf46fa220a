import { posix } from 'node:path';
import type { Sharding } from '../layout/framework';
import type { SavedTensor } from '../contents/save-reader';
import { baseName, EXPORTS_FOLDER, ROOT } from '../model/files/paths';
import { folderOf, type Item, type Step } from '../model/report';
import { nameForExport } from '../text/contents';
import { shellQuote } from '../text/printable';
import { formatNumber } from '../text/wording';
import type { Save, Scene } from './scene';

/** The things to type that several rules advise. */

/** A text from a file as a Python string, in which it can only be text. */
export const literal = (text: string): string => JSON.stringify(text);

export const python = (says: string, ...lines: string[]): Step => ({
  says,
  language: 'python',
  code: lines.join('\n'),
});

export const shell = (says: string, code: string): Step => ({ says, language: 'shell', code });

export const passPath = (scene: Scene, path: string, says = 'Give the job this:'): Step => ({
  says,
  language: 'path',
  code: scene.jobPath(path),
});

/** "last.pt (step 1,200)", unless the name says as much. */
export function withProgress({ path, step, epoch }: Item): string {
  const [unit, count] = step === undefined ? ['epoch', epoch] : ['step', step];
  return count === undefined || /\d/.test(baseName(path)) ? path : `${path} (${unit} ${formatNumber(count)})`;
}

/** As the trash does, it stays out of a save, and of a folder whose loader reads every entry. */
function exportsFolderFor(scene: Scene, item: Item): string {
  const isBarred = item.path === ROOT || scene.frameworks.barsTrash([baseName(item.path)]);
  return posix.join(folderOf(item), isBarred ? '..' : '.', EXPORTS_FOLDER);
}

/** The converter runs where the job does, so it gets the job's paths. */
export function mergeStep(
  scene: Scene,
  says: string,
  save: Item,
  { folder, sharding }: { folder: string; sharding: Sharding },
): Step {
  const exports = posix.join(scene.jobPath(ROOT), exportsFolderFor(scene, save));
  const name = baseName(scene.nameOf(scene.saveAround(folder)?.path ?? folder));
  return shell(
    says,
    `mkdir -p ${shellQuote(exports)} && ${sharding.merge(scene.jobPath(folder), `${exports}/${name}`)}`,
  );
}

type Choices = Omit<NonNullable<Step['exports']>, 'item' | 'name'>;

/** Of a folder, the one file that has these tensors is exported, and otherwise its weights. */
export function exportStep(scene: Scene, says: string, { item }: Save, tensors: SavedTensor[], given: Choices): Step {
  const [file, other] = new Set(tensors.map((tensor) => tensor.file.path));
  const source = other === undefined && file !== undefined ? file : item.path;
  const choices = { ...given, weights: given.weights === true || other !== undefined };
  const extension = posix.extname(file ?? '');
  const name = nameForExport(baseName(scene.nameOf(item.path)), {
    isFolder: item.format === 'folder',
    weights: choices.weights,
    extension,
  });
  const out = posix.join(scene.localPath(ROOT), exportsFolderFor(scene, item), name);
  const words = [
    ...['ckpt-triage', 'export', scene.localPath(source), '--out', out],
    ...(choices.weights ? ['--weights'] : []),
    ...(choices.rename ?? []).flatMap((text) => ['--rename', text]),
    ...(choices.drop ?? []).flatMap((glob) => ['--drop', glob]),
  ];
  return { ...shell(says, words.map(shellQuote).join(' ')), exports: { item: source, name, ...choices } };
}

/** The subscripts that lead from what `torch.load` gives to the dictionary that holds a tensor. */
export function subscriptsTo({ trail }: SavedTensor): string {
  let text = '';
  for (let own = trail?.parent; own; own = own.parent)
    text = `[${/^\d+$/.test(own.key) ? own.key : literal(own.key)}]${text}`;
  return text;
}

/** The lines of the job's own script in its traceback, the innermost last. */
export function ownSourceLines({ frames }: Scene): string[] {
  const isOwnFile = (line = ''): boolean =>
    line.startsWith('File "') && !/(site|dist)-packages|\/lib\/python\d/.test(line);
  return frames.filter((line, index) => isOwnFile(frames[index - 1]) && !line.startsWith('File "'));
}

export interface LoadCall {
  /** Python for the model, and for the state dict that it is given. */
  model: string;
  state: string;
  imports: string[];
  /** It is the script's own call. Otherwise a framework makes that, and this one opens the file itself. */
  isOwn: boolean;
}

/** Nothing for weights that lie in several files. */
export function findLoadCall(scene: Scene, tensors: SavedTensor[]): LoadCall | undefined {
  const call = /([\w.]+)\.load_state_dict\(([\w.]+(?:\((?:[^()]|\([^()]*\))*\))?(?:\[["'][\w.-]+["']\])*)[,)]/;
  const [, model, state] = call.exec(ownSourceLines(scene).at(-1) ?? '') ?? [];
  if (model && state) return { model, state, imports: [], isOwn: true };
  const [first] = tensors;
  if (!first || tensors.some(({ file }) => file !== first.file) || first.span) return undefined;
  const path = literal(scene.jobPath(first.file.path));
  return first.file.format === 'safetensors'
    ? {
        model: 'model',
        state: `load_file(${path})`,
        imports: ['from safetensors.torch import load_file'],
        isOwn: false,
      }
    : { model: 'model', state: `torch.load(${path})${subscriptsTo(first)}`, imports: [], isOwn: false };
}
