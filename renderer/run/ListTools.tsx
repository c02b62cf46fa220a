import { useMemo, type ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import { countStatuses, STATUSES, type Fix, type FolderReport, type Status } from '../../app/model/report';
import { countOf, formatNumber } from '../../app/text/wording';
import { fixesFor, staleTempFixes } from '../model/fixes';
import { FixButton } from '../parts/FixButton';
import { copy, deepCheck } from '../state/actions';
import { rootOf, setState, useStore } from '../state/store';
import { DeleteTemps } from './DeleteTemps';

interface Props {
  folder: FolderReport;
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

export function ListTools({ folder, fixes }: Props): ReactNode {
  const [filter, search] = [useStore((state) => state.filter), useStore((state) => state.search)];
  const selected = useStore((state) => state.selected);
  const counts = useMemo(() => countStatuses(folder.items), [folder.items]);
  const temps = useMemo(() => staleTempFixes(folder), [folder]);
  const chosen = selected.size > 1 ? folder.items.flatMap(({ path }) => (selected.has(path) ? path : [])) : [];
  if (chosen.length > 1) return <BulkActions items={chosen} fixes={fixes} />;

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
  return (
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
}
