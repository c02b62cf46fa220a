import type { Values } from '../model/finding';
import { wholeFindingOf, type Entry } from '../series/entries';
import { compareVersions, loadableVersion, type Version } from '../series/resume';
import { countOf, excerpt, listOf } from '../text/wording';
import type { Judgement } from './judge';

const valuesOf = (entry: Entry): Values | undefined => wholeFindingOf(entry)?.values;

export const isSearched = ({ entries }: Version): boolean => entries.some(valuesOf);

export const holdsNaN = ({ entries }: Pick<Version, 'entries'>): boolean =>
  entries.some((entry) => valuesOf(entry)?.nanTensors);

/** The saves that training could go on from, the oldest first. */
export function historyOf({ present, hasFullState }: Judgement): Version[] {
  return present.own.saves
    .flatMap((save) => loadableVersion(save) ?? [])
    .filter(({ weightsOnly }) => !(weightsOnly && hasFullState))
    .sort(compareVersions);
}

export interface Divergence {
  /** The newest finite save. Absent while the one after it has not been searched, and may be finite too. */
  lastFinite?: Version;
  /** The saves after it. */
  after: Version[];
}

/** Nothing unless the resume point is known to hold NaN. */
export function findDivergence(judgement: Judgement): Divergence | undefined {
  if (!judgement.resume || !holdsNaN(judgement.resume)) return undefined;
  const history = historyOf(judgement);
  const index = history.findLastIndex((version) => isSearched(version) && !holdsNaN(version));
  const after = history.slice(index + 1);
  return { lastFinite: !after[0] || holdsNaN(after[0]) ? history[index] : undefined, after };
}

/** While the resume point has not been searched for NaN: the newest save that has been, if it holds NaN. */
export function findEarlierNaN(judgement: Judgement): Version | undefined {
  const { resume, entries } = judgement;
  if (!resume || isSearched(resume) || !holdsNaN({ entries: [...entries.values()] })) return undefined;
  const searched = historyOf(judgement).findLast(isSearched);
  return searched && holdsNaN(searched) ? searched : undefined;
}

export function describeValues(values: Values | undefined): string | undefined {
  if (!values) return undefined;
  const { nanTensors, names } = values;
  if (nanTensors === 0) return 'It holds no NaN.';
  const first = listOf(names.slice(0, 3).map((name) => excerpt(name)));
  return `${countOf(nanTensors, 'tensor')} ${nanTensors === 1 ? 'holds' : 'hold'} NaN${nanTensors > 3 ? ', among them' : ':'} ${first}.`;
}
