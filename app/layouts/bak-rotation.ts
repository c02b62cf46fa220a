import type { Layout } from './layout';

/** The writer asserts that `NAME.bak` is absent, moves `NAME` there, writes `NAME` in place, and removes the `.bak`. */
export const bakRotation: Layout = {
  leftover(name) {
    const of = /^(.+)\.bak$/is.exec(name)?.[1];
    return of === undefined ? undefined : { kind: 'backup', of };
  },
};
