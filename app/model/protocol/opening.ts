/** How a host asks the engine to open a folder. */

export interface Opening {
  path: string;
  timeoutSeconds: number;
  /** Nothing outside this folder or file may be opened. */
  within?: string;
}

export interface SessionOptions extends Opening {
  quietSeconds: number;
  excludes: string[];
  readOnly: boolean;
  /** Whether reports are sent as they change, for a window. */
  streaming: boolean;
  /** Only each run's verdict is wanted, so older saves may be left unread. */
  newestOnly?: boolean;
  /** No deep check will be asked for. */
  quickOnly?: boolean;
  /** How many files, or folders, are read at once. */
  jobs?: number;
  bytesPerSecond?: number;
  /** The user vouches for a mount that cannot prove a change safe. */
  trustMount?: boolean;
  /** Files that seem to be on tape are read too. */
  recall?: boolean;
}

export interface FolderChoices {
  path: string;
  /** Absent at the top of what may be opened. */
  parent?: string;
  folders: { name: string; path: string }[];
}

/** Whether the window takes a file for a saved report. Its content then decides. */
export const isReportName = (path: string): boolean => /\.(json|md)$/i.test(path);
