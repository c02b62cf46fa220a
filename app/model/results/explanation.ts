import type { EndingCause, LoadFailure, RunEvent } from '../report';

/** What a job's error gives, once it is held against the files. */

export interface Suspect {
  path: string;
  /** The run, or other folder, under which it is listed. */
  folder: string;
  reason: string;
  /** The log names this very file, or a folder that holds it. Otherwise only its damage fits the message. */
  named: boolean;
  fixes: { id: string; summary: string; recommended: boolean }[];
}

export interface Explanation extends Pick<LoadFailure, 'meaning' | 'remedy' | 'steps'> {
  /** The line of the log that was recognised. */
  message?: string;
  /** False if the message has nothing to do with damage. */
  damage: boolean;
  suspects: Suspect[];
  /** How the job ended, if that was not by an error of its own. */
  ended?: { cause: EndingCause; line: string; summary: string };
  /** What the saves show, for a log that holds no error. */
  events: RunEvent[];
}
