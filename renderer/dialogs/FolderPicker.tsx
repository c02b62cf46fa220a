import { CornerLeftUp, Folder } from 'lucide-react';
import { useCallback, useEffect, useRef, useState, type ReactNode } from 'react';
import { parseAddress, spellAddress } from '../../app/model/protocol/address';
import type { Answer } from '../../app/model/protocol/api';
import type { FolderChoices } from '../../app/model/protocol/opening';
import { printable } from '../../app/text/printable';
import { Name } from '../parts/Name';
import { VirtualList } from '../parts/VirtualList';
import { RecentFolders } from '../shell/Welcome';
import { bridge } from '../state/bridge';
import { getState, useStore } from '../state/store';
import { closeDialog, Dialog } from './Dialog';

function openFolder(): string | undefined {
  const { place } = getState().snapshot;
  return place.phase === 'open' && !place.sample && !place.saved ? spellAddress(place) : undefined;
}

/** A browser has no dialog that gives a folder's path, least of all on another machine. */
export function FolderPicker(): ReactNode {
  const [here, setHere] = useState<FolderChoices>();
  const [typed, setTyped] = useState(() => openFolder() ?? '');
  const [error, setError] = useState<string>();
  const [awaited, setAwaited] = useState<string>();
  const connecting = useStore(({ snapshot }) => snapshot.connecting);
  const lastRequest = useRef(0);
  const isWaiting = useRef(false);
  /** A wrong path leaves the list, the text and the open folder as they are. Nothing if a later request has come. */
  const request = useCallback(async <T,>(path: string | undefined, send: () => Promise<Answer<T>>) => {
    const own = ++lastRequest.current;
    isWaiting.current = true;
    setAwaited(parseAddress(path?.trim() ?? '').host);
    const answer = await send();
    if (own !== lastRequest.current) return undefined;
    isWaiting.current = false;
    setAwaited(undefined);
    setError(answer.ok ? undefined : answer.message);
    return answer.ok ? answer : undefined;
  }, []);
  const look = useCallback(
    async (path: string | undefined): Promise<void> => {
      const answer = await request(path, () => bridge.request('browse', { path }));
      if (answer) setHere(answer.value);
    },
    [request],
  );
  useEffect(() => {
    const timer = setTimeout(() => void look(openFolder()));
    return () => clearTimeout(timer);
  }, [look]);

  const text = typed || (here?.path ?? '');
  const rows = here ? [...(here.parent ? [{ name: '..', path: here.parent }] : []), ...here.folders] : [];
  const enter = (path: string): void => {
    setTyped(path);
    void look(path);
  };
  const open = async (path: string): Promise<void> => {
    if (await request(path, () => bridge.request('open', { path, isTyped: true }))) closeDialog();
  };
  const cancel = (): void => {
    lastRequest.current++;
    if (isWaiting.current) void bridge.request('cancelOpening', {});
    isWaiting.current = false;
    closeDialog();
  };
  return (
    <Dialog title="Open a folder" onClose={cancel}>
      <form
        className="inline"
        onSubmit={(event) => {
          event.preventDefault();
          void open(text);
        }}
      >
        <input
          aria-label="Path"
          spellCheck={false}
          value={typed}
          placeholder={here?.path}
          onChange={({ target }) => setTyped(target.value)}
        />
        <button className="primary" disabled={text.trim() === ''}>
          Open
        </button>
      </form>
      <small>
        {awaited
          ? printable(connecting ?? `Connecting to ${awaited}…`)
          : 'Type host:path for a folder that ssh reaches. A report that was saved as JSON can be opened too.'}
      </small>
      {error && (
        <p className="bad" role="alert">
          {printable(error)}
        </p>
      )}
      <VirtualList className="picker" rows={rows} rowHeight={30}>
        {(row, style, index) => (
          // By its place, so that the focus stays in the list when a folder is entered.
          <button key={index} className="entry" style={style} onClick={() => enter(row.path)}>
            {row.name === '..' ? <CornerLeftUp size={15} aria-hidden /> : <Folder size={15} aria-hidden />}
            <Name text={printable(row.name)} />
          </button>
        )}
      </VirtualList>
      <RecentFolders onOpen={(path) => void open(path)} />
    </Dialog>
  );
}
