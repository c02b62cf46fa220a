import { useState, type ReactNode } from 'react';
import { prefer } from '../state/actions';
import { useStore } from '../state/store';

const [NARROWEST, WIDEST] = [160, 640];
const KEY_STEP = 24;

interface Props {
  setting: 'sidebarWidth' | 'detailsWidth';
  label: string;
  children: ReactNode;
}

/** A side pane, with a handle on its inner edge that the pointer or the arrow keys move. */
export function ResizablePane({ setting, label, children }: Props): ReactNode {
  const kept = useStore(({ snapshot }) => snapshot.preferences[setting]);
  const [chosen, setChosen] = useState<number>();
  const width = chosen ?? kept;
  const isLeft = setting === 'sidebarWidth';
  const resize = (wanted: number): number => {
    const next = Math.round(Math.min(WIDEST, Math.max(NARROWEST, wanted)));
    setChosen(next);
    return next;
  };
  return (
    <aside className={`pane ${isLeft ? 'left' : 'right'}`} style={{ width }} aria-label={label}>
      {children}
      <div
        className="splitter"
        role="separator"
        tabIndex={0}
        aria-orientation="vertical"
        aria-label={`Width of ${label}`}
        aria-valuenow={width}
        aria-valuemin={NARROWEST}
        aria-valuemax={WIDEST}
        onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
        onPointerMove={({ currentTarget, pointerId, clientX }) => {
          const pane = currentTarget.parentElement?.getBoundingClientRect();
          if (pane && currentTarget.hasPointerCapture(pointerId))
            resize(isLeft ? clientX - pane.left : pane.right - clientX);
        }}
        onPointerUp={() => prefer({ [setting]: width })}
        onKeyDown={({ key }) => {
          const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
          if (direction) prefer({ [setting]: resize(width + direction * (isLeft ? KEY_STEP : -KEY_STEP)) });
        }}
      />
    </aside>
  );
}
