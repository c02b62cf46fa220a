import { known, type Known } from '../model/evidence';
import { formatNumber } from '../text/wording';

/** What the earlier saves of a series show about the parts of the newest. */

/** Files that are closer in time than this have more likely been copied together than written one after the other. */
export const APART_MS = 60_000;
/** A large part takes minutes to write, but an evaluation that follows a save takes much of the time to the next. */
const SAME_SAVE_MS = 120_000;
const SHARE_OF_INTERVAL = 0.1;

/** How long after the rest of its save a part may be written, given when the saves were. */
export function writingSpan(times: number[]): number {
  const gaps = times.slice(1).map((time, index) => time - (times[index] as number));
  return Math.max(SAME_SAVE_MS, SHARE_OF_INTERVAL * (gaps.at(-1) ?? 0));
}

export function describeHabit(saves: number): Known {
  const who =
    saves === 1
      ? 'The save before it has'
      : `${saves === 2 ? 'Both' : `All ${formatNumber(saves)}`} saves before it have`;
  return known(`${who} such a file, written with the rest.`);
}
