/** The one contract between the page and its hosts: what it may ask, and what it is told. */
import { z } from 'zod';
import { path } from '../commands/fields';
import type { ArgumentsOf, EngineMethod, FolderMethod, ResultOf } from '../commands/table';
import type { FailedAnswer } from '../failure';
import { WATCH_MODES, type FolderReport, type Space } from '../report';
import type { Change, TrashItem } from '../results/changes';
import type { MenuCommand } from './menu';
import type { FolderChoices } from './opening';
import { LONGEST_QUIET_SECONDS, THEMES, type Preferences } from './preferences';

export type WatchMode = (typeof WATCH_MODES)[number];

const width = z.number().min(100).max(2000);

export const PREFERENCES = {
  quietSeconds: z
    .number()
    .min(0)
    .transform((seconds) => Math.min(seconds, LONGEST_QUIET_SECONDS)),
  watchMode: z.enum(WATCH_MODES),
  excludes: z.array(z.string().max(1000)).max(1000),
  notifications: z.boolean(),
  theme: z.enum(THEMES),
  sidebarWidth: width,
  detailsWidth: width,
};

const nothing = z.strictObject({});

/** What the page asks of its host. What it asks of the open folder is in the table of commands. */
export const HOST_REQUESTS = {
  setPreferences: z.strictObject(PREFERENCES).partial(),
  /** A window that nobody sees is kept up to date less eagerly. */
  setHidden: z.strictObject({ hidden: z.boolean() }),
  /** The user has read a result that the host kept. */
  dismissResult: z.strictObject({ id: z.number() }),
  /** What is open stays so if the path cannot be reached. A path that was typed may have stray quotes or spaces. */
  open: z.strictObject({ path, isTyped: z.boolean().optional() }),
  /** Gives up on what is being opened or listed. */
  cancelOpening: nothing,
  forgetRecent: z.strictObject({ path }),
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

export type HostMethod = keyof typeof HOST_REQUESTS;
export type Method = HostMethod | FolderMethod;

export type Arguments<M extends HostMethod | EngineMethod> = M extends HostMethod
  ? z.infer<(typeof HOST_REQUESTS)[M]>
  : ArgumentsOf<Exclude<M, HostMethod>>;
export type Result<M extends Method> = M extends FolderMethod ? ResultOf<M> : M extends 'browse' ? FolderChoices : void;
export type HostHandlers = { [M in HostMethod]: (args: Arguments<M>) => Promise<Result<M>> | Result<M> };

/** Errors cross process boundaries as plain data. */
export type Answer<T> = { ok: true; value: T } | FailedAnswer;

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
  task: 'scan' | 'deep' | 'verify' | 'apply' | 'undo' | 'stillness' | 'purge' | 'salvage' | 'export' | 'seal' | 'sums';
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
  /** It has just been answered, so the answer was wrong. */
  isRepeat: boolean;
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
  /** Rises whenever something in a trash may have changed. */
  stocktakes: number;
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
  onCommand?(listener: (command: MenuCommand) => void): void;
  pathOfFile?(file: File): string;
}
