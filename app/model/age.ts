import { Failure } from './failure';

const DAY = 86_400;
const UNIT_SECONDS: Record<string, number> = {
  s: 1,
  min: 60,
  h: 3600,
  d: DAY,
  w: 7 * DAY,
  mo: 31 * DAY,
  y: 366 * DAY,
};

/** Reads an age such as `36h` or `1w3d`, as seconds. A bare `m` is months to restic and minutes to others, so it is refused. */
export function parseAge(text: string): number {
  const part = /(\d+(?:\.\d+)?)(s|min|h|d|w|mo|y)/g;
  const seconds = [...text.matchAll(part)].reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0),
    0,
  );
  if (seconds > 0 && Number.isFinite(seconds) && text.replace(part, '').trim() === '') return seconds;
  throw new Failure('Give an age such as 36h or 1w3d. The units are s, min, h, d, w, mo and y.');
}
