import type { Artifact } from '../layouts/artifact';
import type { Stamp } from '../storage/stamp';
import type { Pass } from './inspector';

/** What came of looking at one name in a folder: a file, a link, a folder checkpoint or a cache. */
export interface Unit {
  artifacts: Artifact[];
  /** Everything that was looked at, by path. No stamp means that it could not be read. */
  seen: [path: string, stamp: Stamp | undefined][];
  /** It was listed, and had gone when it was read. */
  vanished?: boolean;
  /** Reads it again, so that the inspector remembers the result. Absent if a deep check could show nothing more. */
  reread?: (pass: Pass) => Promise<unknown>;
}
