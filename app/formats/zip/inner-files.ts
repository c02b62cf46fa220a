import { sliceSource, type Source } from '../../model/files/source';
import { ZipFault } from './archive';
import { readDirectory, SEE_ZIP64, STORED, type ZipDirectory, type ZipRecord } from './directory';
import { readLocalHeader } from './local-header';
import { locateData } from './records';

/** A file that a zip holds uncompressed, and that can so be read in place. */
export interface InnerFile {
  name: string;
  offset: number;
  source: Source;
}

const MOST_WALKED = 64;

/** Nothing for a compressed record. */
export async function openInner(
  source: Source,
  directory: ZipDirectory,
  record: ZipRecord,
): Promise<InnerFile | undefined> {
  if (record.method !== STORED) return undefined;
  const offset = await locateData(source, record, directory.offset);
  return { name: record.name, offset, source: sliceSource(source, offset, record.size) };
}

/** Python's `zipfile` fills in a record's size when it has written it, so the last of a cut zip may have none. */
async function walkRecords(source: Source): Promise<InnerFile[]> {
  const files: InnerFile[] = [];
  for (let at = 0; files.length < MOST_WALKED;) {
    const header = await readLocalHeader(source, at);
    if (header?.method !== STORED) break;
    // 22: the record's size
    const recorded = (await source.read(at + 22, 4)).readUInt32LE();
    const size = recorded === 0 || recorded === SEE_ZIP64 ? source.size : recorded;
    files.push({ name: header.name, offset: header.dataOffset, source: sliceSource(source, header.dataOffset, size) });
    at = header.dataOffset + size;
  }
  return files;
}

/** The inner files whose names match, in a zip that may have lost its directory. */
export async function listInner(source: Source, pattern: RegExp): Promise<InnerFile[]> {
  const directory = await readDirectory(source);
  if (directory.outcome !== 'found') return (await walkRecords(source)).filter(({ name }) => pattern.test(name));
  const unlessFault = (error: unknown): undefined => {
    if (!(error instanceof ZipFault)) throw error;
  };
  const records = directory.records.filter(({ name }) => pattern.test(name)).slice(0, MOST_WALKED);
  const files = await Promise.all(records.map((record) => openInner(source, directory, record).catch(unlessFault)));
  return files.filter((file) => file !== undefined);
}
