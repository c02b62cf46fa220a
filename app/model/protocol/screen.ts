/** How the command line wants its text. */

export interface Screen {
  colour: boolean;
  /** Absent for a pipe. */
  columns?: number;
}

export interface ReportStyle {
  /** As the user typed it. */
  path: string;
  /** The flags that a suggested command must repeat, quoted for a shell. */
  flags: string;
  /** Give each verdict's grounds. */
  why: boolean;
  /** List healthy items too. */
  all: boolean;
  json: boolean;
  /** A search for NaN was asked for. */
  values: boolean;
  /** The path was a file's. */
  isFile: boolean;
  screen: Screen;
}
