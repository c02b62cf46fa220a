import picomatch from 'picomatch';

const MOST_REMEMBERED = 3;

/** The paths that the user wants skipped. A pattern with no `/` matches a name at any depth, as in a `.gitignore`. */
export class Excludes {
  /** The first few paths that have been skipped. */
  readonly skipped = new Set<string>();
  private readonly isMatch?: (path: string) => boolean;

  constructor(patterns: string[]) {
    const globs = patterns.map((pattern) => pattern.replace(/^\.\/|\/+$/g, '')).filter(Boolean);
    const anchored = globs.map((glob) => (glob.includes('/') ? glob.replace(/^\//, '') : `**/${glob}`));
    if (anchored.length > 0) this.isMatch = picomatch(anchored, { dot: true });
  }

  readonly matches = (path: string): boolean => {
    if (!this.isMatch?.(path)) return false;
    if (this.skipped.size < MOST_REMEMBERED) this.skipped.add(path);
    return true;
  };
}
