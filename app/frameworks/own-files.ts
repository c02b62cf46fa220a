import type { Framework } from '../layout/framework';
import { EXPORTS_FOLDER } from '../model/files/paths';

/** What this tool writes itself. */
export const ownFiles: Framework = {
  noRunsIn: { pattern: new RegExp(`/${EXPORTS_FOLDER}(/|$)`), because: 'it lies among the exports' },
  // A salvage that lost nothing stands to the torn file as a whole temp file does.
  leftover(name) {
    const of = /^(.+)\.salvaged$/s.exec(name)?.[1];
    return of === undefined ? undefined : { kind: 'temp', of, isSalvage: true };
  },
};
