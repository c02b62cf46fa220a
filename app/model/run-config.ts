export const CONFIG_FILE = 'ckpt-triage.toml';

/** A file with no `version` key has this one. */
export const CONFIG_VERSION = 1;

/** What the user has told us of a run, in `ckpt-triage.toml`. The lists hold globs. */
export interface RunConfig {
  /** What a restart opens: a checkpoint's name, a pointer's name, `highest`, or a glob for the highest of one series. */
  loads?: string;
  /** Separate lines of saves. */
  series?: string[];
  /** Files of one step that make one save. */
  together?: string[];
  /** What a step folder is torn without. */
  needs?: string[];
  /** What is never a checkpoint, by its path from the file's folder. */
  data?: string[];
  /** The absolute path of the file's folder, with `/`. Absent if there is no file. */
  folder?: string;
  /** Why the file cannot be used. The run is then left alone, since the file may say what makes a fix unsafe. */
  fault?: string;
}

export const HIGHEST = 'highest';

export const NO_CONFIG: RunConfig = {};

/** A JSON string or list of strings is also a TOML one. */
export function configLine(key: Exclude<keyof RunConfig, 'folder' | 'fault'>, value: string | string[]): string {
  const spell = (text: string): string => JSON.stringify(text).replaceAll('\x7f', '\\u007f');
  return `${key} = ${typeof value === 'string' ? spell(value) : `[${value.map(spell).join(', ')}]`}`;
}
