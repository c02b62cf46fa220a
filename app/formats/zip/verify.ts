import { crc32 } from 'node:zlib';
import { countOf, formatBytes, formatNumber, sentences } from '../../text/wording';
import { BlockReader } from '../block-reader';
import type { Source } from '../source';
import { Archive, ZipFault } from './archive';
import { inFileOrder, STORED, type ZipDirectory, type ZipRecord } from './directory';
import { locateData } from './records';

/** The deep check: every record's header and CRC-32. Returns what is wrong. */
export async function verifyRecords(
  source: Source,
  directory: ZipDirectory,
  describe: (record: ZipRecord) => string,
): Promise<{ reason: string; onlyChecksums: boolean } | undefined> {
  const archive = await Archive.open(source, directory);
  const records = inFileOrder(await archive.records());
  const blocks = new BlockReader(source);

  const crcOf = async (record: ZipRecord, limit: number): Promise<number> => {
    const start = await locateData(blocks, record, limit);
    let crc = 0;
    if (record.method === STORED) {
      for await (const chunk of blocks.chunks(start, start + record.size)) crc = crc32(chunk, crc);
    } else {
      await archive.inflate(record, start, (chunk) => {
        crc = crc32(chunk, crc);
        return true;
      });
    }
    return crc;
  };

  let first: string | undefined;
  let damaged = 0;
  let onlyChecksums = true;
  for (const [index, record] of records.entries()) {
    try {
      const crc = await crcOf(record, records[index + 1]?.headerOffset ?? directory.offset);
      if (crc === record.crc || !directory.checksums) continue;
      first ??= `The checksum of ${describe(record)} is wrong: its ${formatBytes(record.size)} at byte ${formatNumber(record.headerOffset)} are not what was saved.`;
    } catch (error) {
      if (!(error instanceof ZipFault)) throw error;
      first ??= describeFault(error);
      onlyChecksums = false;
    }
    damaged++;
  }
  if (!first) return undefined;
  const share = damaged > 1 && `${formatNumber(damaged)} of its ${countOf(records.length, 'record')} are damaged.`;
  return { reason: sentences(first, share), onlyChecksums };
}

export function describeFault(fault: ZipFault): string {
  return `Its zip is damaged: ${fault.message.replace(/\.$/, '')}.`;
}
