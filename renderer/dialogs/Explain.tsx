import { useState, type ReactNode } from 'react';
import type { Suspect } from '../../app/model/inspection';
import { printable } from '../../app/text/printable';
import { FixButton } from '../parts/FixButton';
import { proposeFixes } from '../state/actions';
import { useAnswer } from '../state/requests';
import { goTo, useStore } from '../state/store';
import { Dialog } from './Dialog';

/** What went wrong is at the end of a log. */
const LAST_CHARACTERS = 1_000_000;

function SuspectCard({ suspect: { path, folder, reason, named, fixes } }: { suspect: Suspect }): ReactNode {
  const current = useStore(({ snapshot }) => snapshot.folders.get(folder)?.fixes);
  return (
    <div className="suspect">
      <p>
        <button className="link" onClick={() => goTo(folder, path)}>
          {printable(path)}
        </button>{' '}
        <span className="tag">{named ? 'the log leads here' : 'fits the message'}</span>
      </p>
      <p>{printable(reason)}</p>
      {current
        ?.filter(({ id }) => fixes.some((fix) => fix.id === id))
        .map((fix) => (
          <div key={fix.id} className="offer">
            <p>{printable(fix.summary)}</p>
            <FixButton
              fixes={[fix]}
              apply={(chosen) => {
                goTo(folder, path);
                proposeFixes(chosen);
              }}
            />
          </div>
        ))}
    </div>
  );
}

export function Explain(): ReactNode {
  const [log, setLog] = useState('');
  const answer = useAnswer('explain', log.trim() ? { log: log.slice(-LAST_CHARACTERS) } : undefined);
  return (
    <Dialog title="Paste an error">
      <textarea
        aria-label="Traceback or log"
        placeholder="Paste a traceback, or the job's whole log."
        rows={7}
        spellCheck={false}
        value={log}
        onChange={({ target }) => setLog(target.value)}
      />
      <div className="stack" aria-live="polite">
        {answer?.ok === false && <p className="bad">{answer.message}</p>}
        {answer?.ok && (
          <>
            {answer.value.message && <pre>{printable(answer.value.message)}</pre>}
            <p>
              <strong>{answer.value.meaning}</strong> {answer.value.remedy}
            </p>
            {answer.value.suspects.map((suspect) => (
              <SuspectCard key={suspect.path} suspect={suspect} />
            ))}
          </>
        )}
      </div>
    </Dialog>
  );
}
