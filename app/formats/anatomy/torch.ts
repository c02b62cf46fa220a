import pLimit from 'p-limit';
import { crc32 } from '../digest/crc';
import { LIMITS } from '../limits';
import { readPickle } from '../pickle/read';
import type { Source } from '../source';
import { DESCRIPTOR, placeStorages } from '../torch/placement';
import { storagesOf, type Storage } from '../training/tensors';
import { readDirectory, STORED, type ZipDirectory } from '../zip/directory';
import { readLocalHeader, type LocalHeader } from '../zip/local-header';
import type { Anatomy, Block } from './anatomy';
import { tensorsIn } from './pickled';

const HEADERS_IN_FLIGHT = 16;
const UNLISTED = -1;

/** The CRC in the descriptor that follows a record's content. 0 is what a file without checksums has. */
async function crcAfter(source: Source, end: number): Promise<number | undefined> {
  const bytes = await source.read(end, 12);
  // The size comes after the CRC and is never 0, so it shows that zeros have not begun inside the CRC.
  const isWhole = bytes.length === 12 && bytes.subarray(0, 4).equals(DESCRIPTOR) && bytes.readUInt32LE(8) !== 0;
  return (isWhole && bytes.readUInt32LE(4)) || undefined;
}

interface Expected {
  storage: Storage;
  headerOffset: number;
  dataOffset: number;
  /** By the directory, if there is one. */
  listed?: { size: number; crc?: number };
}

async function toBlock(
  source: Source,
  folder: string,
  { storage, headerOffset, dataOffset, listed }: Expected,
): Promise<Block> {
  const { key, bytes } = storage;
  const header = await readLocalHeader(source, headerOffset);
  const isRight = header?.name === `${folder}data/${key}` && header.method === STORED;
  const [offset, length] = [isRight ? header.dataOffset : dataOffset, Math.max(bytes ?? 0, listed?.size ?? 0)];
  const isLongEnough = offset + length <= source.size && (listed ? listed.size === length : bytes !== undefined);
  const present = isRight && isLongEnough;
  return {
    key,
    offset,
    length,
    present,
    isLeftOut: listed?.size === UNLISTED,
    crc: listed || !present || length === 0 ? listed?.crc : await crcAfter(source, offset + length),
  };
}

/** Maps a `torch.save` zip by its directory, or where that is lost, by `data.pkl`. */
export async function anatomyOfTorch(source: Source, first: LocalHeader): Promise<Anatomy | undefined> {
  const reading = await readDirectory(source);
  const directory: ZipDirectory | undefined = reading.outcome === 'found' ? reading : undefined;
  const folder = first.name.slice(0, first.name.indexOf('/') + 1);
  const records = new Map(directory?.records.map((record) => [record.name.slice(folder.length), record]));
  const header = records.has('data.pkl')
    ? await readLocalHeader(source, records.get('data.pkl')?.headerOffset ?? 0)
    : first;
  const isCompressed = [...records].some(([name, { method }]) => method !== STORED && name.startsWith('data'));
  if (header?.name !== `${folder}data.pkl` || header.method !== STORED || isCompressed) return undefined;

  const pickle = await readPickle(source, header.dataOffset);
  if (pickle.outcome === 'over-limit') return undefined;
  const anatomy: Anatomy = { format: 'torch', expectedSize: source.size, blocks: [], tensors: [], value: pickle.value };
  if (pickle.outcome !== 'whole') return anatomy;

  const structure = { offset: header.dataOffset, length: pickle.end - header.dataOffset };
  const crc = records.get('data.pkl')?.crc || (await crcAfter(source, pickle.end));
  const isSound =
    structure.length <= LIMITS.pickleBytes &&
    (!crc || crc === crc32(await source.read(structure.offset, structure.length)));

  const storages = storagesOf(pickle.references);
  const { places, notes, expectedSize } = await placeStorages(source, folder, pickle.end, [...storages.values()]);
  const blocks = await pLimit(HEADERS_IN_FLIGHT).map(places, ({ key, headerOffset, dataOffset }) => {
    const record = records.get(`data/${key}`);
    const listed = directory && { size: record?.size ?? UNLISTED, crc: directory.checksums ? record?.crc : undefined };
    return toBlock(source, folder, {
      storage: storages.get(key) as Storage,
      headerOffset: record?.headerOffset ?? headerOffset,
      dataOffset,
      listed,
    });
  });
  return {
    ...anatomy,
    expectedSize: directory ? source.size : Math.max(source.size, expectedSize),
    blocks: blocks.sort((a, b) => a.offset - b.offset),
    tensors: tensorsIn(pickle.value),
    structure: isSound ? structure : undefined,
    bigEndian: notes.get('byteorder') === 'big',
  };
}
