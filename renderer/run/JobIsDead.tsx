import { useState, type ReactNode } from 'react';
import { printable } from '../../app/text/printable';
import { isBeingWritten } from '../model/runs';
import { bridge } from '../state/bridge';
import { isReadOnly, useStore } from '../state/store';

/**
 * Ends a folder's quiet period, if something in it is being written, or `isWaitedFor` and it has a recent save. It tells of a refusal in place, since a notice would lie behind a dialog.
 */
export function JobIsDead({ folder, isWaitedFor }: { folder: string; isWaitedFor?: boolean }): ReactNode {
  const report = useStore(({ snapshot }) => snapshot.folders.get(folder));
  const readOnly = useStore(isReadOnly);
  const [isWatching, setWatching] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  if (!report || readOnly || !(isBeingWritten(report) || (isWaitedFor && report.run?.job?.savedLately))) return null;
  const declare = async (): Promise<void> => {
    setWatching(true);
    const answer = await bridge.request('declareDead', { run: folder });
    setWatching(false);
    setRefusal(answer.ok ? undefined : answer.message);
  };
  return (
    <div className="inline">
      <button
        title="Watches for a few seconds that nothing grows, and then ends the quiet period."
        aria-disabled={isWatching}
        onClick={() => !isWatching && void declare()}
      >
        {isWatching ? 'Watching that nothing grows…' : 'The job is dead'}
      </button>
      {refusal && !isWatching && (
        <p className="bad" role="alert">
          {printable(refusal)}
        </p>
      )}
    </div>
  );
}
