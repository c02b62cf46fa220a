import { LOADING, type LogLine } from '../logs/lines';
import { parentPath, ROOT } from '../model/files/paths';
import type { Report } from '../model/report';
import { isPlainFolder } from '../text/run-names';
import type { LastError } from './last-error';

const MOST_PATHS = 2000;
const MOST_NAMES = 40;
const OPENS = /\b(load|load_file|open)\(['"]/;

/** A path that a log gives. */
export interface Mention {
  /** As the log has it. */
  text: string;
  names: string[];
  /** Whether the error itself has it, a line about loading before the error, or any other line. */
  role: 'error' | 'loading' | 'other';
  /** Where that is under the opened folder, if the log leaves no doubt. It need not exist. */
  path?: string;
}

export const namesOf = (path: string): string[] => path.split(/[\\/]/).filter((name) => name !== '' && name !== '.');

function pathsIn({ text, kind }: LogLine): string[] {
  const quoted = [...text.matchAll(/(['"])([^'"]+)\1/g)].map((match) => match[2] ?? '');
  // Of a traceback, only a path that the script spells out to open it.
  if (kind === 'frame')
    return OPENS.test(text) ? quoted.filter((path) => /\/\w/.test(path) && !/[{}%]/.test(path)) : [];
  // A path with spaces is whole only between quotes, or where it ends the line.
  const start = text.lastIndexOf(' /');
  const last = start < 0 ? [] : [text.slice(start + 1).replace(/\.$/, '')].filter((path) => !/['"]| [^/]*$/.test(path));
  const words = text
    .split(/[\s'"`,;:()[\]<>{}]+/)
    .map((word) => word.replace(/^-*[\w.-]*(path|dir|resume|load|ckpt|checkpoint|file)[\w-]*=|\.+$/gi, ''));
  return [...quoted, ...words, ...last].filter(
    (word) => /[\\/.]\w|[a-z][-_]?\d/i.test(word) && /[a-z]/i.test(word) && !/\.(py|cc|cpp|h|so)$/.test(word),
  );
}

/** Finds a log's paths under the opened folder. The cluster may know that folder by another path, so ends are matched. */
class Locator {
  private readonly rootNames: string[];
  private readonly items: Set<string>;
  /** The folders that hold items, and are none themselves. */
  private readonly folders = new Set<string>();

  constructor({ root, items }: Report) {
    this.rootNames = namesOf(root);
    this.items = new Set(items.flatMap(({ path, loadedAs }) => (loadedAs ? [path, loadedAs] : path)));
    for (const { path, partOf } of items) {
      for (let folder = parentPath(partOf ?? path); folder !== ROOT; folder = parentPath(folder))
        this.folders.add(folder);
    }
  }

  locate(names: string[], isAbsolute: boolean): string | undefined {
    let best: { path: string; matched: number } | undefined;
    for (let start = 0; start <= names.length; start++) {
      const under = (count: number): string => names.slice(start, start + count).join('/');
      let [above, below] = [0, 0];
      while (above < start && names[start - above - 1] === this.rootNames.at(-above - 1)) above++;
      while (start + below < names.length && this.folders.has(under(below + 1))) below++;
      const isItem = this.items.has(under(below + 1));
      // Every run has a `checkpoints/last.pt`. So a folder with a name of its own must match, or all that the log gives.
      const isOwnName = names.slice(start - above, start + below).some((name) => !isPlainFolder(name));
      const isWhole = above === start && (isAbsolute ? above === this.rootNames.length : isItem);
      const matched = above + below + Number(isItem);
      if ((isOwnName || isWhole) && matched > (best?.matched ?? -1)) best = { path: under(Infinity) || ROOT, matched };
    }
    return best?.path;
  }
}

/** The paths that bear on an error, the most telling first: its own, then the last that was loaded, then the rest. */
export function findMentions({ lines, before, line }: LastError, report: Report): Mention[] {
  const locator = new Locator(report);
  const earlier = before.toReversed();
  const byRole: [Mention['role'], LogLine[]][] = [
    ['error', [...(line ? [line] : []), ...lines.filter(({ kind }) => kind === 'exception')]],
    ['loading', [...lines, ...earlier].filter(({ kind, text }) => kind === 'frame' || LOADING.test(text))],
    ['other', [...lines, ...earlier]],
  ];
  const mentions = new Map<string, Mention>();
  for (const [role, own] of byRole) {
    for (const text of own.flatMap(pathsIn)) {
      const names = namesOf(text).slice(-MOST_NAMES);
      if (mentions.has(text) || mentions.size >= MOST_PATHS || names.length === 0 || names.includes('..')) continue;
      mentions.set(text, { text, names, role, path: locator.locate(names, /^([a-z]:)?[\\/]/i.test(text)) });
    }
  }
  return [...mentions.values()];
}

/** How many of a path's last names a mention ends in, and whether that is all of the mention. */
export function overlapOf(absolute: string, { names }: Pick<Mention, 'names'>): { length: number; isWhole: boolean } {
  const own = namesOf(absolute);
  let length = 0;
  while (length < names.length && names.at(-length - 1) === own.at(-length - 1)) length++;
  return { length, isWhole: length === names.length };
}
