import { useMemo, type MouseEvent, type ReactNode } from 'react';
import { greatest } from '../../app/model/collections';
import { formatMetric } from '../../app/model/metrics';
import type { FolderReport, Item, Run } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { capitalised, formatNumber } from '../../app/text/wording';
import { courseOf, type Course, type Curve, type Point } from '../model/course';
import { useLatestAnswer } from '../state/requests';
import { goTo, useStore } from '../state/store';

/** With more points than this, dots would hide the line. */
const MOST_DOTS = 40;

const percent = (share: number): string => `${100 * share}%`;
const placeOf = ({ x, y = 0 }: Point): string => `${100 * x},${100 - 100 * y}`;

/** The line breaks where a value is not finite, and where the counter began again. */
function pathOf(line: Point[]): string {
  const joins = (point: Point, before: Point | undefined): boolean => before?.y !== undefined && before.x < point.x;
  return line
    .map((point, at) => (point.y === undefined ? '' : `${joins(point, line[at - 1]) ? 'L' : 'M'}${placeOf(point)}`))
    .join('');
}

const dotsOf = (points: Point[]): string =>
  points.map((point) => (point.y === undefined ? '' : `M${placeOf(point)}h0`)).join('');

function Chart({ curve, course, onPick }: { curve: Curve; course: Course; onPick: (path: string) => void }): ReactNode {
  const current = useStore((state) => state.current);
  const { title, lines, least, most, isLog } = curve;
  const points = lines.flat();
  const broken = points.filter(({ y }) => y === undefined);
  const range = least === most ? formatMetric(least) : `between ${formatMetric(least)} and ${formatMetric(most)}`;
  const pick = ({ currentTarget, clientX, clientY }: MouseEvent): void => {
    const { left, bottom, width, height } = currentTarget.getBoundingClientRect();
    const distance = ({ x, y = 1 }: Point): number =>
      Math.hypot(left + x * width - clientX, (bottom - y * height - clientY) / 4);
    const nearest = greatest(points, (a, b) => distance(b) - distance(a));
    if (nearest) onPick(nearest.path);
  };
  return (
    <figure className="chart">
      <figcaption className="clip" title={`${printable(title)}: ${range}${isLog ? ', on a log scale' : ''}`}>
        <strong>{printable(title)}</strong>{' '}
        <span className="muted">
          {range}
          {isLog && ', log'}
        </span>
      </figcaption>
      <div className="plot" aria-hidden onClick={pick}>
        <svg viewBox="0 0 100 100" preserveAspectRatio="none">
          {course.marks.map(({ x, label }) => (
            <path key={`${label} ${x}`} className="event-mark" d={`M${100 * x},-14V110`} />
          ))}
          {lines
            .map((line, index) => (
              <g key={index} className={`training training-${index}`}>
                <path className="line" d={pathOf(line)} />
                {line.length <= MOST_DOTS && <path className="dots" d={dotsOf(line)} />}
              </g>
            ))
            .reverse()}
          <path className="chosen" d={dotsOf(points.filter(({ path }) => path === current))} />
        </svg>
        {broken.map(({ path, x }) => (
          <span key={path} className="not-finite" style={{ left: percent(x) }}>
            ×
          </span>
        ))}
      </div>
      <p className="axis muted">
        <span>
          {course.unit} {formatNumber(course.from)}
        </span>
        <span>{formatNumber(course.to)}</span>
      </p>
    </figure>
  );
}

function Legend({ course: { trainings, marks, curves, unit } }: { course: Course }): ReactNode {
  const hasBroken = curves.some(({ lines }) => lines.flat().some(({ y }) => y === undefined));
  return (
    <p className="course-key muted">
      {marks.map(({ label, at }) => (
        <span key={`${label} ${at}`} className="warn">
          <i className="event-key" /> {capitalised(label)} by {unit} {formatNumber(at)}
        </span>
      ))}
      {trainings.length > 1 &&
        trainings.map((name, index) => (
          <span key={index}>
            <svg className={`training training-${index}`} viewBox="0 0 22 8" aria-hidden>
              <path className="line" d="M0,4H22" />
            </svg>{' '}
            to {printable(name)}
          </span>
        ))}
      {hasBroken && <span className="unknown">× not finite</span>}
    </p>
  );
}

/** The loss, a validation metric, the learning rate and the weights' size over the steps, with a line for each training. */
export function CourseCharts({ folder, run, saves }: { folder: FolderReport; run: Run; saves: Item[] }): ReactNode {
  const isLive = useStore(({ snapshot: { place } }) => place.phase === 'open' && place.saved === undefined);
  const version = `${saves.length} ${run.resume} ${run.job?.lastSave}`;
  const { answer } = useLatestAnswer(
    'weighSaves',
    isLive && !folder.pending ? { run: folder.path } : undefined,
    version,
  );
  const course = useMemo(() => courseOf(saves, run, answer?.ok ? answer.value : []), [saves, run, answer]);
  if (!course?.curves.length) return null;
  return (
    <section className="course" aria-label="Course of the training">
      <div className="charts">
        {course.curves.map((curve) => (
          <Chart key={curve.title} curve={curve} course={course} onPick={(path) => goTo(folder.path, path)} />
        ))}
      </div>
      <Legend course={course} />
    </section>
  );
}
