import picomatch from 'picomatch';

/** A pattern with no `/` matches a name at any depth, as in a `.gitignore`. */
export function excluding(patterns: string[]): (path: string) => boolean {
  const globs = patterns.map((pattern) => pattern.replace(/^\.\/|\/+$/g, '')).filter(Boolean);
  if (globs.length === 0) return () => false;
  const matches = picomatch(
    globs.map((glob) => (glob.includes('/') ? glob.replace(/^\//, '') : `**/${glob}`)),
    { dot: true },
  );
  return (path) => matches(path);
}
