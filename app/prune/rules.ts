import { groupBy } from '../model/collections';
import type { PruneRules } from '../model/results/prune';
import { rankByMetrics } from '../series/course/best';
import type { Version } from '../series/resume';
import { RECORDED_AS_BEST } from '../text/space';
import { formatDuration, formatNumber, listOf } from '../text/wording';
import { describeBest } from './best-save';

/** The rules that the user chooses. Each is given one series, the oldest save first. What a rule cannot judge, it keeps. */

export type Keep = (version: Version, reason: string) => void;

/** A bare number in a name stands for the step, unless the save is known to count epochs. */
function stepOf({ counter: { step, epoch, parsed } }: Version): number | undefined {
  return step ?? (epoch === undefined && !parsed.counts ? parsed.numbers.at(-1) : undefined);
}

function keepLast(versions: Version[], count: number, keep: Keep): void {
  if (count > 1) for (const version of versions.slice(-count)) keep(version, `It is one of the last ${count}.`);
}

/** The last save up to each multiple, so that a save which missed the round step, or is damaged, has a stand-in. */
function keepEvery(versions: Version[], steps: number, keep: Keep): void {
  const boundOf = (version: Version): number => Math.ceil((stepOf(version) ?? NaN) / steps) * steps;
  for (const [bound, own] of groupBy(versions, boundOf)) {
    const last = own.at(-1) as Version;
    if (Number.isNaN(bound))
      for (const version of own) keep(version, 'Its step is not known, and this rule does not count epochs.');
    else if (stepOf(last) === bound) keep(last, `Its step is a multiple of ${formatNumber(steps)}.`);
    else if (last !== versions.at(-1)) keep(last, `It is the last save before step ${formatNumber(bound)}.`);
  }
}

function keepBest(
  versions: Version[],
  { keepBest: count = 0, ...choice }: PruneRules,
  records: string[][],
  keep: Keep,
): void {
  const byName = new Map(versions.flatMap((version) => version.entries.map(({ name }) => [name, version])));
  const ranked = (choice.metric ? [] : records).map((names) =>
    names.flatMap((name) => byName.get(name) ?? []).slice(0, count),
  );
  for (const version of new Set(ranked.flat())) {
    const isFirst = records.some(([best]) => version.entries.some(({ name }) => name === best));
    keep(version, isFirst ? RECORDED_AS_BEST : `Its framework ranks it among the best ${count}.`);
  }
  const taken = ranked.reduce((most, own) => (own.length > most.length ? own : most), []);
  if (taken.length === count) return;

  const rest = versions.filter((version) => !taken.includes(version));
  const rankings = rankByMetrics(rest, choice);
  const wanted = count - taken.length;
  for (const ranking of rankings) {
    const why = `It has ${wanted === 1 ? '' : `one of the ${wanted} best values, going by `}${describeBest(ranking)}.`;
    for (const version of ranking.ranked.slice(0, wanted)) keep(version, why);
  }
  const unranked = rankings.map((ranking) => new Set(ranking.unranked));
  const metric = listOf([...new Set(rankings.map(({ key }) => key))]) || (choice.metric ?? 'metric');
  for (const version of rest)
    if (unranked.every((own) => own.has(version))) keep(version, `It has no ${metric} of its own to rank it by.`);
}

/** From the newest save, not from now, so that a run that has ended does not lose them all. */
function keepWithin(versions: Version[], seconds: number, keep: Keep): void {
  const since = Math.min(versions.at(-1)?.counter.modified ?? -Infinity, Date.now()) - seconds * 1000;
  for (const version of versions)
    if ((version.counter.modified ?? Infinity) >= since)
      keep(version, `It is within ${formatDuration(seconds * 1000)} of the newest.`);
}

/** `records` are the framework's own lists of its best saves. */
export function applyRules(versions: Version[], rules: PruneRules, records: string[][], keep: Keep): void {
  if (rules.keepLast) keepLast(versions, rules.keepLast, keep);
  if (rules.keepEvery) keepEvery(versions, rules.keepEvery, keep);
  if (rules.keepBest) keepBest(versions, rules, records, keep);
  if (rules.keepWithin) keepWithin(versions, rules.keepWithin, keep);
}
