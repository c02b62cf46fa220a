import { useEffect, type ReactNode } from 'react';
import { Dialogs } from '../dialogs/Dialogs';
import { titleOf } from '../model/runs';
import { ResizablePane } from '../parts/ResizablePane';
import { RunView } from '../run/RunView';
import { SpaceView } from '../space/SpaceView';
import { shownFolder, useStore, type View } from '../state/store';
import { DropZone } from './DropZone';
import { HistoryView } from './HistoryView';
import { NoticeBar } from './NoticeBar';
import { Overview } from './Overview';
import { Sidebar } from './Sidebar';
import { StatusBar } from './StatusBar';
import { Toolbar } from './Toolbar';
import { TrashView } from './TrashView';
import { Welcome } from './Welcome';

/** A run that has gone leaves the overview in its place. */
const PAGES: Record<View['shows'], () => ReactNode> = {
  overview: Overview,
  folder: Overview,
  history: HistoryView,
  space: SpaceView,
  trash: TrashView,
};

function OpenFolder(): ReactNode {
  const folder = useStore(shownFolder);
  const Page = PAGES[useStore(({ view }) => view?.shows ?? 'overview')];
  return (
    <div className="panes">
      <ResizablePane setting="sidebarWidth" label="Runs">
        <Sidebar />
      </ResizablePane>
      {folder ? (
        <RunView key={folder.path} folder={folder} />
      ) : (
        <main className="page" tabIndex={-1} data-keeps-focus>
          <Page />
        </main>
      )}
    </div>
  );
}

export function App(): ReactNode {
  const place = useStore(({ snapshot }) => snapshot.place);
  const theme = useStore(({ snapshot }) => snapshot.preferences.theme);
  const trouble = useStore(({ snapshot }) => snapshot.trouble);
  const ready = useStore((state) => state.ready);
  useEffect(() => {
    document.documentElement.dataset.theme = theme;
    document.title = `${place.phase === 'open' ? `${titleOf('.', place.path)} – ` : ''}Checkpoint Triage`;
  }, [theme, place]);
  if (!ready) return null;
  return (
    <DropZone>
      {place.phase === 'open' && <Toolbar place={place} />}
      {trouble && (
        <p className="trouble" role="alert">
          {trouble}
        </p>
      )}
      {place.phase === 'open' ? <OpenFolder /> : <Welcome place={place} />}
      {place.phase === 'open' && <StatusBar />}
      <NoticeBar />
      <Dialogs />
    </DropZone>
  );
}
