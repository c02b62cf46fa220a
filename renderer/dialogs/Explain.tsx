import { useMemo, type ClipboardEvent, type ReactNode } from 'react';
import type { Suspect } from '../../app/model/results/explanation';
import { LogCondenser } from '../../app/text/condense-log';
import { printable } from '../../app/text/printable';
import { isBeingWritten } from '../model/runs';
import { FixButton } from '../parts/FixButton';
import { Steps } from '../parts/Steps';
import { JobIsDead } from '../run/JobIsDead';
import { proposeFixes } from '../state/actions';
import { useAnswer } from '../state/requests';
import { goTo, setState, shownFolder, useStore } from '../state/store';
import { Dialog } from './Dialog';

const LONG_LOG_CHARACTERS = 1_000_000;

function SuspectCard({
  suspect: { path, folder, reason, named, fixes },
  told,
}: {
  suspect: Suspect;
  told: string;
}): ReactNode {
  const current = useStore(({ snapshot }) => snapshot.folders.get(folder)?.fixes);
  return (
    <div className="suspect">
      <p>
        <button className="link" onClick={() => goTo(folder, path)}>
          {printable(path)}
        </button>{' '}
        <span className="tag">{named ? 'the log leads here' : 'fits the message'}</span>
      </p>
      {reason !== told && <p>{printable(reason)}</p>}
      <JobIsDead folder={folder} />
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

/** A text box stalls on a log of many megabytes, so such a log is condensed before it gets there. */
function pasteWithoutRepeats(event: ClipboardEvent): void {
  const text = event.clipboardData.getData('text');
  if (text.length < LONG_LOG_CHARACTERS) return;
  event.preventDefault();
  setState({ pastedLog: new LogCondenser().add(text).text() });
}

export function Explain(): ReactNode {
  const log = useStore((state) => state.pastedLog);
  const run = useStore((state) => shownFolder(state)?.path);
  // The fixes of a save that was being written appear once it no longer is.
  const writing = useStore(({ snapshot }) => [...snapshot.folders.values()].filter(isBeingWritten).length);
  const condensed = useMemo(() => new LogCondenser().add(log).text(), [log]);
  const answer = useAnswer('explain', condensed.trim() ? { log: condensed, run } : undefined, String(writing));
  const { message, ended } = answer?.ok ? answer.value : {};
  return (
    <Dialog title="Paste an error">
      <textarea
        aria-label="Traceback or log"
        placeholder="Paste a traceback, or the job's whole log."
        rows={7}
        spellCheck={false}
        value={log}
        onChange={({ target }) => setState({ pastedLog: target.value })}
        onPaste={pasteWithoutRepeats}
      />
      <div className="stack" aria-live="polite">
        {answer?.ok === false && <p className="bad">{answer.message}</p>}
        {answer?.ok && (
          <>
            {ended && <pre>{printable(ended.line)}</pre>}
            {ended && <p>{ended.summary}</p>}
            {message && message !== ended?.line && <pre>{printable(message)}</pre>}
            <p>
              <strong>{printable(answer.value.meaning)}</strong> {printable(answer.value.remedy)}
            </p>
            <Steps steps={answer.value.steps} />
            {answer.value.suspects.map((suspect) => (
              <SuspectCard key={suspect.path} suspect={suspect} told={answer.value.meaning} />
            ))}
          </>
        )}
      </div>
    </Dialog>
  );
}
