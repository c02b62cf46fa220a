import type { Artifact } from '../../model/artifact';
import { allOf } from '../../model/collections';
import type { Stamp } from '../../model/files/stamp';
import type { Note } from '../../model/notes';
import type { Item } from '../../model/report';
import type { ReadPass } from '../reads/file-result';

/** What a scan found under one name of a folder: a file, a link, a folder checkpoint or a cache. */
export interface ScannedEntry {
  artifacts: Artifact[];
  /** Everything that was looked at, by path. No stamp means that it could not be read. */
  seen: [path: string, stamp: Stamp | undefined][];
  /** The rows of a dataset's plain samples, which take no part in the judgement. */
  samples?: Item[];
  /** For the trash: what changes have left on record of the run. */
  notes?: readonly Note[];
  /** It was listed, and had gone when it was read. */
  vanished?: boolean;
  /** Reads it again in a deep pass, and returns what takes its place. Absent if that could show nothing more. */
  reread?: (pass: ReadPass) => Promise<ScannedEntry>;
}

export const artifactsOf = (scanned: ReadonlyMap<string, ScannedEntry> | undefined): Artifact[] =>
  allOf(scanned?.values() ?? [], ({ artifacts }) => artifacts);
