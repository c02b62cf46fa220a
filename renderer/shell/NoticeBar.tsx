import { X } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { printable } from '../../app/text/printable';
import { undo } from '../state/actions';
import { setState, useStore } from '../state/store';

const SHOWN_MS = 6000;

const dismiss = (): void => setState({ notice: undefined });

/** A failure, or an offer to undo, stays until it is dismissed. */
export function NoticeBar(): ReactNode {
  const notice = useStore((state) => state.notice);
  useEffect(() => {
    const timer = notice && !notice.failed && !notice.undo ? setTimeout(dismiss, SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div role="status">
      {notice && (
        <div className={`notice ${notice.failed ? 'failed' : ''}`}>
          <p>{printable(notice.text)}</p>
          {notice.undo && <button onClick={() => void undo(notice.undo)}>Undo</button>}
          <button className="plain" aria-label="Dismiss" onClick={dismiss}>
            <X size={15} aria-hidden />
          </button>
        </div>
      )}
    </div>
  );
}
