import { DEFAULT_TIMEOUT_SECONDS, type ReadOptions } from '../app/model/commands/read-flags';
import type { SessionOptions } from '../app/model/protocol/opening';
import { DEFAULT_QUIET_SECONDS } from '../app/model/report';

/** The flags for a `host:path`. */
export type RemoteOptions = Pick<ReadOptions, 'ssh' | 'remoteNode'>;

export const DEFAULT_OPTIONS: ReadOptions = {
  timeout: DEFAULT_TIMEOUT_SECONDS,
  quietFor: DEFAULT_QUIET_SECONDS,
  exclude: [],
};

/** Carries the command line's flags to the desktop app, whose own arguments Chromium reorders and adds to. */
export const OPTIONS_VARIABLE = 'CKPT_TRIAGE_WINDOW_OPTIONS';

export function sessionOptionsOf(path: string, flags: ReadOptions): SessionOptions {
  const { timeout: timeoutSeconds, quietFor: quietSeconds, exclude: excludes, readOnly, jobs, maxRate } = flags;
  return {
    path,
    timeoutSeconds,
    quietSeconds,
    excludes,
    readOnly: readOnly === true,
    jobs,
    bytesPerSecond: maxRate && maxRate * 1e6,
    recall: flags.recall,
    trustMount: flags.trustMount,
    streaming: false,
  };
}
