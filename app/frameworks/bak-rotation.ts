import type { Framework, LoaderMessage } from '../layout/framework';

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /this should not exist.*\.bak/,
    rank: 'framework',
    meaning: 'An interrupted save left its .bak, and the job will not save while that is there.',
    remedy: 'Restore it if its file is torn. Otherwise delete it.',
    fits: ({ kind }) => kind === 'backup',
  },
];

/** The job asserts that `NAME.bak` is absent, moves `NAME` there, writes `NAME` in place, and removes the `.bak`. */
export const bakRotation: Framework = {
  leftover(name) {
    const of = /^(.+)\.bak$/is.exec(name)?.[1];
    return of === undefined
      ? undefined
      : { kind: 'backup', of, blocksSaveWith: 'AssertionError: this should not exist' };
  },
  messages: MESSAGES,
};
