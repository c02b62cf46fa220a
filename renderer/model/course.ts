import { greatest, groupBy } from '../../app/model/collections';
import { LOSS_KEYS } from '../../app/model/facts';
import { baseName } from '../../app/model/files/paths';
import { meritOf } from '../../app/model/metrics';
import type { WeightSize } from '../../app/model/results/inspection';
import type { Item, Run } from '../../app/model/report';
import { labelOfEvent } from '../../app/text/events';

/** Turns a run's saves into the curves of its timeline. Places run from 0 to 1, rightwards and upwards. */

/** A chart has no room for more. */
const [MOST_POINTS, MOST_TRAININGS] = [400, 5];
/** Past this ratio of greatest to least, a straight scale would show only the greatest. */
const LOG_RATIO = 50;

export interface Point {
  path: string;
  x: number;
  /** Absent where the value is not finite. */
  y?: number;
}

export interface Curve {
  title: string;
  /** One for each training, in the order of `Course.trainings`. */
  lines: Point[][];
  least: number;
  most: number;
  isLog: boolean;
}

export interface Course {
  unit: 'step' | 'epoch';
  from: number;
  to: number;
  /** The name of each one's last save, the latest training first. */
  trainings: string[];
  curves: Curve[];
  marks: { x: number; at: number; label: string }[];
}

/** A value, and the step that it was measured at if that is not its save's. */
type Reader = (save: Item) => [value: number | undefined, step?: number];

const metricReader =
  (key: string): Reader =>
  ({ metrics, metricSteps, lossKey = 'loss', loss, nonFiniteLoss }) => {
    // An earlier release's report has only the loss.
    const value = metrics ? metrics[key] : lossKey === key ? (nonFiniteLoss ?? loss) : undefined;
    return [value === undefined ? undefined : Number(value), metricSteps?.[key]];
  };

/** The training's loss, and the metric that judges the model best: of each kind, the one that most saves hold. */
function chooseMetrics(saves: Item[]): string[] {
  const keys = saves.flatMap(({ metrics, lossKey, loss }) =>
    metrics ? Object.keys(metrics) : loss === undefined ? [] : (lossKey ?? 'loss'),
  );
  const counted = [...groupBy(keys, (key) => key)];
  const choose = (isOfKind: (key: string) => boolean): string[] => {
    const [key] =
      greatest(
        counted.filter(([one]) => isOfKind(one)),
        ([a, ofA], [b, ofB]) =>
          meritOf(a) - meritOf(b) ||
          ofA.length - ofB.length ||
          Number(LOSS_KEYS.includes(a)) - Number(LOSS_KEYS.includes(b)),
      ) ?? [];
    return key === undefined ? [] : [key];
  };
  return [...choose((key) => meritOf(key) === 0), ...choose((key) => meritOf(key) > 0)];
}

function toCurve(
  title: string,
  read: Reader,
  trainings: Item[][],
  { unit, from, to }: Pick<Course, 'unit' | 'from' | 'to'>,
): Curve[] {
  const lines = trainings.map((saves) =>
    saves
      .flatMap((save) => {
        const [value, step] = read(save);
        return value === undefined
          ? []
          : { path: save.path, value, at: (unit === 'step' ? step : undefined) ?? save[unit] ?? from };
      })
      .filter(({ at }, index, all) => at !== all[index - 1]?.at),
  );
  const finite = lines.flat().flatMap(({ value }) => (Number.isFinite(value) ? value : []));
  if (finite.length === 0 || lines.flat().length < 2) return [];
  const [least, most] = [Math.min(...finite), Math.max(...finite)];
  const isLog = least > 0 && most / least > LOG_RATIO;
  const scale = isLog ? Math.log : Number;
  // A change in the fourth digit must not look like a cliff.
  const range = Math.max(scale(most) - scale(least), isLog ? 0 : Math.abs(most) / 5) || 1;
  const middle = (scale(most) + scale(least)) / 2;
  const toPoint = ({ path, value, at }: { path: string; value: number; at: number }): Point => ({
    path,
    x: (at - from) / (to - from),
    y: Number.isFinite(value) ? 0.5 + (scale(value) - middle) / range : undefined,
  });
  return [{ title, lines: lines.map((line) => line.map(toPoint)), least, most, isLog }];
}

/** `all` are in the engine's order. Nothing if they have no counter to draw them by. */
export function courseOf(all: Item[], { events = [] }: Run, sizes: WeightSize[]): Course | undefined {
  const every = Math.ceil(all.length / MOST_POINTS);
  const sizeAt = new Map(sizes.map(({ path, size }) => [path, size ?? NaN]));
  const marked = new Set(events.map(({ save }) => save));
  const thinned = all.filter(
    ({ path }, index) => (all.length - 1 - index) % every === 0 || marked.has(path) || sizeAt.has(path),
  );
  const countOf = (unit: Course['unit']): number => new Set(thinned.flatMap((save) => save[unit] ?? [])).size;
  const unit = countOf('step') >= countOf('epoch') ? 'step' : 'epoch';
  const saves = thinned.filter((save) => save[unit] !== undefined);
  const trainings = [...groupBy(saves, ({ training }) => training ?? 0)]
    .sort(([a], [b]) => b - a)
    .map(([, own]) => own)
    .slice(0, MOST_TRAININGS);
  const counts = trainings
    .flat()
    .flatMap((save) => [save[unit] as number, ...(unit === 'step' ? Object.values(save.metricSteps ?? {}) : [])]);
  const axis = { unit, from: Math.min(...counts), to: Math.max(...counts) } as const;
  if (!(axis.to > axis.from)) return undefined;

  const readers: [string, Reader][] = [
    ...chooseMetrics(saves).map((key): [string, Reader] => [key, metricReader(key)]),
    ['learning rate', ({ learningRate }) => [learningRate]],
    ['size of the weights', ({ path }) => [sizeAt.get(path)]],
  ];
  const marks = events.flatMap((event) => {
    const at = saves.find(({ path }) => path === event.save)?.[unit];
    return at === undefined ? [] : { at, x: (at - axis.from) / (axis.to - axis.from), label: labelOfEvent(event) };
  });
  return {
    ...axis,
    trainings: trainings.map((own) => baseName(own.at(-1)?.path ?? '')),
    curves: readers.flatMap(([title, read]) => toCurve(title, read, trainings, axis)),
    marks,
  };
}
