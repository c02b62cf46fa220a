import type { CheckSummary } from '../model/results/checks';
import { isBad, type Item } from '../model/report';
import { describeUnsearched } from './coverage';
import { countOf, listOf, sentences } from './wording';

const isDamagedItem = (item: Item): boolean => isBad(item.status) || (item.status === 'orphaned' && !item.intact);

export const damagedPathsOf = (items: Item[]): Set<string> =>
  new Set(items.filter(isDamagedItem).map(({ path }) => path));

function outermostOf(items: Item[]): Item[] {
  const paths = new Set(items.map(({ path }) => path));
  return items.filter(({ partOf }) => partOf === undefined || !paths.has(partOf));
}

/** What a check had found when it was cancelled. Nothing if that is no damage. */
export function summariseCancelled(items: Item[], before: ReadonlySet<string>): CheckSummary | undefined {
  const damaged = [...damagedPathsOf(outermostOf(items))].filter((path) => !before.has(path));
  const text = `The check was stopped before its end. It had found damage in ${listOf(damaged)}.`;
  return damaged.length > 0 ? { text, hasProblems: true } : undefined;
}

/** What a deep check of these items has found. `before` holds the paths that were known to be damaged already. */
export function summariseCheck(items: Item[], before: ReadonlySet<string>, values: boolean): CheckSummary {
  const outermost = outermostOf(items);
  const pathsOf = (test: (item: Item) => boolean): string[] => outermost.filter(test).map(({ path }) => path);
  const damaged = pathsOf((item) => isDamagedItem(item) && !before.has(item.path));
  const known = pathsOf((item) => isDamagedItem(item) && before.has(item.path));
  const unread = pathsOf(({ status }) => status === 'unreadable');
  const withNaN = values ? pathsOf(({ warnings }) => warnings.includes('non-finite')) : [];
  const passed = pathsOf(({ check, kind }) => check === 'deep' && kind !== 'pointer');
  const unsummed = pathsOf(({ check, warnings }) => check === 'deep' && warnings.includes('no-checksum'));
  const isAnySearched = outermost.some(({ infinities }) => infinities !== undefined);
  const text = sentences(
    `The ${values ? 'search for NaN' : 'deep check'} has ended.`,
    damaged.length > 0
      ? `It found damage in ${listOf(damaged)}.`
      : `It found no ${known.length > 0 ? 'further ' : ''}damage.`,
    withNaN.length > 0 ? `NaN is in ${listOf(withNaN)}.` : values && isAnySearched && 'It found no NaN.',
    values && describeUnsearched(outermost),
    unread.length > 0 && `${listOf(unread)} could not be read.`,
    `${countOf(passed.length, 'item')} passed${unsummed.length > 0 ? `, ${unsummed.length} of them with no checksum to compare` : ''}.`,
  );
  return { text, hasProblems: damaged.length + unread.length + withNaN.length > 0 };
}
