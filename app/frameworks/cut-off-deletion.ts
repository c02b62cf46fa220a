import type { Framework } from '../layout/framework';
import { torn } from '../model/finding';

/** The name that `--no-trash` gives to what it is deleting, on a disk with no room for a journal. */
const DOOMED = /(^|\/)\.\d{8}T\d{9}Z-[\da-f]{6}\.trashed$/;
const REASON = 'It was being deleted for good, and that was cut off.';

/** What such a deletion leaves is never a save, however whole it is. */
export const cutOffDeletion: Framework = {
  auxiliary: {
    path: DOOMED,
    inspect: () => ({ role: 'temp', status: 'orphaned', reason: REASON, remedy: { does: 'delete' } }),
  },
  folder: {
    recognises: ({ name }) => DOOMED.test(name),
    inspect(checklist) {
      checklist.leftover = { kind: 'temp', of: 'an old save', isNameless: true };
      checklist.holdsNothingElse = true;
      checklist.faults.push(torn(REASON));
      return Promise.resolve();
    },
  },
};
