import type { Source } from '../../model/files/source';
import type { Cause } from '../../model/report';
import { countOf, formatBytes, formatNumber, sentences } from '../../text/wording';
import { crc32 } from '../digest/crc';
import { digestStretches, type Stretch } from '../digest/stretches';
import { Archive, ZipFault } from './archive';
import { inFileOrder, STORED, type ZipDirectory, type ZipRecord } from './directory';
import { parseLocalHeader } from './local-header';
import { agreesWith, locateData, wrongHeader } from './records';

/** A record from its header up to the next one's. Only a stored one's content can be checksummed as it lies. */
function stretchOf(record: ZipRecord, end: number): Stretch {
  const offset = record.headerOffset;
  const open: Stretch['open'] = (head) => {
    const header = parseLocalHeader(head, offset);
    if (!agreesWith(header, record, end)) return undefined;
    return { offset: header.dataOffset, length: record.method === STORED ? record.size : 0 };
  };
  return { offset, length: Math.max(1, end - offset), open };
}

/** The deep check: every record's header and CRC-32. Returns what is wrong. */
export async function verifyRecords(
  source: Source,
  directory: ZipDirectory,
  describe: (record: ZipRecord) => string,
): Promise<{ reason: string; cause?: Cause; onlyChecksums: boolean } | undefined> {
  const archive = await Archive.open(source, directory);
  const records = inFileOrder(await archive.records());
  const endOf = (index: number): number => Math.min(records[index + 1]?.headerOffset ?? Infinity, directory.offset);
  const digests = await digestStretches(
    source,
    records.map((record, index) => stretchOf(record, endOf(index))),
  );

  const crcOf = async (record: ZipRecord, index: number): Promise<number> => {
    const digest = digests[index];
    if (!digest) throw wrongHeader(record);
    let { crc } = digest;
    if (record.method === STORED) return crc;
    await archive.inflate(record, await locateData(source, record, endOf(index)), (chunk) => {
      crc = crc32(chunk, crc);
      return true;
    });
    return crc;
  };

  let first: string | undefined;
  let cause: Cause | undefined;
  let damaged = 0;
  let onlyChecksums = true;
  for (const [index, record] of records.entries()) {
    try {
      if ((await crcOf(record, index)) === record.crc || !directory.checksums) continue;
      if (!first) cause = 'checksum';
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
  return { reason: sentences(first, share), cause, onlyChecksums };
}

export function describeFault(fault: ZipFault): string {
  return `Its zip is damaged: ${fault.message.replace(/\.$/, '')}.`;
}
