import type { Evidence, Guessed } from './evidence';
import { holdingOf, type Facts, type Holding, type Sample } from './facts';
import type { Stamp, TreeEntry } from './files/stamp';
import type { Damaged, Finding, Whole } from './finding';
import type { Cause, FormatName, ItemKind, Status, Warning } from './report';

interface Found {
  name: string;
  /** The entry's own stamp: for a link, the link's. Absent if it could not be read. */
  stamp?: Stamp;
  leftover?: Leftover;
}

/** A checkpoint, or a backup or temp file of one. */
export interface Checkpoint extends Found {
  kind: 'checkpoint';
  finding: Finding | Unread;
  /** For a link, the stamp of what it leads to. */
  content?: Stamp;
  folder?: FolderFacts;
  /** Once it has been asked for. `null` if none can be had. */
  sample?: Sample | null;
}

/** In place of the finding for an older save, which is read only if it could change the run's verdict. It is never reported. */
export interface Unread {
  verdict: 'unread';
}

export interface FolderFacts {
  restartRule?: RestartRule;
  /** Named by their paths inside the folder. */
  parts: AuxiliaryFile[];
  warnings: Warning[];
  /** Everything in it, by its path inside. */
  files?: ReadonlyMap<string, TreeEntry>;
  /** When an entry was last added to it or removed. */
  listed?: number;
  /** When the files that hold its tensors were written. */
  written?: number;
  /** No framework says which parts it needs, so a later save is held against it. */
  isLearned?: boolean;
  /** The paths that its framework resumes without, whatever the saves before it hold. */
  optional?: RegExp;
  /** The files in it that hold an evaluation's results. */
  results?: string[];
  /** Why it is no checkpoint, though it is named like one, as a clause. */
  dataBecause?: string;
  /** The path inside it that a job is given, where that is not the folder. */
  loadedFile?: string;
  /** Why it is known to lack a part. */
  evidence?: Evidence;
  /** Its files are all whole, and it is torn only by its layout's word that parts are absent. */
  presumed?: {
    absent: string[];
    /** The files that its layout did not ask for. */
    unasked: string[];
    /** What it is if the layout is wrong. */
    whole: Whole;
  };
  /** Files that its layout does not know stand in the place of parts that it does. */
  isUnfamiliar?: boolean;
  /** It has the file that its framework writes last. */
  isCommitted?: boolean;
  /** It was converted from one of the job's saves, and loads only with a setting of its own. */
  isConversion?: boolean;
  /** Why it may lack a part. */
  doubt?: Guessed;
  /** A file beside the folder that goes wherever the folder does. */
  marker?: AuxiliaryFile;
  /** It holds a deleted file that some process still has open, so it must not be moved. */
  pinned: boolean;
  /** Its job uploads the folder that holds it, and would upload a trash there too. */
  uploadsRun?: boolean;
  /** The renames that would finish an interrupted commit, and what the folder would then be. */
  commit?: { renames: Rename[]; result: Checkpoint };
}

export interface Rename {
  from: string;
  to: string;
  stamp: Stamp;
  /** The damaged file that has the name now. */
  displaces?: Stamp;
}

export type PointerReading =
  /** `target` is a name in the same folder, which may or may not be there. */
  | { says: 'sibling'; target: string; flaw?: string }
  /** Something that is there but is not judged in this folder. `damage` is its reason, if it is bad. */
  | { says: 'elsewhere'; target: string; damage?: string }
  | { says: 'nothing'; verdict: 'torn' | 'corrupt' | 'unreadable'; reason: string };

/** A text file or a link that names a checkpoint. */
export interface Pointer extends Found {
  kind: 'pointer';
  /** Its content, or the link's target as written. */
  text: string;
  reading: PointerReading;
  dialect: PointerDialect;
  /** False for a link such as `best.pt`, which is not meant to name the newest save. */
  followsNewest: boolean;
}

/** A subfolder that could not be listed. It may hold anything. */
export interface ClosedFolder extends Found {
  kind: 'closed-folder';
  reason: string;
}

export type Remedy =
  { does: 'delete'; caution?: string; needsResumePoint?: boolean } | { does: 'promote'; to: string; displaces?: Stamp };

export interface AuxiliaryVerdict {
  role: ItemKind;
  /** The status before the quiet period is applied. */
  status: Exclude<Status, 'writing'>;
  reason: string;
  /** The check that it passed, if it is whole. */
  whole?: Pick<Whole, 'depth'> & Partial<Whole>;
  remedy?: Remedy;
  /** The format of a damaged file. A whole one has it in `whole`. */
  format?: FormatName;
  cause?: Cause;
  evidence?: Evidence;
  /** An index or metadata file says whether its save needs it. */
  isIndexed?: boolean;
  loaderError?: string;
  /** A restart would hang on it. */
  hangsRestart?: boolean;
  /** The error with which a restart fails on it, before it loads anything. */
  crashesRestart?: string;
  /** What to call a part whose name is only a hash, such as "shard". */
  noun?: string;
  onTape?: boolean;
}

/**
 * A file that nobody resumes from by itself, as its framework has judged it: a shard, a rendezvous file, a download.
 */
export interface AuxiliaryFile extends Found, AuxiliaryVerdict {
  kind: 'auxiliary';
  /** For a link, the stamp of what it leads to. */
  content?: Stamp;
}

/** What was found under one name, before it is judged against its neighbours. */
export type Artifact = Checkpoint | Pointer | ClosedFolder | AuxiliaryFile;

/** Nothing for a part that is absent or not whole. */
export const holdingOfPart = (part: AuxiliaryFile | undefined): Holding | undefined =>
  holdingOf(part?.whole?.facts ?? {});

export function contentStampOf(artifact: Artifact): Stamp | undefined {
  return ('content' in artifact ? artifact.content : undefined) ?? artifact.stamp;
}

export function modifiedOf(artifact: Artifact): number | undefined {
  return contentStampOf(artifact)?.modified;
}

/** A finding as a verdict on an auxiliary file, with `whole` as the reason if nothing is wrong. */
export function verdictOf(finding: Finding, role: ItemKind, whole: string): AuxiliaryVerdict {
  if (finding.verdict === 'whole') return { role, status: 'healthy', reason: whole, whole: finding };
  return {
    role,
    status: finding.verdict,
    reason: finding.reason,
    format: 'format' in finding ? finding.format : undefined,
    cause: 'cause' in finding ? finding.cause : undefined,
    onTape: finding.verdict === 'unreadable' ? finding.onTape : undefined,
  };
}

/** A partial salvage under a name that no job loads is what it was meant to be. */
export function asSalvage({ reason, format, facts }: Damaged): AuxiliaryVerdict {
  return { role: 'salvage', status: 'healthy', reason, whole: { depth: 'quick', format, facts } };
}

/** A name that no job loads, left by a save that did not finish. */
export interface Leftover {
  kind: 'temp' | 'backup';
  /** The name that it was to take, or that it had. */
  of: string;
  /** Sized first and filled later, so only a checksum can show that it is whole. */
  preallocated?: boolean;
  /** The error with which the job's next save of that name dies while this is there. */
  blocksSaveWith?: string;
  /** Our own salvage wrote it, and not a job. */
  isSalvage?: boolean;
  /** People give such names to finished files too, so a whole one is not promoted unasked. */
  isDoubtful?: boolean;
  /** No rename can finish its save, so `of` only says what it was for. */
  isNameless?: boolean;
}

/** Where a run's folder is, as this machine sees it. */
export interface Place {
  /** Absolute, with `/`. */
  location: string;
  /** Another machine may know it by another path. */
  isOnNetwork: boolean;
}

/** How one framework's pointer file names a checkpoint. */
export interface PointerDialect {
  /** The path that the trimmed text stands for. */
  read(text: string, siblings: readonly string[]): string;
  /** Why the loader refuses a text that we can make out, as a clause. */
  flaw?(text: string): string | undefined;
  /** The text that names a checkpoint, in the manner of the `previous` text. */
  spell(name: string, previous: string, place: Place): string;
  /** Whether its loader accepts a text that names this. By default, it does. */
  canName?(name: string): boolean;
  /** Why the text that `spell` gives may be wrong for the job. */
  doubt?(previous: string, place: Place): Guessed | undefined;
  /** The pointer is no text, but a copy of this file of the folder checkpoint that it stands for. */
  copyOf?: string;
}

/** How a framework finds its checkpoint when the job is restarted. */
export interface RestartRule {
  /** The framework's name, as the report gives it. */
  name: string;
  picks: 'highest' | 'pointer' | 'last-modified';
  /** The names that it considers. By default, all. */
  sees?: RegExp;
  /** The framework leaves the choice to the job's script, so `picks` is only the usual one. */
  guess?: boolean;
  /** Its saves are of one training, whatever their names. By default, so it is unless the rule is a guess. */
  tiesSeries?: boolean;
  /** The message with which it stops when it has nothing to pick. Without one, it silently starts from step 0. */
  errorWithNothing?: string;
  errorWithEmptyPointer?: string;
  errorWithWeightsOnly?: string;
  /** The pointer that it cannot do without. */
  pointerName?: string;
  /** The pointer that it reads where that one is absent. */
  fallbackPointer?: string;
  /** The checkpoint that it loads by itself when the one that it picks is damaged. */
  fallsBackOn?: string;
  /** Why `picks` may not be how this job is set up. */
  doubt?: Guessed;
  /** How it reads that pointer, where other frameworks have one of the same name. */
  dialect?: PointerDialect;
  /** It silently starts from step 0 if its pointer names nothing that is there, or cannot be parsed. */
  startsOverWithoutTarget?: boolean;
  startsOverWithBadPointer?: boolean;
  /** Whether the file that it would load marks the training as over. */
  isFinished?(facts: Facts): boolean;
  /** It allows the classes in its own files, so `torch.load`'s default does not stop it. */
  loadsAnyClass?: boolean;
  /** It gives a save another name rather than overwrite one. */
  neverOverwrites?: boolean;
  /** A risk to a restart that no file's status shows, as a sentence. */
  warning?: string;
  /** The name that a job is given for a save, where that is not its file's. */
  loadedAs?(name: string): string;
  /** What to pass to resume from an absolute path. By default, the path. */
  resumeWith?(path: string): string;
}
