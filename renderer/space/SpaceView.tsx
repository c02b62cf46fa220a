import { HardDrive } from 'lucide-react';
import type { ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import { roomOf } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { QUOTA_UNSEEN } from '../../app/text/space';
import { formatBytes } from '../../app/text/wording';
import { ChangeButton } from '../parts/ChangeButton';
import { Message } from '../parts/Message';
import { confirmEmptyTrash } from '../state/actions';
import { useLatestAnswer } from '../state/requests';
import { useStore } from '../state/store';
import { seal, verifySums } from '../state/sums';
import { PrunePanel } from './PrunePanel';
import { SpaceTable, totalOf } from './SpaceTable';
import { useChosenRun } from './use-chosen-run';
import { useFilesVersion } from './use-files-version';

/** Pruning frees nothing until the trash is emptied, so that is offered right here. */
function TrashReminder(): ReactNode {
  const items = useStore(({ snapshot }) => snapshot.trash).filter(({ kept }) => !kept);
  if (items.length === 0) return null;
  return (
    <div className="trash-reminder">
      <p>The trash holds {formatBytes(sumOf(items, roomOf))}, which still counts against your quota.</p>
      <ChangeButton className="danger" onPress={() => confirmEmptyTrash(items)}>
        Empty the trash…
      </ChangeButton>
    </div>
  );
}

export function SpaceView(): ReactNode {
  const version = useFilesVersion();
  const { answer } = useLatestAnswer('space', {}, version);
  const disk = useStore(({ snapshot }) => snapshot.space);
  const uses = answer?.ok ? answer.value : [];
  const run = useChosenRun(uses);
  if (!answer) return null;
  if (!answer.ok || uses.length === 0) {
    return (
      <Message icon={HardDrive} title={answer.ok ? 'No checkpoint takes space here' : 'The space cannot be counted'}>
        {!answer.ok && <p>{printable(answer.message)}</p>}
      </Message>
    );
  }
  const linked = uses.filter(({ linkedTo }) => linkedTo !== undefined);
  const linkedBytes = sumOf(linked, totalOf);
  return (
    <div className="space">
      <div className="heading">
        <div>
          <h1>Space</h1>
          <p className="muted">
            Checkpoints, leftovers and trash take {formatBytes(sumOf(uses, totalOf) - linkedBytes)}.
            {linked.length > 0 &&
              ` Another ${formatBytes(linkedBytes)} lies behind ${linked.length === 1 ? 'a link' : 'links'}, and may be on another disk.`}
            {disk && ` The disk has ${formatBytes(disk.freeBytes)} free. ${QUOTA_UNSEEN}`}
          </p>
        </div>
        <ChangeButton title="Deep-check every save, and record its SHA-256 beside it" onPress={() => seal()}>
          Seal
        </ChangeButton>
        <button title="Hold every file against its SHA256SUMS" onClick={() => void verifySums()}>
          Verify
        </button>
      </div>
      <TrashReminder />
      <SpaceTable uses={uses} chosen={run} />
      <PrunePanel run={run} linked={linked} version={version} />
    </div>
  );
}
