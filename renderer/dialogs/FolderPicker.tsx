import { CornerLeftUp, Folder } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { printable } from '../../app/text/printable';
import { VirtualList } from '../parts/VirtualList';
import { RecentFolders } from '../shell/Welcome';
import { ask, useAnswer } from '../state/requests';
import { closeDialog, Dialog } from './Dialog';

/** A browser has no dialog that gives a folder's path, least of all on another machine. */
export function FolderPicker(): ReactNode {
  const [path, setPath] = useState<string>();
  const [typed, setTyped] = useState<string>();
  const answer = useAnswer('browse', { path });
  const here = answer?.ok ? answer.value : undefined;
  const text = typed ?? here?.path ?? path ?? '';
  const rows = here ? [...(here.parent ? [{ name: '..', path: here.parent }] : []), ...here.folders] : [];
  const enter = (next: string): void => {
    setPath(next);
    setTyped(undefined);
  };
  return (
    <Dialog title="Open a folder">
      <form
        className="inline"
        onSubmit={(event) => {
          event.preventDefault();
          closeDialog();
          void ask('open', { path: text });
        }}
      >
        <input aria-label="Path" spellCheck={false} value={text} onChange={({ target }) => setTyped(target.value)} />
        <button className="primary" disabled={text === ''}>
          Open
        </button>
      </form>
      <small>A report that was saved as JSON can be opened too: type its path.</small>
      {answer?.ok === false && <p className="bad">{printable(answer.message)}</p>}
      <VirtualList className="picker" rows={rows} rowHeight={30}>
        {(row, style) => (
          <button key={row.path} className="entry" style={style} onClick={() => enter(row.path)}>
            {row.name === '..' ? <CornerLeftUp size={15} aria-hidden /> : <Folder size={15} aria-hidden />}
            <span className="clip">{printable(row.name)}</span>
          </button>
        )}
      </VirtualList>
      <RecentFolders onOpen={closeDialog} />
    </Dialog>
  );
}
