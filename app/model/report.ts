import type { Evidence } from './evidence';
import { parentPath } from './files/paths';

/** The report. `scan --json` prints these types, so a field, once released, keeps its name and meaning. */

export const REPORT_SCHEMA = 1;

export const STATUSES = ['torn', 'corrupt', 'missing', 'unreadable', 'orphaned', 'writing', 'healthy'] as const;
export type Status = (typeof STATUSES)[number];

export const DEFAULT_QUIET_SECONDS = 600;
export const WATCH_MODES = ['auto', 'events', 'poll'] as const;

export type Depth = 'quick' | 'deep';
/** The name of a registered format, such as `torch` or `safetensors`, or else `folder`, `json`, `dcp-metadata` or `bytes`. */
export type FormatName = string;

/** What can be done with a file beyond checking it: showing its contents, searching it for NaN, and salvage. */
export const ABILITIES = ['inspect', 'values', 'salvage'] as const;
export type Ability = (typeof ABILITIES)[number];

/** What lies behind an item's damage, where its bytes show that. */
export type Cause =
  /** Zeros stand where data should: the file got its length, and its data never reached the disk. */
  | 'zeros'
  | 'checksum'
  /** It differs from a hash that is kept apart from it: in a `SHA256SUMS`, a framework's list, or its name. */
  | 'recorded-hash'
  | 'lfs-pointer'
  | 'web-page'
  | 'stopped-download'
  | 'text';

export type Warning =
  | 'weights-only'
  | 'no-checksum'
  | 'behind'
  | 'mixed-steps'
  | 'zeroed'
  | 'non-finite'
  | 'partial'
  | 'no-usable-weights'
  | 'refused-classes'
  | 'no-random-state'
  | 'differs-from-sum';
export type ItemKind =
  | 'checkpoint'
  | 'backup'
  | 'temp'
  | 'pointer'
  | 'folder'
  | 'part'
  | 'marker'
  | 'rendezvous'
  | 'cache'
  | 'repair'
  | 'salvage'
  /** Something that is no checkpoint, in a folder whose loader takes every entry for one. */
  | 'stray'
  /** A file that is no checkpoint, though it is saved like one: a sample, a config, or a download cache's file. */
  | 'data';

export type NonFinite = 'NaN' | 'Infinity' | '-Infinity';

interface ItemFacts {
  path: string;
  kind: ItemKind;
  /** The folder checkpoint that it lies in. */
  partOf?: string;
  /** Its run, where that keeps the parts of its saves in several folders. */
  run?: string;
  /** Where a checkpoint stands among its run's: one series after another, each with its oldest save first. */
  order?: number;
  /** For a backup or a temp file, the path that it was to have. */
  leftoverOf?: string;
  /** The path that a job is given to load it, where that is no file's: TensorFlow's prefix. */
  loadedAs?: string;
  /** With the warning `refused-classes`: the first 20 of them. */
  refusedClasses?: string[];
  /** For a part that one rank saves. */
  rank?: string;
  reason: string;
  cause?: Cause;
  /** Why it is taken to be a part that its save lacks, or to be one save with other files. */
  evidence?: Evidence;
  /** What its loader says of it, where that is known. */
  loaderError?: string;
  warnings: Warning[];
  /** The check that it passed, if it is whole. */
  check?: Depth;
  /** When every byte of it was last read, in ISO 8601. */
  verified?: string;
  /** Once its values have been searched: the first 20 tensors that hold NaN. */
  nanTensors?: string[];
  infinities?: number;
  format?: FormatName;
  /** What its format allows. */
  can?: Ability[];
  size?: number;
  /** ISO 8601. */
  modified?: string;
  step?: number;
  epoch?: number;
  /** Only if it is finite. */
  loss?: number;
  nonFiniteLoss?: NonFinite;
  /** The key that the loss is kept under, such as `val_loss`. */
  lossKey?: string;
  /** Every metric that it holds, and the step of any that was measured before the save's own. */
  metrics?: Record<string, number | NonFinite>;
  metricSteps?: Record<string, number>;
  learningRate?: number;
  /** In a run with several trainings, the number of its own, from 0 for the earliest. */
  training?: number;
  tensors?: number;
  /** Whether it holds optimizer state; absent where that is unclear. */
  optimizer?: boolean;
  /** It was not read, since it, or a part of it, seems to have been released to tape. */
  onTape?: boolean;
}

export type Item = ItemFacts & ({ status: Exclude<Status, 'orphaned'> } | { status: 'orphaned'; intact: boolean });

/** In the order in which they are applied. A pointer moves before its old target goes, so that it never dangles. */
export const FIX_KINDS = [
  'restore',
  'promote',
  'replace',
  'repoint',
  'set-aside',
  'roll-back',
  'move-away',
  'accept',
  'delete',
] as const;
export type FixKind = (typeof FIX_KINDS)[number];

export interface Fix {
  /** Changes whenever a file that the fix depends on does. */
  id: string;
  kind: FixKind;
  /** The run, or other folder, that it mends. Its summary names files from there. */
  folder: string;
  /** `fix` applies these. The others are only offered. */
  recommended: boolean;
  /** What it rests on. A fix that rests on a guess is never recommended. */
  evidence?: Evidence;
  /** The event that it is a way out of. */
  event?: EventKind;
  /** For a rollback that was asked for, and is in no report: the save that it goes back to. */
  backTo?: string;
  /** The items that it mends or removes. */
  items: string[];
  summary: string;
  /** The summary for when there is no trash, if that is different. */
  summaryForGood?: string;
  /** Why it is only offered. */
  caution?: string;
  /** How much it moves to the trash, by the files' lengths. */
  bytes: number;
  /** The room that emptying the trash then frees: blocks, without those that another hard link keeps. */
  diskBytes?: number;
  /** The paths that it puts a file at. Of several fixes that fill one path, only one can be applied. */
  fills?: string[];
  /** Fixes that are applied along with it, since it would not be safe or complete alone. */
  together: string[];
}

/** The most urgent first. */
export const RUN_STATES = [
  'unresumable',
  /** There is a resume point, but a restart may miss it or die. */
  'attention',
  /** A save is under way, or something cannot be read. */
  'undecided',
  /** Nothing stands between a restart and the resume point. */
  'ready',
] as const;
export type RunState = (typeof RUN_STATES)[number];

export type RestartOutcome =
  | 'loads'
  | 'crashes'
  /** On a cut rendezvous file, before it loads anything. */
  | 'hangs'
  /** Silently, from step 0. */
  | 'starts-over'
  /** Silently, at the right step with a fresh optimizer. */
  | 'loses-optimizer'
  /** Silently: no loader verifies a checksum. */
  | 'loads-damage'
  | 'unknown';

/** What the job would do if it were restarted as things stand. */
export interface Restart {
  picks: string | null;
  outcome: RestartOutcome;
  /** The loader's message, where it is known. */
  error?: string;
  /** The framework is unknown, or leaves the choice to the job's own script. */
  guess: boolean;
  summary: string;
}

export const ENDING_CAUSES = [
  'time-limit',
  'preempted',
  'cancelled',
  'out-of-memory',
  'gpu-memory',
  'node-failure',
  'collective-timeout',
  'disk-full',
  'signal',
  'error',
] as const;
export type EndingCause = (typeof ENDING_CAUSES)[number];

/** Why a job died, as its log tells. */
export interface Ending {
  cause: EndingCause;
  /** The log's path. It starts with `../` if it lies above the opened folder. */
  log: string;
  /** The text of the line that tells. */
  line: string;
  /** When the log was last written, in ISO 8601. */
  time: string;
  /** What happened, and whether a restart will meet it again. */
  summary: string;
  /** Why the log is taken to be this run's. */
  evidence: Evidence;
}

/** Something to type. */
export interface Step {
  /** What it does, as a sentence that ends in a colon. */
  says: string;
  /** A `path` is what to give the job. */
  language: 'python' | 'shell' | 'path';
  code: string;
  /** The same as a request, for a button. */
  exports?: { item: string; name: string; weights?: boolean; rename?: string[]; drop?: string[] };
}

/** Why a job could not load a save that is whole, as the files bear out. */
export interface LoadFailure {
  /** The save, or whatever else the job was given. */
  path: string;
  meaning: string;
  remedy: string;
  steps: Step[];
}

/** The most urgent first. */
export const JOB_STATES = ['crashed', 'stalled', 'running', 'idle', 'finished'] as const;
export type JobState = (typeof JOB_STATES)[number];

/** What a run's files and log show of the job that writes it. Times are in ISO 8601. */
export interface Job {
  /** As of when the report was made. */
  state: JobState;
  /** Of the resume point, or of the last save of a finished run. */
  step?: number;
  epoch?: number;
  lastSave?: string;
  /** The usual time between its saves. */
  saveSeconds?: number;
  /** Until when it counts as running, if it saves nothing more. */
  dueBy?: string;
  /** A save lies within the quiet period, so it is not moved or pruned yet. */
  savedLately?: boolean;
  /** The last thing that it wrote is damaged. */
  diedSaving?: boolean;
  /** How its command failed, if `run` saw that. */
  failedBecause?: string;
  /** Why it is taken to have finished. */
  finishedBecause?: string;
  /** The room that the run's checkpoints and leftovers take. */
  diskBytes: number;
  /** Whether its log has been looked for. */
  logSought?: boolean;
  /** A folder in which its log may lie was not read, since a server is kept to the folder that it was given. */
  logOutOfReach?: boolean;
}

/** The gravest first. */
export const EVENT_KINDS = [
  'diverged',
  'started-over',
  'rolled-back',
  'counter-reset',
  'state-lost',
  'finished',
] as const;
export type EventKind = (typeof EVENT_KINDS)[number];
/** The events in which low steps are written after high ones. Which it is may only show with later saves. */
export const GOING_BACK: EventKind[] = ['started-over', 'rolled-back', 'counter-reset'];

/** Something that happened to a training between its saves. */
export interface RunEvent {
  kind: EventKind;
  /** The save at which it shows. */
  save: string;
  summary: string;
  evidence: Evidence;
}

export interface Run {
  path: string;
  /** What people call it: its path without a last folder such as `checkpoints`. */
  name?: string;
  /** The newest intact checkpoint under the name that it has now, which may be a `.bak` or a temp file. */
  resume: string | null;
  /** The same among names that a job can load as they stand. Never a save that has diverged. */
  latest: string | null;
  state: RunState;
  /** Its framework has marked it as finished, and will not resume it. */
  finished?: boolean;
  /** An earlier release's report has none. */
  events?: RunEvent[];
  job?: Job;
  ended?: Ending;
  /** If that ending was a load that failed. The verdict and the detail then tell of it. */
  loadFailure?: LoadFailure;
  /** The framework or convention that saved it, or null if nothing shows which. */
  framework: string | null;
  /** Why `resume` is the resume point, and why a restart would load what `restart` says. */
  evidence?: { resume?: Evidence; restart: Evidence };
  /** If the folder holds several lines of saves. One that is not `current` has ended, or is not the one that a restart loads. */
  series?: { name: string; resume: string | null; current: boolean }[];
  restart: Restart;
  /** How far the saves that did not survive had got beyond the resume point. */
  stepsLost?: number;
  /** The same in time, going by when the files were written. */
  secondsLost?: number;
  /** The check that the resume point has passed. */
  check?: Depth;
  /** Whether every part of the resume point has checksums, without which no check can rule out damage to its data. */
  checksums?: boolean;
  /** The newest save that is known to hold no NaN, once the resume point has been searched. */
  lastFinite?: string;
  /** In a run that has diverged, the save before that began. */
  lastSound?: string;
  /** The flag, call or path that resumes from the resume point, once it has the name that a job loads; in a run that has diverged, from the last sound save. */
  resumeWith?: string;
  /** How much room the next save needs, going by the resume point. */
  saveBytes?: number;
  /** In a run with nothing intact, a damaged file from which tensors can be saved. */
  salvageable?: string;
  /** It needs attention only for damage that a restart does not meet. */
  resumesAsItIs?: boolean;
  /** What is wrong, or else what to resume from. */
  verdict: string;
  /** The rest of the answer: what is safe, and what it costs. It may be empty. */
  detail: string;
  /** Lesser remarks, which are shown with the grounds. */
  notes?: string[];
  /** Why a trash folder in this run is a risk. Only where it has one, or a fix that would make one. */
  trashWarning?: string;
}

export interface Space {
  freeBytes: number;
  totalBytes: number;
  /** Absent where the file system has no such limit. */
  freeInodes?: number;
}

export interface Report {
  schema: typeof REPORT_SCHEMA;
  /** The absolute path that the other paths are relative to. */
  root: string;
  /** When it was made, in ISO 8601. An earlier release's report does not say. */
  time?: string;
  check: Depth;
  /** If nothing was found, what may be hiding it. */
  emptyBecause?: string;
  /** Of the whole file system. A quota may leave less. */
  space?: Space;
  /** The mount under `root` that promises least. Without `freshListings`, a new save may not show for minutes. */
  storage?: { type: string; network: boolean; freshListings: boolean };
  runs: Run[];
  items: Item[];
  fixes: Fix[];
}

/** One folder's share of the report: the unit in which results stream and change. */
export interface FolderReport {
  path: string;
  /** Absent until the folder's newest saves have been checked, and where it holds findings but no checkpoint. */
  run?: Run;
  /** More files are still to be checked; only healthy ones are listed so far. */
  pending?: boolean;
  items: Item[];
  fixes: Fix[];
}

/** What a fix or an item of the trash frees. An earlier release's report or journal gives only lengths. */
export const roomOf = ({ diskBytes, bytes }: { bytes: number; diskBytes?: number }): number => diskBytes ?? bytes;

/** The run, or other folder, under which an item is listed. */
export const folderOf = ({ path, partOf, run }: Pick<Item, 'path' | 'partOf' | 'run'>): string =>
  run ?? parentPath(partOf ?? path);

export function isProblem(status: Status): boolean {
  return status !== 'healthy' && status !== 'writing';
}

export function isBad(status: Status | 'unread'): boolean {
  return status === 'torn' || status === 'corrupt' || status === 'missing';
}

/** A part counts only where it differs from its folder. */
export function countStatuses(items: Item[]): Map<Status, number> {
  const counts = new Map<Status, number>();
  for (const { status, partOf } of items) {
    if (!partOf || status === 'orphaned') counts.set(status, (counts.get(status) ?? 0) + 1);
  }
  return counts;
}
