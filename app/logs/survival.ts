import type { Count, LogLine } from './lines';

/** A job that is told to stop has seconds left, in which it trains on by less than this, or a tenth of its way. */
const STEPS_OF_GRACE = 100;

const compare = (a: Count, b: Count): number => a.epoch - b.epoch || a.step - b.step;

const isFarBeyond = (step: number, before: number): boolean => step - before >= Math.max(STEPS_OF_GRACE, before / 10);

/** Whether a counter rises from one line to the next, both after `at`. A summary gives each of its figures only once. */
export const risesAfter = ({ count }: LogLine, at: number): boolean =>
  count?.previous !== undefined && count.previous.index > at && compare(count, count.previous) > 0;

/** Whether a job does nothing more before it is gone, as after a save that its handler of errors made. */
const leavesAfter = (lines: LogLine[], at: number): boolean =>
  lines.find(({ kind, isLeaving }, index) => index > at && (isLeaving || kind === 'progress' || kind === 'exception'))
    ?.isLeaving === true;

/**
 * The index of the line that shows that the job outlived the trouble at `at`, or -1. A job that `isDoomed` may still
 * train a little, save once and call itself finished, so only a new try outlives that.
 */
export function survivedAt(lines: LogLine[], at: number, isDoomed = false): number {
  const earlier = lines.findLast(({ kind }, index) => index < at && ['start', 'progress', 'save'].includes(kind));
  const reached = lines.findLast(({ count }, index) => index < at && count?.step)?.count?.step;
  /** Where each counter stood at the trouble. */
  const stood = new Map<string, Count | undefined>();
  let lastSave: LogLine | undefined;
  let [wentOn, wentOnSinceSave] = [false, false];
  for (let index = at; index < lines.length; index++) {
    const line = lines[index];
    if (!line || line.kind === 'frame') continue;
    if (line.isLeaving) [isDoomed, wentOn] = [true, false];
    const { kind, count } = line;
    if (index === at) continue;
    // One rank may fail while the others are still starting.
    if (kind === 'start' && (isDoomed || (earlier && earlier.kind !== 'start'))) return index;
    if (kind === 'finish' && (!isDoomed || wentOn)) return index;
    if (kind === 'save') {
      const step = count?.step || undefined;
      const isFar = isFarBeyond(step ?? 0, reached ?? Infinity);
      const isLater = isFar || ((step ?? Infinity) > (reached ?? 0) && !leavesAfter(lines, index));
      if (isDoomed ? lastSave && (wentOnSinceSave || risesAfter(line, at)) : isLater) return index;
      wentOn ||= isFar;
      [lastSave, wentOnSinceSave] = [line, false];
    } else if (count) {
      if (!stood.has(count.name)) stood.set(count.name, count.previous);
      if (!risesAfter(line, at)) continue;
      const before = stood.get(count.name);
      const lead = before ? compare(count, before) : 1;
      if (lead > 0 && (!isDoomed || isFarBeyond(count.step, before?.step ?? reached ?? 0))) return index;
      // A new try goes back to its last save. A bar goes back whenever its loop begins again.
      if (lead < 0 && isDoomed && !count.isBar) return index;
      if (lead > 0) wentOn = wentOnSinceSave = true;
    }
  }
  return -1;
}
