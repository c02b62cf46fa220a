import type { Framework } from '../layout/framework';
import { isStepName } from '../layout/step-folder';

/** `NAME.tmp.PID` and `NAME.tmp`, and the near spellings `NAME.tmp-PID` and `NAME.PID.tmp`. */
const TEMP_NAMES = [/^(.+\.[a-z]+)\.\d+\.tmp$/i, /^(.+)\.te?mp(?:[-._]?\d+|[-._][\da-f-]{8,})?$/i];

/** `NAME.tmp_write` and the like. They count only if NAME is a checkpoint's. */
const OTHER_SUFFIX = /^(.+)\.(?:te?mp[-_.]\w+|part|partial|incomplete|in_?progress|writing|saving)$/i;
/** `tmp_NAME`, `STEM.tmp.EXT` and `NAME.new`, which may also be what a person has called a finished file. */
const DOUBTFUL_NAMES = [/^\.?tmp[-_.](.+)()$/i, /^(.+)[-_.]tmp(\.[a-z.]+)?$/i, /^(.+)\.new()$/i];

/** The job fills a temp file and renames it. It removes only a temp file of its own pid, so others pile up. */
export const tempRename: Framework = {
  leftover(name, formats) {
    const of = TEMP_NAMES.map((pattern) => pattern.exec(name)?.[1]).find(Boolean);
    if (of !== undefined) return { kind: 'temp', of };
    const isSave = (meant: string): boolean => formats.claimOf(meant) !== undefined || isStepName(meant);
    const suffixed = OTHER_SUFFIX.exec(name)?.[1];
    if (suffixed && isSave(suffixed)) return { kind: 'temp', of: suffixed };
    const meant = DOUBTFUL_NAMES.map((pattern) => pattern.exec(name)?.slice(1).join('')).find(Boolean);
    return meant && isSave(meant) ? { kind: 'temp', of: meant, isDoubtful: true } : undefined;
  },
};
