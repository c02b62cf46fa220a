import picomatch from 'picomatch';
import { memoized } from '../model/collections';

const matcherOf = memoized((glob) => picomatch(glob, { dot: true }));

export const isGlob = (text: string): boolean => text.includes('*');

export const matchesGlob = (path: string, glob: string): boolean => path === glob || matcherOf(glob)(path);
