import { known, type Known } from '../model/evidence';
import { formatNumber } from '../text/wording';

/** What the earlier saves of a series show about the parts of the newest. */

/** Some file systems keep times to two seconds. */
export const SAME_TIME_MS = 2000;
/** Files that are closer in time than this have more likely been copied together than written one after the other. */
export const APART_MS = 60_000;
/** A large part takes minutes to write, but an evaluation that follows a save takes much of the time to the next. */
export const SAME_SAVE_MS = 120_000;
export const SHARE_OF_INTERVAL = 0.1;

/** A save's files, each by the place that it has in every save. */
export type Parts = ReadonlyMap<string, { name: string; modified: number; size: number }>;

export const startOf = (parts: Parts): number =>
  [...parts.values()].reduce((start, { modified }) => Math.min(start, modified), Infinity);

export class Habits {
  private readonly starts: number[];
  private readonly span: number;

  /** `earlier` are the saves before the newest, the oldest first. There must be one. */
  constructor(
    private readonly newest: Parts,
    private readonly earlier: Parts[],
  ) {
    this.starts = earlier.map(startOf);
    this.span = Math.max(SAME_SAVE_MS, SHARE_OF_INTERVAL * (startOf(newest) - (this.starts.at(-1) as number)));
  }

  /** Why the job is known to write this part, if every earlier save has it, written with the rest. */
  of(place: string): Known | undefined {
    const { earlier, starts, span } = this;
    if (!earlier.every((parts, at) => (parts.get(place)?.modified ?? NaN) - (starts[at] as number) <= span))
      return undefined;
    const count = earlier.length === 2 ? 'Both' : `All ${formatNumber(earlier.length)}`;
    const who = earlier.length === 1 ? 'The save before it has' : `${count} saves before it have`;
    return known(`${who} such a file, written with the rest.`);
  }

  /** Whether it has what the save before wrote last. No kill leaves that, so the script has changed or meant it. */
  seemsFinished(): boolean {
    const [last, beforeLast] = [...(this.earlier.at(-1) ?? [])].sort(([, a], [, b]) => b.modified - a.modified);
    return !!last && this.newest.has(last[0]) && last[1].modified - (beforeLast?.[1].modified ?? 0) >= 1;
  }
}
