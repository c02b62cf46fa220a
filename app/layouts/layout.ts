import type { Source } from '../formats/source';
import type { EntryKind } from '../storage/stamp';
import type { Loose, LooseVerdict } from './artifact';
import type { Assembly } from './assembly';
import type { Tree } from './tree';

/** A name that no job loads, left by a save that did not finish. */
export interface Leftover {
  kind: 'temp' | 'backup';
  /** The name that it was to take, or that it had. */
  of: string;
  /** Sized first and filled later, so only a checksum can show that it is whole. */
  preallocated?: boolean;
}

/** How one writer's pointer file names a checkpoint. */
export interface PointerDialect {
  /** The path that the trimmed text stands for. */
  read(text: string, siblings: readonly string[]): string;
  /** Why the loader refuses a text that we can make out, as a clause. */
  flaw?(text: string): string | undefined;
  /** The text that names a checkpoint, in the manner of the `previous` text. */
  spell(name: string, previous: string): string;
}

/** How a framework finds its checkpoint when the job is restarted. */
export interface Writer {
  name: string;
  picks: 'highest' | 'pointer' | 'last-modified';
  /** The names that it considers. By default, all. */
  sees?: RegExp;
  /** The framework leaves the choice to the job's script, so `picks` is only the usual one. */
  guess?: boolean;
  /** The message with which it stops when it has nothing to pick. Without one, it silently starts from step 0. */
  errorWithNothing?: string;
  errorWithEmptyPointer?: string;
  errorWithWeightsOnly?: string;
  /** The pointer that it cannot do without. */
  pointerName?: string;
  /** What to pass to resume from an absolute path. By default, the path. */
  resumeWith?(path: string): string;
}

/** What a folder's listing shows. */
export interface Shape {
  /** For a temp folder, the name that it was to take. */
  name: string;
  /** With links resolved. */
  entries: ReadonlyMap<string, EntryKind>;
  files: readonly string[];
  /** Those that are not hidden. */
  subfolders: readonly string[];
  /** The names beside it. Absent for the folder that the user opened. */
  siblings?: ReadonlySet<string>;
}

/** A checkpoint that is a folder. */
export interface FolderLayout {
  recognises(shape: Shape): boolean;
  /** Whether it may be the start of one, given that a folder named like it is one. An empty folder always may. */
  resembles?(shape: Shape): boolean;
  /** Names that this writer would pick up even on an empty folder. */
  ownNames?: RegExp;
  /** Asks the assembly for every part that the loader would. */
  inspect(assembly: Assembly): Promise<void>;
}

/** A folder of files that are held against a manifest, and that is no checkpoint. */
export interface StoreLayout {
  recognises(names: ReadonlySet<string>): boolean;
  /** The names that it answers for. */
  holds(name: string): boolean;
  inspect(tree: Tree): Promise<Loose[]>;
}

/** A file that is no checkpoint, but that is known by its content or its place. */
export interface LooseLayout {
  /** Matched against the absolute path, with `/`. Without it, any file of no known type is sniffed. */
  path?: RegExp;
  inspect(source: Source): Promise<LooseVerdict | undefined> | LooseVerdict;
}

/** One writer's conventions. */
export interface Layout {
  leftover?(name: string): Leftover | undefined;
  pointer?(name: string, siblings: readonly string[]): PointerDialect | undefined;
  /** The writer of a run of single files, going by their names. */
  writerOf?(names: readonly string[]): Writer | undefined;
  folder?: FolderLayout;
  store?: StoreLayout;
  loose?: LooseLayout;
  /** Whether this entry shows that a loader reads every entry beside it, so that a trash folder would break it. */
  barsTrash?(name: string): boolean;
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
