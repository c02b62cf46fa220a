import { X } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { printable } from '../../app/text/printable';
import { ChangeButton } from '../parts/ChangeButton';
import { undo } from '../state/actions';
import { dismiss, useStore, type Notice } from '../state/store';
import { ResultNotice } from './ResultNotice';

const SHOWN_MS = 6000;

/** A failure, a check's findings, or an offer to undo, stays until it is dismissed. */
function OneNotice({ notice }: { notice: Notice }): ReactNode {
  const { text, failed, stays, undo: batch, runs } = notice;
  useEffect(() => {
    const timer = failed || stays || batch ? undefined : setTimeout(() => dismiss((one) => one === notice), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [notice, failed, stays, batch]);
  return (
    <div className={`notice ${failed ? 'failed' : ''}`}>
      <p>{printable(text)}</p>
      {batch && <ChangeButton onPress={() => undo({ batch, runs })}>Undo</ChangeButton>}
      <button className="plain" aria-label="Dismiss" onClick={() => dismiss((one) => one === notice)}>
        <X size={15} aria-hidden />
      </button>
    </div>
  );
}

export function NoticeBar(): ReactNode {
  const notices = useStore((state) => state.notices);
  const results = useStore(({ snapshot }) => snapshot.results);
  return (
    <div role="status" className="notices">
      {results.map((result) => (
        <ResultNotice key={result.id} result={result} />
      ))}
      {notices.map((notice) => (
        <OneNotice key={notice.topic ?? ''} notice={notice} />
      ))}
    </div>
  );
}
