import { ChevronDown, ChevronRight } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { pathInside } from '../../app/model/files/paths';
import { folderOf, type Fix, type FolderReport, type Item } from '../../app/model/report';
import { alarmsOf, hasDiverged } from '../../app/text/events';
import { printable } from '../../app/text/printable';
import { formatBytes } from '../../app/text/wording';
import { type Rows, type Sort } from '../model/rows';
import { titleOf } from '../model/runs';
import { findOnset, isDiverged } from '../model/saves';
import { Age } from '../parts/Age';
import { FixButton } from '../parts/FixButton';
import { Name } from '../parts/Name';
import { SortBar } from '../parts/SortBar';
import { VirtualList } from '../parts/VirtualList';
import { StatusLabel } from '../parts/marks';
import { rootOf, setState, useStore } from '../state/store';
import { expand, onListKey, onRowClick } from './selection';

const COLUMNS: [Sort['by'], string][] = [
  ['name', 'Name'],
  ['status', 'Status'],
  ['size', 'Size'],
  ['modified', 'Modified'],
];

function Header(): ReactNode {
  const sort = useStore((state) => state.sort);
  return (
    <SortBar
      className="row"
      columns={COLUMNS}
      classOf={(by) => `${by}-cell`}
      largestFirst={['size', 'modified']}
      sort={sort}
      onSort={(next) => setState({ sort: next })}
    />
  );
}

/** A file can be whole and still be of no use. */
function flawOf(item: Item, onset: Item | undefined): string | undefined {
  if (item.warnings.includes('non-finite')) return 'NaN';
  if (isDiverged(item, onset)) return 'diverged';
  return item.nonFiniteLoss === 'NaN' ? 'NaN loss' : undefined;
}

interface NameProps {
  item: Item;
  folder: FolderReport;
  flaw?: string;
  open?: boolean;
}

function NameCell({ item, folder, flaw, open }: NameProps): ReactNode {
  const root = useStore(rootOf);
  const { path, partOf, reason } = item;
  const Chevron = open ? ChevronDown : ChevronRight;
  const name = pathInside(partOf ?? folderOf(item), path);
  return (
    <span role="gridcell" className={`name-cell ${partOf ? 'part' : ''}`}>
      <span className="twist">
        {open !== undefined && (
          <button
            className="plain"
            tabIndex={-1}
            aria-label={open ? 'Hide its parts' : 'Show all its parts'}
            onClick={() => expand(path, !open)}
          >
            <Chevron size={14} aria-hidden />
          </button>
        )}
      </span>
      <span className="two" title={`${printable(path)}\n${printable(reason)}`}>
        <span className="title">
          <Name text={titleOf(name, root)} />
          {folder.run?.resume === (item.loadedAs ?? path) && !hasDiverged(folder.run) && (
            <span className="tag">{alarmsOf(folder.run).length > 0 ? 'newest' : 'resume point'}</span>
          )}
          {flaw && <span className="tag unknown">{flaw}</span>}
        </span>
        <span className="clip muted">{printable(reason)}</span>
      </span>
    </span>
  );
}

export function FileList({
  folder,
  rows,
  fixes,
}: {
  folder: FolderReport;
  rows: Rows;
  fixes: Map<string, Fix[]>;
}): ReactNode {
  const [current, selected] = [useStore((state) => state.current), useStore((state) => state.selected)];
  const at = useMemo(() => rows.items.findIndex(({ path }) => path === current), [rows, current]);
  const onset = useMemo(() => findOnset(folder.run, folder.items), [folder]);
  if (rows.items.length === 0) return <p className="message muted">No file matches.</p>;
  return (
    <div className="files">
      <Header />
      <VirtualList
        rows={rows.items}
        rowHeight={46}
        current={at}
        role="treegrid"
        tabIndex={0}
        data-keeps-focus="first"
        aria-label="Files"
        aria-multiselectable
        aria-rowcount={rows.items.length}
        aria-activedescendant={at < 0 ? undefined : `row-${at}`}
        onKeyDown={(event) => onListKey(rows, at, fixes, event)}
      >
        {(item, style, index) => (
          <div
            key={item.path}
            id={`row-${index}`}
            role="row"
            className={`row ${index === at ? 'current' : ''}`}
            style={style}
            data-path={item.path}
            aria-rowindex={index + 1}
            aria-level={item.partOf ? 2 : 1}
            aria-expanded={rows.folders.get(item.path)}
            aria-selected={selected.has(item.path)}
            onClick={(event) => onRowClick(rows, index, event)}
          >
            <NameCell item={item} folder={folder} flaw={flawOf(item, onset)} open={rows.folders.get(item.path)} />
            <span role="gridcell">
              <StatusLabel status={item.status} />
            </span>
            <span role="gridcell" className="size-cell muted">
              {item.size !== undefined && formatBytes(item.size)}
            </span>
            <span role="gridcell" className="modified-cell muted">
              <Age time={item.modified} />
            </span>
            <span role="gridcell" className="fix-cell">
              <FixButton tabIndex={-1} fixes={fixes.get(item.path)?.slice(0, 1) ?? []} />
            </span>
          </div>
        )}
      </VirtualList>
    </div>
  );
}
