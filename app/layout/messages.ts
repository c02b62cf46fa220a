import { isBad, type Cause, type Item } from '../model/report';

/** What the frameworks' lists of error messages share. */

export const FALL_BACK =
  'Use an intact backup or temp file of the same save, or else set it aside and resume from the save before.';

export const isBadItem = ({ status }: Item): boolean => isBad(status);

/** For `LoaderMessage.fits`: a bad item whose path matches. */
export const badAt =
  (path: RegExp) =>
  (item: Item): boolean =>
    isBadItem(item) && path.test(item.path);

/** For `LoaderMessage.fits`: a bad item with this cause. */
export const badFrom =
  (cause: Cause) =>
  (item: Item): boolean =>
    isBadItem(item) && item.cause === cause;
