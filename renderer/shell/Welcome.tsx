import { Folder, FolderOpen, FolderX, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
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

export function RecentFolders({ onOpen }: { onOpen?: () => void }): ReactNode {
  const recent = useStore(({ snapshot }) => snapshot.recent);
  if (recent.length === 0) return null;
  return (
    <section className="recent">
      <h3>Recent</h3>
      {recent.map((path) => (
        <button
          key={path}
          className="plain"
          onClick={() => {
            onOpen?.();
            void ask('open', { path });
          }}
        >
          <Folder size={15} aria-hidden /> <Name text={printable(path)} />
        </button>
      ))}
    </section>
  );
}

export function Welcome({ place }: { place: Exclude<OpenState, { phase: 'open' }> }): ReactNode {
  const connecting = useStore(({ snapshot }) => snapshot.connecting);
  const another = <button onClick={chooseFolder}>Open another folder…</button>;
  return (
    <main>
      {place.phase === 'opening' && (
        <Message icon={LoaderCircle} title="Opening the folder" busy>
          <p>{printable(place.path)}</p>
          {connecting && <p>{printable(connecting)}</p>}
          {another}
        </Message>
      )}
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
