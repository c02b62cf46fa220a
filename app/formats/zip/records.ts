import type { Source } from '../../model/files/source';
import { formatNumber } from '../../text/wording';
import { Archive, ZipFault } from './archive';
import { labelOf, STORED, type ZipDirectory, type ZipRecord } from './directory';
import { readLocalHeader, type LocalHeader } from './local-header';

/** Where a record's content starts. Throws `ZipFault` unless its own header agrees with the directory. */
export async function locateData(source: Pick<Source, 'read'>, record: ZipRecord, limit: number): Promise<number> {
  const header = await readLocalHeader(source, record.headerOffset);
  if (!agreesWith(header, record, limit)) throw wrongHeader(record);
  return header.dataOffset;
}

export function agreesWith(header: LocalHeader | undefined, record: ZipRecord, limit: number): header is LocalHeader {
  return (
    header?.name === record.name &&
    header.method === record.method &&
    header.dataOffset + record.compressedSize <= limit
  );
}

export function wrongHeader(record: ZipRecord): ZipFault {
  return new ZipFault(`the header of ${labelOf(record)}, at byte ${formatNumber(record.headerOffset)}, is wrong`);
}

/** The first `most` bytes of a record's content. */
export async function readRecord(
  source: Source,
  directory: ZipDirectory,
  record: ZipRecord,
  most = record.size,
): Promise<Buffer> {
  const dataOffset = await locateData(source, record, directory.offset);
  if (record.method === STORED) return source.read(dataOffset, Math.min(most, record.size));
  const chunks: Buffer[] = [];
  let length = 0;
  const archive = await Archive.open(source, directory);
  await archive.inflate(record, dataOffset, (chunk) => {
    chunks.push(chunk);
    length += chunk.length;
    return length <= most;
  });
  return Buffer.concat(chunks).subarray(0, most);
}
