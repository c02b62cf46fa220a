import { readJsonFile } from '../../formats/json-file';
import type { Reader } from '../../formats/reader';
import type { SaveRecord } from '../../layout/framework';
import { verdictOf, type AuxiliaryFile } from '../../model/artifact';
import { childPath, lastNameIn } from '../../model/files/paths';
import { isDamaged } from '../../model/finding';
import type { FolderListing } from '../listing';
import type { ReadPass } from '../reads/file-result';
import type { ReadCache } from '../reads/read-cache';
import type { ScannedEntry } from './scanned-entry';

/** Holds a folder against a framework's list of its saves, where a restart needs the list and every save in it. */
export async function scanListedSaves(
  readCache: ReadCache,
  { path, entries }: FolderListing,
  record: SaveRecord,
  pass: ReadPass,
): Promise<ScannedEntry> {
  const { name, errorWithout: crashesRestart } = record;
  const reader: Reader<unknown[]> = {
    key: `listed in ${name}`,
    read: (source) => readJsonFile(source, (json) => record.paths(json)),
  };
  const { finding, data = [], stamp } = await readCache.read(childPath(path, name), reader, pass);
  const listed = new Set(data.flatMap((one) => (typeof one === 'string' ? lastNameIn(one) : [])));
  const reason = `Not there, though ${name} lists it. Bring it back, or take it out of every list in that file.`;
  // They take the list's stamp, so that they count as being written while it is.
  const artifacts = [...listed]
    .filter((save) => !entries.has(save))
    .map((save): AuxiliaryFile => ({
      kind: 'auxiliary',
      name: save,
      stamp,
      role: 'part',
      status: 'missing',
      reason,
      crashesRestart,
    }));
  if (isDamaged(finding))
    artifacts.push({ kind: 'auxiliary', name, stamp, ...verdictOf(finding, 'part', ''), crashesRestart });
  return { artifacts, seen: [[childPath(path, name), stamp]] };
}
