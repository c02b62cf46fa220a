import { isJsonObject, parseJson } from '../../formats/json';
import { decodeMarked } from '../../formats/pointer-text';
import type { FrameworkRegistry } from '../../layout/registry';
import { parseName } from '../../names/name';
import type { Listing } from '../../storage/disk';

/** Tells the small files that may name a save from logs and tables, and reads what they name. */

export const LONGEST_NOTE_BYTES = 4096;
/** A framework's record lists every save, with its metrics. */
export const LONGEST_RECORD_BYTES = 2 ** 22;
const NOTE_EXTENSION = /^(\.(txt|json|path|ref))?$/i;
/** A folder with more such files holds captions or labels, and only those with a telling name are read. */
const MOST_NOTES = 50;

/** The names in a folder that may refer to a save: its links, and the files that may be notes. */
export function findMentions(
  { entries }: Listing,
  frameworks: FrameworkRegistry,
): { links: string[]; notes: string[] } {
  const [links, notes]: [string[], string[]] = [[], []];
  entries.forEach((kind, name) => {
    const extension = name.includes('.') ? name.slice(name.lastIndexOf('.')) : '';
    if (kind === 'link') links.push(name);
    if (kind !== 'folder' && NOTE_EXTENSION.test(extension)) notes.push(name);
  });
  const isTelling = (name: string): boolean => parseName(name).standing !== undefined || !!frameworks.recordNamed(name);
  return { links, notes: notes.length > MOST_NOTES ? notes.filter(isTelling) : notes };
}

/** A list of objects is a table, and so is an object whose keys are the saves. */
function stringsIn(json: unknown, depth = 0): string[] {
  if (typeof json === 'string') return [json];
  if (Array.isArray(json)) return json.filter((item) => typeof item === 'string');
  return isJsonObject(json) && depth < 2 ? Object.values(json).flatMap((value) => stringsIn(value, depth + 1)) : [];
}

/** The names, paths or steps that a note holds: its one line, or the values of its JSON. */
export function readNote(name: string, bytes: Buffer, frameworks: FrameworkRegistry): string[] {
  const text = decodeMarked(bytes).text.trim();
  const json = /^[[{"]/.test(text) ? parseJson(Buffer.from(text)) : undefined;
  const record = frameworks.recordNamed(name);
  if (record) return isJsonObject(json) ? record.paths(json).filter((path) => typeof path === 'string') : [];
  if (json !== undefined) return stringsIn(json);
  // A bare number is a step only in a file such as `best_step.txt`.
  return /[\r\n\0]/.test(text) || (/^\d+$/.test(text) && !parseName(name).soundsLikeSave)
    ? []
    : [text.replace(/^(['"])(.*)\1$/, '$2')];
}
