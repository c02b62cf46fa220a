import type { Facts } from '../../model/facts';
import type { Source } from '../../model/files/source';
import { causedBy, corrupt, crashing, torn, type Finding } from '../../model/finding';
import type { FormatName } from '../../model/report';
import { countOf, excerpt, formatBytes, formatNumber } from '../../text/wording';
import { describeOrigin } from '../facts/origin';
import { describePickle } from '../facts/pickle-facts';
import { nameOfStorage, storagesOf } from '../facts/tensors';
import type { ArchiveReading } from '../format';
import { PARTIAL_LABEL, partialSalvage } from '../partial';
import type { WholePickle } from '../pickle/read';
import { labelOf, type ZipDirectory, type ZipRecord } from '../zip/directory';
import { PICKLE_RECORD, TorchArchive } from './open';

const BOOKKEEPING = /^[^/]*\/(version|byteorder|\.format_version|\.storage_alignment|\.data\/\w+|data\/\d+)$/;

/** True also of a save that was interrupted before `data.pkl`, and so holds nothing but bookkeeping. */
export function isTorchArchive(records: ZipRecord[]): boolean {
  return records.some(({ name }) => PICKLE_RECORD.test(name)) || records.every(({ name }) => BOOKKEEPING.test(name));
}

export function isScripted(records: ZipRecord[]): boolean {
  return records.some(({ name }) => /^[^/]*\/(constants\.pkl$|code\/)/.test(name));
}

/**
 * Holds `data.pkl` against the directory. An exception during a save closes the zip properly, with good CRCs,
 * so nothing else shows that tensors are missing.
 */
export async function checkTorchArchive(source: Source, directory: ZipDirectory): Promise<ArchiveReading> {
  const archive = new TorchArchive(source, directory);
  const find = (name: string): ZipRecord | undefined => archive.record(name);
  const scripted = isScripted(directory.records);
  const format: FormatName = scripted ? 'torchscript' : 'torch';
  const lacks = (name: string, facts?: Facts): ArchiveReading => ({
    finding: torn(`The zip was closed without its ${name} record: the save was interrupted.`, format, facts),
  });

  const pickle = await readWholePickle(archive, 'data.pkl', format);
  if (!pickle) return lacks('data.pkl');
  if ('verdict' in pickle) return { finding: pickle };

  const facts = await describePickle(pickle.value, archive.readStorage);
  Object.assign(facts, scripted ? { parts: ['weights'] } : describeOrigin(pickle));
  const fault = checkStorages(pickle, (key) => find(`data/${key}`), format, facts);
  if (fault) return { finding: fault };

  if (scripted) {
    const constants = await readWholePickle(archive, 'constants.pkl', format);
    if (!constants) return lacks('constants.pkl', facts);
    const fault =
      'verdict' in constants ? constants : checkStorages(constants, (key) => find(`constants/${key}`), format, facts);
    if (fault) return { finding: fault };
  }
  if (!find('version') && !find('.data/version')) return lacks('version', facts);
  if (find(PARTIAL_LABEL)) return { finding: partialSalvage(format, facts) };

  return {
    finding: { verdict: 'whole', format, depth: 'quick', checksums: directory.checksums, facts },
    describe: (record) => describeRecord(pickle, labelOf(record)),
  };
}

function describeRecord(pickle: WholePickle, label: string): string {
  const name = label.startsWith('data/') ? nameOfStorage(pickle.value, label.slice('data/'.length)) : undefined;
  return name ? `tensor ${name}` : `record ${label}`;
}

/** The pickle, or what is wrong with it. Nothing if the archive lacks it. */
async function readWholePickle(
  archive: TorchArchive,
  label: string,
  format: FormatName,
): Promise<WholePickle | Finding | undefined> {
  const pickle = await archive.readPickle(label);
  if (!pickle) return undefined;
  const { reading, hasWrongChecksum } = pickle;
  const size = formatBytes(archive.record(label)?.size ?? 0);
  if (hasWrongChecksum)
    return causedBy(
      'checksum',
      corrupt(`The checksum of ${label} is wrong: its ${size} are not what was saved.`, format),
    );
  switch (reading.outcome) {
    case 'whole':
      return reading;
    case 'over-limit':
      return reading.finding;
    case 'cut':
      return corrupt(`Its ${label} ends after ${size}, before the pickle does.`, format);
    case 'invalid':
      return corrupt(`Its ${label} is invalid at byte ${formatNumber(reading.at)}: ${reading.problem}.`, format);
  }
}

function checkStorages(
  pickle: WholePickle,
  recordOf: (key: string) => ZipRecord | undefined,
  format: FormatName,
  facts: Facts,
): Finding | undefined {
  const storages = [...storagesOf(pickle.references).values()];
  const absent = storages.filter(({ key }) => !recordOf(key));
  if (absent[0]) {
    const share = `${formatNumber(absent.length)} of its ${countOf(storages.length, 'tensor')}`;
    const first = describeRecord(pickle, `data/${absent[0].key}`);
    const reason = `The zip is closed but lacks ${share}, starting with ${first}: the save was interrupted.`;
    return crashing(
      torn(reason, format, facts),
      `PytorchStreamReader failed locating file data/${excerpt(absent[0].key)}: file not found`,
    );
  }
  for (const { key, bytes = 0 } of storages) {
    const size = recordOf(key)?.size ?? 0;
    if (size >= bytes) continue;
    const needs = `${describeRecord(pickle, `data/${key}`)} needs ${formatNumber(bytes)}`;
    return corrupt(`The zip holds ${countOf(size, 'byte')} where ${needs}.`, format, facts);
  }
  return undefined;
}
