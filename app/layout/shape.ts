import type { EntryKind } from '../model/files/stamp';

/** What a folder's listing shows. */
export interface Shape {
  /** For a temp folder, the name that it was to take. */
  name: string;
  /** Each entry's kind. A link has the kind of what it leads to. */
  entries: ReadonlyMap<string, EntryKind>;
  files: readonly string[];
  /** The subfolders that are not hidden. */
  subfolders: readonly string[];
  /** For a folder that is named like a step: the paths of the files in its subfolders. */
  below?: readonly string[];
  /** The names beside it. Absent for the folder that the user opened. */
  siblings?: ReadonlySet<string>;
}

export function namesOf(entries: Shape['entries'], kind: EntryKind): string[] {
  const names: string[] = [];
  entries.forEach((found, name) => found === kind && names.push(name));
  return names;
}

export function toShape(name: string, entries: Shape['entries'], siblings?: Shape['siblings']): Shape {
  const subfolders = namesOf(entries, 'folder').filter((one) => !one.startsWith('.'));
  return { name, entries, files: namesOf(entries, 'file'), subfolders, siblings };
}
