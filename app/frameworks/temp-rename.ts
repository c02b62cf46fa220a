import type { Framework } from '../layout/framework';

/** `NAME.tmp.PID` and `NAME.tmp`, and the near spellings `NAME.tmp-PID` and `NAME.PID.tmp`. */
const TEMP_NAMES = [/^(.+\.[a-z]+)\.\d+\.tmp$/i, /^(.+)\.te?mp(?:[-._]?\d+|[-._][\da-f-]{8,})?$/i];

/** The writer fills a temp file and renames it. It removes only a temp file of its own pid, so others pile up. */
export const tempRename: Framework = {
  leftover(name) {
    const of = TEMP_NAMES.map((pattern) => pattern.exec(name)?.[1]).find(Boolean);
    return of === undefined ? undefined : { kind: 'temp', of };
  },
};
