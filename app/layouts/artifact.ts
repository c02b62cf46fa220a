import type { Finding } from '../formats/finding';
import type { Stamp } from '../storage/stamp';
import type { Leftover, PointerDialect } from './layout';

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
  /** Of the content: for a link, of the file that it leads to. */
  content?: Stamp;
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

/** What was found under one name, before it is judged against its neighbours. */
export type Artifact = Checkpoint | Pointer | ClosedFolder;

export function modifiedOf(artifact: Artifact): number | undefined {
  return ((artifact.kind === 'checkpoint' ? artifact.content : undefined) ?? artifact.stamp)?.modified;
}
