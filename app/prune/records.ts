import { posix } from 'node:path';
import { lastNameIn } from '../model/files/paths';
import { unlessLeadsNowhere } from '../scan/references/references';
import type { Folder, Scanner } from '../scan/scanner';
import { isTrusted } from '../series/entries';
import { foldersFrom, pathOfSum, readSums } from '../sums/sums-file';
import type { Judgement } from '../triage/judge';

/** What is on record of a run's saves: which are the best, and which files were sealed in them. */

/** The names of a run's best saves, as the newest save that has such a record gives them. Each list has the best first. */
export async function readBestRecords(
  { disk, frameworks }: Scanner,
  path: string,
  judgement: Judgement,
): Promise<string[][]> {
  const newest = new Set([judgement, ...judgement.present.series].flatMap(({ latest }) => latest ?? []));
  const leads = [...newest].map(({ lead }) => lead).filter(isTrusted);
  const records: string[][] = [];
  for (const { name, checkpoint } of new Set(leads)) {
    for (const record of frameworks.bestRecords) {
      const file = record.fileOf(name, checkpoint?.folder?.files);
      if (file === undefined) continue;
      const read = disk.withFile(posix.join(path, name, file), {}, (source) => record.read(source));
      records.push(...((await read.catch(unlessLeadsNowhere)) ?? []));
    }
  }
  return records.map((paths) => paths.map(lastNameIn));
}

/** The names of a run's folder saves that lack a file which a `SHA256SUMS` lists in them. */
export async function findIncomplete({ disk }: Scanner, { path, triage }: Folder): Promise<Set<string>> {
  const { entries } = triage.judgement;
  const incomplete = new Set<string>();
  if (![...entries.values()].some(({ checkpoint }) => checkpoint?.folder)) return incomplete;
  for (const folder of foldersFrom(disk, path)) {
    for (const { sum } of (await readSums(disk, folder).catch(unlessLeadsNowhere))?.lines ?? []) {
      const [name = '', ...inner] = sum ? posix.relative(path, pathOfSum(disk, folder, sum)).split('/') : [];
      if (entries.get(name)?.checkpoint?.folder?.files?.has(inner.join('/')) === false) incomplete.add(name);
    }
  }
  return incomplete;
}
