import { holdsModule } from '../../contents/save-reader';
import { baseName, isWithin, parentPath, ROOT } from '../../model/files/paths';
import { type Item } from '../../model/report';
import { shellQuote } from '../../text/printable';
import { listOf, sentences } from '../../text/wording';
import { networksOf } from '../holdings';
import type { Diagnosis, Rule, Scene } from '../scene';
import { literal, mergeStep, python, shell, subscriptsTo, withProgress } from '../steps';
import { answer, newestIn } from './wrong-path';

/** The job was given something that is there, and is not what it loads: a folder, a config, another format or name. */

const WANTS_FILE = /IsADirectoryError|Is a directory|No such device \(os error 19\)/;
const WANTS_RUN = /No valid checkpoint found in output directory/;
const WANTS_FOLDER =
  /Can't find a (valid checkpoint|checkpoint index)|no file named|not appear to have a file|Unrecognized model in|metadata is None|Not a directory|Repo id must|not a valid JSON file/;
const CANNOT_PARSE =
  /UnpicklingError|Weights only load failed|invalid load key|Invalid magic number|header too large|HeaderTooLarge|UnicodeDecodeError/;

async function folderForFile(scene: Scene, path: string): Promise<Diagnosis | undefined> {
  const [name, item] = [scene.nameOf(path), scene.saveAround(path) ?? newestIn(scene, path)];
  if (item?.status !== 'healthy') return undefined;
  const meaning = `The job was given the folder ${name}, and opens it as one file.`;
  if (item.format !== 'folder')
    return answer(scene, path, meaning, `The newest save in it is ${withProgress(item)}.`, item.path);
  const shards = scene.frameworks.findShards(scene.partsOf(item).map((part) => part.path));
  const save = shards ? undefined : await scene.open(item);
  const [file, other] = new Set(save && networksOf(save.contents)[0]?.map((tensor) => tensor.file.path));
  const run = scene.runOf(item);
  const own = run?.latest === item.path && run.resumeWith !== scene.localPath(item.path) && run.resumeWith;
  const remedy = sentences(
    `${scene.nameOf(item.path)} is a whole save of several files.`,
    own && `Its own loader takes the folder: ${own}.`,
  );
  if (file && !other)
    return answer(scene, path, meaning, sentences(remedy, `Its weights are in ${baseName(file)}.`), file);
  const merge = shards && mergeStep(scene, 'Make one file of it, and give the job that:', item, shards);
  return { path, meaning, remedy, steps: merge ? [merge] : [] };
}

/** A loader of folders was given one in which it finds no save of its own. */
function otherFolder(scene: Scene, path: string): Diagnosis | undefined {
  const [name, save] = [scene.nameOf(path), scene.saveAround(path)];
  const newest = save ?? newestIn(scene, path);
  if (newest?.status !== 'healthy' || newest.format !== 'folder') return undefined;
  if (WANTS_RUN.test(scene.text)) {
    const run = newest.path === ROOT ? undefined : parentPath(newest.path);
    const meaning = `The job looks for saves in ${name}, and they lie in ${scene.nameOf(run ?? ROOT)}.`;
    return run === undefined || run === path
      ? undefined
      : answer(scene, path, meaning, 'Make that its output folder, or name the save to resume from.', newest.path);
  }
  if (!save)
    return answer(
      scene,
      path,
      `The job was given ${name}, which holds saves and is none itself.`,
      `The newest is ${withProgress(newest)}.`,
      newest.path,
    );
  const meaning = `The job was given ${name}, which is only a part of the save ${scene.nameOf(save.path)}.`;
  return save.path === path ? undefined : answer(scene, save.path, meaning, 'The save is whole.', save.path);
}

async function noSave(scene: Scene, path: string): Promise<Diagnosis | undefined> {
  const [item, save] = [scene.itemAt(path), scene.saveAround(path)];
  const isCheckpoint = item && (item.tensors !== undefined || item.status !== 'healthy');
  if (isCheckpoint ?? scene.frameworks.formats.claimOfExtension(baseName(path))) return undefined;
  if ((await scene.files.sideFiles.look(path)).state !== 'there' || (await scene.files.sideFiles.list(path)))
    return undefined;
  const newest = save ?? newestIn(scene, parentPath(path));
  if (newest?.status !== 'healthy') return undefined;
  const what = item?.kind === 'pointer' ? 'only names a save' : 'is no checkpoint';
  const remedy = sentences(
    'Changing weights_only will not help.',
    save
      ? `It belongs to the save ${scene.nameOf(save.path)}.`
      : `The newest save beside it is ${withProgress(newest)}.`,
  );
  return answer(scene, path, `The job was given ${path}, which ${what}, and reads it as one.`, remedy, newest.path);
}

/** `torch.load` was given safetensors, or the other way round. */
function otherFormat(scene: Scene, { path, format, status }: Item): Diagnosis | undefined {
  const isBySafetensors = scene.text.includes('SafetensorError');
  if (status !== 'healthy' || format !== (isBySafetensors ? 'torch' : 'safetensors')) return undefined;
  const file = literal(scene.jobPath(path));
  const lines = isBySafetensors
    ? [`state = torch.load(${file})`]
    : ['from safetensors.torch import load_file', `state = load_file(${file})`];
  const [own, loader] = isBySafetensors ? ['a torch.save file', 'safetensors'] : ['a safetensors file', 'torch.load'];
  return {
    path,
    meaning: `${path} is whole, but is ${own}, and the job reads it with ${loader}.`,
    remedy: '',
    steps: [python('Read it so:', ...lines)],
  };
}

export const wrongKind: Rule = async (scene) => {
  for (const { path } of scene.given.slice(0, 4)) {
    const item = scene.itemAt(path);
    let found: Diagnosis | undefined;
    if (WANTS_FILE.test(scene.text))
      found = (await scene.files.sideFiles.list(path)) && (await folderForFile(scene, path));
    else if (WANTS_RUN.test(scene.text) || WANTS_FOLDER.test(scene.text))
      found = (item ?? (await scene.files.sideFiles.list(path))) && otherFolder(scene, path);
    else if (CANNOT_PARSE.test(scene.text)) found = (item && otherFormat(scene, item)) ?? (await noSave(scene, path));
    if (found) return found;
  }
  return undefined;
};

/** The loader opens a save's weights under the name of the other format. */
export const otherWeightsFile: Rule = async (scene) => {
  const absent = /No such file/.test(scene.text) ? scene.given.find(({ role }) => role === 'error')?.path : undefined;
  const item = absent === undefined || scene.itemAt(absent) ? undefined : scene.saveAround(absent);
  const save =
    item?.status === 'healthy' && /^(pytorch_)?model\.(bin|safetensors)$/.test(baseName(absent ?? ''))
      ? await scene.open(item)
      : undefined;
  const network = save && networksOf(save.contents)[0];
  if (!absent || !save || !network?.[0] || network[0].span || !isWithin(network[0].file.path, parentPath(absent)))
    return undefined;
  const files = [...new Set(network.map(({ file }) => baseName(file.path)))];
  const words = [
    'ckpt-triage',
    'export',
    scene.localPath(save.item.path),
    '--weights',
    '--out',
    scene.localPath(absent),
  ];
  return {
    path: save.item.path,
    meaning: `${scene.nameOf(save.item.path)} is whole, but has its weights in ${listOf(files, 2)}, and the job opens ${baseName(absent)}.`,
    remedy: 'The job is written for another release of its framework than the one that saved.',
    steps: [shell('Write the same weights under that name:', words.map(shellQuote).join(' '))],
  };
};

/** A save is a whole `nn.Module` and the script takes it for a state dict, or the other way round. */
export const moduleForStateDict: Rule = async (scene) => {
  const wantsDict = scene.text.includes('Expected state_dict to be dict-like');
  if (
    !wantsDict &&
    !/'(collections\.OrderedDict|dict)' object (has no attribute '(eval|train|to|cuda)'|is not callable)/.test(
      scene.text,
    )
  )
    return undefined;
  return scene.search(scene.candidates().slice(0, 1), ({ item, contents }) => {
    const [first] = networksOf(contents)[0] ?? [];
    if (!first || item.format === 'folder' || holdsModule(contents) !== wantsDict) return undefined;
    const [name, path] = [scene.nameOf(item.path), literal(scene.jobPath(item.path))];
    const isUnsure = !wantsDict && scene.named().length === 0;
    const [meaning, says, state] = wantsDict
      ? [
          'a whole model, and the job takes it for a state dict',
          'If you trust the file, load it so:',
          `torch.load(${path}, weights_only=False).state_dict()`,
        ]
      : [
          'a state dict, and the job takes it for a model',
          'Build the model, and load the weights into it:',
          `torch.load(${path})${subscriptsTo(first)}`,
        ];
    const steps = [python(says, `model.load_state_dict(${state})`)];
    return { path: item.path, meaning: `${name} is whole, but holds ${meaning}.`, remedy: '', steps, isUnsure };
  });
};
