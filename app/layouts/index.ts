import { isDefined, memoized } from '../collections';
import type { Reader } from '../formats/reader';
import { accelerate } from './accelerate';
import type { LooseVerdict } from './artifact';
import { bakRotation } from './bak-rotation';
import { deepSpeed } from './deepspeed';
import { distributedCheckpoint } from './distributed-checkpoint';
import { latestPointer } from './latest-pointer';
import type { FolderLayout, Layout, Leftover, PointerDialect, Shape, StoreLayout, Writer } from './layout';
import { lightning } from './lightning';
import { megatron } from './megatron';
import { modelFolder } from './model-folder';
import { claimOf, isHeldOpen, mayBeCheckpoint, stemOf } from './names';
import { nemo } from './nemo';
import { orbax } from './orbax';
import { rendezvous } from './rendezvous';
import { safetensorsTemp } from './safetensors-temp';
import { salvaged } from './salvaged';
import { shardCache } from './shard-cache';
import { stepFolder } from './step-folder';
import { progressInName } from './steps';
import { tempRename } from './temp-rename';
import { torchtitan } from './torchtitan';
import { trainer } from './trainer';
import { transfers } from './transfers';

/** Where two layouts claim a name or a folder, the earlier wins. */
const LAYOUTS: Layout[] = [
  ...[
    nemo,
    orbax,
    trainer,
    accelerate,
    deepSpeed,
    megatron,
    torchtitan,
    distributedCheckpoint,
    modelFolder,
    stepFolder,
  ],
  ...[lightning, shardCache, salvaged, transfers, safetensorsTemp, rendezvous, latestPointer, tempRename, bakRotation],
];
const FOLDER_LAYOUTS = LAYOUTS.map(({ folder }) => folder).filter(isDefined);
const LOOSE_LAYOUTS = LAYOUTS.map(({ loose }) => loose).filter(isDefined);

function firstAnswer<T>(ask: (layout: Layout) => T | undefined): T | undefined {
  for (const layout of LAYOUTS) {
    const answer = ask(layout);
    if (answer !== undefined) return answer;
  }
  return undefined;
}

export function dialectOf(name: string, siblings: readonly string[]): PointerDialect | undefined {
  return firstAnswer((layout) => layout.pointer?.(name, siblings));
}

export function writerOfFiles(names: readonly string[]): Writer | undefined {
  return firstAnswer((layout) => layout.writerOf?.(names));
}

export function storeOf(names: ReadonlySet<string>): StoreLayout | undefined {
  return firstAnswer(({ store }) => (store?.recognises(names) ? store : undefined));
}

export function barsTrash(names: Iterable<string>): boolean {
  return [...names].some((name) => LAYOUTS.some((layout) => layout.barsTrash?.(name)));
}

const leftoverByName = memoized((name) => firstAnswer((layout) => layout.leftover?.(name)));

export function leftoverOf(name: string, siblings: readonly string[] = []): Leftover | undefined {
  const leftover = leftoverByName(name);
  if (!leftover || stemOf(leftover.of) !== leftover.of || siblings.includes(leftover.of)) return leftover;
  // `step_300.tmp` beside `step_200.pt`: the writer swaps the extension instead of adding one.
  const { series } = progressInName(leftover.of);
  const model = siblings.find((other) => claimOf(other) !== 'none' && progressInName(stemOf(other)).series === series);
  return model ? { ...leftover, of: leftover.of + model.slice(stemOf(model).length) } : leftover;
}

/** Whether a file of this name could ever appear in the report, or change a verdict in it. */
export function isOfInterest(name: string, siblings: readonly string[] = []): boolean {
  return isWorthOpening(name) || dialectOf(leftoverOf(name)?.of ?? name, siblings) !== undefined;
}

const isWorthOpening = memoized(
  (name) => (mayBeCheckpoint(name) && mayBeCheckpoint(leftoverOf(name)?.of ?? name)) || namesLooseFile(`/${name}`),
);

export function namesLooseFile(location: string): boolean {
  return LOOSE_LAYOUTS.some(({ path }) => path?.test(location));
}

/** Reads a file of no known type, at an absolute path with `/`. */
export function looseReader(location: string): Reader<LooseVerdict> {
  const layouts = LOOSE_LAYOUTS.filter(({ path }) => path?.test(location) ?? true);
  return {
    key: `loose ${layouts.length}`,
    async read(source) {
      for (const layout of layouts) {
        const data = await layout.inspect(source);
        if (data) return { data };
      }
      return {};
    },
  };
}

/** Which of the folders that share a parent are checkpoints, and whose. */
export function recogniseFolders<Key>(shapes: Map<Key, Shape>): Map<Key, FolderLayout> {
  const seriesOf = ({ name }: Shape): string => progressInName(name).series;
  // A folder that holds numbered checkpoints is a run, whatever else it holds.
  const candidates = [...shapes].filter(
    ([, shape]) => !shape.subfolders.some((name) => /^(tmp-)?checkpoint[-_]\d+$/.test(name)),
  );
  const own = new Map(
    candidates.map(([key, shape]) => [key, FOLDER_LAYOUTS.find((layout) => layout.recognises(shape))]),
  );

  const habits = new Map<string, FolderLayout>();
  const rank = (layout: FolderLayout | undefined): number => (layout ? FOLDER_LAYOUTS.indexOf(layout) : Infinity);
  for (const [key, shape] of candidates) {
    const layout = own.get(key);
    const isNumbered = seriesOf(shape) !== shape.name;
    if (layout && isNumbered && rank(layout) < rank(habits.get(seriesOf(shape)))) habits.set(seriesOf(shape), layout);
  }

  // A save that stopped early has too few files to be known by, but its name is like its neighbours'.
  return new Map(
    candidates.flatMap(([key, shape]): [Key, FolderLayout][] => {
      const habit = habits.get(seriesOf(shape));
      const isEmpty = [...shape.entries.keys()].every(isHeldOpen);
      const follows = rank(habit) < rank(own.get(key)) && (isEmpty || habit?.resembles?.(shape));
      const byName = isEmpty ? FOLDER_LAYOUTS.find(({ ownNames }) => ownNames?.test(shape.name)) : undefined;
      const layout = follows ? habit : (own.get(key) ?? byName);
      return layout ? [[key, layout]] : [];
    }),
  );
}
