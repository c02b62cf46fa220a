import { useMemo, type ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import { countStatuses, STATUSES, type Fix, type FolderReport, type Status } from '../../app/model/report';
import { countOf, formatNumber } from '../../app/text/wording';
import { fixesFor, staleTempFixes } from '../model/fixes';
import type { Rows } from '../model/rows';
import { FixButton } from '../parts/FixButton';
import { copy } from '../state/actions';
import { deepCheck } from '../state/checks';
import { rootOf, setState, useStore } from '../state/store';
import { DeleteTemps } from './DeleteTemps';
import { selectedAmong } from './selection';

interface Props {
  folder: FolderReport;
  rows: Rows;
  fixes: Map<string, Fix[]>;
}

function BulkActions({ items, fixes }: { items: string[]; fixes: Props['fixes'] }): ReactNode {
  const root = useStore(rootOf);
  const chosen = fixesFor(items, fixes);
  return (
    <div className="tools bulk" role="toolbar" aria-label="Selection">
      <strong>{formatNumber(items.length)} selected</strong>
      <FixButton fixes={chosen}>Apply {countOf(chosen.length, 'fix', 'fixes')}</FixButton>
      <button onClick={() => deepCheck({ items })}>Deep check these</button>
      <button onClick={() => deepCheck({ items, values: true })}>Look for NaN</button>
      <button onClick={() => void copy(items.map((path) => `${root}/${path}`).join('\n'), 'the paths')}>
        Copy paths
      </button>
      <button className="link" onClick={() => setState({ selected: new Set() })}>
        Clear
      </button>
    </div>
  );
}

export function ListTools({ folder, rows, fixes }: Props): ReactNode {
  const [filter, search] = [useStore((state) => state.filter), useStore((state) => state.search)];
  const selected = useStore((state) => state.selected);
  const counts = useMemo(() => countStatuses(folder.items), [folder.items]);
  const temps = useMemo(() => staleTempFixes(folder), [folder]);
  const chosen = selected.size > 1 ? selectedAmong(rows, selected) : [];
  const chip = (status: Status | undefined, count: number): ReactNode => (
    <button
      key={status ?? 'all'}
      className="chip"
      aria-pressed={filter === status}
      onClick={() => setState({ filter: status })}
    >
      {status ?? 'all'} <span>{formatNumber(count)}</span>
    </button>
  );
  const tools = (
    <div className="tools">
      {chip(undefined, sumOf([...counts.values()], Number))}
      {STATUSES.filter((status) => counts.has(status) || status === filter).map((status) =>
        chip(status, counts.get(status) ?? 0),
      )}
      <span className="gap" />
      <DeleteTemps fixes={temps} />
      <input
        id="file-search"
        type="search"
        placeholder="Search files"
        aria-label="Search files"
        value={search}
        onChange={({ target }) => setState({ search: target.value })}
      />
    </div>
  );
  return (
    <>
      {tools}
      {chosen.length > 1 && <BulkActions items={chosen} fixes={fixes} />}
    </>
  );
}
