import { parseName } from '../names/name';
import { isDesktopLitter, isHeldOpen } from './file-kinds';
import type { FolderLayout } from './framework';
import type { FrameworkRegistry } from './registry';
import type { Shape } from './shape';
import { isStepName, standsBesideSteps, stepFolder } from './step-folder';

/** Which of the folders that share a parent are checkpoints, and whose. */
export function recogniseFolders<Key>(shapes: Map<Key, Shape>, frameworks: FrameworkRegistry): Map<Key, FolderLayout> {
  const { folderLayouts, formats } = frameworks;
  const seriesOf = ({ name }: Shape): string => parseName(name).pattern;
  // A folder that holds numbered checkpoints is a run, whatever else it holds.
  const candidates = [...shapes].filter(([, shape]) => !shape.subfolders.some((name) => frameworks.showsRun(name)));
  const own = new Map(
    candidates.map(([key, shape]) => [key, folderLayouts.find((layout) => layout.recognises(shape, formats))]),
  );

  const habits = new Map<string, FolderLayout>();
  const rank = (layout: FolderLayout | undefined): number => (layout ? folderLayouts.indexOf(layout) : Infinity);
  for (const [key, shape] of candidates) {
    const layout = own.get(key);
    if (layout && seriesOf(shape) !== shape.name && rank(layout) < rank(habits.get(seriesOf(shape))))
      habits.set(seriesOf(shape), layout);
  }

  const hasSteps = [...habits.values()].includes(stepFolder.folder as FolderLayout);

  // A save that stopped early has too few files to be known by, but its name is like its neighbours'.
  return new Map(
    candidates.flatMap(([key, shape]): [Key, FolderLayout][] => {
      const habit = habits.get(seriesOf(shape));
      const isEmpty = [...shape.entries.keys()].every((name) => isHeldOpen(name) || isDesktopLitter(name));
      const follows = rank(habit) < rank(own.get(key)) && (isEmpty || habit?.resembles?.(shape, formats));
      const byName = isEmpty ? folderLayouts.find(({ ownNames }) => ownNames?.test(shape.name)) : undefined;
      // Whatever else a step's folder holds, it is a save if its neighbours are. Their layout says what it lacks.
      const isLikeThem = !own.get(key) && isStepName(shape.name) && stepFolder.folder?.resembles?.(shape, formats);
      // One that is known only as a step's folder goes by the framework that saved the others.
      const isVague = own.get(key) === stepFolder.folder && habit?.claimsNeighbours === true;
      const layout = follows || isVague ? habit : (own.get(key) ?? byName ?? (isLikeThem ? habit : undefined));
      if (layout) return [[key, layout]];
      return hasSteps && standsBesideSteps(shape, formats) ? [[key, stepFolder.folder as FolderLayout]] : [];
    }),
  );
}
