import type { JsonObject } from '../formats/json';
import type { PointerText } from '../formats/pointer-text';
import type { Read, Reader } from '../formats/reader';
import type { FormatRegistry } from '../formats/registry';
import type { AuxiliaryFile, AuxiliaryVerdict, Leftover, PointerDialect, RestartRule } from '../model/artifact';
import type { Known } from '../model/evidence';
import type { Facts } from '../model/facts';
import type { Source } from '../model/files/source';
import type { FormatName, Item } from '../model/report';
import type { Checklist, NestedLayout } from './checklist';
import type { Shape } from './shape';
import type { Tree } from './tree';

/** A checkpoint that is a folder. */
export interface FolderLayout {
  recognises(shape: Shape, formats: FormatRegistry): boolean;
  /** Whether it may be the start of one, given that a folder named like it is one. An empty folder always may. */
  resembles?(shape: Shape, formats: FormatRegistry): boolean;
  /** Any step folder that is named like one of its own is its own too, however little is in it. */
  claimsNeighbours?: boolean;
  /** Names that this framework would pick up even on an empty folder. */
  ownNames?: RegExp;
  /** The file beside a folder of this name that marks its save as unfinished. */
  markerOf?(name: string): string;
  /** The entries beside its saves on which its loader fails, each with why and with the error. */
  strays?(saves: string[], names: string[]): { name: string; reason: string; error: string }[];
  /** Asks the checklist for every part that the loader would. */
  inspect(checklist: Checklist): Promise<void>;
}

/** A folder of files that are held against a manifest, and that is no checkpoint. */
export interface StoreLayout {
  recognises(names: ReadonlySet<string>): boolean;
  /** The names that it answers for. */
  holds(name: string): boolean;
  inspect(tree: Tree): Promise<AuxiliaryFile[]>;
}

/** A file that is no checkpoint, but that is known by its content or its place. */
export interface AuxiliaryLayout {
  /** Matched against the absolute path, with `/`. Without it, any file of no known type is sniffed. */
  path?: RegExp;
  inspect(source: Source): Promise<AuxiliaryVerdict | undefined> | AuxiliaryVerdict;
}

export interface Dialect extends PointerDialect {
  /** For a pointer that is not one line of text. */
  reader?: Reader<PointerText>;
  /** Only its name suggests a pointer, so it is one only if its text names a save. */
  isTentative?: boolean;
}

/** What a run of single files shows of its framework. */
export interface RunFiles {
  names: readonly string[];
  /** Absolute, with `/`. */
  location: string;
  /** Of the last checkpoint that is whole, in the order of their names. */
  facts: Facts;
  /** Whether one of the checkpoints has this among its outermost keys. */
  holds: (key: string) => boolean;
  hasFormat: (format: FormatName) => boolean;
}

/** Reads a file that lies beside the one being checked. It gives nothing for an absent file. */
export type ReadSibling = <Data>(name: string, reader: Reader<Data>) => Promise<Read<Data>>;

/** When a log holds several known messages, the one whose rank comes first here explains the failure. */
export const MESSAGE_RANKS = ['root-cause', 'file', 'framework', 'symptom', 'no-damage', 'vague'] as const;

/** An error that a framework prints, and what it means. */
export interface LoaderMessage {
  pattern: RegExp;
  rank: (typeof MESSAGE_RANKS)[number];
  meaning: string;
  /** By default, to fall back on a backup or the save before. */
  remedy?: string;
  /** The items that could give it. Absent if it is not about damage. */
  fits?: (item: Item) => boolean;
  /** The names of files that are no checkpoints, and that give it if they are empty or cut. */
  sideFiles?: RegExp;
}

/** A file in which a framework lists the SHA-256 of the files beside it. */
export interface HashList {
  name: string;
  /** Each file's name, with its hash in lower case. Nothing if the list is not of this kind. */
  parse: (bytes: Buffer) => [name: string, hex: string][];
}

/** Where a framework notes which of its saves are the best. */
export interface BestRecord {
  /** The path inside a save that has the record: `.` for the save itself. `files` is given for a folder. */
  fileOf(name: string, files: ReadonlyMap<string, unknown> | undefined): string | undefined;
  /** For each measure that it ranks by, the saves' paths, with the best first. */
  read(source: Source): Promise<string[][]>;
}

/** A JSON file in which a framework names saves that it depends on. */
export interface SaveRecord {
  name: string;
  paths(json: JsonObject): unknown[];
  /** The error of a restart if it is damaged, or one of the saves that it names beside it is absent. */
  errorWithout?: string;
}

/** A save of which each rank writes a share. */
export interface Sharding {
  /** Such as "DeepSpeed's ZeRO shards". */
  noun: string;
  /** Matches the name of any one of the files. */
  file: RegExp;
  /** The shell line that merges the shards in a folder into ordinary weights. Both paths are absolute. */
  merge(folder: string, out: string): string;
  /** Whether another number of ranks can load them, in a sentence. */
  resharding: string;
  /** The shell line that makes a copy which any number of ranks can load. */
  reshard?(folder: string): string;
}

/** Everything that is known of one framework, or of one way in which scripts save. Each part is optional. */
export interface Framework {
  /** Whether a name is a temp file or a backup of another. */
  leftover?(name: string, formats: FormatRegistry): Leftover | undefined;
  /** Whether a file names a checkpoint, and how. */
  pointer?(name: string, siblings: readonly string[], formats: FormatRegistry): Dialect | undefined;
  /** How a run of single files is restarted, if they are this framework's. */
  restartRuleOf?(run: RunFiles): RestartRule | undefined;
  /** A file that its job keeps beside such saves, and that is not there. */
  absentFromRun?(run: RunFiles): { name: string; evidence: Known } | undefined;
  /** If some of these files may be its own: a function that gives the same key for the files of one save. */
  savesAmong?(names: readonly string[]): ((name: string) => string | undefined) | undefined;
  /** The files that one save's names show to be missing from it. */
  absentFiles?(names: readonly string[], formatOf: (name: string) => FormatName | undefined): string[];
  /** The reader for a file that holds no tensors, but that a save among these siblings needs. */
  companionReader?(name: string, siblings: readonly string[]): Reader | undefined;
  /** The reader for a file that can be checked only through another beside it. */
  readerBeside?(name: string, read: ReadSibling): Promise<Reader> | undefined;
  folder?: FolderLayout;
  nested?: NestedLayout;
  store?: StoreLayout;
  auxiliary?: AuxiliaryLayout;
  /** Matched against a folder's absolute path, with `/`. Its files are checked, but it is no run. */
  noRunsIn?: { pattern: RegExp; because: string };
  sharding?: Sharding;
  hashList?: HashList;
  /** The SHA-256 that a file's absolute path, with `/`, says that it has. */
  hashInName?(location: string): string | undefined;
  bestRecord?: BestRecord;
  record?: SaveRecord;
  /** Subfolders of such names show that their parent is a run, whatever else it holds. */
  savesOfRun?: RegExp;
  /** Whether this entry shows that a loader reads every entry beside it, so that a trash folder would break it. */
  barsTrash?(name: string): boolean;
  /** Finds the rank in a part's path. Several groups are the axes of a grid of ranks. */
  ranks?: RegExp[];
  /** Names that are no checkpoint's, but whose change can alter a verdict. */
  watches?: RegExp;
  messages?: LoaderMessage[];
}
