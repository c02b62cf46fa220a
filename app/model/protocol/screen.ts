/** How the command line wants its text. */

export interface Screen {
  colour: boolean;
  /** Absent for a pipe. */
  columns?: number;
}

export interface ReportStyle {
  /** As the user typed it. */
  path: string;
  /** The path and flags for the commands that are suggested, quoted for a shell. */
  target: string;
  /** List healthy items too. */
  all: boolean;
  json: boolean;
  /** The path was a file's. */
  isFile: boolean;
  screen: Screen;
}
