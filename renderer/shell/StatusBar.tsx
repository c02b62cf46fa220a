import { Eye, HardDrive } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Space } from '../../app/model/report';
import { describeActivity } from '../../app/text/progress';
import { QUOTA_UNSEEN } from '../../app/text/space';
import { countOf, formatBytes, formatNumber } from '../../app/text/wording';
import { run } from '../state/commands';
import { ask } from '../state/requests';
import { useStore } from '../state/store';

const NEARLY_FULL = 0.95;

function FreeSpace({ space: { freeBytes, totalBytes, freeInodes } }: { space: Space }): ReactNode {
  const used = 1 - freeBytes / totalBytes;
  return (
    <span
      className={used >= NEARLY_FULL || freeInodes === 0 ? 'bad' : undefined}
      title={`Of the whole file system. ${QUOTA_UNSEEN}`}
    >
      <HardDrive size={13} aria-hidden /> {Math.floor(used * 100)}% full · {formatBytes(freeBytes)}
      {freeInodes !== undefined && ` and ${countOf(freeInodes, 'inode')}`} free, before any quota
    </span>
  );
}

export function StatusBar(): ReactNode {
  const activity = useStore(({ snapshot }) => snapshot.activity);
  const watching = useStore(({ snapshot }) => snapshot.watching);
  const waiting = useStore(({ snapshot }) => snapshot.waiting);
  const space = useStore(({ snapshot }) => snapshot.space);
  return (
    <footer className="statusbar">
      {activity && (
        <>
          <progress aria-label="Progress" max={activity.totalBytes} value={activity.totalBytes && activity.bytes} />
          <span className="clip">{describeActivity(activity)}</span>
          {waiting > 0 && <span>{formatNumber(waiting)} waiting</span>}
          {/* The first scan has nothing to fall back on. */}
          {(activity.task !== 'scan' || watching) && (
            <button className="link" onClick={() => void ask('cancel', {})}>
              Cancel
            </button>
          )}
        </>
      )}
      <span className="gap" />
      {watching?.note && <span className="warn clip">{watching.note}</span>}
      {watching && (
        <button className="plain" title="Change how the folder is watched" onClick={() => run('settings')}>
          <Eye size={13} aria-hidden /> {watching.storage} · {watching.using === 'polling' ? 'polling' : 'watching'}
        </button>
      )}
      {space && <FreeSpace space={space} />}
    </footer>
  );
}
