/** The one contract between the page and its hosts: what it may ask, and what it is told. */
import { z } from 'zod';
import type { Explanation, Inspection, Salvaged, SalvagePlan } from '../inspection';
import { METRIC_MODES } from '../metrics';
import type { RunPruning } from '../prune';
import { WATCH_MODES, type Fix, type FolderReport, type Report, type Space } from '../report';
import type { SpaceUse } from '../space-use';
import type { Sealed, Verification } from '../sums';
import type { Command } from './commands';
import { THEMES, type Preferences } from './preferences';

export type WatchMode = (typeof WATCH_MODES)[number];

const nothing = z.strictObject({});
const id = z.string().max(200);
const path = z
  .string()
  .max(32_768)
  .refine((text) => !text.includes('\0'));

/** The user vouches for a mount that cannot prove a change safe. */
const trustMount = z.boolean().optional();

const count = z.int().min(1).optional();
const pruning = {
  rules: z.strictObject({
    keepLast: count,
    keepEvery: count,
    keepBest: count,
    keepWithin: z.number().positive().optional(),
    metric: z.string().min(1).max(200).optional(),
    mode: z.enum(METRIC_MODES).optional(),
  }),
  /** By default, every run. */
  run: path.optional(),
};

/** About the open folder. A change is asked for by an id from the report, never by a path. */
export const FOLDER_REQUESTS = {
  rescan: nothing,
  /** The items at these paths, or all. */
  deepCheck: z.strictObject({ items: z.array(path).optional(), values: z.boolean().optional() }),
  verifyResumePoint: z.strictObject({ run: path }),
  findLastFinite: z.strictObject({ run: path }),
  /** An item of the report. With `verify`, every byte of it is read. */
  inspect: z.strictObject({ item: path, verify: z.boolean().optional() }),
  assessSalvage: z.strictObject({ item: path }),
  salvage: z.strictObject({ item: path, trustMount }),
  /** Checks an item that seems to be on tape, though that recalls it. */
  recall: z.strictObject({ item: path }),
  explain: z.strictObject({ log: z.string() }),
  report: nothing,
  cancel: nothing,
  /** Samples the weights of a run's saves, for its timeline. */
  weighSaves: z.strictObject({ run: path }),
  /** The fix that rolls a run back to this save. To apply it, give `applyFixes` its id, and the save as `backTo`. */
  planRollBack: z.strictObject({ item: path }),
  applyFixes: z.strictObject({
    ids: z.array(id).min(1),
    backTo: path.optional(),
    forGood: z.boolean().optional(),
    trustMount,
  }),
  /** One change of the history, or every change of a batch. By default, the last batch. */
  undo: z.strictObject({ change: id.optional(), batch: id.optional(), trustMount }),
  history: nothing,
  /** Reads how the jobs of these runs ended, or of all. */
  readLogs: z.strictObject({ runs: z.array(path).optional() }),
  /** Writes a line that the run's evidence has offered to its `ckpt-triage.toml`. */
  declare: z.strictObject({ run: path, line: z.string().max(10_000), trustMount }),
  declareDead: z.strictObject({ run: path }),
  putBack: z.strictObject({ id, trustMount }),
  /** The ids are those that the user was shown. Whatever has come into the trash since is kept. */
  emptyTrash: z.strictObject({ ids: z.array(id), only: z.array(id).optional(), trustMount }),
  space: nothing,
  previewPrune: z.strictObject(pruning),
  /** The ids are those of the saves that the user was shown as going. No other save goes. */
  prune: z.strictObject({ ...pruning, ids: z.array(id).optional(), forGood: z.boolean().optional(), trustMount }),
  seal: z.strictObject({ acceptChanges: z.boolean().optional(), dropAbsent: z.boolean().optional(), trustMount }),
  verifySums: nothing,
};

const width = z.number().min(100).max(2000);

export const PREFERENCES = {
  quietSeconds: z.number().min(0),
  watchMode: z.enum(WATCH_MODES),
  excludes: z.array(z.string().max(1000)).max(1000),
  notifications: z.boolean(),
  theme: z.enum(THEMES),
  sidebarWidth: width,
  detailsWidth: width,
};

export const REQUESTS = {
  ...FOLDER_REQUESTS,
  setPreferences: z.strictObject(PREFERENCES).partial(),
  /** A window that nobody sees is kept up to date less eagerly. */
  setHidden: z.strictObject({ hidden: z.boolean() }),
  /** The user has read a result that the host kept. */
  dismissResult: z.strictObject({ id: z.number() }),
  open: z.strictObject({ path }),
  openSample: nothing,
  /** Shows the system's dialog. */
  chooseFolder: nothing,
  /** Lists folders, for a host with no dialog. */
  browse: z.strictObject({ path: path.optional() }),
  /** Answers what ssh has asked. Without an answer, logging in is given up. */
  answerPrompt: z.strictObject({
    id: z.number(),
    answer: z
      .string()
      .max(1000)
      .regex(/^[^\n\0]*$/)
      .optional(),
  }),
  /** Shows an item in the file manager. */
  reveal: z.strictObject({ item: path }),
};

export type Method = keyof typeof REQUESTS;
export type FolderMethod = keyof typeof FOLDER_REQUESTS;
export type Arguments<M extends Method> = z.infer<(typeof REQUESTS)[M]>;

export interface FixOutcome {
  fix: Fix;
  /** It went to the trash, though it was to be deleted for good, since it holds the run's newest whole weights. */
  isSpared?: boolean;
  /** Why it was not applied. */
  refusal?: string;
  /** There was no room for the trash or its journal. */
  diskFull?: boolean;
  /** The mount cannot prove it safe, so it takes `trustMount`. */
  untrustedMount?: boolean;
  /** The storage hung or went away. */
  mountDown?: boolean;
  /** It stopped partway, and `refusal` says how things stand. Any other refusal has changed nothing. */
  unfinished?: boolean;
  /** Its turn never came, since the command was stopped or the storage went away. */
  notBegun?: boolean;
}

export interface FixResult {
  /** What to undo, if anything went through the trash. */
  batch?: string;
  outcomes: FixOutcome[];
  /** Interrupted fixes that were taken back first. */
  recovered: string[];
}

export interface PruneResult extends FixResult {
  /** Each save's fate, as it stood after the deep check. */
  runs: RunPruning[];
  /** Why a `SHA256SUMS` still names what has gone. */
  warning?: string;
}

export interface UndoResult {
  /** The summaries of the fixes that were taken back. */
  undone: string[];
  /** The folders in which they were. */
  runs: string[];
  refusal?: string;
  untrustedMount?: boolean;
}

/** What one `fix` did to one run. */
export interface Change {
  id: string;
  /** The same for all the changes of one `fix`. */
  batch: string;
  /** The run, or other folder, that was changed. */
  run: string;
  /** ISO 8601. */
  time: string;
  by: string;
  summary: string;
}

export interface CheckedChange extends Change {
  undoable: boolean;
  /** Why it is not. */
  obstacle?: string;
}

export interface TrashItem {
  id: string;
  /** Where it is now. */
  path: string;
  from?: string;
  bytes: number;
  /** The room that purging it frees. */
  diskBytes?: number;
  time?: string;
  by?: string;
  /** Why emptying the trash leaves it. */
  kept?: string;
  /** It is kept for holding its run's newest whole weights, and is deleted only if it is named. */
  isSpared?: boolean;
}

export interface PurgeResult {
  purged: TrashItem[];
  /** What was to go and is still there. Each says why. */
  left: TrashItem[];
  untrustedMount?: boolean;
}

export interface FolderChoices {
  path: string;
  /** Absent at the top of what may be opened. */
  parent?: string;
  folders: { name: string; path: string }[];
}

export interface CheckSummary {
  text: string;
  hasProblems: boolean;
}

/** The root mean square of a sample of a save's weights. Null if that is not finite. */
export interface WeightSize {
  path: string;
  size: number | null;
}

interface Results {
  weighSaves: WeightSize[];
  planRollBack: Fix;
  applyFixes: FixResult;
  undo: UndoResult;
  history: CheckedChange[];
  deepCheck: CheckSummary;
  verifyResumePoint: CheckSummary;
  putBack: string;
  declare: string;
  emptyTrash: TrashItem[];
  browse: FolderChoices;
  findLastFinite: string;
  inspect: Inspection;
  assessSalvage: SalvagePlan;
  salvage: Salvaged;
  explain: Explanation;
  report: Report;
  space: SpaceUse[];
  previewPrune: RunPruning[];
  prune: PruneResult;
  seal: Sealed[];
  verifySums: Verification;
}

export type Result<M extends Method> = M extends keyof Results ? Results[M] : void;
export type Handlers<M extends Method> = {
  [Name in M]: (args: Arguments<Name>) => Promise<Result<Name>> | Result<Name>;
};

/** Errors cross process boundaries as plain data. */
export type Answer<T> = { ok: true; value: T } | FailedAnswer;

export interface FailedAnswer {
  ok: false;
  message: string;
  refused?: boolean;
  untrustedMount?: boolean;
  /** The storage or the server failed in a way that may pass. */
  isOutage?: boolean;
  /** The page could not reach its host, which so may know nothing of the request. */
  isUnsent?: boolean;
}

interface KeptAnswer<M extends Method> {
  id: number;
  task: M;
  args: Arguments<M>;
  /** The folder that was open, with its host. */
  folder: string;
  answer: Answer<Result<M>>;
}

/** How a long task has ended. The host keeps it until the user has read it, whatever becomes of the page. */
export type KeptResult = KeptAnswer<'seal'> | KeptAnswer<'verifySums'>;

export type OpenState =
  | { phase: 'none' }
  | { phase: 'opening'; path: string }
  | { phase: 'failed'; path: string; message: string }
  | {
      phase: 'open';
      /** The machine that `path` is on, if it is not this one. */
      host?: string;
      path: string;
      file?: string;
      sample: boolean;
      readOnly: boolean;
      /** The file that a saved report was read from, and when that report was made. */
      saved?: string;
      savedAt?: string;
    };

export interface Activity {
  task: 'scan' | 'deep' | 'verify' | 'apply' | 'undo' | 'stillness' | 'purge' | 'salvage' | 'seal' | 'sums';
  files: number;
  bytes: number;
  totalBytes?: number;
  /** Milliseconds since the task began. */
  elapsed: number;
}

export interface Watching {
  mode: WatchMode;
  using: 'events' | 'polling';
  /** The file system's type. */
  storage: string;
  network: boolean;
  note?: string;
}

/** Something that ssh asks, or says, while it logs in. */
export interface LoginPrompt {
  id: number;
  host: string;
  text: string;
  /** A secret is not shown as it is typed. A notice takes no answer. */
  kind: 'secret' | 'question' | 'notice';
}

/** Everything that the page shows, apart from the folders' reports. */
export interface Overview {
  place: OpenState;
  recent: string[];
  prompt: LoginPrompt | null;
  /** What is being sent to a host, while that takes long. */
  connecting: string | null;
  preferences: Preferences;
  activity: Activity | null;
  /** How many tasks wait for their turn. */
  waiting: number;
  results: KeptResult[];
  watching: Watching | null;
  space: Space | null;
  trash: TrashItem[];
  /** The newest first. */
  history: Change[];
  /** If nothing was found, what may be hiding it. */
  emptyBecause: string | null;
  /** Why the report may be out of date. */
  trouble: string | null;
}

/** A folder's report, with only the items that are new or have changed. */
export interface FolderChange extends FolderReport {
  gone: string[];
}

export interface Update extends Partial<Overview> {
  /** Forget every folder first. */
  reset?: boolean;
  changes?: FolderChange[];
}

/** A host as the page sees it. */
export interface Bridge {
  kind: 'desktop' | 'browser';
  request<M extends Method>(method: M, args: Arguments<M>): Promise<Answer<Result<M>>>;
  /** The first update holds everything. */
  subscribe(onUpdate: (update: Update) => void): void;
  onCommand?(listener: (command: Command) => void): void;
  pathOfFile?(file: File): string;
}
