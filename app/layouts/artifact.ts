import type { Damaged, Finding, Whole } from '../formats/finding';
import type { Format, ItemKind, Status, Warning } from '../report';
import type { Stamp } from '../storage/stamp';
import type { Leftover, PointerDialect, Writer } from './layout';

interface Found {
  name: string;
  /** Of the entry itself. Absent if not even that could be read. */
  stamp?: Stamp;
  leftover?: Leftover;
}

/** A checkpoint, or a backup or temp file of one. */
export interface Checkpoint extends Found {
  kind: 'checkpoint';
  finding: Finding;
  /** Of the content: for a link, of what it leads to. */
  content?: Stamp;
  folder?: FolderFacts;
}

export interface FolderFacts {
  writer?: Writer;
  /** Named by their paths inside the folder. */
  parts: Loose[];
  warnings: Warning[];
  /** A file beside the folder that goes wherever the folder does. */
  marker?: Loose;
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

export interface LooseVerdict {
  role: ItemKind;
  /** Before the quiet period is considered. */
  status: Exclude<Status, 'writing'>;
  reason: string;
  /** The check that it passed, if it is whole. */
  whole?: Pick<Whole, 'depth'> & Partial<Whole>;
  remedy?: Remedy;
  /** Of a damaged file. */
  format?: Format;
  loaderError?: string;
  onTape?: boolean;
}

/** A file that its layout has judged, and that nobody resumes from: a shard, a rendezvous file, a download. */
export interface Loose extends Found, LooseVerdict {
  kind: 'loose';
  /** Of the content: for a link, of what it leads to. */
  content?: Stamp;
}

/** What was found under one name, before it is judged against its neighbours. */
export type Artifact = Checkpoint | Pointer | ClosedFolder | Loose;

export function contentStampOf(artifact: Artifact): Stamp | undefined {
  return ('content' in artifact ? artifact.content : undefined) ?? artifact.stamp;
}

export function modifiedOf(artifact: Artifact): number | undefined {
  return contentStampOf(artifact)?.modified;
}

/** A finding as a verdict on a loose file, with `whole` as the reason if nothing is wrong. */
export function verdictOf(finding: Finding, role: ItemKind, whole: string): LooseVerdict {
  if (finding.verdict === 'whole') return { role, status: 'healthy', reason: whole, whole: finding };
  return {
    role,
    status: finding.verdict,
    reason: finding.reason,
    format: 'format' in finding ? finding.format : undefined,
    onTape: finding.verdict === 'unreadable' ? finding.onTape : undefined,
  };
}

/** A partial salvage under a name that no job loads is what it was meant to be. */
export function asSalvage({ reason, format, contents }: Damaged): LooseVerdict {
  return { role: 'salvage', status: 'healthy', reason, whole: { depth: 'quick', format, contents } };
}
