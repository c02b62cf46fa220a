import { useMemo, type KeyboardEvent, type ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import { SPACE_KINDS, type Room, type SpaceKind, type SpaceUse } from '../../app/model/results/space-use';
import { printable } from '../../app/text/printable';
import { formatBytes } from '../../app/text/wording';
import { RunName } from '../parts/RunName';
import { VirtualList } from '../parts/VirtualList';
import { indexAfterKey } from '../state/focus';
import { nameOfRun, show } from '../state/store';

const ROW_HEIGHT = 46;
const FEWEST_ROWS_SHOWN = 3.5;
const HEAD_HEIGHT = 28;

const LABELS: Record<SpaceKind, string> = {
  resume: 'Resume point',
  older: 'Older saves',
  unsettled: 'Unsettled',
  damage: 'Damage',
  leftovers: 'Leftovers',
  trash: 'Trash',
};

const heightOf = (rows: number): number => HEAD_HEIGHT + rows * ROW_HEIGHT;

export const totalOf = ({ kinds }: SpaceUse): number => sumOf(Object.values(kinds), ({ diskBytes }) => diskBytes);

function Amount({ diskBytes, freedBytes }: Room): ReactNode {
  return (
    <span role="gridcell" className={diskBytes === 0 ? 'muted' : undefined}>
      {diskBytes === 0 ? '–' : formatBytes(diskBytes)}
      {freedBytes < diskBytes && (
        <small title="The rest has other hard links, so removing it would free nothing.">
          frees {formatBytes(freedBytes)}
        </small>
      )}
    </span>
  );
}

/** A row for each run, the largest first, with a bar on one scale for all. */
export function SpaceTable({ uses, chosen }: { uses: SpaceUse[]; chosen?: string }): ReactNode {
  const rows = useMemo(() => uses.toSorted((a, b) => totalOf(b) - totalOf(a)), [uses]);
  const largest = Math.max(1, rows[0] ? totalOf(rows[0]) : 0);
  const columns = SPACE_KINDS.filter((kind) => kind !== 'unsettled' || rows.some(({ kinds }) => kinds[kind].diskBytes));
  const gridTemplateColumns = `minmax(120px, 1fr) repeat(${columns.length + 1}, minmax(58px, 102px))`;
  const at = rows.findIndex(({ path }) => path === chosen);
  const onKeyDown = (event: KeyboardEvent): void => {
    const next = rows[indexAfterKey(event, at, rows.length, 'y') ?? -1];
    if (next || event.key === 'Escape') show({ shows: 'space', run: next?.path });
  };
  return (
    <div
      className="space-table"
      style={{ minHeight: heightOf(Math.min(rows.length, FEWEST_ROWS_SHOWN)), maxHeight: heightOf(rows.length) }}
      role="grid"
      aria-label="Space by run"
      aria-rowcount={rows.length + 1}
      tabIndex={0}
      data-keeps-focus
      onKeyDown={onKeyDown}
    >
      <div role="row" className="space-row head" style={{ gridTemplateColumns }}>
        <span role="columnheader">Run</span>
        {columns.map((kind) => (
          <span key={kind} role="columnheader">
            <i className="share" data-kind={kind} /> {LABELS[kind]}
          </span>
        ))}
        <span role="columnheader">Total</span>
      </div>
      <div className="space-rows">
        <VirtualList rows={rows} rowHeight={ROW_HEIGHT} current={at} role="rowgroup" tabIndex={0}>
          {(use, style, index) => (
            <div
              key={use.path}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={index === at}
              className="space-row"
              style={{ ...style, gridTemplateColumns }}
              onClick={() => show({ shows: 'space', run: index === at ? undefined : use.path })}
            >
              <span role="gridcell">
                <span className="run-name">
                  <RunName name={nameOfRun(use.path)} />
                  {use.linkedTo !== undefined && (
                    <span className="tag" title={`It is in ${printable(use.linkedTo)}, which may be on another disk.`}>
                      behind a link
                    </span>
                  )}
                </span>
                <span className="shares" aria-hidden>
                  {columns.map((kind) => (
                    <i
                      key={kind}
                      className="share"
                      data-kind={kind}
                      style={{ width: `${(100 * use.kinds[kind].diskBytes) / largest}%` }}
                    />
                  ))}
                </span>
              </span>
              {columns.map((kind) => (
                <Amount key={kind} {...use.kinds[kind]} />
              ))}
              <strong role="gridcell">{formatBytes(totalOf(use))}</strong>
            </div>
          )}
        </VirtualList>
      </div>
    </div>
  );
}
