import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useMemo, useRef, type KeyboardEvent, type ReactNode } from 'react';
import { baseName } from '../../app/model/files/paths';
import type { FolderReport, Item, Run } from '../../app/model/report';
import { alarmsOf, hasDiverged } from '../../app/text/events';
import { printable } from '../../app/text/printable';
import { formatBytes, formatNumber } from '../../app/text/wording';
import { describeLoss } from '../model/loss';
import { compareSaves, findOnset, isDiverged, isSave } from '../model/saves';
import { useSorted } from '../model/use-sorted';
import { toneOf } from '../parts/marks';
import { goBackTo } from '../state/actions';
import { indexAfterKey } from '../state/focus';
import { goTo, isReadOnly, useStore } from '../state/store';
import { CourseCharts } from './CourseCharts';

/** Bars are made narrower to fit, and past that they scroll. */
const [NARROWEST_BAR, WIDEST_BAR] = [18, 72];
const LABEL_WIDTH = 50;
/** Room at each end for a label that is wider than its bar. */
const MARGIN = 20;

const holdsNaN = ({ warnings }: Item): boolean => warnings.includes('non-finite');

function describe(save: Item, marks: string[]): string {
  const { path, status, size, step } = save;
  const facts = [
    holdsNaN(save) ? 'holds NaN' : status,
    size !== undefined && formatBytes(size),
    step !== undefined && `step ${formatNumber(step)}`,
    describeLoss(save),
    ...marks,
  ];
  return printable(`${baseName(path)}: ${facts.filter(Boolean).join(', ')}`);
}

function marksOf(save: Item, run: Run): string[] {
  const path = save.loadedAs ?? save.path;
  return [
    ...(run.restart.picks === path ? ['job picks'] : []),
    ...(run.resume === path && !hasDiverged(run) && !holdsNaN(save)
      ? [save.nonFiniteLoss === 'NaN' ? 'whole' : alarmsOf(run).length > 0 ? 'newest' : 'safe']
      : []),
    ...(run.lastSound === path ? ['last sound'] : run.lastFinite === path && !hasDiverged(run) ? ['last finite'] : []),
  ];
}

/** Without a step, the end of the name, which is where a run's names differ. */
function labelOf({ step, path }: Item): string {
  if (step !== undefined) return formatNumber(step);
  const stem = [...printable(baseName(path)).replace(/\.(pt|pth|ckpt|safetensors)$/, '')];
  return stem.length > 10 ? `…${stem.slice(-9).join('')}` : stem.join('');
}

/** Offers to make the chosen save the one that a restart loads. */
function GoBack({ save, run }: { save: Item | undefined; run: Run }): ReactNode {
  const readOnly = useStore(isReadOnly);
  if (
    !save ||
    readOnly ||
    !(save.status === 'healthy' || (save.kind === 'backup' && save.status === 'orphaned' && save.intact))
  )
    return null;
  return (save.loadedAs ?? save.path) === run.resume && run.state === 'ready' ? null : (
    <button className="link" onClick={() => void goBackTo(save.path)}>
      Go back to {printable(baseName(save.path))}…
    </button>
  );
}

interface Props {
  folder: FolderReport;
  run: Run;
  /** The paths that a prune would remove. */
  leaving?: ReadonlySet<string>;
  /** By default, the save is shown in its run's list. */
  onPick?: (path: string) => void;
}

/** A bar for each save, as tall as it is large, so that a short one stands out. It is one stop for the Tab key. */
function Bars({
  folder,
  run,
  saves,
  leaving,
  onPick = (path) => goTo(folder.path, path),
}: Props & { saves: Item[] }): ReactNode {
  const current = useStore((state) => state.current);
  const scroller = useRef<HTMLDivElement>(null);
  const largest = useMemo(() => saves.reduce((most, { size = 0 }) => Math.max(most, size), 1), [saves]);
  const safePath = run.lastSound ?? run.lastFinite ?? run.resume;
  const safe = useMemo(
    () => saves.findIndex(({ path, loadedAs }) => (loadedAs ?? path) === safePath),
    [saves, safePath],
  );
  const onset = useMemo(() => findOnset(run, saves), [run, saves]);
  const at = useMemo(() => saves.findIndex(({ path }) => path === current), [saves, current]);
  // Labels are wider than thin bars, so the one above "safe" must be that save's own.
  const anchor = safe < 0 ? saves.length - 1 : safe;
  // eslint-disable-next-line react-hooks/incompatible-library -- nothing here is memoised
  const virtualizer = useVirtualizer({
    horizontal: true,
    count: saves.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => width,
    paddingStart: MARGIN,
    paddingEnd: MARGIN,
    scrollPaddingStart: MARGIN,
    scrollPaddingEnd: MARGIN,
    overscan: 4,
  });
  const room = virtualizer.scrollRect?.width ?? 0;
  const width: number = Math.max(NARROWEST_BAR, Math.min(WIDEST_BAR, Math.floor((room - 2 * MARGIN) / saves.length)));
  const labelEvery = Math.ceil(LABEL_WIDTH / width);
  useEffect(() => virtualizer.measure(), [virtualizer, width]);
  // As far to the newest as it can be with the safe save in view.
  useEffect(() => {
    scroller.current?.scrollTo({ left: anchor * width });
  }, [anchor, width, room]);
  useEffect(() => {
    if (at >= 0) virtualizer.scrollToIndex(at);
  }, [virtualizer, at, room]);
  const onKeyDown = (event: KeyboardEvent): void => {
    const index = indexAfterKey(event, at < 0 ? anchor : at, saves.length, 'x');
    const next = saves[index ?? -1];
    if (next) onPick(next.path);
  };

  const shown = virtualizer.getVirtualItems();
  return (
    <section className="timeline" aria-label="Timeline">
      <div
        ref={scroller}
        className="bars"
        role="toolbar"
        aria-label="Saves"
        tabIndex={0}
        data-keeps-focus
        aria-activedescendant={shown.some(({ index }) => index === at) ? `save-${at}` : undefined}
        onKeyDown={onKeyDown}
      >
        <div style={{ width: virtualizer.getTotalSize() }}>
          {shown.map(({ index, start }) => {
            const save = saves[index] as Item;
            const goes = leaving?.has(save.path) === true;
            const marks = [
              ...marksOf(save, run),
              ...(isDiverged(save, onset) ? ['diverged'] : []),
              ...(goes ? ['would be pruned'] : []),
            ];
            const isNaN = holdsNaN(save) || save.nonFiniteLoss === 'NaN';
            return (
              <button
                key={save.path}
                id={`save-${index}`}
                className="save"
                tabIndex={-1}
                style={{ left: start, width }}
                title={describe(save, marks)}
                aria-label={describe(save, marks)}
                aria-pressed={index === at}
                onClick={() => onPick(save.path)}
              >
                <span className="column">
                  <span
                    className={`bar ${goes ? 'leaving' : holdsNaN(save) || isDiverged(save, onset) ? 'unknown' : toneOf(save.status)}`}
                    style={{ height: `${(100 * (save.size ?? 0)) / largest}%` }}
                  />
                </span>
                <span className="step">{(anchor - index) % labelEvery === 0 && labelOf(save)}</span>
                {marks.includes('job picks') && <span className="flag above">job picks</span>}
                {index === safe && !isNaN && <span className="flag good">{marks.at(-1)}</span>}
                {isNaN && (labelEvery === 1 || index === safe) && <span className="flag unknown">NaN</span>}
              </button>
            );
          })}
        </div>
      </div>
      <p className="muted">
        Bars: size.{onset && ' Striped ones have diverged.'}
        {leaving && leaving.size > 0 && ' Hollow bars would be pruned.'}{' '}
        {!leaving && <GoBack save={saves[at]} run={run} />}
      </p>
    </section>
  );
}

export function Timeline(props: Props): ReactNode {
  const { folder, run, leaving } = props;
  const all = useMemo(
    () => folder.items.filter((item) => isSave(item) && (item.format !== undefined || item.status !== 'orphaned')),
    [folder.items],
  );
  const saves = useSorted(all, compareSaves);
  return saves.length < 2 ? null : (
    <>
      {!leaving && <CourseCharts key={folder.path} folder={folder} run={run} saves={saves} />}
      <Bars {...props} saves={saves} />
    </>
  );
}
