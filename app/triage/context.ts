import type { FrameworkRegistry } from '../layout/registry';
import type { RunConfig } from '../model/run-config';
import type { Clock } from './entries';

/** What a folder is judged by, besides its own files. */
export interface JudgeContext {
  /** The folder's absolute path, with `/`. */
  location: string;
  clock: Clock;
  frameworks: FrameworkRegistry;
  config: RunConfig;
}
