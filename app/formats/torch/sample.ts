import type { Sample } from '../../model/facts';
import { sliceSource, type Source } from '../../model/files/source';
import { readInline, SAMPLE_BYTES, sampleTensors } from '../facts/sample';
import { scalarOf } from '../facts/scalars';
import { storagesOf } from '../facts/tensors';
import { surveyPickle } from '../tensors/pickled';
import { unlessZipFault } from '../zip/archive';
import { readLocalHeader } from '../zip/local-header';
import { TorchArchive } from './open';

async function sampleArchive(source: Source, archive: TorchArchive | undefined): Promise<Sample | undefined> {
  const { reading, offset = 0 } = (await archive?.readPickle().catch(unlessZipFault)) ?? {};
  if (!archive || reading?.outcome !== 'whole') return undefined;
  if (!archive.directory) await archive.place(offset + reading.end, [...storagesOf(reading.references).values()]);
  const { tensors, optimizerCount } = surveyPickle(reading.value);
  const { matrices } = await sampleTensors(tensors, async (tensor) => {
    if (tensor.inline) return readInline(sliceSource(source, offset, reading.end), tensor);
    const bytes = await archive.readData(tensor.keys[0] ?? '', tensor.reach?.start ?? 0, SAMPLE_BYTES);
    return bytes && { bytes };
  });
  const optimizerStep = await scalarOf(optimizerCount, archive.readStorage);
  return matrices.size > 0 || optimizerStep !== undefined ? { matrices, optimizerStep } : undefined;
}

/** The pickle says where PyTorch puts each tensor, which spares reading the directory unless the file was zipped anew. */
export async function sampleTorchFile(source: Source): Promise<Sample | undefined> {
  const first = await readLocalHeader(source, 0);
  return (
    (await sampleArchive(source, first && new TorchArchive(source, first))) ??
    sampleArchive(source, await TorchArchive.open(source))
  );
}
