import type { Read, Reader } from '../formats/reader';
import type { Rename } from '../model/artifact';
import type { Stamp, TreeEntry } from '../model/files/stamp';

/** A folder as a layout sees it. Only its own paths can be read, whatever a file inside it may name. */
export interface Tree {
  /** The folder's own name. */
  name: string;
  /** When an entry was last added to the folder or removed from it. */
  listed: number;
  /** Absolute, with `/`. */
  location: string;
  /** By path inside the folder. A dangling link is absent, unless it leads outside the opened folder. */
  entries: ReadonlyMap<string, TreeEntry>;
  /** Never throws for the storage's sake: that gives an unreadable finding. */
  read<Data>(path: string, reader: Reader<Data>): Promise<Read<Data>>;
  /** A file beside the folder. */
  sibling(name: string): Promise<Stamp | undefined>;
}

/** The tree as it would be after the renames. */
export function withRenames(tree: Tree, renames: Rename[]): Tree {
  const entries = new Map(tree.entries);
  for (const { from, to } of renames) {
    const entry = entries.get(from);
    entries.delete(from);
    if (entry) entries.set(to, entry);
  }
  const origin = (path: string): string => renames.find(({ to }) => to === path)?.from ?? path;
  return { ...tree, entries, read: (path, reader) => tree.read(origin(path), reader) };
}
