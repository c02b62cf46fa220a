import { HardDrive, History, LayoutList, Trash2 } from 'lucide-react';
import { useMemo, useState, type KeyboardEvent, type ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import { roomOf } from '../../app/model/report';
import { countOf, formatBytes, formatNumber } from '../../app/text/wording';
import { countProblems, nameOf, sortedFolders, stateOf, titleOf } from '../model/runs';
import { RunName } from '../parts/RunName';
import { VirtualList } from '../parts/VirtualList';
import { RunMark } from '../parts/marks';
import { run as runCommand } from '../state/commands';
import { indexAfterKey } from '../state/focus';
import { isSavedReport, rootOf, show, shownFolder, useStore } from '../state/store';

/** The name that tells a run from its neighbours comes first, and where it lies gets what room is left. */
function EntryName({ name }: { name: string }): ReactNode {
  const above = name.split('/');
  const own = above.pop() ?? '';
  return (
    <span className="run-name">
      <RunName name={own} />
      {above.length > 0 && (
        <span className="clip start muted">
          <bdi>{above.join('/')}</bdi>
        </span>
      )}
    </span>
  );
}

export function Sidebar(): ReactNode {
  const folders = useStore(({ snapshot }) => snapshot.folders);
  const trash = useStore(({ snapshot }) => snapshot.trash);
  const changes = useStore(({ snapshot }) => snapshot.history.length);
  const shows = useStore(({ view }) => view?.shows);
  const [shown, root] = [useStore(shownFolder), useStore(rootOf)];
  const isSaved = useStore(isSavedReport);
  const [search, setSearch] = useState('');
  const sorted = useMemo(() => sortedFolders(folders), [folders]);
  const rows = sorted.filter(({ path }) =>
    `${nameOf(path, folders, root)} ${path}`.toLowerCase().includes(search.toLowerCase()),
  );
  const at = shown ? rows.indexOf(shown) : -1;
  const onKeyDown = (event: KeyboardEvent): void => {
    const next = rows[indexAfterKey(event, at, rows.length, 'y') ?? -1];
    if (next) show({ shows: 'folder', path: next.path });
  };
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
      <button
        className="entry"
        aria-current={!shown && (shows === undefined || shows === 'overview' || shows === 'folder')}
        onClick={() => show({ shows: 'overview' })}
      >
        <LayoutList size={16} aria-hidden /> <span className="clip">All runs</span>
        <span className="muted">{formatNumber(sorted.filter(({ run }) => run).length)}</span>
      </button>
      <VirtualList
        rows={rows}
        rowHeight={30}
        current={at}
        role="toolbar"
        aria-orientation="vertical"
        aria-label="Go to a run"
        tabIndex={0}
        data-keeps-focus
        aria-activedescendant={at < 0 ? undefined : `entry-${at}`}
        onKeyDown={onKeyDown}
      >
        {(folder, style, index) => (
          <button
            key={folder.path}
            id={`entry-${index}`}
            tabIndex={-1}
            className="entry"
            style={style}
            title={titleOf(folder.path, root)}
            aria-current={folder === shown}
            onClick={() => show({ shows: 'folder', path: folder.path })}
          >
            <RunMark state={stateOf(folder)} />
            <EntryName name={nameOf(folder.path, folders, root)} />
            {countProblems(folder) > 0 && (
              <span className="count" title={countOf(countProblems(folder), 'problem')}>
                {formatNumber(countProblems(folder))}
              </span>
            )}
          </button>
        )}
      </VirtualList>
      {!isSaved && (
        <button className="entry" aria-current={shows === 'space'} onClick={() => runCommand('space')}>
          <HardDrive size={16} aria-hidden /> <span className="clip">Space</span>
        </button>
      )}
      <button className="entry" aria-current={shows === 'history'} onClick={() => show({ shows: 'history' })}>
        <History size={16} aria-hidden /> <span className="clip">History</span>
        {changes > 0 && <span className="muted">{formatNumber(changes)}</span>}
      </button>
      <button className="entry" aria-current={shows === 'trash'} onClick={() => show({ shows: 'trash' })}>
        <Trash2 size={16} aria-hidden /> <span className="clip">Trash</span>
        {trash.length > 0 && <span className="muted">{formatBytes(sumOf(trash, roomOf))}</span>}
      </button>
    </nav>
  );
}
