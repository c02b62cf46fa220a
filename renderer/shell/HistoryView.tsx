import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import { printable } from '../../app/text/printable';
import { countOf } from '../../app/text/wording';
import { Age } from '../parts/Age';
import { ChangeButton } from '../parts/ChangeButton';
import { Message } from '../parts/Message';
import { Name } from '../parts/Name';
import { VirtualList } from '../parts/VirtualList';
import { nameOfRun, undo } from '../state/actions';
import { useAnswer } from '../state/requests';
import { useStore } from '../state/store';

export function HistoryView(): ReactNode {
  const changes = useStore(({ snapshot }) => snapshot.history);
  // A new save in a run can stand in the way of an undo.
  const version = useStore(({ snapshot: { history, folders } }) =>
    history.map(({ id, run }) => `${id} ${folders.get(run)?.run?.job?.dueBy} ${folders.get(run)?.items.length}`).join(),
  );
  const answer = useAnswer('history', {}, version);
  const obstacles = new Map(answer?.ok ? answer.value.map(({ id, obstacle }) => [id, obstacle]) : []);
  if (changes.length === 0) {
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
            {countOf(changes.length, 'change')}, the newest first. Each can be undone by itself, until its trash is
            emptied.
          </p>
        </div>
      </div>
      <VirtualList rows={changes} rowHeight={74} className="cards" tabIndex={-1} data-keeps-focus="first">
        {({ id, run, time, by, summary }, style) => (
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
            <ChangeButton
              aria-label={`Undo this change in ${nameOfRun(run)}`}
              disabled={obstacles.get(id) !== undefined}
              onPress={() => undo({ change: id })}
            >
              Undo
            </ChangeButton>
          </div>
        )}
      </VirtualList>
    </>
  );
}
