import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import { roomOf } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { countOf, formatBytes } from '../../app/text/wording';
import { Age } from '../parts/Age';
import { ChangeButton } from '../parts/ChangeButton';
import { Message } from '../parts/Message';
import { Name } from '../parts/Name';
import { VirtualList } from '../parts/VirtualList';
import { change, confirmDeleteSpared, confirmEmptyTrash, tell } from '../state/actions';
import { isReadOnly, useStore } from '../state/store';

async function putBack(id: string, trustMount?: boolean): Promise<void> {
  const path = await change('putBack', { id, trustMount }, () => putBack(id, true));
  if (path) tell(`Put back ${path}.`);
}

export function TrashView(): ReactNode {
  const items = useStore(({ snapshot }) => snapshot.trash);
  const readOnly = useStore(isReadOnly);
  const removable = items.filter(({ kept }) => !kept);
  if (items.length === 0) {
    return (
      <Message icon={Trash2} title="The trash is empty">
        <p>Whatever a fix removes or replaces is kept here, beside its run, until you empty it.</p>
      </Message>
    );
  }
  return (
    <>
      <div className="heading">
        <div>
          <h1>Trash</h1>
          <p className="muted">
            {countOf(items.length, 'item')}, {formatBytes(sumOf(items, roomOf))}. It is on the same disk, and still
            counts against your quota.
          </p>
        </div>
        <button
          className="danger"
          disabled={readOnly || removable.length === 0}
          onClick={() => confirmEmptyTrash(removable)}
        >
          Empty the trash…
        </button>
      </div>
      <VirtualList rows={items} rowHeight={54} className="cards" tabIndex={-1} data-keeps-focus="first">
        {({ id, from, path, time, by, kept, isSpared, ...sizes }, style) => (
          <div key={id} className="line" style={style}>
            <span className="two" title={printable(path)}>
              <strong>
                <Name text={printable(from ?? path)} />
              </strong>
              <span className="clip muted">
                {kept && `Emptying the trash leaves it. ${printable(kept)} `}
                {time ? 'Trashed ' : !kept && 'Nothing says where it came from.'}
                <Age time={time} /> {by && `by ${printable(by)}`}
              </span>
            </span>
            <span className="muted">{formatBytes(roomOf(sizes))}</span>
            {isSpared && (
              <ChangeButton onPress={() => confirmDeleteSpared({ id, from, path, kept, ...sizes })}>
                Delete…
              </ChangeButton>
            )}
            <ChangeButton disabled={!from} onPress={() => putBack(id)}>
              Put back
            </ChangeButton>
          </div>
        )}
      </VirtualList>
    </>
  );
}
