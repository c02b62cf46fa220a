import type { Facts } from '../../model/facts';
import { sliceSource, type Source } from '../../model/files/source';
import { crashing, torn, type Finding } from '../../model/finding';
import type { Depth } from '../../model/report';
import { countOf, formatBytes } from '../../text/wording';
import { EndsEarly, Malformed } from '../binary/cursor';
import { explainFault, unlessMalformed } from '../binary/damage';
import { PARAMETER_KEY } from '../facts/parts';
import type { Format, NameClaim } from '../format';
import { flatMap } from '../tensors/flat-map';
import type { TensorMap } from '../tensors/tensor-map';
import { DatasetWalk } from './datasets';
import { findSuperblock, Hdf5File, SIGNATURE } from './file';
import { readMembers } from './groups';
import { readHeader } from './headers';

const FORMAT = 'hdf5';
export const HDF5_CLAIM: NameClaim = { key: FORMAT, format: FORMAT };

/** What the root's members show. The quick check goes no deeper, since groups lie scattered among the data. */
function factsOfRoot(names: string[] | undefined): Facts {
  if (names?.length === 0) return { parts: [], tensors: 0 };
  // Keras 3 and Keras 2 give the optimizer's group these names.
  if (names?.some((name) => /^optimizer(_weights)?$/.test(name))) return { parts: ['optimizer', 'weights'] };
  // Keras 2 has a group for each layer at the top of a file of weights.
  const isModel = names?.some((name) => PARAMETER_KEY.test(name) || /^(vars$|dense|conv|embedding|lstm)/.test(name));
  return isModel ? { parts: ['weights'] } : { parts: [], mayHoldMore: true };
}

async function checkStructure(source: Source, file: Hdf5File, depth: Depth): Promise<Finding> {
  const facts = factsOfRoot(
    await readMembers(file, await readHeader(file, file.root)).then((members) => members && [...members.keys()]),
  );
  const surplus = source.size - file.end;
  const note = surplus > 0 ? `Loaders ignore the ${countOf(surplus, 'byte')} after its recorded end.` : undefined;
  // A length that is out of date may mean that the writer was killed, so then every group is looked at.
  if (depth === 'deep' || surplus > 0) {
    const walk = new DatasetWalk(file);
    await walk.run();
    if (!walk.isPartial) facts.tensors = walk.tensors.length;
  }
  return { verdict: 'whole', format: FORMAT, depth, checksums: false, facts, note };
}

/** Every address counts from the superblock. */
async function afterUserBlock(source: Source): Promise<[Source, number]> {
  const base = (await findSuperblock(source)) ?? 0;
  return [base > 0 ? sliceSource(source, base, source.size - base) : source, base];
}

export async function checkHdf5(whole: Source, depth: Depth): Promise<Finding> {
  const [source] = await afterUserBlock(whole);
  let file: Hdf5File | undefined;
  try {
    file = await Hdf5File.open(source);
    if (file.end > source.size) {
      const reason = `Ends at ${formatBytes(source.size)} of the ${formatBytes(file.end)} that its header records.`;
      return crashing(torn(reason, FORMAT), 'OSError: Unable to synchronously open file (truncated file');
    }
    if (file.isOpen) return torn('Its writer never closed it.', FORMAT);
    return await checkStructure(source, file, depth);
  } catch (error) {
    // The recorded length is brought up to date only when the file is flushed or closed.
    if (file && error instanceof Malformed && file.end < source.size)
      return torn(
        `Its header records ${formatBytes(file.end)} of its ${formatBytes(source.size)}: its writer never closed it.`,
        FORMAT,
      );
    const fault = file && error instanceof EndsEarly ? new Malformed(error.message) : error;
    return explainFault(fault, source, FORMAT, file ? 'its groups' : 'its header');
  }
}

export async function mapHdf5(whole: Source): Promise<TensorMap | undefined> {
  const [source, base] = await afterUserBlock(whole);
  const file = await Hdf5File.open(source).catch(unlessMalformed);
  if (!file) return undefined;
  const walk = new DatasetWalk(file);
  await walk.run(unlessMalformed);
  const map = flatMap(
    whole,
    walk.tensors.map((one) => (one.offset === undefined ? one : { ...one, offset: base + one.offset })),
  );
  return { ...map, expectedSize: Math.max(map.expectedSize, base + file.end) };
}

/** Keras saves its weights in this. Datasets use it too, so a file counts only under a save's name. */
export const hdf5: Format = {
  name: FORMAT,
  names: [
    { pattern: /(step|epoch|iter|loss|acc(uracy)?)[-_=.]?\d.*\.(h5|hdf5)$/i, claim: HDF5_CLAIM },
    { pattern: /\.(h5|hdf5)$/i, claim: { key: 'likely-hdf5', format: FORMAT, sharedWith: 'anything' } },
  ],
  sniff: ({ bytes, claim }) => claim !== undefined && bytes.toString('latin1', 0, SIGNATURE.length) === SIGNATURE,
  sniffFurther: async (source) => (await findSuperblock(source)) !== undefined,
  shortestBytes: SIGNATURE.length,
  check: (source, _head, depth) => checkHdf5(source, depth),
  contents: mapHdf5,
  values: true,
};
