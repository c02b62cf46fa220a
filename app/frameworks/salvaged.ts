import type { Framework } from '../layout/framework';

/** A salvage that lost nothing stands to the torn file as a whole temp file does. */
export const salvaged: Framework = {
  leftover(name) {
    const of = /^(.+)\.salvaged$/s.exec(name)?.[1];
    return of === undefined ? undefined : { kind: 'temp', of, isSalvage: true };
  },
};
