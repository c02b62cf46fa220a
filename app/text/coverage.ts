import { groupBy } from '../model/collections';
import { folderOf, type Item, type Report, type Run } from '../model/report';
import { countOf, sentences } from './wording';

/** Says how much a check has shown, and no more than that. */

const holdsData = ({ kind, status, size }: Item): boolean =>
  kind !== 'pointer' && kind !== 'marker' && status !== 'missing' && size !== 0;

/** A folder that passed the deep check may still hold a part in an unknown format. It then has no `verified`. */
const isReadThrough = ({ verified, check, format }: Item): boolean =>
  verified !== undefined || (check === 'deep' && format !== 'folder');

/** After a search for NaN: the saves whose format does not allow one. */
export function describeUnsearched(items: Item[]): string | false {
  const healthy = items.filter(({ kind, status }) => kind === 'checkpoint' && status === 'healthy');
  // By save, since an index has no values of its own.
  const saves = [...groupBy(healthy, (item) => `${item.order} ${folderOf(item)}`).values()];
  const unsearched = saves.filter((files) => files.every(({ infinities }) => infinities === undefined));
  return unsearched.length > 0 && `${countOf(unsearched.length, 'save')} could not be searched for NaN.`;
}

export function describeCoverage({ check, items }: Pick<Report, 'check' | 'items'>, values: boolean): string {
  if (check !== 'deep') return 'Quick check; --deep reads every byte.';
  const own = items.filter((item) => item.partOf === undefined);
  const unread = own.filter((item) => item.status === 'unreadable' || (holdsData(item) && !isReadThrough(item))).length;
  const unsummed = own.filter(
    ({ warnings }) => warnings.includes('no-checksum') && !warnings.includes('differs-from-sum'),
  ).length;
  return sentences(
    unread === 0 ? 'Every byte was read.' : `Deep check; ${countOf(unread, 'item')} could not be read in full.`,
    unsummed > 0 &&
      `${countOf(unsummed, 'checkpoint')} had no checksum to compare, so damaged values cannot be ruled out.`,
    values && describeUnsearched(own),
  );
}

export function describeResumeCheck({ check, checksums }: Run): string {
  if (check !== 'deep') return 'Quick check only.';
  return checksums === false
    ? 'Every byte of it was read, but there was no checksum to compare.'
    : 'Every byte of it was read.';
}
