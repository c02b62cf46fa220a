import { holdsModule, type SaveContents, type SaveFile } from '../contents/save-reader';
import type { Segment } from '../formats/format';
import { typeName } from '../formats/pickle/values';
import { isDense } from '../formats/tensors/tensor-bytes';
import type { FormatRegistry } from '../formats/registry';
import { sumOf } from '../model/collections';
import { Refusal } from '../model/failure';
import { baseName } from '../model/files/paths';
import type { Source } from '../model/files/source';
import { sameStamp } from '../model/files/stamp';
import type { Exported } from '../model/results/inspection';
import { writeNewFile, type Target } from '../repair/new-file';
import type { DeepControl } from '../scan/deep/deep-check';
import type { Disk } from '../storage/disk';
import { permissionsOf, setPermissions } from '../storage/permissions';
import { countOf } from '../text/wording';
import { Copier } from './copier';
import { layOutAsEdited, layOutAsSafetensors, layOutAsStateDict, type Job } from './lay-out';
import { holderOf, selectTensors, type ExportChoices } from './selection';

const SOURCES = ['torch', 'torch-legacy', 'safetensors'];

export function formatToWrite(name: string, formats: FormatRegistry): 'torch' | 'safetensors' {
  const format = formats.claimOfExtension(name)?.format;
  if (format === 'torch' || format === 'safetensors') return format;
  throw new Refusal(
    `${name} does not say which format to write. End it in .safetensors, or in .pt, .pth, .ckpt or .bin.`,
  );
}

/** Lends all the files at once. */
function withFiles<T>(
  disk: Disk,
  [file, ...rest]: SaveFile[],
  control: DeepControl,
  use: (sources: Map<SaveFile, Source>) => Promise<T>,
  sources = new Map<SaveFile, Source>(),
): Promise<T> {
  if (!file) return use(sources);
  return disk.withFile(file.path, control, (source) => withFiles(disk, rest, control, use, sources.set(file, source)));
}

/** Bare weights are to load under `weights_only=True`, which takes neither a newer protocol nor a dictionary's subclass. */
async function needsPlainPickle({ selection, copier }: Job, file: SaveFile): Promise<boolean> {
  const tensors = [...selection.kept.keys()];
  const [, protocol] = await copier.sourceOf(file).read(file.map?.structure?.offset ?? 0, 2);
  const isUsual = protocol === 2 && /^(collections\.OrderedDict)?$/.test(typeName(tensors[0]?.holder));
  return !isUsual && tensors.every((tensor) => isDense(tensor, tensor.block));
}

async function layOut(
  job: Job,
  format: 'torch' | 'safetensors',
  files: SaveFile[],
  notes: string[],
): Promise<Segment[]> {
  const { save, selection, isBare } = job;
  const [file] = files;
  const isOwnPickle = format === 'torch' && file?.format === 'torch' && file.path === save.path;
  if (isOwnPickle && !(isBare && (await needsPlainPickle(job, file)))) return layOutAsEdited(job, file);
  const isNested = !isBare && [...selection.kept.keys()].some(holderOf);
  if (isNested && file?.path !== save.path)
    throw new Refusal(
      'One file cannot stand for a whole folder. Add --weights for its model, or give one of its files.',
    );
  if (isNested && format === 'torch')
    throw new Refusal(
      'Of a file in the format from before PyTorch 1.6, only the weights can be exported. Add --weights.',
    );
  const countValues = ({ format: own, scalars, tensors }: SaveFile): number => {
    const names = new Set(tensors.map(({ name }) => name));
    return own === 'safetensors' ? 0 : scalars.filter(([name]) => !names.has(name)).length;
  };
  const values = isBare ? 0 : sumOf(files, countValues);
  if (values > 0) notes.push(`It holds only tensors, so it lacks the save's ${countOf(values, 'other value')}.`);
  return format === 'torch' ? layOutAsStateDict(job) : layOutAsSafetensors(job);
}

/** Writes a new file from a save, with every kept tensor bit for bit. */
export async function exportSave(
  disk: Disk,
  save: SaveContents,
  choices: ExportChoices,
  target: Target & { format: 'torch' | 'safetensors' },
  control: DeepControl,
): Promise<Exported> {
  // What could not be read may have been a shard of the weights.
  const unread = save.unread.find(
    (path) => !choices.weights || !/optim|sched|rng|random|state|args|\.json$/.test(baseName(path)),
  );
  if (unread !== undefined) throw new Refusal(`${unread} is absent or cannot be read, so tensors may be lacking.`);
  if (save.files.some(({ map }) => [...(map?.classes ?? [])].some((name) => name.startsWith('__torch__'))))
    throw new Refusal('It is a TorchScript program. In Python, save the state_dict() of what torch.jit.load gives.');
  if (holdsModule(save) && (choices.weights === true || choices.rename !== undefined || target.format !== 'torch'))
    throw new Refusal(
      'It holds a whole pickled model, whose keys only its own code knows. In Python, load it and save its state_dict().',
    );
  const selection = selectTensors(save, choices);
  const { kept, dropped, notes } = selection;
  const weights = [...kept.keys()].filter(({ part }) => part === 'weights');
  if (weights.filter(({ bytes }) => bytes === 0).length > weights.length / 2)
    notes.push(
      'Its weights are empty, as when one rank saves without gathering them, so the copy has no usable weights either.',
    );
  const files = [...new Set([...kept.keys()].map(({ file }) => file))];
  for (const { path, format = 'unknown', map, tensors } of files) {
    if (!SOURCES.includes(format))
      throw new Refusal(
        `${baseName(path)} is of the format ${format}. Only torch.save and safetensors files can be exported.`,
      );
    if (map?.inflate)
      throw new Refusal(`${baseName(path)} has been compressed since it was saved, so it cannot be exported.`);
    if (map?.isPartial) throw new Refusal(`${baseName(path)} is a partial salvage, and a copy would not say so.`);
    if (tensors.some(({ state }) => state !== 'whole'))
      throw new Refusal(`${baseName(path)} is torn. "salvage" copies what is whole.`);
  }

  return withFiles(disk, files, control, async (sources) => {
    const job = { save, selection, copier: new Copier(sources), isBare: choices.weights === true };
    const segments = await layOut(job, target.format, files, notes);
    const bytes = sumOf(segments, ({ length }) => length);
    control.onPlanned?.(bytes);
    await writeNewFile(
      { segments, modified: Math.max(...files.map(({ stamp }) => stamp.modified)) },
      target,
      async (draft) => {
        for (const { path, stamp } of files)
          if (!sameStamp(stamp, await disk.stampOfTarget(path)))
            throw new Refusal(`${path} changed while it was being read, so nothing was written.`);
        await setPermissions(target.changes.disk, draft, await permissionsOf(disk, files[0]?.path ?? save.path));
      },
    );
    const renamed = [...kept].filter(([{ key }, text]) => text !== key).length;
    return {
      written: target.changes.disk.absolute(target.path),
      bytes,
      tensors: kept.size,
      renamed,
      dropped: dropped.length,
      notes,
    };
  });
}
