import { Copy, HardDrive, Undo2, Wrench } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { FolderReport, Run } from '../../app/model/report';
import { describeResumeCheck } from '../../app/text/coverage';
import { alarmsOf, awaitsStop, hasDiverged } from '../../app/text/events';
import { printable } from '../../app/text/printable';
import { describeShortage } from '../../app/text/space';
import { describeDeath } from '../../app/text/verdict/cause';
import { awaitsQuiet, mustBeTold } from '../../app/text/verdict/grounds';
import { TELL_THE_JOB } from '../../app/text/verdict/remarks';
import { countOf } from '../../app/text/wording';
import { fixesThatResume } from '../model/fixes';
import { countProblems, needsSomething, stateOf } from '../model/runs';
import { Age } from '../parts/Age';
import { ChangeButton } from '../parts/ChangeButton';
import { Disclosure } from '../parts/Disclosure';
import { FixButton } from '../parts/FixButton';
import { FixList } from '../parts/FixList';
import { RunMark } from '../parts/marks';
import { Steps } from '../parts/Steps';
import { SalvageButton } from '../details/Salvage';
import { copy, undo } from '../state/actions';
import { findLastFinite, verifyResumePoint } from '../state/checks';
import { useLatestAnswer } from '../state/requests';
import { isSavedReport, show, useStore } from '../state/store';
import { Doubts, Grounds } from './Grounds';
import { JobIsDead } from './JobIsDead';

function Checks({ run }: { run: Run }): ReactNode {
  if (!run.resume || run.lastSound || run.loadFailure) return null;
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
          Search for NaN
        </button>
      )}
    </p>
  );
}

function Actions({ folder, lacksRoom }: { folder: FolderReport; lacksRoom: boolean }): ReactNode {
  const { run, path } = folder;
  const fixes = useMemo(() => fixesThatResume(folder), [folder]);
  const isSaved = useStore(isSavedReport);
  // After an event, which save to go on from is the question under the card.
  const isSettled = run && (run.lastSound ?? (run.resume === run.latest && alarmsOf(run).length === 0));
  const resumeWith = fixes.length === 0 && isSettled && !run.loadFailure && run.resumeWith;
  return (
    <div className="actions">
      <FixButton className="primary" fixes={fixes}>
        <Wrench size={14} aria-hidden />{' '}
        {run && needsSomething(folder) && !hasDiverged(run) ? 'Make resumable' : 'Tidy up'}
      </FixButton>
      <JobIsDead
        folder={path}
        isWaitedFor={lacksRoom || (run && (awaitsStop(run, folder.fixes) || awaitsQuiet(run, folder.fixes)))}
      />
      {run?.salvageable !== undefined && <SalvageButton path={run.salvageable} />}
      {lacksRoom && !isSaved && (
        <button onClick={() => show({ shows: 'space', run: path })}>
          <HardDrive size={14} aria-hidden /> Free some space…
        </button>
      )}
      {resumeWith && (
        <button title={printable(resumeWith)} onClick={() => void copy(resumeWith, resumeWith)}>
          <Copy size={14} aria-hidden /> Copy how to resume
        </button>
      )}
      {fixes.length > 0 && (
        <Disclosure label={`${countOf(fixes.length, 'step')}, can be undone`}>
          <FixList fixes={fixes} />
        </Disclosure>
      )}
    </div>
  );
}

/** Nothing once the change can no longer be undone, as when the job has saved again. History says why. */
function LastChange({ folder: { path, run, items } }: { folder: FolderReport }): ReactNode {
  const change = useStore(({ snapshot }) => snapshot.history.find((one) => one.run === path));
  const stocktakes = useStore(({ snapshot }) => snapshot.stocktakes);
  const version = `${stocktakes} ${run?.job?.dueBy} ${items.length}`;
  const { answer } = useLatestAnswer('history', change && { run: path }, version);
  if (!change || (answer?.ok && answer.value.some(({ id, undoable }) => id === change.id && !undoable))) return null;
  return (
    <div className="offer last-change">
      <ChangeButton onPress={() => undo({ change: change.id, runs: [path] })}>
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
  const death = useMemo(() => describeDeath(run, items, space), [run, items, space]);
  const shortage = run && describeShortage(run, space);
  const steps = run?.loadFailure?.steps ?? [];
  const withoutRun = pending
    ? 'Checking the newest saves…'
    : `This folder holds no run. It has ${countOf(countProblems(folder), 'problem')}.`;
  return (
    <section className={`verdict ${stateOf(folder)}`} aria-label="Verdict" tabIndex={-1} data-keeps-focus>
      <RunMark state={stateOf(folder)} size={22} />
      <div>
        <h2>{run ? printable(run.verdict) : withoutRun}</h2>
        {run?.detail && <p>{printable(run.detail)}</p>}
        {run && mustBeTold(run, folder.fixes) && <p>{TELL_THE_JOB}.</p>}
        {death.brief && <p>{printable(death.brief)}</p>}
        {shortage && <p className="bad">{shortage}</p>}
        {run?.trashWarning && <p className="warn">{printable(run.trashWarning)}</p>}
        {run && pending && <p className="muted">Older saves are still being checked.</p>}
        <Steps steps={steps.slice(0, 1)} />
        {run && <Doubts run={run} />}
        <Actions folder={folder} lacksRoom={shortage !== undefined || run?.ended?.cause === 'disk-full'} />
        <LastChange folder={folder} />
        {run && (
          <div className="afterword">
            <Disclosure label={steps.length > 1 ? 'Why, and other ways' : 'Why'}>
              <Steps steps={steps.slice(1)} />
              <Grounds run={run} more={death.more} />
            </Disclosure>
            <Checks run={run} />
          </div>
        )}
      </div>
    </section>
  );
}
