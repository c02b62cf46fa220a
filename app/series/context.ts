import type { FrameworkRegistry } from '../layout/registry';
import type { Place } from '../model/artifact';
import type { Note } from '../model/notes';
import type { RunConfig } from '../model/run-config';
import type { Clock } from './entries';

/** What a folder is judged by, besides its own files. */
export interface JudgeContext extends Place {
  clock: Clock;
  frameworks: FrameworkRegistry;
  config: RunConfig;
  /** The weights of every save are wanted, and not only those on which the verdict hangs. */
  comparesAll?: boolean;
  /** The course of every series is wanted, and not only of those that a restart may go on with. */
  followsAll?: boolean;
  /** What earlier changes have left on record of the run. */
  notes: readonly Note[];
  /** The link, note or record that refers to a name in the folder, once those have been looked for. */
  referrerOf?: (name: string) => string | undefined;
}
