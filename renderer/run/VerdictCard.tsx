import { Copy, Undo2, Wrench } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { Ending, FolderReport, Run } from '../../app/model/report';
import { describeCause } from '../../app/text/cause';
import { doubtAbout } from '../../app/text/ending';
import { hasDiverged, leadsWithEvent } from '../../app/text/events';
import { printable } from '../../app/text/printable';
import { describeShortage } from '../../app/text/space';
import { countOf, formatNumber } from '../../app/text/wording';
import { fixesThatResume } from '../model/fixes';
import { countProblems, stateOf } from '../model/runs';
import { Age } from '../parts/Age';
import { ChangeButton } from '../parts/ChangeButton';
import { FixButton } from '../parts/FixButton';
import { RunMark } from '../parts/marks';
import { Steps } from '../parts/Steps';
import { copy, findLastFinite, undo, verifyResumePoint } from '../state/actions';
import { ask } from '../state/requests';
import { isReadOnly, useStore } from '../state/store';
import { describeResumeCheck } from '../../app/text/coverage';
import { Grounds } from './Grounds';

const MOST_STEPS_LISTED = 4;

function Answer({ run }: { run: Run }): ReactNode {
  const [forecast, verdict, detail] = [run.restart.summary, run.verdict, run.detail].map(printable);
  return leadsWithEvent(run) ? (
    <>
      <h2>{verdict}</h2>
      <p>
        {detail} {forecast}
      </p>
    </>
  ) : (
    <>
      <h2>{forecast}</h2>
      <p>
        <strong>{verdict}</strong> {detail}
      </p>
    </>
  );
}

function Checked({ run }: { run: Run }): ReactNode {
  if (!run.resume || run.lastSound) return null;
  return (
    <p className="muted checked">
      <span>{describeResumeCheck(run)}</span>
      {run.check !== 'deep' && (
        <button className="link" onClick={() => void verifyResumePoint(run.path)}>
          Verify the resume point
        </button>
      )}
      {!run.lastFinite && (
        <button className="link" onClick={() => void findLastFinite(run.path)}>
          Find the last finite checkpoint
        </button>
      )}
    </p>
  );
}

function Actions({ folder }: { folder: FolderReport }): ReactNode {
  const readOnly = useStore(isReadOnly);
  const { run, items, path } = folder;
  const fixes = useMemo(() => fixesThatResume(folder), [folder]);
  const isWriting = useMemo(() => items.some(({ status }) => status === 'writing'), [items]);
  const resumeWith =
    fixes.length === 0 && !run?.loadFailure && (run?.resume === run?.latest || run?.lastSound) && run?.resumeWith;
  return (
    <div className="actions">
      <FixButton className="primary" fixes={fixes}>
        <Wrench size={14} aria-hidden />{' '}
        {run && run.state !== 'ready' && !hasDiverged(run) ? 'Make resumable' : 'Tidy up'}
      </FixButton>
      {fixes.length > 0 && (
        <ol aria-label="Steps">
          {fixes.slice(0, MOST_STEPS_LISTED).map(({ id, summary }) => (
            <li key={id}>{printable(summary)}</li>
          ))}
          <li className="muted">
            {fixes.length > MOST_STEPS_LISTED && `And ${formatNumber(fixes.length - MOST_STEPS_LISTED)} more. `}
            It can be undone.
          </li>
        </ol>
      )}
      {isWriting && !readOnly && (
        <button
          title="Watches for a few seconds that nothing grows, and then ends the quiet period."
          onClick={() => void ask('declareDead', { run: path })}
        >
          The job is dead
        </button>
      )}
      {resumeWith && (
        <span className="resume">
          <code className="clip" title={printable(resumeWith)}>
            {printable(resumeWith)}
          </code>
          <button aria-label="Copy how to resume" onClick={() => void copy(resumeWith, 'how to resume')}>
            <Copy size={14} aria-hidden /> Copy
          </button>
        </span>
      )}
    </div>
  );
}

function Ended({ ended }: { ended: Ending }): ReactNode {
  const { summary, log, line, time } = ended;
  return (
    <div className="ended" role="group" aria-label="How the job ended">
      <p>
        {printable(summary)} <span className="warn">{printable(doubtAbout(ended) ?? '')}</span>
      </p>
      <pre>
        <span className="muted">
          {printable(log)}, <Age time={time} />:
        </span>{' '}
        {printable(line)}
      </pre>
    </div>
  );
}

function LastChange({ folder }: { folder: string }): ReactNode {
  const change = useStore(({ snapshot }) => snapshot.history.find(({ run }) => run === folder));
  if (!change) return null;
  return (
    <div className="offer last-change">
      <ChangeButton onPress={() => undo({ change: change.id })}>
        <Undo2 size={14} aria-hidden /> Undo
      </ChangeButton>
      <p className="two-lines">
        Changed <Age time={change.time} />: {printable(change.summary)}
      </p>
    </div>
  );
}

export function VerdictCard({ folder }: { folder: FolderReport }): ReactNode {
  const space = useStore(({ snapshot }) => snapshot.space);
  const { run, pending, items } = folder;
  const cause = useMemo(() => describeCause(items, space, run?.ended), [items, space, run?.ended]);
  const shortage = run && describeShortage(run, space);
  return (
    <section className={`verdict ${stateOf(folder)}`} aria-label="Verdict" tabIndex={-1} data-keeps-focus>
      <RunMark state={stateOf(folder)} size={22} />
      <div>
        {run ? (
          <>
            <Answer run={run} />
            {run.loadFailure ? (
              <Steps steps={run.loadFailure.steps} />
            ) : (
              <>
                <Checked run={run} />
                <Grounds run={run} />
              </>
            )}
          </>
        ) : (
          <h2>
            {pending
              ? 'Checking the newest saves…'
              : `This folder holds no run. It has ${countOf(countProblems(folder), 'problem')}.`}
          </h2>
        )}
        {run?.ended && <Ended ended={run.ended} />}
        {cause && <p className="muted">Likely cause: {printable(cause)}</p>}
        {shortage && <p className="bad">{shortage}</p>}
        {run?.trashWarning && <p className="warn">{printable(run.trashWarning)}</p>}
        {run && pending && <p className="muted">Older saves are still being checked.</p>}
        <Actions folder={folder} />
        <LastChange folder={folder.path} />
      </div>
    </section>
  );
}
