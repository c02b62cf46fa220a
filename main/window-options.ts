import type { WatchMode } from '../app/model/protocol/api';
import { DEFAULT_QUIET_SECONDS } from '../app/model/report';
import type { SessionOptions } from '../app/session/session';

/** The flags for a `host:path`. */
export interface RemoteOptions {
  /** A shell command that stands in for `ssh`. */
  ssh?: string;
  remoteNode?: string;
}

/** The flags of every command that reads storage. */
export interface ReadOptions extends RemoteOptions {
  timeout: number;
  quietFor: number;
  exclude: string[];
  readOnly: boolean;
  jobs?: number;
  /** In megabytes a second. */
  maxRate?: number;
  recall?: boolean;
  trustMount?: boolean;
}

export interface WindowOptions extends ReadOptions {
  watch?: WatchMode;
}

export const DEFAULT_OPTIONS: ReadOptions = {
  timeout: 30,
  quietFor: DEFAULT_QUIET_SECONDS,
  exclude: [],
  readOnly: false,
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
    readOnly,
    jobs,
    bytesPerSecond: maxRate && maxRate * 1e6,
    recall: flags.recall,
    trustMount: flags.trustMount,
    streaming: false,
  };
}
