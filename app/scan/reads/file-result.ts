import type { Read } from '../../formats/reader';
import type { Stamp } from '../../model/files/stamp';
import type { Depth } from '../../model/report';
import type { StorageError } from '../../storage/errors';
import type { ReadControl } from '../../storage/io/file-source';

/** One round of reading. A deep one reads every file again, whatever is remembered of it. */
export interface ReadPass extends ReadControl {
  depth: Depth;
  /** A deep pass also looks for NaN. */
  values?: boolean;
  /** Its reads go before those that are waiting. */
  urgent?: boolean;
  /** The results are not kept for a later look. */
  isLastLook?: boolean;
  /** A deep pass reads only these files through. The others get the quick check. */
  only?: ReadonlySet<string>;
  /** Given each file's result, and returns the one to use. A deep check that is shared between machines does so. */
  amend?: <Data>(path: string, result: FileResult<Data>) => FileResult<Data>;
  /** A deep pass hashes every file that it finds whole, and tells this. */
  onHash?: (path: string, hash: { hex: string; stamp: Stamp }) => void;
  /** A deep pass does not hold files against a `SHA256SUMS`. */
  ignoresSums?: boolean;
  onFile?: () => void;
}

/** What came of reading one file. */
export interface FileResult<Data = never> extends Read<Data> {
  /** The stamp of the content. Absent if even that could not be read. */
  stamp?: Stamp;
  /** The time of its last change of any kind, which a copy that keeps a file's other times cannot keep. */
  changed?: number;
  /** Why it could not be read. */
  error?: StorageError;
  /** The error came with the storage as a whole failing, and says nothing of this file. */
  isOutage?: boolean;
  /** The key of the reader that gave it. */
  reader: string;
  /** The deep pass that gave it. */
  deep?: ReadPass;
}
