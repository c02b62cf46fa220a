import type { ReactNode } from 'react';
import type { Run } from '../../app/model/report';
import { CONFIG_FILE } from '../../app/model/run-config';
import { printable } from '../../app/text/printable';
import { doubtsOf, groundsOf, notesOf, questionOf, resumeLabelOf } from '../../app/text/verdict/grounds';
import { Age } from '../parts/Age';
import { Basis } from '../parts/marks';
import { confirmDeclare } from '../state/actions';
import { isReadOnly, useStore } from '../state/store';

function Declare({ run, line }: { run: Run; line: string }): ReactNode {
  const readOnly = useStore(isReadOnly);
  return (
    <>
      <code>{printable(line)}</code>{' '}
      {!readOnly && (
        <button className="link" onClick={() => confirmDeclare(run.path, line)}>
          Add to {CONFIG_FILE}…
        </button>
      )}
    </>
  );
}

/** The guesses that the verdict leans on, each as the question that would settle it. */
export function Doubts({ run }: { run: Run }): ReactNode {
  return doubtsOf(run).map(({ text, settledBy }) => (
    <p key={text} className="doubt">
      <Basis basis="guessed" /> {printable(text)} {settledBy && <Declare run={run} line={settledBy} />}
    </p>
  ));
}

/** All that the verdict rests on. `more` is the rest of what is known of the job's death. */
export function Grounds({ run, more }: { run: Run; more?: string }): ReactNode {
  const asked = new Set(doubtsOf(run).map(({ settledBy }) => settledBy));
  const { ended, resumeWith, loadFailure } = run;
  return (
    <ul className="grounds" aria-label="What this rests on">
      {notesOf(run).map((note) => (
        <li key={note}>{printable(note)}</li>
      ))}
      {groundsOf(run).map(({ subject, basis, why, settledBy }) => (
        <li key={why}>
          <Basis basis={basis} /> {subject}. {printable(why)}{' '}
          {settledBy && !asked.has(settledBy) && (
            <>
              {questionOf(settledBy)} <Declare run={run} line={settledBy} />
            </>
          )}
        </li>
      ))}
      {ended && (
        <li>
          <pre>
            <span className="muted">
              {printable(ended.log)}, <Age time={ended.time} />:
            </span>{' '}
            {printable(ended.line)}
          </pre>
        </li>
      )}
      {more && <li>{printable(more)}</li>}
      {resumeWith && !loadFailure && (
        <li>
          {resumeLabelOf(run)} <code>{printable(resumeWith)}</code>
        </li>
      )}
    </ul>
  );
}
