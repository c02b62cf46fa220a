import type { LatestAnswer } from './results/latest';

/** What `run` keeps on record of each start of a job. Paths lead from the folder that it was given. */

export const LAUNCH_VERSION = 1;
export const HEARTBEAT_MS = 10_000;
/** The ending of an empty file beside a record, which says that nobody watched a part of the job's life. */
export const UNWATCHED = '.unwatched';

/** A process id can be given out again, so its start tells it from a later process. */
export interface ProcessMark {
  pid: number;
  started?: string;
}

export interface Starter {
  user: string;
  host: string;
  /** The same for processes that can see one another. */
  machine: string;
  run: ProcessMark;
  sentinel?: ProcessMark;
  /** The scheduler's job, and how often it has been requeued. */
  job?: { id: string; restarts: number };
  /** Set where a launcher has started one `run` for each rank. */
  rank?: string;
}

export interface Counters {
  step?: number;
  epoch?: number;
  optimizerStep?: number;
  schedulerStep?: number;
  /** What its name gives, which the content may not bear out. */
  namedStep?: number;
  namedEpoch?: number;
}

/** The save that a job was given. */
export interface Handed {
  path: string;
  /** Its run, and the names there of its files. */
  folder: string;
  names: string[];
  counters: Counters;
}

/** What it takes to judge the job's first save, and to put the folder back as it was. */
export interface Baseline {
  /** The size and time of each checkpoint and pointer that was there, by path. */
  files: Record<string, [size: number, modified: number]>;
  line?: string;
  outlines: string[];
  weightsOnly?: boolean;
  /** The handed save's sample of weights, as 32-bit floats in base 64. */
  matrices: Record<string, string>;
  /** The same of the save before it. */
  matricesBefore?: Record<string, string>;
  /** Names such as `last.pt`, by which a job may load the same save or one that is a little older. */
  aliases: { name: string; counters: Counters }[];
  pointers: { name: string; text: string; isLink: boolean }[];
  /** The folder holds other series, whose saves say nothing of this job. */
  isOneOfSeveral?: boolean;
}

export const FIRST_SAVE_VERDICTS = ['continues', 'started-over', 'unclear'] as const;

export interface FirstSave {
  path: string;
  folder: string;
  modified: number;
  verdict: (typeof FIRST_SAVE_VERDICTS)[number];
  /** What shows that, unless it continues. */
  why?: string;
}

export interface JobExit {
  status?: number;
  signal?: string;
  /** It had been sent a signal, so an exit with 0 need not be the end of its training. */
  wasSignalled?: boolean;
}

export interface Launch {
  version: typeof LAUNCH_VERSION;
  /** From the folder that holds the trash. */
  folder: string;
  /** Where its own machine saw that folder. */
  location: string;
  /** ISO 8601. */
  time: string;
  by: Starter;
  child?: ProcessMark;
  allowsFreshStart?: boolean;
  /** Absent for a fresh start. */
  handed?: Handed;
  /** There from the hand-over until the launch has nothing left to judge or to put back. */
  baseline?: Baseline;
  firstSave?: FirstSave;
  /** The folder was put back as it was before a job that started over. */
  wasTakenBack?: boolean;
  /** It wrote nothing after `upTo`. Without `exit`, nobody saw it end. */
  ended?: { upTo: number; exit?: JobExit };
}

/** It got as far as its job. */
export const wasStarted = ({ child, baseline, handed, firstSave }: Launch): boolean =>
  (child ?? baseline ?? handed ?? firstSave) !== undefined;

export const mustStop = ({ firstSave, allowsFreshStart }: Launch): boolean =>
  firstSave?.verdict === 'started-over' && !allowsFreshStart;

/** A path with the size and time that it had at the last look. */
export type Glimpse = [path: string, size: number, modified: number];

export interface Claim {
  /** The record's absolute path. */
  record: string;
}

export interface Look {
  /** For standard error. */
  notes: string[];
  /** What shows that the job has saved, by absolute path, the likeliest first. */
  watch: Glimpse[];
}

export type Prepared =
  | { is: 'waiting'; notes: string[] }
  | { is: 'refused'; notes: string[]; answer: LatestAnswer }
  | ({ is: 'ready'; resume: string | null; events: string[] } & Look);

export interface Checked extends Look {
  isJudged: boolean;
  mustStop: boolean;
  /** What has happened to the training, by kind. */
  events: { kind: string; summary: string }[];
}

/** A row of the history. */
export interface LaunchSummary {
  id: string;
  run: string;
  time: string;
  by: string;
  summary: string;
}
