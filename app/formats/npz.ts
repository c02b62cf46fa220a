import type { Sample } from '../model/facts';
import type { Source } from '../model/files/source';
import { corrupt, torn, type Finding } from '../model/finding';
import { formatBytes } from '../text/wording';
import { findFigures } from './facts/figures';
import { factsOfTensors } from './facts/parts';
import { chooseMatrices, SAMPLE_BYTES, sampleMatrices } from './facts/sample';
import { decodeScalar } from './facts/scalars';
import type { Format } from './format';
import { torchLoaderError } from './torch/loader-error';
import { unlessZipFault } from './zip/archive';
import { checkArchive } from './zip/check';
import { inFileOrder, labelOf, readDirectory, type ZipDirectory, type ZipRecord } from './zip/directory';
import { readRecord } from './zip/records';

const NPY_MAGIC = '\x93NUMPY';
const USUAL_HEADER_BYTES = 4096;
const SHORTEST_HEADER_BYTES = 128;

interface ArrayHeader {
  /** Such as `f4`; absent for objects and structured types, whose size is not plain. */
  type: string | undefined;
  dataOffset: number;
  dataBytes: number;
}

function parseArrayHeader(bytes: Buffer): ArrayHeader | undefined {
  if (bytes.length < 12 || bytes.toString('latin1', 0, 6) !== NPY_MAGIC) return undefined;
  // 6: major version; 8: header length, in two bytes for version 1 and in four after it
  const dataOffset = bytes[6] === 1 ? 10 + bytes.readUInt16LE(8) : 12 + bytes.readUInt32LE(8);
  const text = bytes.toString('latin1', 10, dataOffset);
  const type = /'descr': *'[<>|=]([biufc]\d+)'/.exec(text)?.[1];
  const shape = /'shape': *\(([\d, ]*)\)/.exec(text)?.[1]?.match(/\d+/g) ?? [];
  const itemBytes = type ? Number(type.slice(1)) : 0;
  return { type, dataOffset, dataBytes: shape.reduce((product, length) => product * Number(length), itemBytes) };
}

/** A zip of numpy arrays. An interrupted `savez` closes the zip around a short last array. */
async function checkNpz(source: Source, directory: ZipDirectory): Promise<Finding> {
  const readStart = (record: ZipRecord): Promise<Buffer> => readRecord(source, directory, record, USUAL_HEADER_BYTES);
  const arrays = new Map(directory.records.map((record) => [record.name.slice(0, -'.npy'.length), record]));

  for (const last of inFileOrder(directory.records).slice(-1)) {
    const header = parseArrayHeader(await readStart(last));
    if (last.size === 0) return torn(`Its last array, ${labelOf(last)}, is empty: the save was interrupted.`, 'npz');
    if (!header) return corrupt(`Its last record, ${labelOf(last)}, is no numpy array.`, 'npz');
    const needed = header.dataOffset + header.dataBytes;
    if (last.size < needed) {
      const share = `${formatBytes(last.size)} of ${formatBytes(needed)}`;
      return torn(`Its last array, ${labelOf(last)}, has ${share}: the save was interrupted.`, 'npz');
    }
  }

  const figures = await findFigures(arrays, async (record) => {
    const bytes = await readStart(record);
    const header = parseArrayHeader(bytes);
    return header && decodeScalar(header.type, bytes.subarray(header.dataOffset));
  });
  const names = [...arrays.keys()];
  // Arrays saved by position (arr_0, arr_1) do not say what they are.
  const mayHoldMore = names.some((name) => /^arr_\d+$/.test(name)) || undefined;
  const facts = { ...factsOfTensors(names.map((name) => ({ name }))), mayHoldMore, ...figures };
  return { verdict: 'whole', format: 'npz', depth: 'quick', checksums: directory.checksums, facts };
}

/** Only an array's own header gives its shape, so its size stands in for that, and the small ones are passed over. */
async function sampleNpz(source: Source): Promise<Sample | undefined> {
  const directory = await readDirectory(source);
  if (directory.outcome !== 'found') return undefined;
  const arrays = directory.records.map((record) => {
    const values = Math.floor(Math.max(0, record.size - SHORTEST_HEADER_BYTES) / 8);
    return { name: record.name.slice(0, -'.npy'.length), dtype: 'other', shape: [values], record };
  });
  return sampleMatrices(chooseMatrices(arrays), async ({ record }) => {
    const bytes = await readRecord(source, directory, record, USUAL_HEADER_BYTES + SAMPLE_BYTES).catch(unlessZipFault);
    const header = bytes && parseArrayHeader(bytes);
    return header && { bytes: bytes.subarray(header.dataOffset), dtype: header.type };
  });
}

export const npz: Format = {
  name: 'npz',
  names: [
    { pattern: /\.npz$/i, claim: { key: 'likely-npz', format: 'npz', sharedWith: 'anything', acceptsPickle: true } },
  ],
  sniff: ({ claim, firstRecord }) => claim !== undefined && firstRecord?.name.endsWith('.npy') === true,
  check: (...args) => checkArchive(npz, ...args),
  archive: {
    holds: (records) => records.every(({ name }) => name.endsWith('.npy')),
    read: async (source, directory) => ({ finding: await checkNpz(source, directory) }),
    verifiesChecksums: true,
  },
  loaderError: torchLoaderError,
  sample: sampleNpz,
};
