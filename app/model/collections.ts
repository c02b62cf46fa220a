export function groupBy<T, Key>(values: Iterable<T>, keyOf: (value: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const value of values) {
    const key = keyOf(value);
    const group = groups.get(key);
    if (group) group.push(value);
    else groups.set(key, [value]);
  }
  return groups;
}

/** Does what `flatMap` does. V8 runs that many times more slowly. */
export function allOf<T, Part>(values: Iterable<T>, partsOf: (value: T) => readonly Part[]): Part[] {
  const all: Part[] = [];
  for (const value of values) for (const part of partsOf(value)) all.push(part);
  return all;
}

export function sumOf<T>(values: readonly T[], amountOf: (value: T) => number): number {
  return values.reduce((sum, value) => sum + amountOf(value), 0);
}

/** The greatest value; of equals, the first. */
export function greatest<T>(values: Iterable<T>, compare: (a: T, b: T) => number): T | undefined {
  let best: T | undefined;
  for (const value of values) if (best === undefined || compare(value, best) > 0) best = value;
  return best;
}

export function isDefined<T>(value: T | undefined): value is T {
  return value !== undefined;
}

const MOST_REMEMBERED = 4096;

/** For pure functions of a name, which a folder's judgement asks many times over. Callers must not change a result. */
export function memoized<T>(compute: (name: string) => T): (name: string) => T {
  const known = new Map<string, T>();
  return (name) => {
    const found = known.get(name);
    if (found !== undefined || known.has(name)) return found as T;
    if (known.size >= MOST_REMEMBERED) known.clear();
    const result = compute(name);
    known.set(name, result);
    return result;
  };
}

/** Of an even count, the lower of the middle two. */
export const median = (values: readonly number[]): number | undefined =>
  values.toSorted((a, b) => a - b)[(values.length - 1) >> 1];

/** How much greater each value is than the one before it. */
export const gapsOf = (values: readonly number[]): number[] =>
  values.slice(1).map((value, index) => value - (values[index] as number));
