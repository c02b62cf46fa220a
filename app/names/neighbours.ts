import { groupBy } from '../model/collections';
import { compareNumbers, isNumbered, parseName, readName, type Name, type Reading } from './name';

/** Settles what one name leaves open by the names beside it. */

/** LoRA's 8 and 16 are no processes' ranks. Ranks 2 and 3 may be what one node's own disk holds. */
function areNoRanks(names: Name[]): boolean {
  const ranks = new Set(names.map(({ ranks }) => ranks[0] as number));
  return !ranks.has(0) && Math.max(...ranks) - Math.min(...ranks) !== ranks.size - 1;
}

/** A date or a job's id before the step names a training if the steps begin again under another. */
function tagsNameTrainings(names: Name[]): boolean {
  const sorted = names.toSorted((a, b) => compareNumbers(a, b) ?? 0);
  const changes = sorted.filter((name, index) => index > 0 && name.tag !== sorted[index - 1]?.tag);
  const collides = sorted.some(
    (name, index) => changes.includes(name) && !compareNumbers(name, sorted[index - 1] as Name),
  );
  return collides || changes.length >= new Set(names.map(({ tag }) => tag)).size;
}

/** The names of one folder's checkpoints. */
export function parseNames(texts: Iterable<string>): Map<string, Name> {
  const [names, readings] = [new Map<string, Name>(), new Map<string, Reading>()];
  for (const text of texts) names.set(text, parseName(text));
  /** Reads again each group of names that passes the test. */
  const reread = (
    reading: Reading,
    groupOf: (name: Name, text: string) => unknown,
    test: (group: Name[]) => boolean,
  ): void => {
    for (const [key, group] of groupBy(names, ([text, name]) => groupOf(name, text))) {
      if (!key || !test(group.map(([, name]) => name))) continue;
      for (const [text] of group) {
        readings.set(text, { ...readings.get(text), ...reading });
        names.set(text, readName(text, readings.get(text) as Reading));
      }
    }
  };
  const all = [...names.values()];
  if (all.every((name) => isNumbered(name) && !name.tag && !name.standing && name.ranks.length === 0)) return names;

  const inThousands = new Set([...names].flatMap(([text, { pattern }]) => (/\dk/i.test(text) ? pattern : [])));
  const followsThousands = (text: string): boolean =>
    inThousands.size > 0 && inThousands.has(readName(text, { millionsCount: true }).pattern);
  reread(
    { millionsCount: true },
    (_, text) => followsThousands(text),
    () => true,
  );
  reread({ hasNoRanks: true }, ({ ranks }, text) => ranks.length > 0 && text.replace(/\d+/g, '#'), areNoRanks);
  reread(
    { lastNumberCounts: true },
    (name, text) =>
      !isNumbered(name) && /\d/.test(text) && readName(text, { ...readings.get(text), lastNumberCounts: true }).pattern,
    (group) => group.length > 1,
  );
  reread({ tagNamesTraining: true }, (name) => name.tag && isNumbered(name) && name.pattern, tagsNameTrainings);
  // If every numbered save is called `final`, that is the experiment's name.
  const numbered = [...names.values()].filter(isNumbered);
  const plainStanding = numbered[0]?.standing;
  if (plainStanding && numbered.every(({ standing }) => standing === plainStanding)) {
    const hasAnother = (text: string): boolean => readName(text, { plainStanding }).standing !== undefined;
    reread(
      { plainStanding },
      (name, text) => isNumbered(name) || hasAnother(text),
      () => true,
    );
  }
  return names;
}
