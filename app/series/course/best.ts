import { isDefined } from '../../model/collections';
import { isBestSoFar, meritOf, modeOf, type MetricMode } from '../../model/metrics';
import type { Version } from '../resume';
import { factOf } from './trail';

/** Ranks a training's saves by the metrics that they hold. */

export interface MetricChoice {
  metric?: string;
  mode?: MetricMode;
}

export interface Ranking {
  key: string;
  mode: MetricMode;
  /** The best first. Those whose metric is not finite are left out. */
  ranked: Version[];
  /** Those that hold no value of their own for it. */
  unranked: Version[];
}

export const metricKeysOf = (versions: Version[]): string[] => [
  ...new Set(versions.flatMap(({ entries }) => entries.flatMap(({ facts }) => Object.keys(facts.metrics ?? {})))),
];

const valueOf = ({ entries }: Version, key: string): number | string | undefined =>
  entries.map(({ facts }) => facts.metrics?.[key]).find(isDefined);

function rank(versions: Version[], key: string, mode: MetricMode): Ranking {
  const holding = versions.filter((version) => valueOf(version, key) !== undefined);
  // A value that was measured at an earlier step judges another save, and is used only for want of any other.
  const own = holding.filter((version) => factOf(version, 'metricSteps')?.[key] === undefined);
  const judged = own.length > 0 ? own : holding;
  const finite = judged.filter((version) => typeof valueOf(version, key) === 'number');
  const sign = mode === 'min' ? 1 : -1;
  const ranked = (isBestSoFar(key) || own.length === 0 ? finite : finite.reverse()).sort(
    (a, b) => sign * ((valueOf(a, key) as number) - (valueOf(b, key) as number)),
  );
  const isJudged = new Set(judged);
  return { key, mode, ranked, unranked: versions.filter((version) => !isJudged.has(version)) };
}

/** One ranking for each metric that judges best, and two for one that may be better low or high. */
export function rankByMetrics(versions: Version[], { metric, mode }: MetricChoice): Ranking[] {
  const all = metricKeysOf(versions);
  const varies = (key: string): boolean =>
    new Set(versions.map((version) => valueOf(version, key)).filter(isDefined)).size > 1;
  const telling = all.some(varies) ? all.filter(varies) : all;
  const merit = Math.max(...telling.map(meritOf));
  const keys = metric
    ? all.filter((key) => key === metric.toLowerCase())
    : telling.filter((key) => meritOf(key) === merit);
  return keys.flatMap((key) => {
    const known = mode ?? modeOf(key);
    return (known ? [known] : (['min', 'max'] as const)).map((one) => rank(versions, key, one));
  });
}
