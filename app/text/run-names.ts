import { groupBy } from '../model/collections';
import { ROOT } from '../model/files/paths';

/** Folders that say what they hold, and not whose it is. */
const PLAIN_FOLDER =
  /^(checkpoints?|ckpts?|chkpts?|weights|models?|saved?_?models?|saves?|snapshots?|outputs?|out|variables)$/i;
/** Names that mean something only after their parent's. */
const COUNTED_FOLDER = /^(version_\d+|lightning_logs|\d+|[\d_-]+)$/;

export const isPlainFolder = (name: string): boolean => PLAIN_FOLDER.test(name);

/** What people call the run in a folder: `detect/train3` for `detect/train3/weights`. `root` is the opened folder. */
function runName(folder: string, root: string): string {
  const above = root.split(/[\\/]/).filter(Boolean);
  const names = folder === ROOT ? [] : folder.split('/');
  for (;;) {
    while (PLAIN_FOLDER.test(names.at(-1) ?? '')) names.pop();
    if (names.length > 0 && (folder !== ROOT || !COUNTED_FOLDER.test(names[0] ?? ''))) return names.join('/');
    const parent = above.pop();
    if (parent === undefined) return names.join('/') || (folder === ROOT ? root : folder);
    names.unshift(parent);
  }
}

/** Each run's name, by its path. Runs that would share a name keep their paths. */
export function nameRuns(folders: string[], root: string): Map<string, string> {
  const byName = groupBy(folders, (folder) => runName(folder, root));
  return new Map(
    [...byName].flatMap(([name, own]) =>
      own.map((folder) => [folder, own.length === 1 || folder === ROOT ? name : folder] as const),
    ),
  );
}
