import type { Values } from '../model/finding';
import { divergenceOf } from '../series/course/course';
import { isFoundNaN, isSearched, type Divergence } from '../series/course/divergence';
import { trailOf } from '../series/course/trail';
import type { Version } from '../series/resume';
import { countOf, excerpt, listOf } from '../text/wording';
import type { Judgement } from './judge';

/** Of the series that the run goes on with. */
export const divergenceIn = ({ course, present }: Judgement): Divergence | undefined =>
  divergenceOf(course, present.own);

/** The newest save that has been searched for NaN and holds none, if every later one is known to hold some. */
export function findLastFinite({ present, resume }: Judgement): Version | undefined {
  if (!resume || !isSearched(resume)) return undefined;
  const trail = trailOf(present.own);
  const index = trail.findLastIndex((version) => isSearched(version) && !isFoundNaN(version));
  const next = trail[index + 1];
  return !next || isFoundNaN(next) ? trail[index] : undefined;
}

/** While the resume point has not been searched for NaN: the newest save that has been, if it holds NaN. */
export function findEarlierNaN({ resume, entries, present }: Judgement): Version | undefined {
  if (!resume || isSearched(resume) || !isFoundNaN({ entries: [...entries.values()] })) return undefined;
  const searched = trailOf(present.own).findLast(isSearched);
  return searched && isFoundNaN(searched) ? searched : undefined;
}

export function describeValues(values: Values | undefined): string | undefined {
  if (!values) return undefined;
  const { nanTensors, names } = values;
  if (nanTensors === 0) return 'It holds no NaN.';
  const first = listOf(names.slice(0, 3).map((name) => excerpt(name)));
  return `${countOf(nanTensors, 'tensor')} ${nanTensors === 1 ? 'holds' : 'hold'} NaN${nanTensors > 3 ? ', among them' : ':'} ${first}.`;
}
