import type { FrameworkRegistry } from '../layout/registry';
import type { Place } from '../model/artifact';
import type { RunConfig } from '../model/run-config';
import type { Clock } from './entries';

/** What a folder is judged by, besides its own files. */
export interface JudgeContext extends Place {
  clock: Clock;
  frameworks: FrameworkRegistry;
  config: RunConfig;
}
