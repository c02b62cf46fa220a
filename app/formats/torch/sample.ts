import type { Sample } from '../../model/facts';
import { sliceSource, type Source } from '../../model/files/source';
import { chooseMatrices, FIRST_WINDOW_BYTES, readInline, SAMPLE_BYTES, sampleMatrices } from '../facts/sample';
import { scalarOf } from '../facts/scalars';
import { storagesOf } from '../facts/tensors';
import { isNode, type Node, type Value } from '../pickle/values';
import { countOfOptimizer, surveyPickle } from '../tensors/pickled';
import type { Tensor } from '../tensors/tensor-map';
import { unlessZipFault } from '../zip/archive';
import { readLocalHeader, type LocalHeader } from '../zip/local-header';
import { TorchArchive } from './open';
import { findPattern, LARGEST_PATTERN_BYTES, learnPattern, type KnownPickle } from './patterns';

interface Choice {
  matrices: Tensor[];
  count: Value | undefined;
}

/** Files that share a pickle's pattern share its value too, and so what is sampled from them. */
const choices = new WeakMap<Node, Choice>();

function choose(root: Node): Choice {
  const { tensors, optimizer } = surveyPickle(root);
  const count = countOfOptimizer(optimizer);
  // A count that is a plain number is among the facts, and differs from file to file.
  const choice = { matrices: chooseMatrices(tensors), count: isNode(count) ? count : undefined };
  choices.set(root, choice);
  return choice;
}

type Pickle = Omit<KnownPickle, 'facts'> & { offset: number };

async function sampleArchive(source: Source, archive: TorchArchive, pickle: Pickle): Promise<Sample | undefined> {
  const { value, offset, end, storages } = pickle;
  if (!isNode(value)) return undefined;
  if (!archive.directory) await archive.place(offset + end, storages);
  const choice = choices.get(value) ?? choose(value);
  const { matrices } = await sampleMatrices(choice.matrices, async (tensor) => {
    if (tensor.inline) return readInline(sliceSource(source, offset, end), tensor);
    const bytes = await archive.readData(tensor.keys[0] ?? '', tensor.reach?.start ?? 0, SAMPLE_BYTES);
    return bytes && { bytes };
  });
  const optimizerStep = await scalarOf(choice.count, archive.readStorage);
  return matrices.size > 0 || optimizerStep !== undefined ? { matrices, optimizerStep } : undefined;
}

async function readWhole(archive: TorchArchive): Promise<Pickle | undefined> {
  const { reading, offset = 0 } = (await archive.readPickle().catch(unlessZipFault)) ?? {};
  if (reading?.outcome !== 'whole') return undefined;
  return { value: reading.value, offset, end: reading.end, storages: [...storagesOf(reading.references).values()] };
}

async function findKnown(source: Source, { dataOffset: offset }: LocalHeader): Promise<Pickle | undefined> {
  const start = await source.read(offset, FIRST_WINDOW_BYTES - offset);
  const head = findPattern(start) ? start : await source.read(offset, LARGEST_PATTERN_BYTES);
  if (!findPattern(head)) await learnPattern(head);
  const known = findPattern(head)?.asRead();
  // An array inside a pickle lies where the strings before it put it, so a pattern cannot say where.
  const isExact = known && isNode(known.value) && known.storages.length > 0;
  const choice = isExact ? (choices.get(known.value as Node) ?? choose(known.value as Node)) : undefined;
  return known && choice?.matrices.every(({ inline }) => !inline) ? { ...known, offset } : undefined;
}

/** The pickle says where PyTorch puts each tensor, which spares reading the directory unless the file was zipped anew. */
export async function sampleTorchFile(source: Source): Promise<Sample | undefined> {
  const first = await readLocalHeader(source, 0);
  const sampleIn = async (archive: TorchArchive | undefined, known?: Pickle): Promise<Sample | undefined> => {
    const pickle = archive && (known ?? (await readWhole(archive)));
    return pickle && sampleArchive(source, archive, pickle);
  };
  return (
    (first && (await sampleIn(new TorchArchive(source, first), await findKnown(source, first)))) ??
    sampleIn(await TorchArchive.open(source))
  );
}
