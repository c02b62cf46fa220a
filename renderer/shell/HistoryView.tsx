import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import { compareText } from '../../app/model/files/paths';
import type { Change } from '../../app/model/results/changes';
import { printable } from '../../app/text/printable';
import { countOf } from '../../app/text/wording';
import { Age } from '../parts/Age';
import { ChangeButton } from '../parts/ChangeButton';
import { Message } from '../parts/Message';
import { Name } from '../parts/Name';
import { VirtualList } from '../parts/VirtualList';
import { undo } from '../state/actions';
import { useLatestAnswer } from '../state/requests';
import { nameOfRun, setState, useStore } from '../state/store';

/** A change, or the start of a job, which has no batch. */
type Row = Omit<Change, 'batch'> & { batch?: string };

/** A copy of a run has the same ids. */
const keyOf = ({ id, run }: { id: string; run: string }): string => `${id} ${run}`;

function showSteps(run: string, entries: string[]): void {
  const title = `What was done in ${nameOfRun(run)}`;
  setState({ question: { title, paragraphs: [], list: { label: title, entries } } });
}

export function HistoryView(): ReactNode {
  const changes = useStore(({ snapshot }) => snapshot.history);
  // A new save in a run can stand in the way of an undo.
  const version = useStore(({ snapshot: { history, folders, stocktakes } }) =>
    [
      stocktakes,
      ...history.map(({ run }) => `${folders.get(run)?.run?.job?.dueBy} ${folders.get(run)?.items.length}`),
    ].join(),
  );
  const { answer } = useLatestAnswer('history', {}, version);
  const obstacles = new Map(answer?.ok ? answer.value.map((one) => [keyOf(one), one.obstacle]) : []);
  const started = useLatestAnswer('listLaunches', {}, version).answer;
  const launches = started?.ok ? started.value : [];
  const rows: Row[] = [...changes, ...launches].sort((a, b) => compareText(b.time, a.time));
  if (rows.length === 0) {
    return (
      <Message icon={History} title="No change is on record">
        <p>Each fix is listed here, and can be undone, until its trash is emptied.</p>
      </Message>
    );
  }
  return (
    <>
      <div className="heading">
        <div>
          <h1>History</h1>
          <p className="muted">
            {countOf(changes.length, 'change')}
            {launches.length > 0 && ` and ${countOf(launches.length, 'start')} of a job`}, the newest first. Each change
            can be undone by itself, until its trash is emptied.
          </p>
        </div>
      </div>
      <VirtualList rows={rows} rowHeight={74} className="cards" tabIndex={-1} data-keeps-focus="first">
        {({ id, run, time, by, summary, batch, steps }, style) => (
          <div key={keyOf({ id, run })} className="line" style={style} data-change={run}>
            <span className="two">
              <span className="title">
                <strong>
                  <Name text={nameOfRun(run)} />
                </strong>
                <span className="clip muted">
                  <Age time={time} />, by {printable(by)}
                </span>
              </span>
              <span className={obstacles.get(keyOf({ id, run })) ? 'clip' : 'two-lines'} title={printable(summary)}>
                {printable(summary)}
              </span>
              {obstacles.get(keyOf({ id, run })) && (
                <span className="clip warn">
                  It cannot be undone now. {printable(obstacles.get(keyOf({ id, run })) ?? '')}
                </span>
              )}
            </span>
            {steps && <button onClick={() => showSteps(run, steps)}>Show all</button>}
            {batch !== undefined && (
              <ChangeButton
                aria-label={`Undo this change in ${nameOfRun(run)}`}
                disabled={obstacles.get(keyOf({ id, run })) !== undefined}
                onPress={() => undo({ change: id, runs: [run] })}
              >
                Undo
              </ChangeButton>
            )}
          </div>
        )}
      </VirtualList>
    </>
  );
}
