import { allOf } from '../model/collections';
import { guessed, known, type Evidence } from '../model/evidence';
import { Failure } from '../model/failure';
import { childPath } from '../model/files/paths';
import type { Scanner } from '../scan/scanner';
import { metricKeysOf, rankByMetrics, type MetricChoice, type Ranking } from '../series/course/best';
import { divergenceOf } from '../series/course/course';
import { loadableVersion, type Version } from '../series/resume';
import type { Series } from '../series/series';
import { withStorageFailure } from '../storage/errors';
import { RECORDED_AS_BEST } from '../text/space';
import { listOf } from '../text/wording';
import type { Judgement } from '../triage/judge';
import { loadedName, type ChosenRun } from '../triage/latest';
import type { LatestAnswer } from '../model/results/latest';
import { describeEvents } from '../triage/report/events';
import { readBestRecords } from './records';

/** Those of a series' saves that are from before it began to diverge. */
export function soundAmong(versions: Version[], { course }: Judgement): Version[] {
  const [first] = (versions[0] && divergenceOf(course, versions[0].lead.series as Series)?.since) ?? [];
  return first ? versions.filter(({ counter }) => counter.rank < first.counter.rank) : versions;
}

/** A metric that no save holds is a slip of the pen, and must not quietly rank nothing. */
export function requireMetric(judgements: Judgement[], { metric }: MetricChoice): void {
  const keys = metricKeysOf(allOf(judgements, ({ saves }) => saves.flatMap((save) => loadableVersion(save) ?? [])));
  if (metric === undefined || keys.includes(metric.toLowerCase())) return;
  const others = keys.length > 0 ? `They hold ${listOf(keys, 12)}.` : 'They hold none.';
  throw new Failure(`No save holds a metric called ${metric}. ${others}`);
}

export const describeBest = ({ key, mode }: Ranking): string => `the ${mode === 'min' ? 'lowest' : 'highest'} ${key}`;

/** By the framework's record, else by the metrics. It does not choose between metrics that disagree. */
export async function findBestSave(
  scanner: Scanner,
  { folder, judgement }: ChosenRun,
  choice: MetricChoice,
): Promise<{ answer: LatestAnswer; version?: Version }> {
  requireMetric([judgement], choice);
  const all = judgement.present.own.saves.flatMap((save) => loadableVersion(save) ?? []);
  const versions = soundAmong(all, judgement);
  if (versions.length === 0)
    return {
      answer: {
        found: 'none-loadable',
        passedOver: all.map(({ lead }) => ({ path: childPath(folder, lead.name), why: 'diverged' })),
      },
    };
  const reading = choice.metric
    ? []
    : await withStorageFailure("read a run's record of its best save", readBestRecords(scanner, folder, judgement));
  const recorded = reading.flatMap(([name]) => versions.find(({ lead }) => lead.name === name) ?? []);
  const ranked = rankByMetrics(versions, choice).flatMap((one): [Version, Evidence][] =>
    one.ranked[0] ? [[one.ranked[0], known(`It has ${describeBest(one)}.`)]] : [],
  );
  const named = versions.filter(({ lead }) => lead.parsed.standing === 'best').slice(-1);
  const [candidates = []] = [
    recorded.map((one): [Version, Evidence] => [one, known(RECORDED_AS_BEST)]),
    ranked,
    named.map((one): [Version, Evidence] => [
      one,
      guessed('No save holds a metric, so only its name says that it is the best.'),
    ]),
  ].filter(({ length }) => length > 0);

  const pathOf = (version: Version): string => childPath(folder, loadedName(judgement, version));
  const [version, evidence] = candidates[0] ?? [];
  if (version && evidence && candidates.every(([other]) => other.counter.rank === version.counter.rank))
    return {
      answer: {
        found: 'one',
        path: pathOf(version),
        evidence,
        passedOver: [],
        events: describeEvents(folder, judgement),
      },
      version,
    };
  return { answer: { found: 'no-best', choices: candidates.map(([one, { why }]) => ({ path: pathOf(one), why })) } };
}
