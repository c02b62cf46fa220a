import picomatch from 'picomatch';
import { memoized } from '../model/collections';
import { progressInName } from './steps';

const matcherOf = memoized((glob) => picomatch(glob, { dot: true }));

export const isGlob = (text: string): boolean => text.includes('*');

export const matchesGlob = (path: string, glob: string): boolean => path === glob || matcherOf(glob)(path);

/** The glob for every save of one file: `seed0_step*.pt` for `seed0_step100.pt`. */
export function globOfSeries(name: string): string {
  return progressInName(name)
    .series.replace(/[*?[\]{}()!|\\]/g, '\\$&')
    .replaceAll('#', '*');
}
