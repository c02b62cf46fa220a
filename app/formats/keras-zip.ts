import type { Source } from '../model/files/source';
import { torn, type Finding } from '../model/finding';
import { LONG_ZERO_RUN, trailingZeros } from './binary/zeros';
import type { Format } from './format';
import { checkHdf5, mapHdf5 } from './hdf5';
import { joinMaps } from './tensors/flat-map';
import { checkArchive } from './zip/check';
import type { ZipDirectory } from './zip/directory';
import { listInner, openInner } from './zip/inner-files';

const FORMAT = 'keras';
const FIRST_RECORD = 'metadata.json';
const OWN_RECORD = /^((metadata|config)\.json$|model\.weights\.|model_\d+\.weights\.h5$|assets\/)/;
const WEIGHTS = /^model(_\d+)?\.weights\.(h5|npz)$/;

/** An exception during a save closes the zip properly, around what has been written. */
async function checkKeras(source: Source, directory: ZipDirectory): Promise<Finding> {
  const record = directory.records.find(({ name }) => WEIGHTS.test(name));
  if (!record) return torn('The zip was closed without its weights: the save was interrupted.', FORMAT);
  const whole = { verdict: 'whole', format: FORMAT, depth: 'quick', checksums: directory.checksums } as const;
  const inner = record.name.endsWith('.h5') ? await openInner(source, directory, record) : undefined;
  const weights = inner && (await checkHdf5(inner.source, 'quick'));
  if (!weights || weights.verdict === 'whole')
    return { ...whole, facts: weights?.facts ?? { parts: [], mayHoldMore: true } };
  if (weights.verdict === 'unreadable') return weights;
  const reason = `Its ${record.name} is ${weights.verdict}. ${weights.reason}`;
  return { ...weights, format: FORMAT, reason, onLoad: undefined };
}

/** Keras 3's zip of a model's configuration and an HDF5 file of its weights. */
export const kerasZip: Format = {
  name: FORMAT,
  names: [{ pattern: /\.keras$/i, claim: { key: FORMAT, format: FORMAT } }],
  sniff: ({ claim, firstRecord }) => claim !== undefined && firstRecord?.name === FIRST_RECORD,
  check: (...args) => checkArchive(kerasZip, ...args),
  archive: {
    holds: (records) =>
      records.some(({ name }) => name === FIRST_RECORD) && records.every(({ name }) => OWN_RECORD.test(name)),
    read: async (source, directory) => ({ finding: await checkKeras(source, directory) }),
    // HDF5 leaves room for its groups and fills it last, so a file that was only cut often ends in zeros.
    describeCut: async (source) => ({
      facts: {},
      fullLength: (await trailingZeros(source)) >= LONG_ZERO_RUN && undefined,
    }),
    verifiesChecksums: true,
  },
  async contents(source) {
    const files = await listInner(source, /\.weights\.h5$/);
    const maps = await Promise.all(files.map((file) => mapHdf5(file.source)));
    const inner = files.flatMap(({ offset }, index) => (maps[index] ? { prefix: '', offset, map: maps[index] } : []));
    return inner.length > 0 ? joinMaps(source, inner) : undefined;
  },
  values: true,
};
