import type { Call, EngineMessage } from '../engine/protocol';

/** What passes over ssh: a line of JSON for each message. One connection carries several engines, each on a channel. */

export type ToRelay =
  { channel: number; call: Call } | { channel: number; kill: true } | { homeOf: string } | { alive: true };

export type FromRelay =
  | { home: string }
  /** The answer to `homeOf`. */
  | { user: string; userHome: string | null }
  | { alive: true }
  | { channel: number; message: EngineMessage }
  /** The engine has stopped by itself, for this reason. */
  | { channel: number; stopped: string };

/** Begins each of the host's lines, which tells them from whatever a shell's profile prints. */
export const MARK = '\x1eckpt-triage ';

/** A connection that has been silent for this many heartbeats is taken to be lost, at both ends. */
export const MOST_SILENT_BEATS = 45;
