import { countOf, excerpt, formatBytes, formatNumber } from '../../text/wording';
import { crc32 } from '../digest/crc';
import { corrupt, crashing, overLimit, torn, type Contents, type Finding } from '../finding';
import { LIMITS } from '../limits';
import { PARTIAL_LABEL, partialSalvage } from '../partial';
import { readPickle, type WholePickle } from '../pickle/read';
import { bufferSource, sliceSource, type Source } from '../source';
import { describeContents } from '../training/contents';
import { nameOfStorage, storagesOf, type Storage } from '../training/tensors';
import { unlessZipFault } from '../zip/archive';
import type { ArchiveReading } from '../zip/check';
import { labelOf, STORED, type ZipDirectory, type ZipRecord } from '../zip/directory';
import { locateData, readRecord } from '../zip/records';

/** A longer pickle holds arrays, which the reader steps over; its CRC is left to the deep check. */
const PICKLE_READ_AT_ONCE = 2 ** 24;
const BOOKKEEPING = /^[^/]*\/(version|byteorder|\.format_version|\.storage_alignment|\.data\/\w+|data\/\d+)$/;

type TorchFormat = 'torch' | 'torchscript';

/** True also of a save that was interrupted before `data.pkl`, and so holds nothing but bookkeeping. */
export function isTorchArchive(records: ZipRecord[]): boolean {
  return (
    records.some(({ name }) => /^[^/]*\/data\.pkl$/.test(name)) || records.every(({ name }) => BOOKKEEPING.test(name))
  );
}

/**
 * Holds `data.pkl` against the directory. An exception during a save closes the zip properly, with good CRCs,
 * so nothing else shows that tensors are missing.
 */
export async function checkTorchArchive(source: Source, directory: ZipDirectory): Promise<ArchiveReading> {
  const firstName = directory.records[0]?.name ?? '';
  const folder = firstName.slice(0, firstName.indexOf('/') + 1);
  const byName = new Map(directory.records.map((record) => [record.name, record]));
  const find = (name: string): ZipRecord | undefined => byName.get(folder + name);
  const scripted = find('constants.pkl') ?? directory.records.find(({ name }) => name.startsWith(`${folder}code/`));
  const format: TorchFormat = scripted ? 'torchscript' : 'torch';
  const lacks = (name: string, contents?: Contents): ArchiveReading => ({
    finding: torn(`The zip was closed without its ${name} record: the save was interrupted.`, format, contents),
  });

  const data = find('data.pkl');
  if (!data) return lacks('data.pkl');
  const pickle = await readPickleRecord(source, directory, data, format);
  if ('verdict' in pickle) return { finding: pickle };

  const readStorage = async ({ key }: Storage): Promise<Buffer | undefined> => {
    const record = find(`data/${key}`);
    return record && readRecord(source, directory, record, 16).catch(unlessZipFault);
  };
  const contents = await describeContents(pickle.value, readStorage);
  if (scripted) contents.state = 'weights';
  const fault = checkStorages(pickle, (key) => find(`data/${key}`), format, contents);
  if (fault) return { finding: fault };

  if (scripted) {
    const record = find('constants.pkl');
    if (!record) return lacks('constants.pkl', contents);
    const constants = await readPickleRecord(source, directory, record, format);
    const fault =
      'verdict' in constants
        ? constants
        : checkStorages(constants, (key) => find(`constants/${key}`), format, contents);
    if (fault) return { finding: fault };
  }
  if (!find('version') && !find('.data/version')) return lacks('version', contents);
  if (find(PARTIAL_LABEL)) return { finding: partialSalvage(format, contents) };

  return {
    finding: { verdict: 'whole', format, depth: 'quick', checksums: directory.checksums, contents },
    describe: (record) => describeRecord(pickle, labelOf(record)),
  };
}

function describeRecord(pickle: WholePickle, label: string): string {
  const name = label.startsWith('data/') ? nameOfStorage(pickle.value, label.slice('data/'.length)) : undefined;
  return name ? `tensor ${name}` : `record ${label}`;
}

async function readPickleRecord(
  source: Source,
  directory: ZipDirectory,
  record: ZipRecord,
  format: TorchFormat,
): Promise<WholePickle | Finding> {
  const label = labelOf(record);
  let content: Source;
  if (record.method === STORED && record.size > PICKLE_READ_AT_ONCE) {
    content = sliceSource(source, await locateData(source, record, directory.offset), record.size);
  } else if (record.size > LIMITS.inflatedBytes) {
    return overLimit(`its compressed ${label}`, formatBytes(LIMITS.inflatedBytes));
  } else {
    const bytes = await readRecord(source, directory, record);
    if (directory.checksums && crc32(bytes) !== record.crc) {
      return corrupt(
        `The checksum of ${label} is wrong: its ${formatBytes(record.size)} are not what was saved.`,
        format,
      );
    }
    content = bufferSource(bytes);
  }
  const reading = await readPickle(content);
  switch (reading.outcome) {
    case 'whole':
      return reading;
    case 'over-limit':
      return reading.finding;
    case 'cut':
      return corrupt(`Its ${label} ends after ${formatBytes(record.size)}, before the pickle does.`, format);
    case 'invalid':
      return corrupt(`Its ${label} is invalid at byte ${formatNumber(reading.at)}: ${reading.problem}.`, format);
  }
}

function checkStorages(
  pickle: WholePickle,
  recordOf: (key: string) => ZipRecord | undefined,
  format: TorchFormat,
  contents: Contents,
): Finding | undefined {
  const storages = [...storagesOf(pickle.references).values()];
  const absent = storages.filter(({ key }) => !recordOf(key));
  if (absent[0]) {
    const share = `${formatNumber(absent.length)} of its ${countOf(storages.length, 'tensor')}`;
    const first = describeRecord(pickle, `data/${absent[0].key}`);
    const reason = `The zip is closed but lacks ${share}, starting with ${first}: the save was interrupted.`;
    return crashing(
      torn(reason, format, contents),
      `PytorchStreamReader failed locating file data/${excerpt(absent[0].key)}: file not found`,
    );
  }
  for (const { key, bytes = 0 } of storages) {
    const size = recordOf(key)?.size ?? 0;
    if (size >= bytes) continue;
    const needs = `${describeRecord(pickle, `data/${key}`)} needs ${formatNumber(bytes)}`;
    return corrupt(`The zip holds ${countOf(size, 'byte')} where ${needs}.`, format, contents);
  }
  return undefined;
}
