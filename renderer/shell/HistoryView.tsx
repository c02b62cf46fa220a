import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import { compareText } from '../../app/model/files/paths';
import { printable } from '../../app/text/printable';
import { countOf } from '../../app/text/wording';
import { Age } from '../parts/Age';
import { ChangeButton } from '../parts/ChangeButton';
import { Message } from '../parts/Message';
import { Name } from '../parts/Name';
import { VirtualList } from '../parts/VirtualList';
import { nameOfRun, undo } from '../state/actions';
import { useAnswer, useLatestAnswer } from '../state/requests';
import { useStore } from '../state/store';

export function HistoryView(): ReactNode {
  const changes = useStore(({ snapshot }) => snapshot.history);
  // A new save in a run can stand in the way of an undo.
  const version = useStore(({ snapshot: { history, folders } }) =>
    history.map(({ id, run }) => `${id} ${folders.get(run)?.run?.job?.dueBy} ${folders.get(run)?.items.length}`).join(),
  );
  const answer = useAnswer('history', {}, version);
  const obstacles = new Map(answer?.ok ? answer.value.map(({ id, obstacle }) => [id, obstacle]) : []);
  const saves = useStore(({ snapshot }) =>
    snapshot.folders.size === 1 ? [...snapshot.folders.values()][0]?.run?.job?.dueBy : '',
  );
  const started = useLatestAnswer('listLaunches', {}, `${version} ${saves}`).answer;
  const launches = started?.ok ? started.value : [];
  const rows = [...changes, ...launches].sort((a, b) => compareText(b.time, a.time));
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
        {({ id, run, time, by, summary, ...rest }, style) => (
          <div key={id} className="line" style={style} data-change={run}>
            <span className="two">
              <span className="title">
                <strong>
                  <Name text={nameOfRun(run)} />
                </strong>
                <span className="clip muted">
                  <Age time={time} />, by {printable(by)}
                </span>
              </span>
              <span className={obstacles.get(id) ? 'clip' : 'two-lines'} title={printable(summary)}>
                {printable(summary)}
              </span>
              {obstacles.get(id) && (
                <span className="clip warn">It cannot be undone now. {printable(obstacles.get(id) ?? '')}</span>
              )}
            </span>
            {'batch' in rest && (
              <ChangeButton
                aria-label={`Undo this change in ${nameOfRun(run)}`}
                disabled={obstacles.get(id) !== undefined}
                onPress={() => undo({ change: id })}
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
