import { looseReader } from '../../formats/reader';
import type { FolderLayout } from '../../layout/framework';
import { matchesGlob } from '../../layout/globs';
import type { Shape } from '../../layout/shape';
import { isNamedForStep, mayBePart, showsOneSave, standsBesideSteps, stepFolder } from '../../layout/step-folder';
import { groupBy } from '../../model/collections';
import { holdsTrainingState } from '../../model/facts';
import { baseName, childPath, compareNames } from '../../model/files/paths';
import type { RunConfig } from '../../model/run-config';
import { isNumbered, parseName } from '../../names/name';
import { areCountedSaves, type Readers } from './counted-folders';
import type { FolderToCheck } from './folder-checkpoints';

/** So few are opened because a series of sample folders must stay cheap. */
const FOLDERS_TRIED = 2;
const FILES_TRIED = 4;

/**
 * Finds the step folders that their names do not give away, such as `it0900/worker0/shard.bin` or `mynet-20/body.pt`,
 * by what their files hold. It adds them to `layouts`.
 */
export async function recogniseByContent<Key extends FolderToCheck>(
  readers: Readers,
  config: RunConfig,
  shapes: Map<Key, Shape>,
  layouts: Map<Key, FolderLayout>,
): Promise<void> {
  const { readCache, pass } = readers;
  const { formats } = readCache.frameworks;
  const unknown = [...shapes].filter(([key]) => !layouts.has(key));
  const holdsModel = async ([{ path }, { files, below = [] }]: [Key, Shape]): Promise<boolean> => {
    const tried = [...files, ...below].filter((file) => mayBePart(file, formats)).slice(0, FILES_TRIED);
    const results = await Promise.all(
      tried.map((file) => readCache.read(childPath(path, file), looseReader(baseName(file), formats), pass)),
    );
    return results.some(({ finding }) => finding?.verdict === 'whole' && holdsTrainingState(finding.facts));
  };
  const isDeclared = (name: string): boolean => config.series?.some((glob) => matchesGlob(name, glob)) === true;
  const recognise = async (series: [Key, Shape][]): Promise<void> => {
    const named = series.filter(
      ([, shape]) => (isNamedForStep(shape) || isDeclared(shape.name)) && showsOneSave(shape, formats),
    );
    // Two, since the newest may be torn.
    const tried = named.toSorted(([, a], [, b]) => compareNames(b.name, a.name)).slice(0, FOLDERS_TRIED);
    const areSaves =
      named.length > 0
        ? (await Promise.all(tried.map(holdsModel))).includes(true)
        : await areCountedSaves(readers, series);
    if (!areSaves) return;
    const beside = series.length > 1 ? unknown.filter(([, shape]) => standsBesideSteps(shape, formats)) : [];
    for (const [key] of [...(named.length > 0 ? named : series), ...beside])
      layouts.set(key, stepFolder.folder as FolderLayout);
  };
  const numbered = unknown.filter(([, { name }]) => isNumbered(parseName(name)));
  await Promise.all([...groupBy(numbered, ([, { name }]) => parseName(name).pattern).values()].map(recognise));
}
