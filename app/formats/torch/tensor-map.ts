import pLimit from 'p-limit';
import { readTail, type Source } from '../../model/files/source';
import { crc32 } from '../digest/crc';
import { storagesOf, type Storage } from '../facts/tensors';
import { LIMITS } from '../limits';
import { PARTIAL_LABEL } from '../partial';
import { surveyPickle } from '../tensors/pickled';
import type { Block, TensorMap } from '../tensors/tensor-map';
import { Archive, unlessZipFault } from '../zip/archive';
import { STORED, type ZipDirectory, type ZipRecord } from '../zip/directory';
import { LOCAL_HEADER_BYTES, readLocalHeader } from '../zip/local-header';
import { locateData, readRecord } from '../zip/records';
import { TorchArchive } from './open';
import { DESCRIPTOR } from './placement';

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

/** A zip tool has deflated the records, so each block is its record's compressed bytes. */
function mapCompressed(
  source: Source,
  archive: TorchArchive,
  directory: ZipDirectory,
  storages: Storage[],
): Pick<TensorMap, 'blocks' | 'inflate' | 'readStorage'> {
  const blocks = storages.map(({ key, bytes = 0 }): Block => {
    const record = archive.record(`data/${key}`);
    if (!record) return { key, offset: directory.offset, length: bytes, present: false, isLeftOut: true };
    const offset = record.headerOffset + LOCAL_HEADER_BYTES + record.name.length;
    const crc = directory.checksums ? record.crc : undefined;
    return { key, offset, length: record.compressedSize, present: record.size >= bytes, crc };
  });
  let zip: Promise<Archive> | undefined;
  const checksum = async (record: ZipRecord): Promise<number> => {
    if (record.method === STORED) return crc32(await readRecord(source, directory, record));
    let crc = 0;
    const dataOffset = await locateData(source, record, directory.offset);
    await (
      await (zip ??= Archive.open(source, directory))
    ).inflate(record, dataOffset, (chunk) => {
      crc = crc32(chunk, crc);
      return true;
    });
    return crc;
  };
  return {
    blocks: blocks.sort((a, b) => a.offset - b.offset),
    inflate: ({ key }) => checksum(archive.record(`data/${key}`) as ZipRecord).catch(unlessZipFault),
    readStorage: archive.readStorage,
  };
}

/** Maps a `torch.save` zip by its directory, or where that is lost, by `data.pkl`. */
export async function mapTorchArchive(source: Source): Promise<TensorMap | undefined> {
  const archive = await TorchArchive.open(source);
  const { reading: pickle, offset } = (await archive?.readPickle().catch(unlessZipFault)) ?? {};
  if (!archive || !pickle || pickle.outcome === 'over-limit') return undefined;
  const tensorMap: TensorMap = { expectedSize: source.size, blocks: [], tensors: [], value: pickle.value };
  if (pickle.outcome !== 'whole') return tensorMap;

  const { directory, folder } = archive;
  const storages = storagesOf(pickle.references);
  Object.assign(tensorMap, { tensors: surveyPickle(pickle.value, true).tensors, classes: pickle.classes });
  const isCompressed = directory?.records.some(
    ({ name, method }) => method !== STORED && name.startsWith(`${folder}data`),
  );
  if (directory && isCompressed)
    return { ...tensorMap, ...mapCompressed(source, archive, directory, [...storages.values()]) };

  const structure = { offset: offset ?? 0, length: pickle.end };
  const pickleEnd = structure.offset + structure.length;
  const crc = archive.record('data.pkl')?.crc || (await crcAfter(source, pickleEnd));
  const isSound =
    structure.length <= LIMITS.pickleBytes &&
    (!crc || crc === crc32(await source.read(structure.offset, structure.length)));

  const { places, notes, expectedSize } = await archive.place(pickleEnd, [...storages.values()]);
  const blocks = await pLimit(HEADERS_IN_FLIGHT).map(places, ({ key, headerOffset, dataOffset }) => {
    const record = archive.record(`data/${key}`);
    const listed = directory && { size: record?.size ?? UNLISTED, crc: directory.checksums ? record?.crc : undefined };
    return toBlock(source, folder, {
      storage: storages.get(key) as Storage,
      headerOffset: record?.headerOffset ?? headerOffset,
      dataOffset,
      listed,
    });
  });
  return {
    ...tensorMap,
    expectedSize: directory ? source.size : Math.max(source.size, expectedSize),
    blocks: blocks.sort((a, b) => a.offset - b.offset),
    structure: isSound ? structure : undefined,
    hasTrailers: true,
    bigEndian: notes.get('byteorder') === 'big',
    isPartial: (await readTail(source, 4096)).includes(PARTIAL_LABEL),
  };
}
