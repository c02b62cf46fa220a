import { Folder, FolderOpen, FolderX, LoaderCircle, X } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import type { OpenState } from '../../app/model/protocol/api';
import { printable } from '../../app/text/printable';
import icon from '../../assets/icon.svg';
import { Message } from '../parts/Message';
import { Name } from '../parts/Name';
import { chooseFolder } from '../state/actions';
import { bridge } from '../state/bridge';
import { run } from '../state/commands';
import { ask } from '../state/requests';
import { useStore } from '../state/store';

const openFolder = (path: string): void => void ask('open', { path });

export function RecentFolders({ onOpen = openFolder }: { onOpen?: (path: string) => void }): ReactNode {
  const recent = useStore(({ snapshot }) => snapshot.recent);
  if (recent.length === 0) return null;
  return (
    <section className="recent" tabIndex={-1} data-keeps-focus>
      <h3>Recent</h3>
      {recent.map((path) => (
        <div key={path} className="inline">
          <button className="plain" onClick={() => onOpen(path)}>
            <Folder size={15} aria-hidden /> <Name text={printable(path)} />
          </button>
          <button
            className="plain"
            aria-label={`Forget ${printable(path)}`}
            title="Remove from this list"
            onClick={() => void ask('forgetRecent', { path })}
          >
            <X size={15} aria-hidden />
          </button>
        </div>
      ))}
    </section>
  );
}

function Opening({ path, children }: { path: string; children: ReactNode }): ReactNode {
  const connecting = useStore(({ snapshot }) => snapshot.connecting);
  const cancel = (): void => void ask('cancelOpening', {});
  useEffect(() => {
    const onKeyDown = ({ key }: KeyboardEvent): void => {
      if (key === 'Escape' && !document.querySelector('dialog[open]')) cancel();
    };
    window.addEventListener('keydown', onKeyDown);
    return () => window.removeEventListener('keydown', onKeyDown);
  }, []);
  return (
    <Message icon={LoaderCircle} title="Opening the folder" busy>
      <p>{printable(path)}</p>
      {connecting && <p>{printable(connecting)}</p>}
      <div className="buttons">
        <button onClick={cancel}>Cancel</button>
        {children}
      </div>
    </Message>
  );
}

export function Welcome({ place }: { place: Exclude<OpenState, { phase: 'open' }> }): ReactNode {
  const another = <button onClick={chooseFolder}>Open another folder…</button>;
  return (
    <main>
      {place.phase === 'opening' && <Opening path={place.path}>{another}</Opening>}
      {place.phase === 'failed' && (
        <Message icon={FolderX} title="That folder cannot be read">
          <p role="alert">{printable(place.message)}</p>
          <div className="buttons">
            <button className="primary" onClick={() => void ask('open', { path: place.path })}>
              Try again
            </button>
            {another}
          </div>
          <RecentFolders />
        </Message>
      )}
      {place.phase === 'none' && (
        <div className="message">
          <img src={icon} alt="" width={72} height={72} />
          <h1>Why will the job not resume?</h1>
          <p>
            Open its checkpoint folder, or a folder of many runs{bridge.pathOfFile && ', or drop one here'}. Nothing is
            changed until you ask, and a fix can be undone.
          </p>
          <div className="buttons">
            <button className="primary" onClick={chooseFolder}>
              <FolderOpen size={15} aria-hidden /> Open a folder…
            </button>
            {bridge.kind === 'desktop' && <button onClick={() => run('open-remote')}>Open on another machine…</button>}
            <button onClick={() => void ask('openSample', {})}>Try a sample crashed run</button>
          </div>
          <RecentFolders />
        </div>
      )}
    </main>
  );
}
