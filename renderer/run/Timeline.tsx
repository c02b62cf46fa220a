import { useMemo, type ReactNode } from 'react';
import { baseName } from '../../app/model/paths';
import type { FolderReport, Item, Run } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { formatBytes, formatNumber } from '../../app/text/wording';
import { isSave, orderOfSaves } from '../model/saves';
import { useSorted } from '../model/use-sorted';
import { toneOf } from '../parts/marks';
import { goTo, useStore } from '../state/store';

const MOST_BARS = 40;
const MOST_LABELLED = 12;

const formatLoss = (loss: number): string => String(Number(loss.toPrecision(3)));

function describe({ path, status, size, step, loss, warnings }: Item, marks: string[]): string {
  const facts = [
    warnings.includes('non-finite') ? 'holds NaN' : status,
    size !== undefined && formatBytes(size),
    step !== undefined && `step ${formatNumber(step)}`,
    loss !== undefined && `loss ${formatLoss(loss)}`,
    ...marks,
  ];
  return `${printable(baseName(path))}: ${facts.filter(Boolean).join(', ')}`;
}

function marksOf({ warnings, ...item }: Item, run: Run): string[] {
  const path = item.loadedAs ?? item.path;
  return [
    ...(run.restart.picks === path ? ['job picks'] : []),
    ...(run.resume === path && !warnings.includes('non-finite') ? ['safe'] : []),
    ...(run.lastFinite === path ? ['last finite'] : []),
  ];
}

function LossLine({ saves }: { saves: Item[] }): ReactNode {
  const known = saves.flatMap(({ loss }, index) => (loss === undefined ? [] : { loss, index }));
  const [least, most] = [Math.min(...known.map(({ loss }) => loss)), Math.max(...known.map(({ loss }) => loss))];
  if (known.length < 2) return null;
  // A change in the fourth digit must not look like a cliff.
  const range = Math.max(most - least, Math.abs(most) / 20) || 1;
  const points = known.map(({ loss, index }) => `${index + 0.5},${90 - (75 * (loss - least)) / range}`);
  return (
    <svg viewBox={`0 0 ${saves.length} 100`} preserveAspectRatio="none" aria-hidden>
      <polyline points={points.join(' ')} vectorEffect="non-scaling-stroke" />
    </svg>
  );
}

/** A bar for each save, as tall as it is large, so that a short one stands out. */
export function Timeline({ folder, run }: { folder: FolderReport; run: Run }): ReactNode {
  const current = useStore((state) => state.current);
  const [all, order] = useMemo(() => {
    const saves = folder.items.filter(
      (item) => isSave(item) && (item.format !== undefined || item.status !== 'orphaned'),
    );
    return [saves, orderOfSaves(saves)];
  }, [folder.items]);
  const saves = useSorted(all, order).slice(-MOST_BARS);
  if (saves.length < 2) return null;
  const largest = Math.max(1, ...saves.map(({ size = 0 }) => size));
  const losses = saves.flatMap(({ loss }) => loss ?? []);
  const labelEvery = Math.ceil(saves.length / MOST_LABELLED);
  // Labels are wider than thin bars, so the one above "safe" must be that save's own.
  const safe = saves.findIndex(({ path, loadedAs }) => (loadedAs ?? path) === (run.lastFinite ?? run.resume));
  const anchor = safe < 0 ? saves.length - 1 : safe;
  return (
    <section className="timeline" aria-label="Timeline">
      <div className="bars" style={{ maxWidth: saves.length * 76 }}>
        {saves.map((save, index) => {
          const marks = marksOf(save, run);
          const isNaN = save.warnings.includes('non-finite');
          const label = save.step === undefined ? printable(baseName(save.path)) : formatNumber(save.step);
          return (
            <button
              key={save.path}
              className="save"
              title={describe(save, marks)}
              aria-label={describe(save, marks)}
              aria-pressed={save.path === current}
              onClick={() => goTo(folder.path, save.path)}
            >
              <span className="column">
                <span
                  className={`bar ${isNaN ? 'unknown' : toneOf(save.status)}`}
                  style={{ height: `${(100 * (save.size ?? 0)) / largest}%` }}
                />
              </span>
              <span className={save.step === undefined ? 'step clip' : 'step'}>
                {(anchor - index) % labelEvery === 0 && label}
              </span>
              {[...marks, ...(isNaN && labelEvery === 1 ? ['NaN'] : [])].map((mark) => (
                <span
                  key={mark}
                  className={`flag ${mark === 'job picks' ? 'above' : mark === 'NaN' ? 'unknown' : 'good'}`}
                >
                  {mark}
                </span>
              ))}
            </button>
          );
        })}
        <LossLine saves={saves} />
      </div>
      <p className="muted">
        Bars: size{all.length > MOST_BARS && `, last ${MOST_BARS} saves`}
        <br />
        {losses.length > 1 && `Line: loss, ${formatLoss(losses[0] ?? 0)} to ${formatLoss(losses.at(-1) ?? 0)}`}
      </p>
    </section>
  );
}
