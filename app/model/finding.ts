import type { Facts } from './facts';
import type { Cause, Depth, FormatName } from './report';

/** What a search of a file's floating-point tensors has found. */
export interface Values {
  nanTensors: number;
  /** The first few of them. */
  names: string[];
  infinite: number;
}

/** A `SHA256SUMS`, by its absolute path, as it was when a file was found to differ from it. */
export interface SumsVersion {
  path: string;
  modified: number;
}

export interface Whole {
  differsFrom?: SumsVersion;
  /** When every byte was read, in ISO 8601. */
  verified?: string;
  values?: Values;
  verdict: 'whole';
  format: FormatName;
  depth: Depth;
  facts: Facts;
  checksums: boolean;
  /** No checksum, and it ends in a long run of zeros. */
  zeroed?: boolean;
  /** A folder that also holds weights in an unknown format, of which only the size was looked at. */
  hasUnreadParts?: boolean;
  /** A sentence about something odd that the loader does not mind. */
  note?: string;
}

export interface Damaged {
  differsFrom?: SumsVersion;
  verified?: string;
  /** It is a salvaged file that lacks tensors. */
  salvaged?: boolean;
  verdict: 'torn' | 'corrupt';
  format?: FormatName;
  facts: Facts;
  reason: string;
  cause?: Cause;
  /** The file changed under the reader, so its recorded time is out of date. */
  changing?: boolean;
  /** What its loader does with it. Absent means a crash whose message we do not know. */
  onLoad?: OnLoad;
}

export type OnLoad =
  | { outcome: 'crashes'; error: string }
  | { outcome: 'loses-optimizer' | 'loads-damage' }
  /** The loader passes over it when it looks for the newest. */
  | { outcome: 'skipped' };

export interface Unreadable {
  verdict: 'unreadable';
  reason: string;
  /** It was left unread so as not to recall it from tape. */
  onTape?: boolean;
  /** It is in no format that we know, so only its name suggests a checkpoint. */
  isForeign?: boolean;
}

/** A damaged file is a successful check with a bad verdict; exceptions are for I/O and bugs. */
export type Finding = Whole | Damaged | Unreadable;

export function isDamaged(finding: Finding | undefined): finding is Damaged {
  return finding?.verdict === 'torn' || finding?.verdict === 'corrupt';
}

export function torn(reason: string, format?: FormatName, facts: Facts = {}): Damaged {
  return { verdict: 'torn', reason, format, facts };
}

export function corrupt(reason: string, format?: FormatName, facts: Facts = {}): Damaged {
  return { verdict: 'corrupt', reason, format, facts };
}

export function causedBy(cause: Cause, damage: Damaged): Damaged {
  return { ...damage, cause };
}

export function crashing(damage: Damaged, error: string): Damaged {
  return { ...damage, onLoad: { outcome: 'crashes', error } };
}

export function unreadable(reason: string): Unreadable {
  return { verdict: 'unreadable', reason };
}

export function inUnknownFormat(): Unreadable {
  return {
    ...unreadable('Not checked: it is named like a checkpoint, but is in no format that this tool reads.'),
    isForeign: true,
  };
}

export function overLimit(what: string, limit: string): Unreadable {
  return unreadable(`Not checked: ${what} is over the limit of ${limit}.`);
}
