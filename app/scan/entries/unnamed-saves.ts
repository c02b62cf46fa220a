import { looseReader } from '../../formats/reader';
import type { FolderLayout } from '../../layout/framework';
import type { Shape } from '../../layout/shape';
import { isNamedForStep, mayBePart, showsOneSave, stepFolder } from '../../layout/step-folder';
import { groupBy } from '../../model/collections';
import { holdsTrainingState } from '../../model/facts';
import { baseName, childPath, compareNames } from '../../model/files/paths';
import { parseName } from '../../names/name';
import type { ReadPass } from '../reads/file-result';
import type { ReadCache } from '../reads/read-cache';

/** So few are opened because a series of sample folders must stay cheap. */
const FOLDERS_TRIED = 2;
const FILES_TRIED = 4;

/**
 * Finds the step folders in which no name says checkpoint, as in `it0900/worker0/shard.bin`, by what their files hold.
 * It adds them to `layouts`.
 */
export async function recogniseByContent<Key extends { path: string }>(
  readCache: ReadCache,
  pass: ReadPass,
  shapes: Map<Key, Shape>,
  layouts: Map<Key, FolderLayout>,
): Promise<void> {
  const { formats } = readCache.frameworks;
  const holdsModel = async ([{ path }, { files, below = [] }]: [Key, Shape]): Promise<boolean> => {
    const tried = [...files, ...below].filter((file) => mayBePart(file, formats)).slice(0, FILES_TRIED);
    const results = await Promise.all(
      tried.map((file) => readCache.read(childPath(path, file), looseReader(baseName(file), formats), pass)),
    );
    return results.some(({ finding }) => finding?.verdict === 'whole' && holdsTrainingState(finding.facts));
  };
  const candidates = [...shapes].filter(
    ([key, shape]) => !layouts.has(key) && isNamedForStep(shape) && showsOneSave(shape, formats),
  );
  for (const series of groupBy(candidates, ([, { name }]) => parseName(name).pattern).values()) {
    // Two, since the newest may be torn.
    const tried = series.toSorted(([, a], [, b]) => compareNames(b.name, a.name)).slice(0, FOLDERS_TRIED);
    if (!(await Promise.all(tried.map(holdsModel))).includes(true)) continue;
    for (const [key] of series) layouts.set(key, stepFolder.folder as FolderLayout);
  }
}
