import { LayoutList, Trash2 } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import { countOf, formatBytes, formatNumber } from '../../app/text/wording';
import { countProblems, nameOf, shortened, sortedFolders, stateOf, titleOf } from '../model/runs';
import { VirtualList } from '../parts/VirtualList';
import { RunMark } from '../parts/marks';
import { rootOf, show, shownFolder, useStore } from '../state/store';

export function Sidebar(): ReactNode {
  const folders = useStore(({ snapshot }) => snapshot.folders);
  const trash = useStore(({ snapshot }) => snapshot.trash);
  const showsTrash = useStore(({ view }) => view?.shows === 'trash');
  const [shown, root] = [useStore(shownFolder), useStore(rootOf)];
  const [search, setSearch] = useState('');
  const sorted = useMemo(() => sortedFolders(folders), [folders]);
  const rows = sorted.filter(({ path }) =>
    `${nameOf(path, folders, root)} ${path}`.toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <nav className="sidebar">
      <input
        id="run-search"
        type="search"
        placeholder="Search runs"
        aria-label="Search runs"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
      <button className="entry" aria-current={!shown && !showsTrash} onClick={() => show({ shows: 'overview' })}>
        <LayoutList size={16} aria-hidden /> <span className="clip">All runs</span>
        <span className="muted">{formatNumber(sorted.filter(({ run }) => run).length)}</span>
      </button>
      <VirtualList rows={rows} rowHeight={30} current={shown && rows.indexOf(shown)}>
        {(folder, style) => (
          <button
            key={folder.path}
            className="entry"
            style={style}
            title={titleOf(folder.path, root)}
            aria-current={folder === shown}
            onClick={() => show({ shows: 'folder', path: folder.path })}
          >
            <RunMark state={stateOf(folder)} />
            <span className="clip">{shortened(nameOf(folder.path, folders, root))}</span>
            {countProblems(folder) > 0 && (
              <span className="count" title={countOf(countProblems(folder), 'problem')}>
                {formatNumber(countProblems(folder))}
              </span>
            )}
          </button>
        )}
      </VirtualList>
      <button className="entry" aria-current={showsTrash} onClick={() => show({ shows: 'trash' })}>
        <Trash2 size={16} aria-hidden /> <span className="clip">Trash</span>
        {trash.length > 0 && <span className="muted">{formatBytes(sumOf(trash, ({ bytes }) => bytes))}</span>}
      </button>
    </nav>
  );
}
