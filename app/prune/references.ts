import nodePath, { posix } from 'node:path';
import { wordsOf } from '../formats/name-words';
import { allOf } from '../model/collections';
import { baseName, childPath, isOutside, isWithin, parentPath, ROOT } from '../model/paths';
import type { Folder, Scanner } from '../scan/scanner';
import { hasCode, isForbidden } from '../storage/errors';
import { foldersFrom, pathOfSum, readSums } from '../sums/sums-file';
import { isTrusted } from '../triage/entries';
import { historyOf } from '../triage/divergence';

/** Finds what else depends on a save: links to it, notes that name it, and its framework's record of the best. */

const LONGEST_NOTE_BYTES = 4096;
/** `best_checkpoint.txt`, `latest.json`. */
const isNoteName = (name: string): boolean => wordsOf(name).some((word) => /^(best|last|latest|final)$/.test(word));

interface Note {
  path: string;
  text: string;
}

export interface References {
  /** For each path that a link or a pointer leads to or into: that link or pointer. */
  leadsTo: Map<string, string>;
  notes: Note[];
}

/** What leads nowhere, or is closed to us, depends on nothing that we could know of. Any other failure must stop a prune. */
function unlessLeadsNowhere(error: unknown): undefined {
  if (isForbidden(error) || hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'EINVAL')) return undefined;
  throw error;
}

/** Looks in every folder that was scanned, inside every save, and in the two folders above the root. */
export async function findReferences({ disk, folders }: Scanner): Promise<References> {
  const references: References = { leadsTo: new Map(), notes: [] };
  const follow = async ([from, to]: [string, string]): Promise<void> => {
    const real = await disk.realPath(to).catch(unlessLeadsNowhere);
    // A link from one part of a save to another holds nothing up.
    for (let path = (real && disk.relative(real)) ?? ROOT; !isWithin(from, path); path = parentPath(path))
      references.leadsTo.set(path, from);
  };
  const readNote = async (path: string): Promise<void> => {
    const stamp = await disk.stamp(path);
    const bytes =
      stamp && stamp.size <= LONGEST_NOTE_BYTES
        ? await disk.readStart(path, LONGEST_NOTE_BYTES).catch(unlessLeadsNowhere)
        : undefined;
    if (bytes) references.notes.push({ path, text: bytes.toString() });
  };

  const [links, notes] = [allOf(folders.values(), (folder) => linksKnownIn(disk.root, folder)), [] as string[]];
  await disk.inFlight.map(new Set([...folders.keys(), ...foldersFrom(disk, ROOT)]), async (folder) => {
    for (const [name, kind] of (await disk.list(folder).catch(unlessLeadsNowhere))?.entries ?? []) {
      const path = childPath(folder, name);
      if (kind === 'link') links.push([path, path]);
      else if (kind === 'file' && isNoteName(name)) notes.push(path);
    }
  });
  await Promise.all([disk.inFlight.map(links, follow), disk.inFlight.map(notes, readNote)]);
  return references;
}

/** The links inside a folder's saves, and its pointers to other folders, each with the path to follow. */
function linksKnownIn(root: string, { path: folder, triage: { judgement } }: Folder): [string, string][] {
  const inSaves = allOf(judgement.artifacts, (artifact) =>
    [...((artifact.kind === 'checkpoint' && artifact.folder?.files) || [])].flatMap(([name, { stamp }]) =>
      stamp.kind === 'link' ? posix.join(folder, artifact.name, name) : [],
    ),
  );
  const pointers = judgement.pointers.flatMap(({ pointer: { name, reading } }): [string, string][] =>
    reading.says === 'elsewhere'
      ? [[childPath(folder, name), nodePath.relative(root, nodePath.resolve(root, folder, reading.target))]]
      : [],
  );
  return [...inSaves.map((path): [string, string] => [path, path]), ...pointers];
}

/** The link, pointer or note that leads to a path, or names it or its step. */
export function referrerOf({ leadsTo, notes }: References, path: string, step?: number): string | undefined {
  const name = baseName(path);
  const names = ({ path: note, text }: Note): boolean =>
    (isOutside(note) || isWithin(path, parentPath(note))) &&
    (text.trim() === String(step) ||
      // `checkpoint-10` is not named by `checkpoint-100`.
      text.split(name).some((after, index) => index > 0 && !/^\w/.test(after)));
  return leadsTo.get(path) ?? notes.find(names)?.path;
}

/** The names of a run's best saves, as the newest save that has such a record gives them. Each list has the best first. */
export async function readBestRecords({ disk, frameworks }: Scanner, { path, triage }: Folder): Promise<string[][]> {
  const { judgement } = triage;
  const newest = new Set([judgement, ...judgement.present.series].flatMap(({ latest }) => latest ?? []));
  const leads = [...newest, ...historyOf(judgement).slice(-1)].map(({ lead }) => lead).filter(isTrusted);
  const records: string[][] = [];
  for (const { name, checkpoint } of new Set(leads)) {
    for (const record of frameworks.bestRecords) {
      const file = record.fileOf(name, checkpoint?.folder?.files);
      if (file === undefined) continue;
      const read = disk.withFile(posix.join(path, name, file), {}, (source) => record.read(source));
      records.push(...((await read.catch(unlessLeadsNowhere)) ?? []));
    }
  }
  return records.map((paths) => paths.map((one) => one.split(/[\\/]/).findLast(Boolean) ?? one));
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
