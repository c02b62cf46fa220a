import { bakRotation } from './bak-rotation';
import { latestPointer } from './latest-pointer';
import type { Layout, Leftover, PointerDialect } from './layout';
import { claimOf, mayBeCheckpoint, stemOf } from './names';
import { progressInName } from './steps';
import { tempRename } from './temp-rename';

/** Where two layouts claim a name, the earlier wins. */
const LAYOUTS: Layout[] = [latestPointer, tempRename, bakRotation];

function firstAnswer<T>(ask: (layout: Layout) => T | undefined): T | undefined {
  for (const layout of LAYOUTS) {
    const answer = ask(layout);
    if (answer !== undefined) return answer;
  }
  return undefined;
}

export function dialectOf(name: string): PointerDialect | undefined {
  return firstAnswer((layout) => layout.pointer?.(name));
}

export function leftoverOf(name: string, siblings: readonly string[] = []): Leftover | undefined {
  const leftover = firstAnswer((layout) => layout.leftover?.(name));
  if (!leftover || stemOf(leftover.of) !== leftover.of || siblings.includes(leftover.of)) return leftover;
  // `step_300.tmp` beside `step_200.pt`: the writer swaps the extension instead of adding one.
  const { series } = progressInName(leftover.of);
  const model = siblings.find((other) => claimOf(other) !== 'none' && progressInName(stemOf(other)).series === series);
  return model ? { ...leftover, of: leftover.of + model.slice(stemOf(model).length) } : leftover;
}

/** Whether a file of this name could ever appear in the report. */
export function isOfInterest(name: string): boolean {
  const loaded = leftoverOf(name)?.of ?? name;
  return dialectOf(loaded) !== undefined || (mayBeCheckpoint(name) && mayBeCheckpoint(loaded));
}
