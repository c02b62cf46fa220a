import { useEffect, useMemo, useState } from 'react';

const SORTED_AT_ONCE = 4096;
const SLICE_MS = 15;

type Compare<T> = (a: T, b: T) => number;

/** A merge sort that can be put down every few thousand steps. */
function* sortInSteps<T>(values: T[], compare: Compare<T>): Generator<void, T[]> {
  if (values.length <= SORTED_AT_ONCE) return values.toSorted(compare);
  const left = yield* sortInSteps(values.slice(0, values.length >> 1), compare);
  yield;
  const right = yield* sortInSteps(values.slice(values.length >> 1), compare);
  const merged: T[] = [];
  let [l, r] = [0, 0];
  while (l < left.length && r < right.length) {
    merged.push((compare(left[l] as T, right[r] as T) <= 0 ? left[l++] : right[r++]) as T);
    if (merged.length % SORTED_AT_ONCE === 0) yield;
  }
  return merged.concat(left.slice(l), right.slice(r));
}

/** Sorts a short list at once. A long one is sorted between frames, and its last order is shown meanwhile. */
export function useSorted<T>(values: T[], compare: Compare<T>): T[] {
  const short = useMemo(
    () => (values.length > SORTED_AT_ONCE ? undefined : values.toSorted(compare)),
    [values, compare],
  );
  const [long, setLong] = useState<T[]>();
  useEffect(() => {
    if (values.length <= SORTED_AT_ONCE) return undefined;
    const steps = sortInSteps(values, compare);
    const work = (): void => {
      for (const until = performance.now() + SLICE_MS; performance.now() < until;) {
        const { done, value } = steps.next();
        if (done) return setLong(value);
      }
      timer = setTimeout(work);
    };
    let timer = setTimeout(work);
    return () => clearTimeout(timer);
  }, [values, compare]);
  return short ?? long ?? values;
}
